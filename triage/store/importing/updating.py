"""Bringing stored findings up to date with the records that matched them."""

from collections import defaultdict

from triage.store.importing.adding import add_further
from triage.store.importing.context import Context, Record
from triage.store.importing.judging import Judge
from triage.store.importing.merging import By, given_values, is_bystander, restated_fields
from triage.store.rows import FURTHER, Row, further_values, rehash

Matched = tuple[Record, Row, By]

# Changing only these leaves a finding's hashes as they are.
UNHASHED = {"snippet", "fingerprint", "updated_at", "closed", "sampled", "queued", "extra"}
NAMED_NOTE = "Stored findings that lacked a repository or tool, and took this input's: {}."


def update(context: Context, matches: list[Matched]) -> None:
    if not matches:
        return
    page = _Page(context, matches)
    summary = context.ledger.summary
    for record, row, by in matches:
        if page.apply(record, page.rows[row.id], by):
            summary.updated += 1
        else:
            summary.unchanged += 1
    page.save()


class _Page:
    def __init__(self, context: Context, matches: list[Matched]) -> None:
        self._context = context
        self._ledger = context.ledger
        # Two records may match one finding, and the second must see what the first did.
        self.rows = {row.id: row for _, row, _ in matches}
        self._judge = Judge(context, self.rows)
        self._further = {name: further_values(self._ledger.db, name, self.rows) for name in FURTHER}
        self._changes: defaultdict[str, dict[int, object]] = defaultdict(dict)
        self._to_rehash: set[int] = set()

    def apply(self, record: Record, row: Row, by: By) -> bool:
        finding = record.finding
        changed = self._judge.hear(record, row, by)
        self._context.note_outcome(record, row.id)
        if fields := restated_fields(finding, row):
            self._ledger.confirm("findings", row.id, fields)
            return changed

        values = given_values(finding, row, by)
        is_fresh = by is By.CONTENT and self._context.seen_before is None
        if row.missing_from == "twins" and is_fresh and not is_bystander(finding, row, by):
            values["missing_from"] = None
        ids = record.ids() if self._context.trusts_ids else ()
        if ids and row.source_id in (None, ids[0]):
            values["source_id"] = ids[0]
        self._ledger.confirm("findings", row.id, tuple(values))
        if ("repo" in values and not row.repo) or ("tool" in values and not row.tool):
            self._ledger.notes[NAMED_NOTE] += 1
        for name, value in values.items():
            if value != getattr(row, name):
                changed = True
                self._set(row, name, value)
        for source_id in ids:
            if source_id != row.source_id:
                changed |= self._add("other_ids", row, source_id)
        for pr in (finding.pr, *finding.other_prs):
            if pr and pr != row.pr:
                changed |= self._add("later_sightings", row, pr)
        return changed

    def save(self) -> None:
        for name, values in self._changes.items():
            self._ledger.change(name, values)
        rehash(self._ledger.db, self._to_rehash)
        self._judge.save()

    def _set(self, row: Row, name: str, value: object) -> None:
        setattr(row, name, value)
        self._changes[name][row.id] = value
        if name not in UNHASHED and not (name == "line" and row.path):
            self._to_rehash.add(row.id)

    def _add(self, table: str, row: Row, value: str) -> bool:
        known = self._further[table][row.id]
        if value in known:
            self._ledger.confirm(table, known[value])
            return False
        known[value] = add_further(self._ledger, table, row.id, value)
        return True
