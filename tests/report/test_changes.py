import re
from pathlib import Path

import pytest

from tests.report.pages import findings, ingest, report, section
from triage.store import open_store

MARCH = ("--since", "2026-03-01", "--until", "2026-03-31")
APRIL = ("--since", "2026-04-01", "--until", "2026-04-30")


def changes(page):
    lists = re.findall(r'<div data-test="([a-z ]+)">(.*?)</div>', page, re.DOTALL)
    return {kind: re.findall(r'class="name"[^>]*>([^<]+)', markup) for kind, markup in lists}


@pytest.fixture
def two_months(triage):
    ingest(
        triage,
        findings("worsens", false=10, real=50),
        findings("mended", false=55, real=5),
        findings("drifts", false=40, real=20),
        findings("retired", false=20, real=20),
        findings("worsens", false=55, real=5, day="2026-04-10"),
        findings("mended", false=10, real=50, day="2026-04-10"),
        findings("drifts", false=36, real=24, day="2026-04-10"),
        findings("added", false=1, real=2, day="2026-04-10"),
    )


@pytest.mark.usefixtures("two_months")
def test_each_kind_of_change_is_listed_and_a_drift_is_not(triage):
    assert section(report(triage, *MARCH), "changes") is None
    page = report(triage, *APRIL)
    assert changes(page) == {
        "newly noisy": ["worsens"],
        "improved": ["mended"],
        "new": ["added"],
        "gone quiet": ["retired"],
    }
    assert "1 Mar to 31 Mar 2026" in section(page, "changes")
    assert "wrong 92% of the time, was 17%" in section(page, "changes")


@pytest.mark.usefixtures("two_months")
def test_a_rerun_says_the_same_and_adds_nothing_to_the_history(triage):
    report(triage, *MARCH)
    assert report(triage, *APRIL) == report(triage, *APRIL)
    with open_store(Path("triage.db")) as store:
        assert len(store.reports.newest_first()) == 2


@pytest.mark.usefixtures("two_months")
@pytest.mark.parametrize(
    ("earlier", "now"),
    [
        ((), APRIL),
        (APRIL, ()),
        (APRIL, MARCH),
        (("--since", "2026-03-08", "--until", "2026-03-14"), APRIL),
        ((*MARCH, "--tolerance", "0.1"), APRIL),
        ((*MARCH, "--repo", "acme/api"), APRIL),
    ],
)
def test_a_report_on_another_question_is_no_baseline(triage, earlier, now):
    report(triage, *earlier)
    assert section(report(triage, *now), "changes") is None


def test_over_all_time_a_busy_rule_that_stops_is_quiet_and_a_rare_one_is_not(triage):
    ingest(triage, findings("stops", real=50), findings("rare", real=1), findings("goes", real=50))
    report(triage)
    ingest(triage, findings("goes", real=50, day="2026-04-10"))
    assert changes(report(triage))["gone quiet"] == ["stops"]


def test_a_change_quotes_what_the_advice_rests_on_and_not_selective_labels(triage):
    april = {"day": "2026-04-10"}
    ingest(
        triage,
        findings("mended", false=190, real=10),
        findings("mended", false=2, real=138, unlabelled=60, **april),
        findings("worsens", false=10, real=190),
        findings("worsens", false=140, unlabelled=60, **april),
    )
    report(triage, *MARCH)
    text = section(report(triage, *APRIL), "changes")
    assert re.search(r"worsens bot wrong at least [67]\d% of the time, was 5%", text)
    assert re.search(r"mended bot wrong at most 3\d% of the time, was 95%", text)


def test_a_record_in_a_later_format_is_passed_over(triage):
    ingest(triage, findings("a", real=5))
    report(triage)
    with open_store(Path("triage.db")) as store:
        store.reports.add(b'{"format": 2, "rules": "anything"}')
    ingest(triage, findings("b", real=5))
    assert changes(report(triage))["new"] == ["b"]
