"""Undo takes back one batch and keeps later work."""

from tests.store.inputs import FP, TP, key_of, result, row, sarif, sql, stored, table
from triage.store import open_store


def test_undo_restores_what_was_there_before(triage):
    triage("ingest", table("a.csv", row(1, FP), row(2, id="")), sarif("a.sarif", result(1)))
    before = triage("export").stdout
    mistake = table("b.csv", row(1, TP, rule="typo", team="web"), row(2, FP), row(3, FP))
    triage("ingest", mistake, sarif("b.sarif"), "--sampled")
    assert triage.json("undo", 2) == {
        "batch": 2,
        "removed": 1,
        "kept": 0,
        "restored": 3,
        "verdicts_removed": 3,
    }
    assert triage("export").stdout == before
    assert triage.json("ingest", "a.csv", "a.sarif")["batch"] is None
    assert triage.json("ingest", mistake)["batch"] == 3


def test_later_labels_and_imports_keep_their_findings_and_verdicts(triage):
    triage("ingest", table("a.csv", *(row(n, FP) for n in range(1, 5))), "--sampled")
    triage("label", key_of(triage, id="r1"), "tp")
    triage("ingest", table("b.csv", row(2, FP), row(3), row(5)))
    assert triage.json("undo", 1)["kept"] == 3
    assert stored(triage, "id", "disposition") == [
        ("r1", TP),
        ("r2", FP),
        ("r3", None),
        ("r5", None),
    ]
    assert set(stored(triage, "sampled")) == {(False,)}
    triage("undo", 2)
    assert stored(triage, "id", "disposition") == [("r1", TP)]


def test_a_value_stays_only_if_a_later_batch_gave_it_too(triage):
    triage("ingest", table("a.csv", row(1, severity="low")))
    triage("ingest", table("b.csv", row(1, severity="high", line=70)))
    triage("ingest", table("c.csv", row(1, FP, line=70)))
    triage("undo", 2)
    assert stored(triage, "severity", "line") == [("low", 70)]
    triage("undo", 3)
    assert stored(triage, "severity", "line", "disposition") == [("low", 5, None)]


def test_a_wrong_pr_or_repository_goes_with_its_batch(triage):
    triage("ingest", sarif("a.sarif", result(1)), "--repo", "acme/shop")
    triage("ingest", "a.sarif", "--pr", 99)
    triage("ingest", "a.sarif", "--repo", "acme/shpo")
    triage("undo", 3)
    triage("ingest", "a.sarif", "--pr", 9)
    triage("undo", 2)
    assert sql("SELECT repo, pr FROM sightings") == [("acme/shop", None), ("acme/shop", "9")]


def test_undo_makes_the_next_sync_start_again(triage):
    triage("ingest", table("a.csv", row(1)))
    with open_store("triage.db") as store:
        store.source_states.save_cursor("acme/shop", "{}")
        store.undo(1)
        assert store.source_states.get("acme/shop").cursor is None


def test_a_batch_that_is_not_there_or_already_undone(triage):
    triage("ingest", table("a.csv", row(1)))
    assert "no batch 2" in triage("undo", 2, exit_code=1).stderr
    triage("undo", 1)
    assert "already undone" in triage("undo", 1, exit_code=1).stderr
    assert "(undone)" in triage("status").stdout
