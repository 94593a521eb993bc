"""A row of the findings table, and the `Finding` that it stands for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec

from triage.findings import Basis, Finding, Verdict
from triage.findings.identity import identity, message_hash
from triage.store.database import LIST, Database, json_list

_encode_sorted = msgspec.json.Encoder(order="sorted").encode

PAGE_ROWS = 5000
# A row holds a finding's first source id and first PR; these tables and columns hold the rest.
FURTHER = {"other_ids": "source_id", "later_sightings": "pr"}


class Row(msgspec.Struct, gc=False):
    """In the table's order. The fields that describe the finding are named as in `Finding`."""

    id: int
    key: str
    repo: str | None
    pr: str | None
    tool: str | None
    rule: str | None
    path: str | None
    line: int | None
    file_type: str | None
    diff_lines: int | None
    confidence: float | None
    severity: str | None
    created_at: str | None
    disposition: str | None
    verdict_basis: str | None
    verdict_at: str | None
    one_sided: int
    verdict_evidence: str | None
    closed: int
    missing_from: str | None
    sampled: int
    queued: int
    scanner: int
    secondhand: int
    on_branch: int
    updated_at: str | None
    source_id: str | None
    batch: int
    identity: int
    message_hash: int
    message: str | None
    url: str | None
    snippet: str | None
    fingerprint: str | None
    extra: str | None

    def finding(self, other_ids: Iterable[str] = (), other_prs: Iterable[str] = ()) -> Finding:
        return Finding(
            id=self.source_id,
            repo=self.repo,
            pr=self.pr,
            tool=self.tool,
            rule=self.rule,
            path=self.path,
            line=self.line,
            file_type=self.file_type,
            diff_lines=self.diff_lines,
            confidence=self.confidence,
            severity=self.severity,
            message=self.message,
            url=self.url,
            created_at=self.created_at,
            disposition=Verdict(self.disposition) if self.disposition else None,
            verdict_at=self.verdict_at,
            verdict_basis=Basis(self.verdict_basis) if self.verdict_basis else None,
            verdict_evidence=self.verdict_evidence,
            key=self.key,
            other_ids=tuple(other_ids),
            other_prs=tuple(other_prs),
            snippet=self.snippet,
            fingerprint=self.fingerprint,
            closed=bool(self.closed or self.missing_from),
            scanner=bool(self.scanner),
            secondhand=bool(self.secondhand),
            updated_at=self.updated_at,
            one_sided=bool(self.one_sided),
            sampled=bool(self.sampled),
            queued=bool(self.queued),
            extra=msgspec.json.decode(self.extra) if self.extra else None,
        )


ROW_COLUMNS = ", ".join(f"findings.{name}" for name in Row.__struct_fields__)


def select_rows(db: Database, where: str, *parameters: object) -> list[Row]:
    sql = f"SELECT {ROW_COLUMNS} FROM findings WHERE {where}"
    return [Row(*row) for row in db.execute(sql, *parameters)]


def rows_by_id(db: Database, row_ids: Iterable[int]) -> dict[int, Row]:
    return {row.id: row for row in select_rows(db, f"id IN {LIST}", json_list(row_ids))}


def further_values(
    db: Database, table: str, row_ids: Iterable[int]
) -> defaultdict[int, dict[str, int]]:
    """For each finding, its values in one of the `FURTHER` tables, and their ids there."""
    sql = f"SELECT finding, {FURTHER[table]}, id FROM {table} WHERE finding IN {LIST} ORDER BY id"
    values: defaultdict[int, dict[str, int]] = defaultdict(dict)
    for row_id, value, own_id in db.execute(sql, json_list(row_ids)):
        values[row_id][value] = own_id
    return values


def as_findings(db: Database, rows: list[Row]) -> list[Finding]:
    ids, prs = (further_values(db, table, (row.id for row in rows)) for table in FURTHER)
    return [row.finding(ids.get(row.id, ()), prs.get(row.id, ())) for row in rows]


def all_findings(db: Database) -> Iterator[Finding]:
    after = 0
    while rows := select_rows(db, "id > ? ORDER BY id LIMIT ?", after, PAGE_ROWS):
        yield from as_findings(db, rows)
        after = rows[-1].id


def rehash(db: Database, row_ids: Iterable[int]) -> None:
    """Bring the hashes in step with the columns that they are made from."""
    db.execute_many(
        "UPDATE findings SET identity = ?1, message_hash = ?2 "
        "WHERE id = ?3 AND (identity != ?1 OR message_hash != ?2)",
        (
            (identity(row.finding(), row.repo, row.tool, row.pr), message_hash(row.message), row.id)
            for row in rows_by_id(db, row_ids).values()
        ),
    )


def encode_extra(extra: dict[str, str] | None) -> str | None:
    return _encode_sorted(extra).decode() if extra else None
