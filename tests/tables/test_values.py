"""Values as people type them, and the ones that cannot be read without asking."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tables.support import column, refusal, stored
from triage.ingest import times, values
from triage.ingest.tables.clean import is_clean_ids, is_clean_text, is_clean_times

MARCH_4, AFTERNOON = "2026-03-04T00:00:00Z", "2026-03-04T15:06:00Z"

SPELLINGS = {
    "pr": {"12": ["12", "12.0", "#12", "PR 12", "１２", "https://example.com/o/r/pull/12/files"],
           "1200": ["1,200", "1.200"], "5": ["o/r#5", "PR-5"], "main": ["main"],
           None: ["n/a", "-"]},
    "line": {12: ["12", "12.0", "L12", "12-15", "12:4"], None: ["", "NULL", "#N/A"]},
    "diff_lines": {1250: ["1,250", "1.250", "1 250", "1\u202f250", "1'250", "1.250,00", "1.25e3",
                          "+1200/-50", "1250 lines"], 2000: ["2.000"], 0: ["0"]},
    "confidence": {0.85: ["0.85", "0,85", ".85", "85%", "85 %", "85", "High"], 0.3: ["low"],
                   0.005: ["0,5%"], None: ["N/A"]},
    "severity": {"high": ["HIGH", " high\xa0"], "none": ["None"], None: ["n/a"]},
    "created_at": {
        MARCH_4: ["2026-03-04", "2026/3/4", "20260304", "4.3.2026", "2026年3月4日", "4 March 2026",
                  "Mar 4, 2026", "04-Mar-26", "46085"],
        AFTERNOON: ["2026/3/4 下午3:06",
                    "2026-03-04 15:06", "2026-03-04T23:06:00+0800", "2026-03-04T15:06:00.123Z",
                    "2026-03-04 15:06:00 UTC", "2026/3/4 3:06 PM", "2026-03-04 10:06 EST",
                    "Wed Mar 04 2026 23:06:00 GMT+0800 (China Standard Time)", "1772636760",
                    "1772636760000"],
    },
    "disposition": {
        "false_positive": ["FP", "False Positive", "FALSE-POSITIVE", "false positive.", "误报"],
        "true_positive": ["tp", "TruePositive", "real", "Fixed", "真问题"],
        "wont_fix": ["won't fix", "Won’t Fix", "WONTFIX", "不修复"],
        None: ["", "n/a", "?", "open", "Resolved", "ignored"],
    },
}  # fmt: skip


def read(triage, field, cells, *options, header=None):
    return [f.get(field) for f in stored(triage, column(header or field, *cells), *options)]


@pytest.mark.parametrize("field", SPELLINGS)
def test_spellings(triage, field):
    meanings = {text: value for value, texts in SPELLINGS[field].items() for text in texts}
    assert dict(zip(meanings, read(triage, field, meanings), strict=True)) == meanings


@pytest.mark.parametrize(
    ("field", "cell", "cause"),
    [
        ("line", "twelve", "whole number"),
        ("line", "9" * 5000, "whole number"),
        ("diff_lines", "12.5", "whole number"),
        ("diff_lines", "-3", "whole number"),
        ("confidence", "sure", "not a confidence"),
        ("confidence", "120%", "over 100"),
        ("created_at", "2026-02-30T00:00:00Z", "not a date"),
        ("created_at", "March 4", "not a date"),
        ("created_at", "March 2026", "not a date"),
        ("created_at", "2026-03-04 10:00 CST", "time zone"),
        ("verdict", "maybe", "--verdict"),
        ("verdict", "not a false positive", "unknown"),
        ("verdict", "accepted", "ambiguous"),
        ("verdict_basis", "guessed", "stated or inferred"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_value_is_named_with_its_line(triage, field, cell, cause):
    message = refusal(triage, column(field, "", cell))
    for part in ("findings, line 3", cell[:40], field, cause):
        assert part in message


def test_one_date_far_down_settles_the_order_of_all(triage):
    cells = ["03/04/2026"] * 2100
    assert read(triage, "created_at", [*cells, "25/04/2026"])[0] == "2026-04-03T00:00:00Z"
    assert read(triage, "created_at", ["3/4/26 3:06 PM", "4/25/26"])[0] == AFTERNOON


@pytest.mark.parametrize("cells", [["03/04/2026", "05/04/2026"], ["13/04/2026", "04/13/2026"]])
def test_dates_that_prove_no_order_need_the_option(triage, cells):
    assert "--date-order" in refusal(triage, column("date", *cells))


def test_date_order_option(triage):
    for order, cell in (("dmy", "04/03/2026"), ("mdy", "03/04/2026"), ("ymd", "26/03/04")):
        assert read(triage, "created_at", [cell], "--date-order", order) == [MARCH_4]


def test_the_column_says_what_a_confidence_of_one_is(triage):
    assert read(triage, "confidence", ["1", "85"]) == [0.01, 0.85]
    assert read(triage, "confidence", ["1", "0.85"]) == [1, 0.85]
    assert read(triage, "confidence", ["1", "0.5"], header="Confidence (%)") == [0.01, 0.005]


@pytest.mark.parametrize("cells", [["1", "4", "5"], ["0.9", "1.7"], ["0.9", "85.5"]])
def test_an_unclear_confidence_scale_needs_the_option(triage, cells):
    assert "--confidence-scale" in refusal(triage, column("confidence", *cells))


def test_confidence_scale_option(triage):
    assert read(triage, "confidence", ["1", "4"], "--confidence-scale", "5") == [0.2, 0.8]


def test_three_zeros_throughout_are_decimals(triage):
    assert read(triage, "diff_lines", ["12.000", "340.000"]) == [12, 340]


def test_zeros_and_ones_called_label_need_the_option(triage):
    assert "--verdict" in refusal(triage, column("label", "1", "0"))
    options = ("--verdict", "1=fp", "--verdict", "0=true_positive")
    found = read(triage, "disposition", ["1.0", "0"], *options, header="label")
    assert found == ["false_positive", "true_positive"]


def test_a_column_that_asks_a_question_takes_yes_and_no(triage):
    cells = ["1", "no", "TRUE", ""]
    assert read(triage, "disposition", cells, header="is_false_positive") == [
        "false_positive", "true_positive", "false_positive", None,
    ]  # fmt: skip


def test_a_label_column_of_something_else_is_kept(triage):
    assert read(triage, "extra", ["backend"], header="label") == [{"label": "backend"}]


def test_verdicts_under_an_unknown_or_second_name_are_not_guessed(triage):
    assert "--map disposition=" in refusal(triage, column("Second opinion", "FP", "TP"))
    assert "--map disposition=" in refusal(triage, "rule,verdict,human label\nr,FP,TP\n")


def test_a_platform_status_is_read_with_its_reason(triage):
    table = (
        "Id,Rule name,Status,Triage reason\n"
        "a,r,Ignored,False positive\nb,r,Ignored,\nc,r,Open,False positive\nd,r,Fixed,\n"
    )
    assert [(f.get("disposition"), f.get("verdict_basis")) for f in stored(triage, table)] == [
        ("false_positive", "stated"), (None, None), (None, None), ("true_positive", "inferred"),
    ]  # fmt: skip


def test_ids_that_a_spreadsheet_changed(triage):
    assert stored(triage, "id,rule\n12.0,r\n")[0]["id"] == "12"
    assert "rounded" in refusal(triage, "id,rule\n2.14748E+11,r\n")


def test_a_slip_of_case_makes_no_new_rule(triage):
    found = stored(triage, "id,rule\na,Naming\nb,naming\nc,naming\nd,ｎａｍｉｎｇ\n")
    assert {finding["rule"] for finding in found} == {"naming"}


TRICKY = st.sampled_from(
    ["", "NA", "n/a", "12.0", " a", "a\r\nb", "e\u0301", MARCH_4, "2026-13-04T00:00:00Z"]
)


@pytest.mark.parametrize(
    ("is_clean", "parse"),
    [
        (is_clean_ids, values.parse_id),
        (is_clean_text, values.parse_text),
        (is_clean_times, times.parse_time),
    ],
)
@given(texts=st.lists(TRICKY | st.text("aN1-. ", max_size=3), max_size=2))
def test_cells_called_clean_are_those_that_parsing_leaves_alone(is_clean, parse, texts):
    if is_clean(texts):
        assert list(map(parse, texts)) == [text or None for text in texts]
