"""Sets of row ids as small blobs: the gaps between them, as compressed MessagePack."""

import operator
import zlib
from collections.abc import Iterable
from itertools import accumulate

import msgspec

from triage.store.database import Database, damaged


def pack_ids(ids: Iterable[int]) -> bytes:
    ordered = sorted(ids)
    return zlib.compress(msgspec.msgpack.encode(list(map(operator.sub, ordered, [0, *ordered]))))


def unpack_ids(db: Database, packed: bytes) -> set[int]:
    try:
        return set(accumulate(msgspec.msgpack.decode(zlib.decompress(packed), type=list[int])))
    except (zlib.error, msgspec.DecodeError, TypeError) as error:
        raise damaged(db.path, "a list of findings is unreadable") from error
