"""What a module provides in order to read one JSON report format."""

from collections.abc import Iterable, Iterator
from typing import Any, Protocol

from triage.findings import Finding, Source
from triage.ingest.options import ReadOptions

Record = dict[str, Any]


class Reader(Protocol):
    """A *record* is a JSON object at the top of a file, or inside its top-level arrays.

    A reader may trust the types of what it reads: `triage.ingest.checking` turns the errors that
    wrong types cause into messages, and checks what the reader yields.
    """

    def recognises(self, record: Record, /) -> bool:
        """True for every record of this format, and for no other."""

    def read(
        self, records: Iterable[Record], source: Source, options: ReadOptions, /
    ) -> Iterator[Finding]:
        """Read all the records of one input, noting skipped ones and scans in `source`."""
