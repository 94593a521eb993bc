"""Hides probable false positives on request, but for a random share that keeps getting labels."""

from collections.abc import Sequence
from hashlib import blake2b

import msgspec

from triage.analysis.predictor.results import ScoredFinding


def choose_hidden(scores: Sequence[ScoredFinding], threshold: float, audit: float) -> set[int]:
    """The indices to hide. Those spared for the audit are marked, and a guess is never hidden."""
    hidden = set()
    for index, score in enumerate(scores):
        if score.fp_probability >= threshold and not score.guessing:
            score.audit = _lot(score) < audit
            if not score.audit:
                hidden.add(index)
    return hidden


def _lot(score: ScoredFinding) -> float:
    """Uniform from 0 to 1, and the same on every run, so that a rerun shows the same findings."""
    names = (score.id, score.repo, score.pr, score.tool, score.rule, score.path, score.line)
    digest = blake2b(msgspec.msgpack.encode((names, score.message)), digest_size=4).digest()
    return int.from_bytes(digest) / 2**32
