"""`triage undo`: take back an import."""

from typing import TYPE_CHECKING

import click

from triage.cli.options import json_option, project_options
from triage.cli.terminal import print_json, say

if TYPE_CHECKING:
    from triage.job.project import Project


@click.command(short_help="Take back a mistaken import, keeping later work.")
@click.argument("batch", type=click.IntRange(1, 2**62))
@project_options
@json_option
def undo(batch: int, project: "Project", as_json: bool) -> None:
    """Take back the import numbered BATCH; `triage status` lists the numbers.

    Its findings, verdicts and changes go, except for what a later import gave again and the
    findings that have been given a verdict since.
    """
    from triage.store import open_store

    with open_store(project.db) as store:
        summary = store.undo(batch)
    if as_json:
        print_json(summary)
        return
    say(
        f"Undid batch {batch}. Findings removed: {summary.removed:,}. Verdicts removed: "
        f"{summary.verdicts_removed:,}. Findings changed back: {summary.restored:,}."
    )
    if summary.kept:
        say(f"Findings kept for a later import or verdict: {summary.kept:,}.")
