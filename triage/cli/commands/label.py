"""`triage label`: state or retract one verdict."""

from typing import TYPE_CHECKING

import click

from triage.cli.options import json_option, project_options
from triage.cli.terminal import print_json, say

if TYPE_CHECKING:
    from triage.findings import Verdict
    from triage.job.project import Project

RETRACTIONS = {"none", "retract", "unlabelled", "unlabeled", "clear"}


def verdict_named(_: click.Context, __: click.Parameter, name: str) -> "Verdict | None":
    from triage.findings import Verdict
    from triage.ingest.tables.verdicts import meaning_named

    if name.strip().lower() in RETRACTIONS:
        return None
    try:
        return Verdict(meaning_named(name) or "")
    except ValueError:
        raise click.BadParameter(f"use {', '.join(Verdict)}, or none to retract.") from None


@click.command(short_help="Record or retract a verdict on one finding.")
@click.argument("key")
@click.argument("verdict", callback=verdict_named)
@project_options
@click.option("--note", metavar="TEXT", help="Why; kept as the verdict's evidence.")
@json_option
def label(
    key: str, verdict: "Verdict | None", project: "Project", note: str | None, as_json: bool
) -> None:
    """Record a verdict on the finding with this KEY or URL, as the report shows them.

    VERDICT is true_positive (tp, real), false_positive (fp), wont_fix, or none to retract the
    verdict. Earlier verdicts stay in the finding's history.
    """
    from triage.store import open_store

    key, note = (text.encode(errors="replace").decode() for text in (key, note or ""))
    with open_store(project.db) as store:
        summary = store.label(key, verdict, note or None)
    now, before = summary.disposition or "unlabelled", summary.previous or "unlabelled"
    if as_json:
        print_json(summary)
    elif not summary.changed:
        say(f"{summary.key} is already {now}.")
    else:
        say(f"{summary.key} is now {now}" + (f" (was {before})." if before != now else "."))
