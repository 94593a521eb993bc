"""What `ingest --dry-run`, `status` and `export` show."""

import re
from pathlib import Path

import pytest

from tests.store.inputs import (
    FP,
    TP,
    WONT_FIX,
    add,
    alerts,
    counts,
    dump,
    key_of,
    result,
    row,
    sarif,
    stored,
    table,
)
from triage.findings import Basis, Verdict


def test_dry_run_shows_how_a_table_is_read_and_creates_nothing(triage):
    Path("sheet.csv").write_text(
        "Rule Type;File;Verdict\nstyle;a.py;FP\nnull;b.py;误报\n;;\nx;c.py;\nTotal;3;\n", "utf-8"
    )
    text = triage("ingest", "sheet.csv", "--dry-run", "--db", "new/triage.db").stdout
    for line in ("format csv", r"rule +Rule Type", "误报 +false_positive +1", "Skipped", "3 new"):
        assert re.search(line, text), text
    assert [path.name for path in Path().iterdir()] == ["sheet.csv"]


def test_dry_run_counts_against_the_store_and_leaves_its_bytes(triage):
    triage("ingest", table("a.csv", row(1), row(2)))
    before = Path("triage.db").read_bytes()
    changed = table("b.csv", row(1), row(2, FP), row(3))
    assert counts(triage.json("ingest", changed, "--dry-run")) == (1, 1, 1)
    assert Path("triage.db").read_bytes() == before


def test_one_bad_file_stores_nothing_from_the_others(triage):
    files = table("good.csv", row(1)), table("bad.csv", row(2, "perhaps"))
    assert "Nothing was imported" in triage("ingest", *files, exit_code=1).stderr
    assert not Path("triage.db").exists()
    triage("ingest", table("first.csv", row(3)))
    before = dump()
    triage("ingest", *files, exit_code=1)
    assert dump() == before


def test_status_counts_and_says_what_to_do(triage):
    triage("ingest", table("a.csv", row(1, FP), row(2, TP), row(3, WONT_FIX), row(4), row(5, FP)))
    status = triage.json("status")
    assert (status["findings"], status["open"]) == (5, 1)
    assert status["verdicts"] == {TP: 1, FP: 2, WONT_FIX: 1, "unlabelled": 1}
    assert [(batch["number"], batch["sources"]) for batch in status["batches"]] == [(1, ["a.csv"])]
    assert "triage queue" in triage("status").stdout
    triage("ingest", table("b.csv", *(row(n, (FP, TP)[n % 2]) for n in range(6, 40))))
    assert "triage train" in triage("status").stdout


@pytest.mark.parametrize("form", [(), ("--json",), ("--csv",)])
def test_an_export_gives_the_same_findings_elsewhere_and_changes_nothing_here(triage, form):
    hostile = '=HYPERLINK("x")\r\n 误报, \x1b[2J\''
    triage("ingest", table("a.csv", row(1, FP, message=hostile, team="-web"), row(2)), "--sampled")
    triage("ingest", table("b.csv", *[{"rule": "style", "confidence": 0.1 + 0.2}] * 2))
    triage("ingest", sarif("1.sarif", result(1, snippet=" x "), result(1), result(9, "gone.py")))
    triage("ingest", sarif("2.sarif", result(1, snippet=" x "), result(1)))
    triage("ingest", "2.sarif", "--pr", 4)
    triage("ingest", alerts("alerts.json", "fixed", 300))
    triage("label", key_of(triage, id="r2"), "wontfix", "--note", "n/a")
    inferred = {"disposition": Verdict.TRUE_POSITIVE, "verdict_basis": Basis.INFERRED}
    add(inferred | {"id": "007", "other_ids": ("PRRT_a", "b c"), "one_sided": True, "queued": True})
    Path("export").write_bytes(triage("export", *form).stdout_bytes)

    triage("ingest", "export", "--db", "copy.db")
    assert triage.json("export", "--db", "copy.db") == triage.json("export")
    assert triage.json("ingest", "export")["batch"] is None
    assert triage.json("ingest", "a.csv", "b.csv", "2.sarif", "--db", "copy.db")["new"] == 0


def test_row_numbers_give_different_keys_in_different_stores(triage):
    triage("ingest", table("a.csv", row(1, id=1)))
    triage("ingest", table("b.csv", row(1, id=1, message="Another.")), "--db", "other.db")
    assert stored(triage, "key") != stored(triage, "key", db="other.db")
    triage("label", key_of(triage), "fp", "--db", "other.db", exit_code=1)


def test_export_never_overwrites_the_database(triage):
    triage("ingest", table("a.csv", row(1)))
    triage("export", "-o", "triage.db", exit_code=2)
    triage("export", "-o", "out.csv")
    assert Path("out.csv").read_bytes() == triage("export", "--csv").stdout_bytes


def test_keys_do_not_depend_on_how_a_file_was_saved(triage):
    for name, end in (("unix", "\n"), ("windows", "\r\n")):
        Path(name).write_bytes(end.join(["rule,verdict", "style,fp", "style,fp"]).encode())
        triage("ingest", name, "--db", f"{name}.db")
    assert stored(triage, "key", db="unix.db") == stored(triage, "key", db="windows.db")


def test_a_bad_row_far_down_a_file_stores_nothing(triage):
    rows = [row(number) for number in range(9000)]
    file = table("long.csv", *rows, row(9000, line="somewhere"))
    assert "9002" in triage("ingest", file, exit_code=1).stderr.replace(",", "")
    assert not Path("triage.db").exists()
