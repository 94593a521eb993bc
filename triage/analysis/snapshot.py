"""Everything that `rules` and the report show, as plain data."""

from triage.analysis.predictor.results import PredictorSummary, ScoredFinding
from triage.analysis.rules.results import Result, RuleName, RuleTable
from triage.config import AnalysisSettings, TrainSettings
from triage.findings import Verdict, Window


class RunSummary(Result):
    number: int
    trained_at: str
    version: str
    window: Window
    analysis: AnalysisSettings
    train: TrainSettings
    labelled: int
    predictor: PredictorSummary


class Example(Result):
    key: str
    verdict: Verdict
    repo: str | None
    pr: str | None
    path: str | None
    line: int | None
    message: str | None
    url: str | None


class RuleChanges(Result):
    """Against an earlier report."""

    since: str
    newly_noisy: list[RuleName]
    improved: list[RuleName]
    new: list[RuleName]
    gone_quiet: list[RuleName]


class Snapshot(Result):
    window: Window
    settings: AnalysisSettings
    last_ingest_at: str | None
    synthetic: bool
    stale_sources: list[str]  # One sentence for each source whose last fetch failed.
    rules: RuleTable
    rule_types: RuleTable  # Pooled across tools.
    tools: RuleTable
    examples: list[list[Example]]  # In step with `rules.rules`.
    changes: RuleChanges | None
    run: RunSummary | None
    model_note: str | None  # Why there is no model, or how far behind the data it is.
    open_findings: list[ScoredFinding]  # The most likely real first; `overview.open` counts all.
