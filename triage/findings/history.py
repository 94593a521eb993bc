"""A finding's history of verdicts: which one stands, and whether another is news."""

from collections.abc import Sequence

import msgspec

from triage.findings.finding import Basis

MIDNIGHT = "T00:00:00Z"


class Entry(msgspec.Struct, gc=False):
    """In the order of the verdicts table."""

    id: int
    finding: int
    disposition: str | None  # None retracts the verdict (stated), or withdraws an inferred one.
    basis: str
    given_at: str | None
    evidence: str | None
    one_sided: int
    secondhand: int
    recorded_at: str
    batch: int | None  # None: given with `triage label`.

    def says_the_same(self, other: "Entry") -> bool:
        return (self.disposition, self.basis, self.given_at) == (
            other.disposition,
            other.basis,
            other.given_at,
        )


def standing(history: Sequence[Entry]) -> Entry | None:
    """Stated beats inferred, and newer beats older. A retraction clears all that went before."""
    stated = None
    inferred: dict[int, Entry] = {}
    for entry in history:
        if entry.basis == Basis.INFERRED:
            inferred[entry.secondhand] = entry
        elif stated is None or _supersedes(entry, stated):
            stated = entry
            if entry.disposition is None:
                inferred.clear()
    candidates = (stated, inferred.get(False), inferred.get(True))
    return next((entry for entry in candidates if entry and entry.disposition), None)


def _supersedes(entry: Entry, earlier: Entry) -> bool:
    if entry.batch is None:
        return True
    if entry.given_at:
        # An undated verdict counts as given when it was imported. A bare day may mean any hour.
        since = earlier.recorded_at
        if entry.given_at.endswith(MIDNIGHT):
            since = since[:10]
        return entry.given_at >= (earlier.given_at or since)
    adds_evidence = entry.evidence is not None and entry.evidence != earlier.evidence
    return entry.disposition != earlier.disposition or adds_evidence


def last_inferred(history: Sequence[Entry], secondhand: int) -> Entry | None:
    """A finding and its echo in another source each keep, and withdraw, their own inference."""
    for entry in reversed(history):
        if entry.basis == Basis.INFERRED and entry.secondhand == secondhand:
            return entry
    return None


def repeated(history: Sequence[Entry], entry: Entry, *, is_current: bool) -> Entry | None:
    """The earlier entry that this one merely repeats, if it is not news.

    `is_current` says that the input cannot be an old copy, so an inference may have come back.
    """
    same = [earlier for earlier in history if earlier.says_the_same(entry)]
    if not same:
        return None
    if entry.basis == Basis.INFERRED and is_current:
        last = last_inferred(same, entry.secondhand)
        is_unchanged = (
            last is not None
            and last is last_inferred(history, entry.secondhand)
            and (last.evidence, last.one_sided) == (entry.evidence, entry.one_sided)
        )
        return last if is_unchanged else None
    for earlier in reversed(same):
        if entry.evidence in (None, earlier.evidence):
            return earlier
    # New evidence is worth recording for the verdict that stands, and revives no other.
    stands = standing(history)
    return None if stands and stands.says_the_same(entry) else same[-1]
