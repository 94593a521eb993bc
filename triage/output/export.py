"""Findings in forms that `ingest` takes back exactly."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter

import msgspec

from triage.findings import Finding
from triage.ingest.tables.own import EXPORT_FIELDS, EXPORT_MARKER, EXPORT_VERSION, EXTRA_PREFIX
from triage.ingest.tables.table import as_text
from triage.output.sheets import BYTE_ORDER_MARK, ROWS_AT_ONCE, csv_chunks

values_of = attrgetter(*EXPORT_FIELDS)


def export_jsonl(findings: Iterable[Finding]) -> Iterator[str]:
    for lines in json_batches(findings):
        yield "\n".join(lines) + "\n"


def export_json(findings: Iterable[Finding]) -> Iterator[str]:
    """An array with one finding a line."""
    yield "["
    for number, lines in enumerate(json_batches(findings)):
        yield (",\n" if number else "\n") + ",\n".join(lines)
    yield "\n]\n"


def json_batches(findings: Iterable[Finding]) -> Iterator[list[str]]:
    lines = (msgspec.json.encode(as_record(finding)).decode() for finding in findings)
    while batch := list(islice(lines, ROWS_AT_ONCE)):
        yield batch


def as_record(finding: Finding) -> dict[str, object]:
    record: dict[str, object] = dict(zip(EXPORT_FIELDS, values_of(finding), strict=True))
    record["extra"] = finding.extra
    record[EXPORT_MARKER] = EXPORT_VERSION
    return record


def export_csv(findings: Iterable[Finding], extra_names: Sequence[str]) -> Iterator[str]:
    """`extra_names` are all the names in the findings' `extra`."""
    header = [*EXPORT_FIELDS, *(EXTRA_PREFIX + name for name in extra_names), EXPORT_MARKER]
    yield BYTE_ORDER_MARK
    yield from csv_chunks(header, (as_row(finding, extra_names) for finding in findings))


def as_row(finding: Finding, extra_names: Sequence[str]) -> list[object]:
    cells = [
        (as_text(list(value)) if value else None) if type(value) is tuple else value
        for value in values_of(finding)
    ]
    return [*cells, *map((finding.extra or {}).get, extra_names), EXPORT_VERSION]
