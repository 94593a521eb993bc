"""What the store says it did and holds. The commands print these as they are with `--json`."""

from enum import StrEnum

import msgspec
from msgspec import field

from triage.findings import Verdict


class Match(StrEnum):
    """How a user settles whether records are the stored findings that they resemble."""

    ID = "id"  # The same id is the same finding, however much else has changed.
    CONTENT = "content"  # Ids mean nothing; records that say the same are the same.
    NONE = "none"  # Every record is a new finding.


class Conflict(msgspec.Struct):
    """A verdict in the input that was not applied."""

    key: str
    source: str
    position: int | None
    given: Verdict
    kept: Verdict | None
    reason: str


class VerdictReading(msgspec.Struct):
    given: str
    read_as: str
    count: int


class SourceSummary(msgspec.Struct):
    name: str
    format: str
    findings: int
    columns: dict[str, str]  # Field -> the column it was read from.
    verdict_readings: list[VerdictReading]
    skipped: dict[str, int]  # By reason.


class BatchSummary(msgspec.Struct):
    """`new`, `updated`, `unchanged` and `skipped` count records, and add up to those read."""

    number: int | None = field(default=None, name="batch")  # None: nothing was stored.
    new: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: int = 0
    closed: int = 0  # Stored findings that a complete scan no longer lists.
    reopened: int = 0
    conflicts: list[Conflict] = []
    notes: list[str] = []  # Judgements about identity that the user should know of.
    sources: list[SourceSummary] = []
    dry_run: bool = False


class UndoSummary(msgspec.Struct):
    batch: int
    removed: int  # Findings.
    kept: int  # Findings that the batch added, and that a later batch or label needs.
    restored: int  # Earlier findings that got their former values back.
    verdicts_removed: int


class LabelSummary(msgspec.Struct):
    key: str
    previous: Verdict | None
    disposition: Verdict | None
    changed: bool


class Batch(msgspec.Struct):
    number: int
    imported_at: str
    new: int
    updated: int
    unchanged: int
    skipped: int
    synthetic: bool
    undoable: bool
    undone_at: str | None
    sources: list[str]


class VerdictCounts(msgspec.Struct):
    true_positive: int
    false_positive: int
    wont_fix: int
    unlabelled: int


class Contents(msgspec.Struct):
    findings: int
    verdicts: VerdictCounts
    inferred: int  # Verdicts that no person stated.
    open: int
    closed: int
    repos: int
    tools: int
    rules: int
    first_created_at: str | None
    last_created_at: str | None


class SourceState(msgspec.Struct, frozen=True):
    name: str
    cursor: str | None = None  # JSON that only the fetcher understands.
    last_success_at: str | None = None
    last_error: str | None = None  # None when the latest attempt succeeded.
    last_error_at: str | None = None


class ModelState(msgspec.Struct):
    run: int
    trained_at: str
    is_current: bool  # No verdict has changed since.


class Status(Contents):
    synthetic: bool
    last_ingest_at: str | None
    model: ModelState | None
    sources: list[SourceState]
    batches: list[Batch]
    next_step: str
