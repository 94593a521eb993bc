"""Bringing in every configured source. One that fails is recorded, and the others still run."""

import glob
from collections.abc import Iterable
from pathlib import Path

from triage.config import Config, FileSource
from triage.errors import TriageError
from triage.findings import FIELDS
from triage.ingest import ReadOptions, format_names
from triage.ingest.tables.headers import field_named
from triage.ingest.tables.verdicts import MEANINGS, meaning_named
from triage.job.importing import import_files
from triage.job.project import Project
from triage.job.syncing import SyncSummary, source_names, sync_repository
from triage.progress import step, warn
from triage.store import BatchSummary, Match, Store


def has_sources(config: Config) -> bool:
    return bool(config.github.repos or config.files)


def gather(store: Store, project: Project) -> list[str]:
    """Sync the repositories and ingest the files. Returns a sentence for each that failed."""
    config = project.config
    if not has_sources(config):
        warn("The settings name no `github.repos` and no `[[files]]`, so nothing was fetched.")
    # Settings that cannot be right stop the run here, before it has changed anything.
    names = {name for repo in config.github.repos for name in source_names(repo, config)}
    readings = [(files, _read_options(files, config)) for files in config.files]

    synced = SyncSummary()
    for repo in config.github.repos:
        sync_repository(store, repo, config, synced)
    if config.github.repos:
        _log("GitHub", synced)
    failures = {files.path: _ingest(store, project, files, options) for files, options in readings}
    _forget_dropped_failures(store, names | set(failures))
    return synced.failures + [f"{path}: {reason}" for path, reason in failures.items() if reason]


def _ingest(store: Store, project: Project, files: FileSource, options: ReadOptions) -> str | None:
    """Returns why it failed, if it did."""
    step(f"Reading {files.path}")
    match = Match(files.match) if files.match else None
    try:
        paths = _matching_paths(project, files.path)
        summary = import_files(store, paths, options, match=match, root=files.root)
    except (TriageError, OSError) as error:
        store.source_states.record_failure(files.path, str(error))
        return str(error)
    store.source_states.record_success(files.path)
    _log(files.path, summary)
    return None


def _matching_paths(project: Project, pattern: str) -> list[str]:
    if (literal := project.locate(pattern)).exists():
        return [str(literal)]
    relative = str(Path(pattern).expanduser())
    matches = glob.glob(relative, root_dir=project.folder, recursive=True)  # noqa: PTH207
    if not matches:
        raise TriageError("No file matches. Check `path` in the settings.")
    return [str(project.folder / match) for match in sorted(matches)]


def _read_options(files: FileSource, config: Config) -> ReadOptions:
    def known(name: str, meant: str | None, choices: Iterable[str]) -> str:
        if meant is None:
            raise TriageError(
                f'The settings of "{files.path}" name "{name}". Use one of {", ".join(choices)}.'
            )
        return meant

    formats = {name: name for name in format_names()}
    return ReadOptions(
        format=files.format and known(files.format, formats.get(files.format.lower()), formats),
        encoding=files.encoding,
        reviewers=config.reviewers,
        repo=files.repo,
        tool=files.tool,
        column_map={known(f, field_named(f), FIELDS): column for f, column in files.map.items()},
        verdict_map={v: known(m, meaning_named(m), MEANINGS) for v, m in files.verdict.items()},
        date_order=files.date_order,
        confidence_scale=files.confidence_scale,
        sheets=files.sheets,
    )


def _log(name: str, summary: BatchSummary) -> None:
    step(
        f"{name}: {summary.new:,} new, {summary.updated:,} updated, "
        f"{summary.unchanged:,} unchanged, {summary.skipped:,} skipped"
    )
    for note in summary.notes:
        warn(f"{name}: {note}")
    if summary.conflicts:
        warn(
            f"{name}: {len(summary.conflicts):,} of its verdicts lost to stored ones. "
            "`triage ingest --dry-run` lists them."
        )


def _forget_dropped_failures(store: Store, configured: set[str]) -> None:
    """Or a source taken out of the settings would be called stale for ever."""
    for state in store.source_states.all():
        if state.last_error and state.name not in configured:
            store.source_states.forget(state.name)
