"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from triage.ingest import limits
from triage.ingest.opening import Content
from triage.ingest.options import ReadOptions
from triage.ingest.refusal import Refusal, Unrecognised
from triage.ingest.tables.grid import HEADER_WITHIN, Row, grid_chunks
from triage.ingest.tables.headers import header_index, no_header
from triage.ingest.tables.table import Chunk, Table

SEPARATORS = ",;\t|，"
ANY_SEPARATOR = re.compile(f"[{SEPARATORS}]")
DECLARED = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*[\r\n]', re.IGNORECASE)
SNIFFED_CHARACTERS = 8000


def delimited_table(content: Content, options: ReadOptions) -> tuple[str, Table]:
    """The format's name, and the table."""
    lines = list(islice(io.StringIO(content.head, newline=""), HEADER_WITHIN))
    declared = DECLARED.match(content.head)
    splitter = re.compile(re.escape(declared[1])) if declared else ANY_SEPARATOR
    rough = [splitter.split(line.replace('"', "").strip()) for line in lines]
    start = header_index(rough, options)
    if start is None and any(line.startswith(("{", "[{", "[\n", "[\r")) for line in lines):
        raise Unrecognised(
            "other text comes before its JSON. Remove that text, such as a log or ```."
        )
    if start is None:
        raise no_header(next(filter(any, rough), []), options)
    separator = declared[1] if declared else sniff_separator(lines[start:])

    def chunks(skipped: Counter[str]) -> Iterator[Chunk]:
        rows = read_rows(content.text(), separator)
        return grid_chunks(rows, "line", options, skipped, ends_mid_line=content.ends_mid_line())

    return "tsv" if separator == "\t" else "csv", Table("line", chunks)


def sniff_separator(lines: list[str]) -> str:
    """One of those in the header, which is the first of `lines`."""
    candidates = sorted(set(SEPARATORS) & set(lines[0]), key=lambda c: (-lines[0].count(c), c))
    if len(candidates) == 1:
        return candidates[0]
    import clevercsv  # A tenth of a second, which most files need not pay.

    sample = "".join(lines)[:SNIFFED_CHARACTERS].replace("\0", "")  # clevercsv refuses NUL.
    dialect = clevercsv.Sniffer().sniff(sample, candidates)
    return (dialect and dialect.delimiter) or candidates[0]


def read_rows(text: io.TextIOWrapper, separator: str) -> Iterator[Row]:
    csv.field_size_limit(limits.LONGEST_CELL)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise Refusal(quoting_problem(str(error)), f"line {line}") from error


def quoting_problem(said: str) -> str:
    if "field limit" in said:
        return (
            f"a cell is over the limit of {limits.LONGEST_CELL:,} characters. "
            "Shorten it, or close its quotes."
        )
    if "end of data" in said:
        return "a quoted cell never ends, so the file may be cut short. Export it again."
    return (
        "a quoted cell goes on after its closing quote. Put the whole cell in double quotes, and "
        'write each quote inside it twice: "say ""hello"" here".'
    )
