"""What a training run says about its predictor, and what scoring yields. Light to import."""

from triage.analysis.rules.results import FeatureImportance, Result
from triage.findings import Finding
from triage.stats.interval import Interval

DECIMALS = 4  # Of every probability given out, so that a threshold means the same on paper.


class CalibrationBin(Result):
    predicted: float
    observed: Interval
    findings: int


class Evaluation(Result):
    findings: int
    groups: int
    auc: Interval
    average_precision: Interval
    brier_skill: Interval
    f1: Interval
    calibration_error: Interval
    calibration: list[CalibrationBin]
    baseline_auc: Interval  # The baseline predicts each rule's past rate.
    auc_gain: Interval  # Forest minus baseline, by paired bootstrap.
    brier_gain: Interval

    @property
    def beats_chance(self) -> bool:
        return (self.auc.low or 0) > 0.5

    @property
    def worse_than_chance(self) -> bool:
        return self.auc.high is not None and self.auc.high < 0.5


class Threshold(Result):
    probability: float  # Findings at or above it would be hidden.
    false_positives_removed: Interval
    real_findings_lost: Interval


class FeatureSet(Result):
    """Features that stand in for each other, shuffled together."""

    names: list[str]
    importance: Interval


class CurvePoint(Result):
    x: float
    y: float


class PredictorSummary(Result):
    beats_baseline: bool
    headline: str  # One plain sentence on whether to trust the scores; said first when not.
    oob: Evaluation
    held_out: Evaluation | None
    held_out_by: str | None  # In words: "the latest 40 PRs".
    features: list[FeatureImportance]
    feature_sets: list[FeatureSet]
    loss_budget: float
    threshold: Threshold | None  # None: no threshold is safe.
    tradeoff: list[CurvePoint]  # x: share of real findings lost; y: false positives removed.
    error_by_trees: list[CurvePoint]  # x: trees; y: out-of-bag Brier score.
    trees: int
    max_features: int
    min_samples_leaf: int
    dropped_features: list[str]
    labels_note: str | None = None  # When the labelled findings may be unlike the rest.
    threshold_note: str | None = None  # When findings without a verdict hold the threshold back.


class ScoredFinding(Result):
    id: str | None  # As the input gave it.
    key: str | None
    fp_probability: float
    reasons: list[str]
    guessing: str | None  # Why the score is little more than a guess, if it is.
    repo: str | None
    pr: str | None
    tool: str | None
    rule: str | None
    path: str | None
    line: int | None
    message: str | None
    url: str | None
    audit: bool = False  # It would have been hidden, and was drawn to stay visible.

    @classmethod
    def of(
        cls, finding: Finding, fp_probability: float, reasons: list[str], guessing: str | None
    ) -> "ScoredFinding":
        return cls(
            id=finding.id,
            key=finding.key,
            fp_probability=fp_probability,
            reasons=reasons,
            guessing=guessing,
            repo=finding.repo,
            pr=finding.pr,
            tool=finding.tool,
            rule=finding.rule,
            path=finding.path,
            line=finding.line,
            message=finding.message,
            url=finding.url,
        )
