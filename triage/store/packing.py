"""Row ids as small blobs: the steps between them, as compressed MessagePack."""

import operator
import zlib
from collections.abc import Iterable
from itertools import accumulate

import msgspec

from triage.store.database import Database, damaged


def pack_ids(ids: Iterable[int]) -> bytes:
    return pack_list(sorted(ids))


def unpack_ids(db: Database, packed: bytes) -> set[int]:
    return set(unpack_list(db, packed))


def pack_list(ids: list[int]) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(list(map(operator.sub, ids, [0, *ids]))))


def unpack_list(db: Database, packed: bytes) -> list[int]:
    try:
        return list(accumulate(msgspec.msgpack.decode(zlib.decompress(packed), type=list[int])))
    except (zlib.error, msgspec.DecodeError, TypeError) as error:
        raise damaged(db.path, "a list of findings is unreadable") from error
