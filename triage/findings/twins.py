"""Pairing an input's twins (same rule, file and message) with the stored ones."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from triage.findings.alignment import align

# CodeQL and Semgrep number equal fingerprints, and renumber them when one goes.
OCCURRENCE = re.compile(r"(?<=[0-9a-f]{8})[:_]\d+$")


class Twin(NamedTuple):
    place: int  # In the caller's list.
    line: int | None
    snippet: str | None
    fingerprint: str | None
    verdict: str | None
    details: Hashable  # Whatever else the record says.


Twins = Sequence[Twin]
Trait = Callable[[Twin], Hashable]


@dataclass
class Pairing:
    """Each step pairs what it is sure of and hands the rest to the next."""

    pairs: dict[int, int] = field(default_factory=dict)  # Given place -> stored place.
    doubted: list[int] = field(default_factory=list)  # Stored twins whose verdict is not carried.

    def by_all_evidence(self, given: Twins, stored: Twins) -> None:
        given, stored = self._within(_code, given, stored, self._by_fingerprint)
        if all(twin.snippet for twin in (*given, *stored)):
            # The flagged code differs, so only its place can show it to be an edit of the same.
            self._settle(*self._within(_line, given, stored, self._by_likeness))
        else:
            self._by_fingerprint(given, stored)

    def by_exact_evidence(self, given: Twins, stored: Twins) -> None:
        """For stored twins that the input is not expected to list."""
        given, stored = self._within(_code, given, stored, self._by_fingerprint)
        if not all(twin.snippet for twin in (*given, *stored)):
            self._within(_line, given, stored, self._by_likeness)

    def _by_fingerprint(self, given: Twins, stored: Twins) -> None:
        if _fingerprints_tell(given, stored):
            given, stored = self._within(_fingerprint, given, stored, self._by_line)
        self._by_line(given, stored)

    def _by_line(self, given: Twins, stored: Twins) -> None:
        if not all(twin.line for twin in (*given, *stored)) or len(given) == len(stored) == 1:
            self._by_likeness(*self._within(_line, given, stored, self._by_likeness))
            return
        given, stored = _in_line_order(given), _in_line_order(stored)
        after, before = [twin.line or 0 for twin in given], [twin.line or 0 for twin in stored]
        is_verdict_sheet = all(twin.verdict for twin in given) and set(after) <= set(before)
        if after == before or is_verdict_sheet:
            self._within(_line, given, stored, self._by_likeness)
            return
        certain = {given[j].place: stored[i].place for i, j in align(before, after)}
        self.pairs |= certain
        taken = set(certain.values())
        self._settle(
            [twin for twin in given if twin.place not in certain],
            [twin for twin in stored if twin.place not in taken],
            may_be_any=True,
        )

    def _settle(self, given: Twins, stored: Twins, *, may_be_any: bool = False) -> None:
        """Guess only where a wrong guess cannot give a finding a verdict that is not its own."""
        if not given:
            return
        verdicts = {twin.verdict for twin in stored}
        # Among equally many, the leftovers are one removed and another added.
        if verdicts == {None} or (may_be_any and len(verdicts) == 1 and len(given) < len(stored)):
            given, stored = self._within(_line, given, stored, self._by_likeness)
            # A stored snippet or fingerprint would lead the next scan to the wrong verdict.
            if any(twin.snippet or twin.fingerprint for twin in stored):
                given = [twin for twin in given if not twin.verdict]
            self._by_likeness(given, stored)
        else:
            self.doubted += [twin.place for twin in stored]

    def _by_likeness(self, given: Twins, stored: Twins) -> None:
        """For twins that no place in the code tells apart."""
        traits: tuple[Trait, ...] = (
            lambda twin: (twin.details, twin.verdict),
            lambda twin: twin.details,
            lambda twin: twin.verdict,
            lambda twin: None,
        )
        for trait in traits:
            if not given or not stored:
                return
            waiting = {value: deque(twins) for value, twins in _grouped(stored, trait).items()}
            for twin in given:
                if alike := waiting.get(trait(twin)):
                    self.pairs[twin.place] = alike.popleft().place
            given = [twin for twin in given if twin.place not in self.pairs]
            stored = sorted(twin for alike in waiting.values() for twin in alike)

    @staticmethod
    def _within(
        trait: Trait, given: Twins, stored: Twins, pair: Callable[[Twins, Twins], None]
    ) -> tuple[Twins, Twins]:
        """Pair among twins that share a value, and return those whose value the others lack."""
        mine, theirs = _grouped(given, trait), _grouped(stored, trait)
        shared = {value for value in mine if value is not None and value in theirs}
        for value in mine:
            if value in shared:
                pair(mine[value], theirs[value])
        return (
            [twin for twin in given if trait(twin) not in shared],
            [twin for twin in stored if trait(twin) not in shared],
        )


def _fingerprints_tell(given: Twins, stored: Twins) -> bool:
    """Not if they merely restate the twins' order or their lines, as some scanners' do."""
    mine, theirs = _in_line_order(given), _in_line_order(stored)
    if all(_fingerprint(a) == _fingerprint(b) for a, b in zip(mine, theirs, strict=False)):
        return False
    lines = {_fingerprint(twin): twin.line for twin in stored}
    return any(
        twin.line is None or lines[_fingerprint(twin)] != twin.line
        for twin in given
        if _fingerprint(twin) in lines
    )


def _code(twin: Twin) -> str | None:
    return twin.snippet and " ".join(twin.snippet.split())


def _fingerprint(twin: Twin) -> str | None:
    return twin.fingerprint and OCCURRENCE.sub("", twin.fingerprint)


def _line(twin: Twin) -> int | None:
    return twin.line


def _in_line_order(twins: Twins) -> Twins:
    return sorted(twins, key=lambda twin: twin.line or 0)


def _grouped(twins: Twins, trait: Trait) -> dict[Hashable, list[Twin]]:
    groups = defaultdict(list)
    for twin in twins:
        groups[trait(twin)].append(twin)
    return groups
