"""Ingesting a file into a database of its own, and seeing what was stored."""

import io
from itertools import count
from pathlib import Path

import xlsxwriter

from triage.findings import FIELDS

databases = count()


def written(content, name="findings"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def stored(triage, content, *options):
    """The stored findings in a fixed order, with the fields that are filled in."""
    db = f"{next(databases)}.db"
    triage("ingest", written(content), "--db", db, *options)
    return exported(triage, "--db", db)


def exported(triage, *options):
    findings = [
        {name: finding[name] for name in (*FIELDS, "extra") if finding[name] is not None}
        for finding in triage.json("export", *options)
    ]
    return sorted(findings, key=lambda finding: (finding.get("id", ""), str(finding)))


def refusal(triage, content, *options):
    """The message. Nothing may have been stored."""
    db = f"{next(databases)}.db"
    result = triage("ingest", written(content), "--db", db, *options, exit_code=1)
    assert not Path(db).exists() or triage.json("status", "--db", db)["findings"] == 0
    return result.stderr


def column(name, *cells):
    """A tab-separated table with one column of interest."""
    rows = (f"f{row:05}\tr\t{cell}\n" for row, cell in enumerate(cells))
    return f"id\trule\t{name}\n" + "".join(rows)


def workbook(**sheets):
    content = io.BytesIO()
    options = {"default_date_format": "dd/mm/yy hh:mm", "remove_timezone": True}
    with xlsxwriter.Workbook(content, options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            if callable(rows):
                rows(sheet)
                continue
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()
