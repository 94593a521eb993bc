"""Deciding which column holds which field."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from triage.findings import FIELDS
from triage.ingest.options import ReadOptions
from triage.ingest.refusal import Refusal, listed, quoted
from triage.ingest.tables.headers import KNOWN, LOOSE, is_header, no_column, no_header, squeezed
from triage.ingest.tables.table import Table
from triage.ingest.tables.verdicts import AMBIGUOUS, WORDS, known_reading, word_of
from triage.ingest.values import parse_text

Columns = Mapping[str, Iterable[str]]

# A "reviewer" column may as well hold the people who judged, and people are never ranked.
TOOL_NAME = re.compile(
    r"bot\b|coderabbit|copilot|gemini|cursor|codex|greptile|qodo|sourcery|claude|devin|gpt|"
    r"sonar|semgrep|codeql|snyk|lint|ruff|bandit|trivy|\bai\b",
    re.IGNORECASE,
)


def map_columns(columns: Columns, table: Table, options: ReadOptions) -> dict[str, str]:
    """Field -> column. `columns` holds the first values of each."""
    mapping = {
        field: named_column(name, columns) for field, name in options.column_map.items() if name
    }
    free = [name for name in columns if name not in mapping.values()]
    for field, names in candidates(free, KNOWN).items():
        if field not in options.column_map:
            mapping[field] = best_column(field, names)
    for field, names in candidates(free, LOOSE).items():
        if field not in mapping and field not in options.column_map:
            fitting = (n for n in names if fits(field, n, columns, table, options))
            if name := next(fitting, None):
                mapping[field] = name
    if not is_header(list(mapping), ReadOptions()):
        raise no_header(columns, options)
    if "disposition" not in mapping and "disposition" not in options.column_map:
        refuse_unnamed_verdicts({n: columns[n] for n in free if n not in mapping.values()})
    return {field: mapping[field] for field in FIELDS if field in mapping}


def named_column(name: str, columns: Columns) -> str:
    if name in columns:
        return name
    alike = [column for column in columns if squeezed(column) == squeezed(name)]
    if len(alike) != 1:
        raise no_column(name, columns)
    return alike[0]


def candidates(names: list[str], index: dict[str, tuple[str, int]]) -> dict[str, list[str]]:
    """Field -> the columns that are named like it, best first."""
    found = defaultdict(list)
    ranked = [(index[squeezed(name)], name) for name in names if squeezed(name) in index]
    for (field, _), name in sorted(ranked, key=lambda pair: (pair[0], pair[1] != pair[0][0])):
        found[field].append(name)
    return found


def best_column(field: str, names: list[str]) -> str:
    best, *others = names
    two_verdicts = field == "disposition" and squeezed(best) != field
    if rivals := [name for name in others if two_verdicts or squeezed(name) == squeezed(best)]:
        raise Refusal(
            f"several columns could hold {field}: {listed([best, *rivals])}. "
            f"Choose one with --map {field}=COLUMN."
        )
    return best


def fits(field: str, name: str, columns: Columns, table: Table, options: ReadOptions) -> bool:
    """Whether a column with a loose name holds this field."""
    values = {text for text in set(columns[name]) if parse_text(text)}
    if field == "tool":
        return (
            options.tool is None
            and sum(map(bool, map(TOOL_NAME.search, values))) * 2 >= len(values) > 0
        )
    if field == "disposition":
        telling = WORDS.keys() | AMBIGUOUS | set(map(word_of, options.verdict_map))
        # Labelling may have started far down the table.
        return any(word_of(text) in telling for text in values or table.distinct(name))
    return True


def refuse_unnamed_verdicts(columns: Columns) -> None:
    """Storing a labelled table as unlabelled would lose its verdicts without a word."""
    for name, texts in columns.items():
        readings = [known_reading(text) for text in set(texts) if parse_text(text)]
        verdicts = sum(bool(reading and reading.verdict) for reading in readings)
        if verdicts and all(readings):
            raise Refusal(
                f"the column {quoted(name)} looks like verdicts, but its name does not say whose. "
                f"If people gave them, pass --map disposition={quoted(name)}; "
                "if not, pass --map disposition="
            )
