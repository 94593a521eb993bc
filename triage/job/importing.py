"""Reading files into the store, as one batch."""

from collections.abc import Sequence

from triage.errors import TriageError
from triage.ingest import ReadOptions, read_sources
from triage.store import BatchSummary, Match, Store


def import_files(
    store: Store,
    paths: Sequence[str],
    options: ReadOptions,
    *,
    match: Match | None = None,
    root: str | None = None,
    overrule: bool = False,
    dry_run: bool = False,
    synthetic: bool = False,
) -> BatchSummary:
    sources = read_sources(paths, options)
    try:
        return store.add_batch(
            sources, match=match, root=root, overrule=overrule, dry_run=dry_run, synthetic=synthetic
        )
    except TriageError as error:
        raise type(error)(f"{error} Nothing was imported.") from error
