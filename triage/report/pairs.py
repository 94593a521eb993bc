"""Rules that fire together, each pair drawn as two bars that overlap as their findings do."""

from dataclasses import dataclass

from triage.analysis.rules.results import CorrelatedPair
from triage.report.text import Anchors, Name, name_of

FIRST_PAIRS = 6
MAX_PAIRS = 60


@dataclass(frozen=True)
class Overlap:
    pair: CorrelatedPair
    first: Name
    second: Name
    first_width: float
    second_start: float
    second_width: float
    shared_width: float


@dataclass(frozen=True)
class Pairs:
    first: list[Overlap]
    further: list[Overlap]
    left_out: int


def pairs_view(pairs: list[CorrelatedPair], anchors: Anchors) -> Pairs:
    largest = sorted(pairs, key=lambda pair: -pair.shared)[:MAX_PAIRS]
    drawn = [_overlap(pair, anchors) for pair in largest]
    return Pairs(drawn[:FIRST_PAIRS], drawn[FIRST_PAIRS:], len(pairs) - len(drawn))


def _overlap(pair: CorrelatedPair, anchors: Anchors) -> Overlap:
    # Each bar is the shared part over its own share, and the two together span the width.
    shared = 100 / (1 / pair.share_of_first + 1 / pair.share_of_second - 1)
    first, second = shared / pair.share_of_first, shared / pair.share_of_second
    return Overlap(
        pair=pair,
        first=name_of(pair.first.tool, pair.first.rule, anchors),
        second=name_of(pair.second.tool, pair.second.rule, anchors),
        first_width=round(first, 1),
        second_start=round(abs(100 - second), 1),
        second_width=round(second, 1),
        shared_width=round(shared, 1),
    )
