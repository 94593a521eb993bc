"""A row of the findings table, and the `Finding` that it stands for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec

from triage.findings import Basis, Finding, Verdict
from triage.store.database import LIST, Database, json_list

PAGE_ROWS = 5000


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

    def finding(self, other_ids: Iterable[str] = ()) -> Finding:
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


def other_ids_of(db: Database, row_ids: Iterable[int]) -> defaultdict[int, list[str]]:
    sql = f"SELECT finding, source_id FROM other_ids WHERE finding IN {LIST} ORDER BY id"
    ids = defaultdict(list)
    for row_id, source_id in db.execute(sql, json_list(row_ids)):
        ids[row_id].append(source_id)
    return ids


def as_findings(db: Database, rows: list[Row]) -> list[Finding]:
    other_ids = other_ids_of(db, (row.id for row in rows))
    return [row.finding(other_ids.get(row.id, ())) for row in rows]


def all_findings(db: Database) -> Iterator[Finding]:
    after = 0
    while rows := select_rows(db, "id > ? ORDER BY id LIMIT ?", after, PAGE_ROWS):
        yield from as_findings(db, rows)
        after = rows[-1].id
