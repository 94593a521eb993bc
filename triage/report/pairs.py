"""Rules that fire together, each pair drawn as two bars that overlap as their findings do."""

from dataclasses import dataclass

from triage.analysis.rules.results import CorrelatedPair, Remainder
from triage.report.marks import Block, blocks
from triage.report.text import Anchors, Name, name_of

FIRST_PAIRS = 6
MAX_PAIRS = 60


@dataclass(frozen=True)
class Overlap:
    pair: CorrelatedPair
    first: Name
    second: Name
    upper: list[Block]
    lower: list[Block]


@dataclass(frozen=True)
class Pairs:
    first: list[Overlap]
    further: list[Overlap]
    left_out: int


def pairs_view(pairs: list[CorrelatedPair], anchors: Anchors) -> Pairs:
    closest = sorted(pairs, key=lambda p: -p.shared * p.share_of_first * p.share_of_second)
    drawn = [_overlap(pair, anchors) for pair in closest[:MAX_PAIRS]]
    return Pairs(drawn[:FIRST_PAIRS], drawn[FIRST_PAIRS:], len(pairs) - len(drawn))


def _overlap(pair: CorrelatedPair, anchors: Anchors) -> Overlap:
    # Each bar is the shared part over its own share, and the two together span the width.
    shared = 100 / (1 / pair.share_of_first + 1 / pair.share_of_second - 1)
    before, after = shared / pair.share_of_first - shared, shared / pair.share_of_second - shared
    middle = [("plain", shared)]
    return Overlap(
        pair=pair,
        first=name_of(pair.first.tool, pair.first.rule, anchors),
        second=name_of(pair.second.tool, pair.second.rule, anchors),
        upper=blocks(_alone(pair.only_first, before) + middle),
        lower=blocks(middle + _alone(pair.only_second, after)[::-1], start=before),
    )


def _alone(only: Remainder, width: float) -> list[tuple[str, float]]:
    """The part of a bar that is one rule's own, divided by verdict."""
    each = width / max(only.findings, 1)
    real, false = each * only.true_positives, each * only.false_positives
    return [("real", real), ("noise", false), ("unsure", width - real - false)]
