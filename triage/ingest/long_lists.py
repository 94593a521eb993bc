"""Big JSON documents, whose long lists stay as text until each member is wanted.

Decoded whole, a SARIF log takes about five times its size in memory.
"""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from triage.ingest.refusal import Refusal

LONG = 2**20  # Bytes of JSON.
FEW = 100  # Members, such as runs or pages, that may each hold a long list in turn.

# A scanner that cuts text short may leave half an emoji, which small documents get away with.
HALF_CHARACTER = re.compile(rb"\\(?:\\|ud[89ab]..\\ud[c-f]..|u(d[89a-f]..))", re.IGNORECASE)

split_documents = msgspec.json.Decoder(msgspec.Raw).decode_lines
split_list = msgspec.json.Decoder(list[msgspec.Raw]).decode
split_object = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class LongList(list[Any]):
    """Objects that are decoded as they are iterated or indexed. It is for reading only."""

    def __iter__(self) -> Iterator[Any]:
        return map(decode, super().__iter__())

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return LongList(found) if isinstance(index, slice) else decode(found)


def lazy_documents(text: bytearray) -> Iterator[Any]:
    for escape in HALF_CHARACTER.finditer(text):
        if escape[1]:
            text[slice(*escape.span(1))] = b"fffd"
    return map(lazily, split_documents(text))


def lazily(raw: msgspec.Raw) -> Any:
    if len(raw) > LONG and opener(raw) == "{":
        return {name: lazily(member) for name, member in split_object(raw).items()}
    if len(raw) > LONG and opener(raw) == "[":
        members = split_list(raw)
        if len(members) > FEW and all(opener(member) == "{" for member in members):
            return LongList(members)
        return list(map(lazily, members))
    return decode(raw)


def decode(raw: msgspec.Raw) -> Any:
    try:
        return msgspec.json.decode(raw)
    except msgspec.MsgspecError as error:
        raise Refusal(f"a value cannot be read ({error}). Export it again.") from error


def opener(raw: msgspec.Raw) -> str:
    return chr(memoryview(raw)[0])
