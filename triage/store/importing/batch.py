"""One import: all its sources in one transaction, recorded only if it changes something."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice

from triage.findings import Source
from triage.store.database import Database
from triage.store.importing.context import Context
from triage.store.importing.ledger import Ledger
from triage.store.importing.scans import Scans
from triage.store.importing.scopes import Scopes
from triage.store.importing.source import SourceImport
from triage.store.results import BatchSummary, Match, SourceSummary, VerdictReading
from triage.store.upkeep import bound_undo_records, note_change, rebuild_scopes


class _Discard(Exception):
    """Rolls back an import that must leave no trace."""


def add_batch(
    db: Database,
    sources: Iterable[Source],
    match: Match | None,
    root: str | None,
    synthetic: bool,
    dry_run: bool,
    extend: int | None,
) -> BatchSummary:
    # Standard input may be slow to come, or come from this store: wait for it before locking.
    sources = iter(sources)
    first = list(islice(sources, 1))
    with suppress(_Discard), _without_cycle_collection(), db.writing():
        ledger = Ledger(db, _begin(db, extend, synthetic))
        scans = Scans(ledger)
        for source in chain(first, sources):
            scans.collect(_import_source(ledger, source, match, root))
        scans.apply()
        summary = ledger.summary
        summary.notes = [note.format(f"{n:,}") for note, n in ledger.notes.items() if n]
        summary.dry_run = dry_run
        if not (ledger.has_changes() or scans.has_news):
            summary.updated, summary.unchanged = 0, summary.updated + summary.unchanged
            raise _Discard
        if dry_run:
            raise _Discard
        _finish(ledger)
    if summary.number is None and not dry_run:
        with db.writing():
            scans.keep_dates()
    return summary


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """Records form no cycles, and searching them for some takes a tenth of a large import."""
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _begin(db: Database, extend: int | None, synthetic: bool) -> int:
    latest = db.value("SELECT max(number) FROM batches") or 0
    if extend != latest or db.value("SELECT undone_at FROM batches WHERE number = ?", latest):
        latest += 1
        sql = "INSERT INTO batches (number, imported_at, synthetic) VALUES (?, '', ?)"
        db.execute(sql, latest, synthetic)
    return int(latest)


def _import_source(
    ledger: Ledger, source: Source, match: Match | None, root: str | None
) -> Context:
    db, summary = ledger.db, ledger.summary
    seen_before = db.value(
        "SELECT min(batch) FROM sources JOIN batches ON number = batch "
        "WHERE digest = ? AND undone_at ISNULL",
        source.digest,
    )
    context = Context(ledger, source, Scopes(db), match, ledger.next_id["findings"], seen_before)
    named = ledger.changes_of("repo", "tool", "scanner")
    count = SourceImport(context, root).run()
    if ledger.changes_of("repo", "tool", "scanner") > named:
        rebuild_scopes(db)
    if seen_before and not source.live and context.is_table:
        note = f"{{}} findings were added from a file that batch {seen_before} has also read."
        ledger.notes[note] += ledger.next_id["findings"] - context.first_id

    row = (ledger.number, source.name, source.format, source.digest)
    db.execute("INSERT INTO sources VALUES (?, ?, ?, ?)", *row)
    readings = [VerdictReading(*reading, n) for reading, n in source.verdict_readings.most_common()]
    skipped = dict(source.skipped.most_common())
    summary.sources.append(
        SourceSummary(source.name, source.format, count, source.columns, readings, skipped)
    )
    summary.skipped += source.skipped.total()
    return context


def _finish(ledger: Ledger) -> None:
    db, summary = ledger.db, ledger.summary
    note_change(db, labels=ledger.has_changed_labels())
    ledger.save()
    db.execute(
        "UPDATE batches SET imported_at = ?, new = new + ?, updated = updated + ?, "
        "unchanged = unchanged + ?, skipped = skipped + ? WHERE number = ?",
        *(ledger.time, summary.new, summary.updated, summary.unchanged, summary.skipped),
        ledger.number,
    )
    bound_undo_records(db, ledger.number)
    summary.number = ledger.number
