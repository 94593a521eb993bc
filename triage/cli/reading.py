"""The options that say how to read input files, shared by `ingest` and `score`."""

import functools
from typing import Any

import click

from triage.cli.options import Command
from triage.errors import TriageError


def known_format(ctx: click.Context, param: click.Parameter, name: str | None) -> str | None:
    if name is None:
        return None
    from triage.ingest import format_names

    return str(click.Choice(format_names(), case_sensitive=False).convert(name, param, ctx))


def column_map(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    from triage.findings import FIELDS
    from triage.ingest.tables.headers import field_named

    columns = {}
    for pair in pairs:
        name, equals, column = pair.partition("=")
        field = field_named(name)
        if not equals or field is None:
            raise click.BadParameter(f"write FIELD=COLUMN. The fields are {', '.join(FIELDS)}.")
        columns[field] = column
    return columns


def verdict_map(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    from triage.ingest.tables.verdicts import MEANINGS, meaning_named

    meanings = {}
    for pair in pairs:
        value, equals, name = pair.rpartition("=")
        meaning = meaning_named(name)
        if not equals or meaning is None:
            raise click.BadParameter(f"write VALUE=MEANING, with one of {', '.join(MEANINGS)}.")
        meanings[value] = meaning
    return meanings


def utc_time(_: click.Context, __: click.Parameter, text: str | None) -> str | None:
    from triage.ingest.times import parse_time

    try:
        return parse_time(text or "")
    except TriageError:
        raise click.BadParameter("write it as 2026-03-04 or 2026-03-04T05:06:07Z.") from None


def valid_text(_: click.Context, __: click.Parameter, text: str | None) -> str | None:
    try:
        (text or "").encode()
    except UnicodeError:
        raise click.BadParameter("it is not valid UTF-8. Check the terminal's encoding.") from None
    return text


def text_encoding(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    try:
        "a".encode(name or "utf-8")
    except (LookupError, ValueError):
        raise click.BadParameter("no such encoding. Try utf-8, cp1252 or shift_jis.") from None
    return name


OPTIONS = {
    "format": click.option(
        "--format",
        metavar="NAME",
        callback=known_format,
        help="csv, xlsx, jsonl, sarif and so on. [default: recognised by content]",
    ),
    "repo": click.option(
        "--repo", callback=valid_text, help="The repository, for findings that name none."
    ),
    "pr": click.option(
        "--pr", callback=valid_text, help="The pull request, for findings that name none."
    ),
    "tool": click.option(
        "--tool", callback=valid_text, help="The tool, for findings that name none."
    ),
    "date": click.option("--date", callback=utc_time, help="The date, for undated findings."),
    "column_map": click.option(
        "--map",
        "column_map",
        metavar="FIELD=COLUMN",
        multiple=True,
        callback=column_map,
        help="Read a field from this column of a table; FIELD= reads it from none. Repeatable.",
    ),
    "verdict_map": click.option(
        "--verdict",
        "verdict_map",
        metavar="VALUE=MEANING",
        multiple=True,
        callback=verdict_map,
        help="What a value in a table's verdict column means: true_positive, false_positive, "
        "wont_fix, closed or none. Repeatable.",
    ),
    "date_order": click.option(
        "--date-order",
        type=click.Choice(["dmy", "mdy", "ymd"], case_sensitive=False),
        help="How to read a date such as 03/04/2026.",
    ),
    "confidence_scale": click.option(
        "--confidence-scale",
        type=click.IntRange(min=1),
        metavar="TOP",
        help="The top of a table's confidence scale, such as 1, 10 or 100.",
    ),
    "sheets": click.option(
        "--sheet", "sheets", metavar="NAME", multiple=True, help="A worksheet to read. Repeatable."
    ),
    "encoding": click.option(
        "--encoding",
        metavar="NAME",
        callback=text_encoding,
        help="The text encoding. [default: UTF-8, UTF-16, Windows-1252 or GB18030, by content]",
    ),
}


def reading_options(command: Command) -> Command:
    """Add the options above; the command receives `reading: ReadOptions`."""

    @functools.wraps(command)
    def wrapper(**options: Any) -> None:
        from triage.ingest.options import ReadOptions

        reading = ReadOptions(**{name: options.pop(name) for name in OPTIONS})
        command(reading=reading, **options)

    for option in reversed(OPTIONS.values()):
        wrapper = option(wrapper)
    return wrapper
