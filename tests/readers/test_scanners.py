import pytest

from tests.readers.reports import alert, fields, only, refusal, stored, verdict

NONE = (None, None)
FIXED = ("true_positive", "inferred")
REAL = ("true_positive", "stated")
WRONG = ("false_positive", "stated")
WONT_FIX = ("wont_fix", "stated")


@pytest.mark.parametrize(
    ("state", "members", "expected"),
    [
        ("open", {"dismissed_reason": "false positive"}, NONE),
        ("fixed", {}, FIXED),
        ("dismissed", {"dismissed_reason": "false positive", "fixed_at": "2026-03-09"}, WRONG),
        ("dismissed", {"dismissed_reason": "won't fix"}, WONT_FIX),
        ("dismissed", {"dismissed_reason": "used in tests"}, WONT_FIX),
        ("dismissed", {"dismissed_reason": "a reason from the future"}, NONE),
        (
            "dismissed",
            {"dismissed_reason": "won't fix", "dismissed_comment": "Suppressed via SARIF"},
            NONE,
        ),
        (None, {"dismissed_reason": "false positive"}, WRONG),
    ],
)
def test_alert_states(triage, state, members, expected):
    assert verdict(only(triage, [alert(state=state, **members)])) == expected


def test_a_fixed_alert_that_is_raised_again_loses_its_verdict(triage):
    assert only(triage, [alert(state="fixed")])["one_sided"]

    finding = only(triage, [alert(state="open")])

    assert verdict(finding) == NONE
    assert not finding.get("closed")


def issue(**members):
    return {"key": "AX1", "rule": "py:S1", "component": "a:b:src/a.py", "project": "a:b"} | members


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ({"status": "OPEN"}, NONE),
        ({"status": "CLOSED"}, NONE),
        ({"status": "CONFIRMED"}, REAL),
        ({"status": "RESOLVED", "resolution": "FALSE-POSITIVE"}, WRONG),
        ({"issueStatus": "FALSE_POSITIVE"}, WRONG),
        ({"resolution": "WONTFIX"}, WONT_FIX),
        ({"issueStatus": "ACCEPTED"}, WONT_FIX),
        ({"issueStatus": "FIXED"}, FIXED),
        ({"issueStatus": "FIXED", "resolution": "REMOVED"}, NONE),
        ({"issueStatus": "IN_SANDBOX"}, NONE),
    ],
)
def test_sonarqube_statuses(triage, members, expected):
    assert verdict(only(triage, {"issues": [issue(**members)]})) == expected


def test_sonarqube_fallbacks(triage):
    closed = issue(
        textRange={"startLine": 8},
        impacts=[{"severity": "LOW"}, {"severity": "HIGH"}],
        creationDate="2026-03-01T10:00:00+0200",
    )

    finding = only(triage, {"issues": [closed]}, {"issues": []}, options=["--repo", "acme/shop"])

    assert fields(finding, "repo", "path", "line", "severity") == (
        "acme/shop",
        "src/a.py",
        8,
        "high",
    )
    assert finding["created_at"] == "2026-03-01T08:00:00Z"


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ({"status": "open", "triage_reason": "false_positive"}, NONE),
        ({"status": "provisionally_ignored", "triage_reason": "false_positive"}, NONE),
        ({"status": "ignored", "triage_reason": "false_positive"}, WRONG),
        ({"status": "ignored", "triage_reason": "acceptable_risk"}, WONT_FIX),
        ({"status": "ignored", "triage_reason": "duplicate"}, NONE),
        ({"status": "fixing"}, REAL),
        ({"status": "fixed"}, FIXED),
        ({"state": "unresolved", "triage_state": "ignored", "triage_reason": "no_time"}, WONT_FIX),
    ],
)
def test_semgrep_platform_statuses(triage, members, expected):
    finding = {"id": 5, "rule_name": "r", "location": {"file_path": "a.py"}} | members

    assert verdict(only(triage, {"findings": [finding]}, {"findings": []})) == expected


def test_a_failed_semgrep_scan_is_told_from_a_clean_one(triage):
    hit = {"check_id": "r", "path": "a.py", "start": {"line": 1}, "extra": {"message": "m"}}
    stored(triage, {"results": [hit], "errors": []})
    failed = {"results": [], "errors": [{"level": "error", "message": "invalid rule"}]}

    assert "invalid rule" in refusal(triage, failed)
    assert not only(triage, {"results": [], "errors": [], "paths": {"scanned": []}}).get("closed")
    assert only(triage, {"results": [], "errors": [], "paths": {"scanned": ["a.py"]}})["closed"]


def test_rdjson_diagnostics_inherit_from_their_result(triage):
    diagnostics = [
        {"message": "a", "code": {"value": "E1"}, "location": {"path": "a.go"}},
        {"message": "b", "severity": 1, "source": {"name": "vet"}},
    ]

    findings = stored(
        triage, {"source": {"name": "lint"}, "severity": "INFO", "diagnostics": diagnostics}
    )

    assert {fields(f, "message", "tool", "severity") for f in findings} == {
        ("a", "lint", "info"),
        ("b", "vet", "error"),
    }


def test_code_quality_without_a_check_name_or_distinct_fingerprints(triage):
    issues = [
        {"description": text, "fingerprint": "same", "location": {"path": "a.go", **place}}
        for text, place in [
            ("errcheck: the error is dropped", {"lines": {"begin": 4}}),
            ("Too long a line", {"positions": {"begin": {"line": 9}}}),
        ]
    ]

    assert {fields(f, "line", "message") for f in stored(triage, issues)} == {
        (4, "the error is dropped"),
        (9, "Too long a line"),
    }
    assert "errcheck" in {finding.get("rule") for finding in triage.json("export")}


def test_codex_review(triage):
    entry = {
        "title": "[P2] Guard against a null cart",
        "body": "It is read before the check.",
        "confidence_score": 0.62,
        "priority": None,
        "code_location": {"absolute_file_path": "/w/cart.py", "line_range": {"start": 4, "end": 6}},
    }

    finding = only(triage, {"findings": [entry], "overall_confidence_score": 0.9})

    assert fields(finding, "tool", "rule", "severity") == ("Codex", "null handling", "p2")
    assert fields(finding, "confidence", "line") == (0.62, 4)
    assert finding["message"] == "Guard against a null cart\nIt is read before the check."
