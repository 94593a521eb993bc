"""Whether the model beats each rule's past rate, and the sentence that says so."""

from triage.analysis.predictor.results import Evaluation
from triage.analysis.wording import counted
from triage.config import TrainSettings
from triage.stats.arrays import Floats

FEW_OF_A_VERDICT = 50
NO_BETTER = "is no better than each rule's past rate"


def judge(
    oob: Evaluation, held_out: Evaluation | None, y: Floats, settings: TrainSettings
) -> tuple[bool, str]:
    shortfall = _shortfall(oob, held_out, settings)
    if shortfall is None:
        return True, (
            "The model tells false positives from real findings better than each rule's past rate "
            f"does ({_aucs(oob)})."
        )
    count, verdict = min((int(y.sum()), "false positive"), (int((1 - y).sum()), "real finding"))
    if count < FEW_OF_A_VERDICT:
        scarce = f"With only {counted(count, verdict)} there is too little to learn from"
        return False, f"{scarce}. The model {shortfall}."
    return False, f"The model {shortfall}."


def _shortfall(oob: Evaluation, held_out: Evaluation | None, settings: TrainSettings) -> str | None:
    """Better means a clear gain out of bag, which the held-out groups bear out."""
    advice = "trust its scores no more than those rates"
    if not oob.beats_chance:
        return f"{NO_BETTER}, nor clearly better than chance: its scores are guesses"
    if not _gains(oob, clearly=True):
        return f"{NO_BETTER}, as far as these labels can show ({_aucs(oob)}): {advice}"
    # Selection tries many feature sets on the out-of-bag score, which then flatters the winner.
    if held_out and not _gains(held_out, clearly=settings.select_features):
        return f"{NO_BETTER} on the findings held out to test it ({_aucs(held_out)}): {advice}"
    return None


def _gains(evaluation: Evaluation, *, clearly: bool) -> bool:
    gain = evaluation.auc_gain.low if clearly else evaluation.auc_gain.estimate
    return (gain or 0) > 0 and (evaluation.brier_gain.high or 0) > 0


def _aucs(evaluation: Evaluation) -> str:
    forest, baseline = evaluation.auc.estimate, evaluation.baseline_auc.estimate
    if forest is None or baseline is None:
        return "they all have the same verdict"
    return f"AUC {forest:.2f} against {baseline:.2f}"
