"""`triage run`: the scheduled job."""

from typing import TYPE_CHECKING

import click

from triage.cli.options import analysis_options, json_option, overridden
from triage.cli.terminal import print_json, say
from triage.progress import step, warn
from triage.text import printable

if TYPE_CHECKING:
    from triage.findings import Window
    from triage.job.project import Project
    from triage.store import BatchSummary

FAILED_CHECK = 3


@click.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, resolve_path=True),
    help="The folder to write to.  [default: triage-reports]",
)
@click.option(
    "--max-age-days",
    type=click.IntRange(min=1),
    metavar="N",
    help="Exit with 3 if the newest finding is older than this.",
)
@click.option(
    "--newly-noisy/--no-newly-noisy",
    default=None,
    help="Exit with 3 if a rule has become noisy since the last run.",
)
@json_option
@analysis_options
def run(
    project: "Project",
    window: "Window",
    output: str | None,
    max_age_days: int | None,
    newly_noisy: bool | None,
    as_json: bool,
) -> None:
    """Do the scheduled job that triage.toml describes.

    Syncs and ingests every source, trains if labels or settings changed, scores the open findings,
    and writes a dated report, latest.html, rules.json, rules.csv and summary.md. Exits with 1 if a
    source failed, having done the rest, and otherwise with 3 if a check failed.
    """
    from dataclasses import replace

    from triage.job.scheduled import run_job

    config = project.config
    config = overridden(
        config,
        output=overridden(config.output, folder=output),
        checks=overridden(config.checks, max_age_days=max_age_days, newly_noisy=newly_noisy),
    )
    outcome = run_job(replace(project, config=config), window, _log_batch)
    if as_json:
        print_json(outcome)
    else:
        say(f"{outcome.headline}.\nWrote {outcome.report}")
    for failure in outcome.failed_sources:
        click.echo(f"Error: {printable(failure)}", err=True)
    for failure in outcome.failed_checks:
        click.echo(f"Check failed: {printable(failure)}", err=True)
    if outcome.failed_sources or outcome.failed_checks:
        raise click.exceptions.Exit(1 if outcome.failed_sources else FAILED_CHECK)


def _log_batch(name: str, summary: "BatchSummary") -> None:
    from triage.cli.batches import headline

    step(f"{name}: {headline(summary)}")
    for note in summary.notes:
        warn(f"{name}: {note}")
    if summary.conflicts:
        warn(
            f"{name}: {len(summary.conflicts):,} of its verdicts lost to stored ones. "
            "`triage ingest --dry-run` lists them."
        )
