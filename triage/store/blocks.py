"""The cache of findings by column, which loads many times faster than their rows do.

Triggers drop a block when one of its rows changes, and a missing block is read from the rows,
so the cache can be slow but never stale.
"""

import zlib
from collections.abc import Mapping, Sequence

import msgspec

from triage.findings import UNCATEGORISED
from triage.findings.columns import Block, Column, encode_column
from triage.findings.identity import KEY_PREFIX
from triage.store.database import LIST, Database, json_list

BLOCK_ROWS = 16384  # The triggers in the schema divide by this too.

CACHED = {
    "row_id": "id",
    "order": "key",
    **{name: name for name in ("repo", "pr", "tool", "path", "line", "file_type", "diff_lines")},
    **{name: name for name in ("confidence", "severity", "message_hash", "disposition")},
    **{name: name for name in ("verdict_basis", "one_sided", "sampled", "queued")},
    "rule": f"coalesce(rule, '{UNCATEGORISED}')",
    "created_at": "CAST(strftime('%s', created_at) AS INTEGER)",
    "closed": "closed OR missing_from IS NOT NULL",
}
UNCACHED = {"key": "key", "id": "source_id", "message": "message", "url": "url", "extra": "extra"}
EXPRESSIONS = CACHED | UNCACHED

_decode = msgspec.msgpack.Decoder(Column).decode


def select_block(db: Database, names: Sequence[str], where: str, *parameters: object) -> Block:
    expressions = ", ".join(EXPRESSIONS[name] for name in names)
    rows = db.execute(f"SELECT {expressions} FROM findings WHERE {where} ORDER BY id", *parameters)
    columns = list(zip(*rows, strict=True)) or [()] * len(names)
    cells: dict[str, Sequence[object]] = dict(zip(names, columns, strict=True))
    if "order" in cells:
        cells["order"] = [int(str(key)[len(KEY_PREFIX) :], 16) for key in cells["order"]]
    return {name: encode_column(column) for name, column in cells.items()}


def read_blocks(db: Database, names: Sequence[str]) -> list[Block]:
    blocks = []
    for number in _numbers(db):
        block = _read_cached(db, number, names)
        if missing := [name for name in names if name not in block]:
            block |= _read_rows(db, number, missing)
        blocks.append(block)
    return blocks


def forget_blocks_from(db: Database, row_id: int) -> None:
    """Stands in for a trigger on inserts, which would slow every import."""
    db.execute("DELETE FROM column_blocks WHERE block >= ?", row_id // BLOCK_ROWS)


def refresh_blocks(db: Database) -> None:
    cached = set(db.values("SELECT DISTINCT block FROM column_blocks"))
    for number in _numbers(db):
        if number not in cached:
            _write(db, number, _read_rows(db, number, list(CACHED)))


def _numbers(db: Database) -> range:
    return range((db.value("SELECT max(id) FROM findings") or 0) // BLOCK_ROWS + 1)


def _read_rows(db: Database, number: int, names: Sequence[str]) -> Block:
    start = number * BLOCK_ROWS
    return select_block(db, names, "id >= ? AND id < ?", start, start + BLOCK_ROWS)


def _write(db: Database, number: int, block: Mapping[str, Column]) -> None:
    for name, column in block.items():
        body = msgspec.msgpack.encode(column)
        db.execute("INSERT INTO column_blocks VALUES (?, ?, ?)", number, name, _sum(body) + body)


def _read_cached(db: Database, number: int, names: Sequence[str]) -> Block:
    sql = f"SELECT name, body FROM column_blocks WHERE block = ? AND name IN {LIST}"
    return {
        name: _decode(body[4:])
        for name, body in db.execute(sql, number, json_list(names))
        if _sum(body[4:]) == body[:4]
    }


def _sum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(4)
