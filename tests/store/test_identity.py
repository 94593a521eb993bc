"""Findings are never merged or doubled in silence."""

import pytest

from tests.store.inputs import (
    FP,
    TP,
    add,
    alerts,
    counts,
    dump,
    key_of,
    result,
    row,
    sarif,
    sql,
    stored,
    table,
)


def test_repeating_an_import_leaves_no_trace(triage):
    files = table("a.csv", row(1, FP), row(2)), sarif("a.sarif", result(10), result(20))
    triage("ingest", *files)
    before = dump()
    again = triage.json("ingest", *files)
    assert (counts(again), again["batch"]) == ((0, 0, 4), None)
    assert dump() == before


def test_the_same_id_updates_a_finding_and_a_blank_cell_erases_nothing(triage):
    triage("ingest", table("a.csv", row(1, FP, severity="high", team="web")))
    edited = table("b.csv", row(1, line=9, message="Reworded.", severity="", owner="ops"))
    assert counts(triage.json("ingest", edited)) == (0, 1, 0)
    assert stored(triage, "line", "message", "severity", "disposition", "extra") == [
        (9, "Reworded.", "high", FP, {"owner": "ops", "team": "web"})
    ]


def test_an_id_holds_within_its_repository_and_tool(triage):
    triage("ingest", table("a.csv", row(1), row(1, repo="acme/blog"), row(1, tool="other")))
    assert triage.json("status")["findings"] == 3


def test_names_of_repositories_and_tools_ignore_case(triage):
    triage("ingest", table("a.csv", row(1)))
    again = table("b.csv", row(1, repo="Acme/Shop", tool="CRITIC"))
    assert counts(triage.json("ingest", again)) == (0, 0, 1)


def test_without_an_id_a_moved_line_and_respaced_message_match(triage):
    triage("ingest", table("a.csv", row(1, FP, id="")))
    moved = table("b.csv", row(1, id="", line=80, message="value 1  may be None."))
    assert counts(triage.json("ingest", moved)) == (0, 1, 0)
    assert stored(triage, "line", "disposition") == [(80, FP)]


@pytest.mark.parametrize(
    "change", [{"pr": 99}, {"rule": "x"}, {"path": "lib/part1.py"}, {"message": "No."}]
)
def test_the_same_line_is_not_enough(triage, change):
    triage("ingest", table("a.csv", row(1, FP, id="")))
    assert counts(triage.json("ingest", table("b.csv", row(1, id="", **change)))) == (1, 0, 0)


def test_different_ids_are_different_findings_however_alike(triage):
    triage("ingest", table("a.csv", row(1)))
    assert counts(triage.json("ingest", table("b.csv", row(1, id="another")))) == (1, 0, 0)


def test_an_id_with_a_nul_in_it_is_found_again(triage):
    assert [add({"id": "a\0b"}, digest=digest).new for digest in "ab"] == [1, 0]


class TestReusedIds:
    @pytest.fixture(autouse=True)
    def march(self, triage):
        triage("ingest", table("march.csv", *(row(n, FP, id=n) for n in (1, 2, 3))))
        table("april.csv", *(row(n + 10, TP, id=n) for n in (1, 2, 3)))

    def test_are_refused_with_the_options_that_settle_it(self, triage):
        before = dump()
        message = triage("ingest", "april.csv", exit_code=1).stderr
        for part in ("april.csv, row 2", "--match content", "--match id", "Nothing was imported"):
            assert part in message
        assert dump() == before

    def test_match_content_adds_them_and_later_imports_need_no_option(self, triage):
        assert counts(triage.json("ingest", "april.csv", "--match", "content")) == (3, 0, 0)
        assert counts(triage.json("ingest", "april.csv", "march.csv")) == (0, 0, 6)

    def test_match_id_takes_them_as_corrections(self, triage):
        assert counts(triage.json("ingest", "april.csv", "--match", "id")) == (0, 3, 0)

    def test_one_column_changed_throughout_is_suspect_but_one_edit_is_not(self, triage):
        table("all.csv", *(row(n, id=n, pr=50 + n) for n in (1, 2, 3)))
        assert "--match" in triage("ingest", "all.csv", exit_code=1).stderr
        table("one.csv", row(1, id=1, rule="typo"), row(2, id=2), row(3, id=3))
        assert counts(triage.json("ingest", "one.csv")) == (0, 1, 2)

    def test_within_one_file(self, triage):
        table("b.csv", row(7, id="x"), row(8, id="x"))
        assert "an earlier row" in triage("ingest", "b.csv", exit_code=1).stderr
        assert counts(triage.json("ingest", "b.csv", "--match", "content")) == (2, 0, 0)


def test_a_row_given_twice_is_stored_once_and_said_so(triage):
    outcome = triage("ingest", table("a.csv", row(1), row(1, FP)))
    assert "repeat the id" in outcome.stderr
    assert stored(triage, "disposition") == [(FP,)]


class TestFeaturelessRows:
    @staticmethod
    def rows(*verdicts):
        cells = {"rule": "style", "file_type": "py", "diff_lines": 40, "confidence": 0.5}
        return [cells | {"disposition": verdict} for verdict in verdicts]

    @pytest.fixture(autouse=True)
    def march(self, triage):
        assert triage.json("ingest", table("march.csv", *self.rows(FP, FP, TP)))["new"] == 3
        table("april.csv", *self.rows(FP, TP, TP, TP))

    def test_the_same_table_in_another_order_is_unchanged(self, triage):
        assert counts(triage.json("ingest", "march.csv")) == (0, 0, 3)
        assert counts(triage.json("ingest", table("b.csv", *self.rows(TP, FP, FP)))) == (0, 0, 3)

    def test_another_table_is_refused(self, triage):
        message = triage("ingest", "april.csv", exit_code=1).stderr
        assert all(option in message for option in ("--date", "--match content", "--match none"))

    @pytest.mark.parametrize(
        ("option", "findings"),
        [(("--date", "2026-04-30"), 7), (("--match", "none"), 7), (("--match", "content"), 4)],
    )
    def test_each_option_settles_it_and_may_be_repeated(self, triage, option, findings):
        triage("ingest", "april.csv", *option)
        assert counts(triage.json("ingest", "april.csv", *option)) == (0, 0, 4)
        assert triage.json("status")["findings"] == findings


class TestUnnamedRepository:
    def test_is_refused_when_several_are_stored(self, triage):
        triage("ingest", table("a.csv", row(1), row(2, repo="acme/blog")))
        for file in (
            sarif("a.sarif", result(10)),
            sarif("clean.sarif"),
            table("b.csv", row(1, repo="")),
        ):
            assert "--repo" in triage("ingest", file, exit_code=1).stderr
        assert triage.json("ingest", "a.sarif", "--repo", "acme/blog")["new"] == 1

    def test_is_the_only_one_stored(self, triage):
        triage("ingest", table("a.csv", row(1)))
        outcome = triage("ingest", table("b.csv", row(1, FP, repo=""), row(2, repo="")))
        assert "the only one stored" in outcome.stderr
        assert stored(triage, "repo", "disposition") == [("acme/shop", FP), ("acme/shop", None)]

    def test_a_sheet_of_ids_and_verdicts_needs_none_while_its_ids_are_unique(self, triage):
        triage("ingest", table("a.csv", row(1), row(2, repo="acme/blog"), row(2)))
        assert (
            triage.json("ingest", table("b.csv", {"id": "r1", "disposition": FP}))["updated"] == 1
        )
        shared_id = table("c.csv", {"id": "r2", "disposition": FP})
        assert "--repo" in triage("ingest", shared_id, exit_code=1).stderr


def test_an_id_that_several_tools_have_needs_the_tool(triage):
    triage("ingest", table("a.csv", row(1), row(1, tool="other")))
    sheet = table("b.csv", {"id": "r1", "disposition": FP})
    assert "--tool" in triage("ingest", sheet, exit_code=1).stderr
    triage("ingest", sheet, "--tool", "other")
    assert stored(triage, "tool", "disposition") == [("critic", None), ("other", FP)]


SPELLINGS = [
    "src/app.py",
    "./src/app.py",
    "src\\app.py",
    "file:///home/runner/work/shop/shop/src/app.py",
    "file:///c:/Users/dev/shop/src/app.py",
    "/srv/build/417/checkout/src/app.py",
]


@pytest.mark.parametrize("first", SPELLINGS[::2] + SPELLINGS[-1:])
def test_spellings_of_a_path_are_one_file(triage, first):
    for path in (first, *SPELLINGS[::-1]):
        triage("ingest", sarif("a.sarif", result(10, path)))
    assert stored(triage, "path", "closed") == [("src/app.py", False)]


def test_a_like_named_file_in_another_folder_is_another_file(triage):
    names = ("index.ts", "a.ts", "b.ts")
    triage("ingest", sarif("a.sarif", *(result(1, name) for name in names)))
    scan = sarif("b.sarif", *(result(1, f"/ci/{p}") for p in ("lib/index.ts", *names[1:])))
    summary = triage.json("ingest", scan)
    assert (counts(summary), summary["closed"]) == ((1, 0, 2), 1)


def test_root_makes_paths_relative(triage):
    triage(
        "ingest", sarif("a.sarif", result(1, "file:///C:/code/src/a.py")), "--root", "c:\\code\\"
    )
    assert stored(triage, "path") == [("src/a.py",)]


def test_a_backlog_scanned_in_many_prs_is_one_finding_with_many_sightings(triage):
    triage("ingest", sarif("main.sarif", result(10), result(50)))
    triage("label", key_of(triage, line=50), "fp")
    for pr in range(1, 9):
        scan = sarif("pr.sarif", result(10 + pr), result(50 + pr))
        assert triage.json("ingest", scan, "--pr", pr)["new"] == 0
    assert stored(triage, "line", "pr", "disposition") == [(10, None, None), (50, None, FP)]
    assert sql("SELECT count(*) FROM sightings GROUP BY key") == [(9,), (9,)]


@pytest.mark.parametrize("order", [1, -1])
def test_a_sarif_result_and_its_alert_are_one_finding(triage, order):
    dismissed = alerts("alerts.json", "dismissed", 12, dismissed_reason="false positive")
    for file in [sarif("a.sarif", result(10)), dismissed][::order] * 2:
        triage("ingest", file)
    assert stored(triage, "id", "repo", "disposition") == [("7", "acme/shop", FP)]


@pytest.mark.parametrize("order", [1, -1])
def test_real_codeql_results_and_alerts_share_two_findings(triage, shared, order):
    files = ["sarif/codeql-python.sarif", "github-code-scanning/codeql-snyk-dismissed.json"]
    for file in files[::order]:
        triage("ingest", shared / "samples" / file)
    assert triage.json("status")["findings"] == 77 + 43 - 2


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (2, 1, 0), (1, 2, 0)])
def test_a_result_its_bot_comment_and_its_alert_are_one_finding(triage, order):
    place = {"repo": "acme/shop", "tool": "Sniffer", "path": "a.py", "message": "Weak hash."}
    records = [
        place | {"rule": "weak-hash", "scanner": True},
        place
        | {"rule": "Use of a weak hash", "id": "7", "pr": "3", "scanner": True, "secondhand": True},
        place | {"rule": "weak-hash", "id": "7", "scanner": True},
    ]
    for index in order:
        add(records[index], digest=str(index))
    assert stored(triage, "id", "rule", "pr") == [("7", "weak-hash", "3")]


@pytest.mark.parametrize("order", [1, -1])
def test_a_thread_without_its_pr_is_the_comment_with_one(triage, order):
    place = {"tool": "Bot", "path": "a.py", "message": "May be None."}
    for record in [place | {"id": "PRRT_abc"}, place | {"id": "991", "pr": "3"}][::order]:
        add(record, digest=record["id"])
    assert stored(triage, "pr") == [("3",)]
    assert sql("SELECT source_id FROM source_ids ORDER BY 1") == [("991",), ("PRRT_abc",)]
