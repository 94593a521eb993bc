"""Reading and appending verdict history, and keeping each finding's standing verdict in step."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import astuple

from triage.findings.history import Entry, standing
from triage.store.database import LIST, Database, json_list

STANDING_COLUMNS = ("disposition", "verdict_basis", "verdict_at", "one_sided", "verdict_evidence")


def read_histories(db: Database, row_ids: Iterable[int]) -> defaultdict[int, list[Entry]]:
    histories = defaultdict(list)
    sql = f"SELECT * FROM verdicts WHERE finding IN {LIST} ORDER BY finding, id"
    for row in db.execute(sql, json_list(row_ids)):
        histories[row[1]].append(Entry(*row))
    return histories


def append_entries(db: Database, entries: Iterable[Entry]) -> None:
    db.execute_many(f"INSERT INTO verdicts VALUES ({'?, ' * 9}?)", map(astuple, entries))


def write_standing(db: Database, histories: Mapping[int, Sequence[Entry]]) -> None:
    assignments = ", ".join(f"{column} = ?" for column in STANDING_COLUMNS)
    db.execute_many(
        f"UPDATE findings SET {assignments} WHERE id = ?",
        ((*_columns(standing(history)), row_id) for row_id, history in histories.items()),
    )


def _columns(entry: Entry | None) -> tuple[object, ...]:
    if entry is None:
        return None, None, None, 0, None
    return entry.disposition, entry.basis, entry.given_at, entry.one_sided, entry.evidence
