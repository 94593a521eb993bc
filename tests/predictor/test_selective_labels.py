"""The threshold's promise must hold for the findings that nobody labelled, too."""

import numpy as np
import pandas as pd
import pytest

from tests.predictor.findings import QUICK, ingest, score

FINDINGS = 3000


def findings(seed):
    """Six rules from reliable to noisy, with the true verdict of every finding."""
    rng = np.random.default_rng(seed)
    rule, confidence = rng.integers(6, size=FINDINGS), rng.random(FINDINGS).round(2)
    is_false = rng.logistic(size=FINDINGS) < 0.9 * (rule - 2.5) - 3 * (confidence - 0.5)
    return pd.DataFrame(
        {
            "id": [f"{seed}-{row}" for row in range(FINDINGS)],
            "pr": 1000 * seed + rng.integers(1, 400, FINDINGS),
            "rule": [f"r{number}" for number in rule],
            "confidence": confidence,
            "disposition": np.where(is_false, "false_positive", "true_positive"),
        }
    )


def labelled(table, chance):
    is_seen = np.random.default_rng(9).random(len(table)) < chance
    return table.assign(disposition=table["disposition"].where(is_seen))


def selectively(table):
    """People dismiss what the noisy rules get wrong, and confirm what the others get right."""
    as_expected = (table["rule"] >= "r3") == (table["disposition"] == "false_positive")
    return labelled(table, np.where(as_expected, 0.8, 0.07))


def after_hiding(table):
    return labelled(table, np.where((table["rule"] >= "r2") & (table["confidence"] < 0.2), 0.1, 1))


def truly_hidden(triage):
    """The shares of fresh false positives and real findings that --hide takes away."""
    fresh = findings(1)
    shown = score(triage, fresh.drop(columns="disposition"), "--hide", "--audit", 1e-9)
    return (~fresh["id"].isin(shown)).groupby(fresh["disposition"]).mean()


@pytest.mark.parametrize("habit", [selectively, after_hiding])
def test_the_budget_holds_when_labels_are_selective(triage, habit):
    ingest(triage, habit(findings(0)))
    assert "without a verdict, which may be real" in triage("train", *QUICK).stdout
    assert "without a verdict, which may be real" in triage("report", "-o", "-").stdout
    assert truly_hidden(triage)["true_positive"] <= 0.05


def test_scores_from_selective_labels_come_with_a_warning(triage):
    ingest(triage, selectively(findings(0)))
    assert "no random sample" in triage.json("train", *QUICK)["labels_note"]
    assert "no random sample" in triage("score", "--limit", 1, "--csv").stderr
    assert "hold only for what they chose" in triage("report", "-o", "-").stdout


def test_a_random_sample_speaks_for_the_findings_without_a_verdict(triage):
    table = findings(0)
    chosen = selectively(table)
    ingest(triage, chosen)
    ingest(triage, table[chosen["disposition"].isna()].sample(600, random_state=0), "--sampled")
    run = triage.json("train", *QUICK)
    assert run["threshold_note"] is None
    hidden = truly_hidden(triage)
    assert hidden["true_positive"] <= 0.05
    assert hidden["false_positive"] > 0.15


def test_pull_requests_that_are_waiting_their_turn_hold_nothing_back(triage):
    table = findings(0)
    ingest(triage, labelled(table, table["pr"] < 200))
    assert triage.json("train", *QUICK)["threshold_note"] is None
    assert truly_hidden(triage)["false_positive"] > 0.15


def test_findings_that_look_alike_are_drawn_for_the_audit_one_by_one(triage):
    table = findings(0)[["rule", "confidence", "disposition"]]
    ingest(triage, table)
    triage("train", *QUICK)
    pd.DataFrame({"rule": ["r5"] * 500, "confidence": 0.1}).to_csv("new.csv", index=False)
    assert 30 < len(triage.json("score", "new.csv", "--hide")) < 70
