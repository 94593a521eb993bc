"""One input, as a reader hands it over."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from triage.findings.finding import Finding


@dataclass(frozen=True)
class Scan:
    """A scan that finished and lists everything it found, which may be nothing."""

    tool: str | None
    repo: str | None = None
    pr: str | None = None
    scanned_at: str | None = None
    category: str | None = None  # Tells apart scans by one tool of different parts of a repository.


@dataclass
class Source:
    """`findings` is lazy and read once; the fields below it are complete when it is exhausted."""

    name: str
    format: str
    digest: str  # Of the content, so that a renamed file is still the same source.
    findings: Iterable[Finding] = ()
    live: bool = False  # Fetched just now, so unlike a file it cannot be an old copy.
    skipped: Counter[str] = field(default_factory=Counter)  # Records passed over, by reason.
    scans: list[Scan] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)  # Field -> the column it was read from.
    verdict_readings: Counter[tuple[str, str]] = field(default_factory=Counter)  # (given, read as)
