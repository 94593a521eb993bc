"""Training runs: JSON documents and plain arrays, checksummed, and never a pickle."""

import zlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from triage.store.database import DamagedData, Database, json_list, now

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Revisions(NamedTuple):
    data: int  # Changes with anything about the findings.
    labels: int  # Changes with verdicts, and with the findings that have one.


class StoredRun(NamedTuple):
    number: int
    trained_at: str
    revision: int
    label_revision: int


class Runs:
    def __init__(self, db: Database) -> None:
        self._db = db

    def save(
        self,
        documents: Mapping[str, bytes],
        arrays: Mapping[str, "NDArray[Any]"],
        revisions: Revisions,
        *,
        keep: int = 3,
    ) -> StoredRun:
        """Store a run and drop all but the latest `keep`. `revisions` are those it trained on."""
        db, trained_at = self._db, now()
        with db.writing():
            number = db.next_id("runs")
            self.prune(keep - 1)  # First, so that the new model takes the freed pages.
            db.execute("INSERT INTO runs VALUES (?, ?, ?, ?)", number, trained_at, *revisions)
            db.execute_many(
                "INSERT INTO run_documents VALUES (?, ?, ?, ?)",
                ((number, name, zlib.crc32(doc), doc.decode()) for name, doc in documents.items()),
            )
            db.execute_many(
                "INSERT INTO model_arrays VALUES (?, ?, ?, ?, ?, ?)",
                ((number, name, *_pack_array(array)) for name, array in arrays.items()),
            )
        return StoredRun(number, trained_at, *revisions)

    def latest(self) -> StoredRun | None:
        with self._db.reading():
            row = self._db.execute("SELECT * FROM runs ORDER BY number DESC LIMIT 1").fetchone()
        return row and StoredRun(*row)

    def document(self, number: int, name: str) -> bytes:
        sql = "SELECT checksum, CAST(json AS BLOB) FROM run_documents WHERE run = ? AND name = ?"
        with self._db.reading():
            row = self._db.execute(sql, number, name).fetchone()
        if row is None or zlib.crc32(row[1]) != row[0]:
            raise self.damaged(name)
        return bytes(row[1])

    def arrays(self, number: int) -> dict[str, "NDArray[Any]"]:
        import numpy as np

        sql = (
            "SELECT name, dtype, shape, checksum, CAST(data AS BLOB) "
            "FROM model_arrays WHERE run = ?"
        )
        arrays = {}
        with self._db.reading():
            for name, dtype, shape, checksum, data in self._db.execute(sql, number):
                if _checksum(dtype, shape, data) != checksum:
                    raise self.damaged(name)
                try:
                    flat = np.frombuffer(data, dtype)
                    arrays[name] = flat.reshape(msgspec.json.decode(shape)).copy()
                except (ValueError, TypeError, msgspec.DecodeError) as error:
                    raise self.damaged(name) from error
        return arrays

    def prune(self, keep: int) -> int:
        """Drop all but the latest `keep` runs, and say how many went."""
        latest = "SELECT number FROM runs ORDER BY number DESC LIMIT ?"
        with self._db.writing():
            pruned = self._db.execute(f"DELETE FROM runs WHERE number NOT IN ({latest})", keep)
            return pruned.rowcount

    def damaged(self, part: str) -> DamagedData:
        return DamagedData(
            f'The model stored in {self._db.path} is damaged (its part "{part}"). Findings and '
            "verdicts are not affected. Run `triage train` to replace it."
        )


def _pack_array(array: "NDArray[Any]") -> tuple[str, str, int, bytes]:
    if array.dtype.hasobject or array.dtype.names:
        raise TypeError(f"only arrays of plain values can be stored, not {array.dtype}")
    dtype, shape, data = array.dtype.str, json_list(array.shape), array.tobytes()
    return dtype, shape, _checksum(dtype, shape, data), data


def _checksum(dtype: str, shape: str, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(f"{dtype}{shape}".encode()))
