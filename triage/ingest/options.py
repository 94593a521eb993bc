"""What a user can say about an input that the input does not say itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from triage.config import ReviewerSettings

DateOrder = Literal["dmy", "mdy", "ymd"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    format: str | None = None  # None recognises it by content.
    encoding: str | None = None
    reviewers: ReviewerSettings = field(default_factory=ReviewerSettings)
    on_record: Callable[[dict[str, Any]], object] | None = None  # Sees a report's raw JSON.

    # For findings that do not give their own.
    repo: str | None = None
    pr: str | None = None
    tool: str | None = None
    date: str | None = None
    sampled: bool = False  # The findings with verdicts are a random sample of all findings.

    # For tables.
    column_map: Mapping[str, str] = field(default_factory=dict)  # Field -> column; "" for none.
    verdict_map: Mapping[str, str] = field(default_factory=dict)  # Value -> what it means.
    date_order: DateOrder | None = None
    confidence_scale: float | None = None  # The number that stands for certainty.
    sheets: tuple[str, ...] = ()
