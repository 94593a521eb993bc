"""Inserting records as new findings."""

from collections.abc import Sequence
from operator import attrgetter

from triage.errors import TriageError
from triage.findings import Basis, Finding, Verdict
from triage.findings.history import Entry
from triage.findings.identity import message_hash, salted_key
from triage.store.blocks import forget_blocks_from
from triage.store.importing.by_id import has_content
from triage.store.importing.context import Context, Record
from triage.store.importing.ledger import Ledger
from triage.store.importing.scopes import add_scopes
from triage.store.rows import FURTHER, encode_extra
from triage.store.verdicts import append_entries

COPIED = (
    *("pr", "tool", "rule", "path", "line", "file_type", "diff_lines", "confidence", "severity"),
    *("created_at", "message", "url", "snippet", "fingerprint", "updated_at"),
    *("sampled", "queued", "scanner", "secondhand"),
)
# sqlite3 binds a plain string several times faster than a member of an enum.
PLAIN: dict[str | None, str | None] = {None: None, **{v: v.value for v in (*Verdict, *Basis)}}

ADOPTED_NOTE = "{} new findings name no repository, and were put in the only one stored."
BARE_NOTE = "{} rows have an id that no stored finding has, and no rule, path or message."


class Adder:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._ledger = context.ledger
        self._scopes: set[tuple[str | None, str | None, bool]] = set()

    def add(self, records: list[Record]) -> None:
        if not records:
            return
        ledger = self._ledger
        self._check_repos(records)
        first = ledger.take_ids("findings", len(records))
        ids = range(first, first + len(records))
        findings = [record.finding for record in records]
        self._insert(ids, records, findings)
        append_entries(
            ledger.db,
            [
                entry_for(ledger, row_id, finding)
                for row_id, finding in zip(ids, findings, strict=True)
                if finding.disposition
            ],
        )
        for row_id, record in zip(ids, records, strict=True):
            finding = record.finding
            if finding.scanner:
                self._context.taken_by(record).add(row_id)
            if finding.other_ids or finding.other_prs:
                self._add_further(row_id, finding)
        self._scopes |= {(r.repo, r.finding.tool, r.finding.scanner) for r in records}
        ledger.summary.new += len(records)
        forget_blocks_from(ledger.db, first)

    def finish(self) -> None:
        add_scopes(self._ledger.db, self._scopes)

    def _check_repos(self, records: list[Record]) -> None:
        context = self._context
        if context.scopes.is_empty:
            return
        for record in records:
            finding = record.finding
            if finding.repo is None and not finding.key:
                context.scopes.refuse_if_several(context.place(record))
                self._ledger.notes[ADOPTED_NOTE] += record.repo is not None
            if finding.id and context.is_table and not has_content(finding):
                self._ledger.notes[BARE_NOTE] += 1

    def _insert(self, ids: range, records: list[Record], findings: list[Finding]) -> None:
        columns: dict[str, Sequence[object]] = {
            "id": ids,
            "key": [record.key for record in records],
            "batch": [self._ledger.number] * len(ids),
            "identity": [record.identity for record in records],
            "message_hash": [message_hash(finding.message) for finding in findings],
            "repo": [record.repo for record in records],
            "source_id": [finding.id for finding in findings],
            "closed": [1 if finding.closed else 0 for finding in findings],
            "extra": [encode_extra(finding.extra) for finding in findings],
            "disposition": [PLAIN[finding.disposition] for finding in findings],
            "verdict_basis": [f.disposition and basis_of(f) for f in findings],
            "verdict_at": [f.disposition and f.verdict_at for f in findings],
            "verdict_evidence": [f.disposition and f.verdict_evidence for f in findings],
            "one_sided": [1 if f.disposition and f.one_sided else 0 for f in findings],
        }
        columns |= zip(COPIED, zip(*map(attrgetter(*COPIED), findings), strict=True), strict=True)
        # Most inputs fill few columns, and each one bound costs time.
        for name in ("repo", "source_id", "extra", "verdict_at", "verdict_evidence", *COPIED):
            cells = columns[name]
            if len(ids) == cells.count(False if isinstance(cells[0], bool) else None):
                del columns[name]
        sql = (
            f"INSERT INTO findings ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))}) "
            "ON CONFLICT (key) DO NOTHING"
        )
        rows = list(zip(*columns.values(), strict=True))
        db = self._ledger.db
        while db.execute_many(sql, rows) < len(rows):
            # A finding that has since been edited, or an equal row, holds the key already.
            stored = set(db.values("SELECT id FROM findings WHERE id >= ?", ids[0]))
            rows = [(i, salted_key(key, i), *rest) for i, key, *rest in rows if i not in stored]

    def _add_further(self, row_id: int, finding: Finding) -> None:
        further = (finding.other_ids, finding.id), (finding.other_prs, finding.pr)
        for table, (values, first) in zip(FURTHER, further, strict=True):
            for value in dict.fromkeys(values):
                if value != first:
                    add_further(self._ledger, table, row_id, value)


def add_further(ledger: Ledger, table: str, row_id: int, value: str) -> int:
    own_id = ledger.take_ids(table)
    sql = f"INSERT INTO {table} VALUES (?, ?, ?, ?)"
    ledger.db.execute(sql, own_id, row_id, value, ledger.number)
    return own_id


def basis_of(finding: Finding) -> str:
    return PLAIN[finding.verdict_basis] or "stated"


def entry_for(ledger: Ledger, row_id: int, finding: Finding) -> Entry:
    return Entry(
        ledger.take_ids("verdicts"),
        row_id,
        PLAIN[finding.disposition],
        basis_of(finding),
        finding.verdict_at,
        finding.verdict_evidence,
        int(finding.one_sided),
        int(finding.secondhand),
        ledger.time,
        ledger.number,
    )


def refuse_unknown_key(context: Context, record: Record) -> None:
    raise TriageError(
        f"{context.place(record)}: no finding in {context.ledger.db.path} has the key "
        f'"{record.finding.key}". The sheet may be from another database: name that with --db.'
    )
