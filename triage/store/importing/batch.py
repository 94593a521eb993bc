"""One import: all its sources in one transaction, recorded only if it changes something."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import NamedTuple

from triage.findings import Source
from triage.store.database import Database
from triage.store.importing.context import TABLE_FORMATS, Context
from triage.store.importing.doubles import check_for_doubles
from triage.store.importing.ledger import Ledger
from triage.store.importing.scans import Scans
from triage.store.importing.scopes import Scopes
from triage.store.importing.source import SourceImport
from triage.store.packing import pack_list, unpack_list
from triage.store.results import BatchSummary, Match, SourceSummary, VerdictReading
from triage.store.upkeep import bound_undo_records, note_change, rebuild_scopes


class _Discard(Exception):
    """Rolls back an import that must leave no trace."""


class _File(NamedTuple):
    name: str
    format: str
    digest: str
    findings: bytes | None
    is_news: bool

    @classmethod
    def of(cls, context: Context) -> "_File":
        source, taken_for = context.source, context.taken_for
        is_news = context.seen_before is None or taken_for != context.taken_for_before
        packed = context.ledger.taken_for.get(source.digest)
        return cls(source.name, source.format, source.digest, packed, is_news)


def add_batch(
    db: Database,
    sources: Iterable[Source],
    match: Match | None,
    root: str | None,
    overrule: bool,
    synthetic: bool,
    dry_run: bool,
    extend: int | None,
) -> BatchSummary:
    # Standard input may be slow to come, or come from this store: wait for it before locking.
    sources = iter(sources)
    first = list(islice(sources, 1))
    with suppress(_Discard), _without_cycle_collection(), db.writing():
        ledger = Ledger(db, _begin(db, extend, synthetic), overrule=overrule)
        scans = Scans(ledger)
        files = []
        for source in chain(first, sources):
            context = _import_source(ledger, source, match, root)
            scans.collect(context)
            files.append(_File.of(context))
        if any(file.format in TABLE_FORMATS for file in files):
            check_for_doubles(ledger, match)
        scans.apply()
        summary = ledger.summary
        summary.notes = [note.format(f"{n:,}") for note, n in ledger.notes.items() if n]
        summary.dry_run = dry_run
        if not (ledger.has_changes() or scans.has_news):
            summary.updated, summary.unchanged = 0, summary.updated + summary.unchanged
            raise _Discard
        if dry_run:
            raise _Discard
        _finish(ledger, files)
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
    seen_before, packed = db.execute(
        "SELECT max(batch), findings FROM sources JOIN batches ON number = batch "
        "WHERE digest = ? AND undone_at ISNULL",
        source.digest,
    ).fetchone()
    packed = ledger.taken_for.get(source.digest, packed)
    before = unpack_list(db, packed) if packed else []
    first_id = ledger.next_id["findings"]
    context = Context(ledger, source, Scopes(db), match, first_id, seen_before, before)
    named = ledger.changes_of("repo", "tool", "scanner")
    count = SourceImport(context, root).run()
    if context.taken_for:
        ledger.taken_for[source.digest] = pack_list(context.taken_for)
    if ledger.changes_of("repo", "tool", "scanner") > named:
        rebuild_scopes(db)
    if seen_before and not source.live and context.is_table:
        note = f"Findings added from a file that batch {seen_before} has also read: {{}}."
        ledger.notes[note] += ledger.next_id["findings"] - context.first_id

    readings = [VerdictReading(*reading, n) for reading, n in source.verdict_readings.most_common()]
    skipped = dict(source.skipped.most_common())
    summary.sources.append(
        SourceSummary(source.name, source.format, count, source.columns, readings, skipped)
    )
    summary.skipped += source.skipped.total()
    return context


def _finish(ledger: Ledger, files: list[_File]) -> None:
    db, summary = ledger.db, ledger.summary
    # A folder that gains a file each night is not listed whole each night.
    for *row, _ in [file for file in files if file.is_news] or files:
        db.execute("INSERT INTO sources VALUES (?, ?, ?, ?, ?)", ledger.number, *row)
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
