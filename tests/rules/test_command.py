import csv
import io
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rules.teams import by_rule, ingest, rows
from triage.demo.generator import generate, write_csv
from triage.demo.month import demo_scenario

UNKNOWN = {"estimate": None, "low": None, "high": None}


@pytest.fixture
def trained(triage):
    when = {"created_at": lambda n: f"2026-03-{1 + n % 28:02}", "repo": lambda n: f"o/r{n % 2}"}
    ingest(triage, rows("noisy", 80, 20, **when) + rows("good", 20, 80, wont_fix=5, **when))
    triage("train")
    return triage


def test_without_a_model_there_are_rates_and_no_made_up_numbers(triage):
    ingest(triage, rows("a", 30, 10) + rows("unlabelled", blank=3))
    rules = by_rule(triage)
    assert rules["a"]["fp_rate"]["low"] < 0.75 == rules["a"]["fp_rate"]["estimate"]
    assert rules["a"]["importance"] == rules["a"]["excess"] == UNKNOWN
    assert rules["unlabelled"]["fp_rate"] == UNKNOWN
    assert "triage train" in triage("rules").stderr


def test_it_loads_neither_numba_nor_scikit_learn(trained):
    command = [sys.executable, "-X", "importtime", "-m", "triage", "rules"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "up to date" in done.stderr
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert imported & {"pandas", "numba", "sklearn", "scipy.stats"} == {"pandas"}


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--since", "2026-03-10"], "another period"),
        (["--repo", "o/r1"], "other repositories"),
        (["--wont-fix-is-noise"], "wont_fix_is_noise"),
    ],
)
def test_effects_of_other_findings_are_withheld(trained, options, reason):
    rule = by_rule(trained, *options)["noisy"]
    assert rule["importance"] == rule["excess"] == UNKNOWN
    assert not rule["worse_than_context"]
    assert reason in trained("rules", *options).stderr


@pytest.mark.parametrize("options", [["--since", "2026-01-01"], ["--tolerance", "0.2"]])
def test_effects_stand_when_the_labelled_findings_are_the_same(trained, options):
    assert by_rule(trained, *options)["noisy"]["excess"]["estimate"] == pytest.approx(0.6, abs=0.05)


def test_new_labels_refresh_rates_and_date_the_effects(trained):
    before = by_rule(trained)
    ingest(trained, rows("noisy", real=56, repo="o/r0") + rows("good", real=4, repo="o/r0"))
    after = by_rule(trained)
    assert after["good"]["fp_rate"]["estimate"] == pytest.approx(20 / 104)
    assert after["good"]["excess"] == before["good"]["excess"] != UNKNOWN
    assert after["noisy"]["excess"] == after["noisy"]["importance"] == UNKNOWN
    assert (
        "200 labels. The labels have changed since, and now number 260" in trained("rules").stderr
    )


def test_an_empty_window_is_said_to_be_empty(trained):
    result = trained("rules", "--since", "2030-01-01", "--json")
    assert result.stdout.strip() == "[]"
    assert "No stored finding" in result.stderr


def test_poolings(triage):
    ingest(triage, rows("a", 30, 10) + rows("b", 0, 40) + rows("a", 10, 30, tool="other"))
    triage("train")
    for pooling, name, rate in [("rule", "a", 0.5), ("tool", "bot", 0.375)]:
        row = by_rule(triage, "--by", pooling)[name]
        assert (row["findings"], row["fp_rate"]["estimate"]) == (80, rate)
        assert row["tool" if pooling == "rule" else "rule"] is None
        assert (
            row["importance"]["low"] <= row["importance"]["estimate"] <= row["importance"]["high"]
        )


def test_aliases_merge_renamed_rules(triage):
    ingest(triage, rows("oldest", 5) + rows("old", 5) + rows("new", 5) + rows("old", 5, tool="x"))
    Path("triage.toml").write_text('[analysis.aliases]\noldest = "old"\n"bot/old" = "new"\n')
    assert {name: row["findings"] for name, row in by_rule(triage).items()} == {"new": 15, "old": 5}
    Path("triage.toml").write_text('[analysis.aliases]\nold = "new"\nnew = "old"\n')
    assert "circle" in triage("rules", exit_code=1).stderr


def test_csv_holds_the_same_numbers(trained):
    sheet = list(csv.DictReader(io.StringIO(trained("rules", "--csv").stdout.lstrip("\ufeff"))))
    for row, rule in zip(sheet, trained.json("rules"), strict=True):
        assert (row["rule"], row["advice"]) == (rule["rule"], rule["advice"])
        assert float(row["excess_low"]) == pytest.approx(rule["excess"]["low"], abs=1e-6)
    trained("rules", "--csv", "--json", exit_code=2)


def test_a_rules_name_stays_text(triage):
    ingest(triage, rows("=cmd\x1b[2J", 40))
    assert "\x1b" not in triage("rules", "--explain").stdout
    assert ",=cmd" not in triage("rules", "--csv").stdout


@pytest.mark.parametrize(
    "columns",
    [
        "id repo pr tool rule path line diff_lines confidence message created_at disposition",
        "rule diff_lines confidence disposition",
    ],
)
def test_results_do_not_depend_on_the_order_of_storing(triage, columns):
    findings, results = generate(demo_scenario(700))[columns.split()], []
    for seed in (0, 1):
        write_csv(findings.sample(frac=1, random_state=seed), Path("month.csv"))
        database = ["--db", f"{seed}.db"]
        triage("ingest", "month.csv", *database)
        triage("train", *database)
        results.append(triage.json("rules", *database))
    assert results[0] == results[1]


def test_findings_that_cannot_be_grouped_come_with_a_warning(triage):
    ingest(triage, rows("a", 20, 20, pr=None))
    assert "may be too narrow" in triage("rules").stderr


def test_a_single_tree_leaves_numbers_unknown_rather_than_failing(triage):
    ingest(
        triage,
        rows("a", 30, 30) + rows("b", 30, 30) + [r for n in range(9) for r in rows(f"c{n}", 1)],
    )
    triage("train", "--trees", 1)
    assert UNKNOWN in [row["importance"] for row in triage.json("rules")]
