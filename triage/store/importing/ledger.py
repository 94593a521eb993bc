"""The running record of one import: what it changed, and what `undo` will need."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from triage.store.database import Database, now
from triage.store.packing import pack_ids
from triage.store.results import BatchSummary

APPENDED_TABLES = ("findings", "verdicts", "other_ids", "later_sightings")


class Ledger:
    def __init__(self, db: Database, number: int, *, overrule: bool) -> None:
        self.db = db
        self.number = number
        self.overrule = overrule  # The user vouches that the stated verdicts are current.
        self.time = now()
        self.summary = BatchSummary()
        self.notes: Counter[str] = Counter()  # A sentence with {} for its count.
        self.taken_for: dict[str, bytes] = {}  # As in the sources table, by digest.
        self.first_id = {table: db.next_id(table) for table in APPENDED_TABLES}
        self.next_id = dict(self.first_id)
        self._changes: Counter[str] = Counter()  # By field.
        self._confirmed: defaultdict[tuple[str, tuple[str, ...]], array[int]]
        self._confirmed = defaultdict(lambda: array("q"))
        db.execute(
            "CREATE TEMP TABLE originals (field TEXT, finding INTEGER, value, "
            "PRIMARY KEY (field, finding)) WITHOUT ROWID"
        )

    def take_id(self, table: str) -> int:
        self.next_id[table] += 1
        return self.next_id[table] - 1

    def take_range(self, table: str, count: int) -> range:
        self.next_id[table] += count
        return range(self.next_id[table] - count, self.next_id[table])

    def confirm(self, table: str, row_id: int, fields: tuple[str, ...] = ()) -> None:
        if row_id < self.first_id[table]:
            self._confirmed[table, fields].append(row_id)

    def confirm_field(self, field: str, row_ids: Iterable[int]) -> None:
        """Vouch for one column of findings without vouching that they exist."""
        self._confirmed["columns", (field,)].extend(row_ids)

    def change(self, field: str, values: Mapping[int, object]) -> None:
        """Set one column of some findings, remembering what it held when the import began."""
        self._changes[field] += len(values)
        self.db.execute_many(
            f"INSERT OR IGNORE INTO originals SELECT '{field}', id, {field} FROM findings "
            "WHERE id = ?",
            ((row_id,) for row_id in values if row_id < self.first_id["findings"]),
        )
        self.db.execute_many(f"UPDATE findings SET {field} = ?2 WHERE id = ?1", values.items())

    def changes_of(self, *fields: str) -> int:
        return sum(self._changes[field] for field in fields)

    def has_changes(self) -> bool:
        """One file may reverse another's change, so only the net effect counts."""
        for field in self._changes:
            self.db.execute(
                "DELETE FROM originals WHERE field = ? "
                f"AND value IS (SELECT {field} FROM findings WHERE id = finding)",
                field,
            )
        return any(map(self._has_added, APPENDED_TABLES)) or bool(
            self.db.value("SELECT EXISTS (SELECT * FROM originals)")
        )

    def has_changed_labels(self) -> bool:
        """Whether anything that a model learns from is different."""
        return self._has_added("verdicts") or bool(
            self.db.value(
                "SELECT EXISTS (SELECT * FROM originals CROSS JOIN findings ON id = finding "
                "WHERE disposition NOTNULL AND field IN ('repo', 'pr', 'tool', 'rule', 'path', "
                "'file_type', 'diff_lines', 'confidence', 'severity', 'message', 'created_at', "
                "'sampled', 'queued', 'extra'))"
            )
        )

    def save(self) -> None:
        self.db.execute(
            "INSERT OR IGNORE INTO replaced_values SELECT finding, field, ?, value FROM originals",
            self.number,
        )
        self.db.execute("DROP TABLE originals")
        self.db.execute_many(
            "INSERT INTO confirmations VALUES (?, ?, ?, ?)",
            (
                (self.number, table, " ".join(fields), pack_ids(ids))
                for (table, fields), ids in self._confirmed.items()
                if ids
            ),
        )

    def _has_added(self, table: str) -> bool:
        sql = f"SELECT EXISTS (SELECT * FROM {table} WHERE id >= ?)"
        return bool(self.db.value(sql, self.first_id[table]))
