"""Whether the model beats each rule's past rate, and the sentence that says so."""

from triage.analysis.predictor.results import Evaluation
from triage.analysis.wording import counted
from triage.config import TrainSettings
from triage.features.learning import Examples
from triage.findings import UNCATEGORISED

FEW_OF_A_VERDICT = 50
WEAK_AUC = 0.65


def judge(
    oob: Evaluation, held_out: Evaluation | None, examples: Examples, settings: TrainSettings
) -> tuple[bool, str]:
    has_rules = (examples.table.plain["rule"] != UNCATEGORISED).any()
    baseline, y = f"each {'rule' if has_rules else 'tool'}'s past rate", examples.y
    shortfall = _shortfall(oob, held_out, baseline, settings)
    if shortfall is None:
        is_weak = (oob.auc.estimate or 0) < WEAK_AUC
        return True, (
            f"The model tells false positives from real findings better than {baseline} does "
            f"({_aucs(oob)}){', but it is weak: a coin toss scores 0.50' if is_weak else ''}."
        )
    count, verdict = min((int(y.sum()), "false positive"), (int((1 - y).sum()), "real finding"))
    if count < FEW_OF_A_VERDICT:
        scarce = f"With only {counted(count, verdict)} there is too little to learn from"
        return False, f"{scarce}. The model {shortfall}."
    return False, f"The model {shortfall}."


def _shortfall(
    oob: Evaluation, held_out: Evaluation | None, baseline: str, settings: TrainSettings
) -> str | None:
    """Better means a clear gain out of bag, which the held-out groups bear out."""
    no_better = f"is no better than {baseline}"
    advice = "trust its scores no more than those rates"
    if not oob.beats_chance:
        return f"{no_better}, nor clearly better than chance: its scores are guesses"
    if not _gains(oob, clearly=True):
        return f"{no_better}, as far as these labels can show ({_aucs(oob)}): {advice}"
    # Selection tries many feature sets on the out-of-bag score, which then flatters the winner.
    if held_out and not _gains(held_out, clearly=settings.select_features):
        return f"{no_better} on the findings held out to test it ({_aucs(held_out)}): {advice}"
    return None


def _gains(evaluation: Evaluation, *, clearly: bool) -> bool:
    gain = evaluation.auc_gain.low if clearly else evaluation.auc_gain.estimate
    return (gain or 0) > 0 and (evaluation.brier_gain.high or 0) > 0


def _aucs(evaluation: Evaluation) -> str:
    forest, baseline = evaluation.auc.estimate, evaluation.baseline_auc.estimate
    if forest is None or baseline is None:
        return "they all have the same verdict"
    return f"AUC {forest:.2f} against {baseline:.2f}"
