"""Syncing a GitHub repository into the store, a page at a time, so that a kill loses little."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import TypeVar

import msgspec

from triage.config import Config
from triage.errors import TriageError
from triage.findings import Source
from triage.ingest import ReadOptions
from triage.ingest.checking import SHAPE_ERRORS, checked_findings
from triage.ingest.github.alerts import SWITCHED_OFF, AlertCursor, alert_pages
from triage.ingest.github.client import Client, Refused
from triage.ingest.github.graphql import GraphQL
from triage.ingest.github.host import Host, repository_name, token_from_environment
from triage.ingest.github.threads import ThreadCursor, ThreadWalk
from triage.ingest.reader import Record
from triage.ingest.reports import READERS
from triage.ingest.reports.github_threads import opened_by_bot
from triage.progress import step, warn
from triage.store import BatchSummary, Store
from triage.store.results import SourceSummary

Cursor = TypeVar("Cursor", ThreadCursor, AlertCursor)


class SyncSummary(BatchSummary):
    failures: list[str] = msgspec.field(default_factory=list)  # All else was stored.

    def add(self, part: BatchSummary) -> None:
        self.number = part.number or self.number
        self.new += part.new
        self.updated += part.updated
        self.unchanged += part.unchanged
        self.skipped += part.skipped
        self.closed += part.closed
        self.reopened += part.reopened
        self.conflicts += part.conflicts
        self._add_sources(part.sources)
        self.notes += [note for note in part.notes if note not in self.notes]

    def _add_sources(self, parts: list[SourceSummary]) -> None:
        """A source is listed once, however many pages it came in."""
        for part in parts:
            if self.sources and self.sources[-1].name == part.name:
                whole = self.sources[-1]
                whole.findings += part.findings
                whole.skipped = dict(Counter(whole.skipped) + Counter(part.skipped))
            else:
                self.sources.append(msgspec.structs.replace(part, verdict_readings=[]))


def source_names(repo: str, config: Config) -> tuple[str, str]:
    """The names of a repository's review threads and of its alerts, in the store's sync state."""
    host = Host.named(config.github.host)
    place = f"{host.name}/{repository_name(repo, host)}".lower()
    return f"{place} review threads", f"{place} code-scanning alerts"


def sync_repository(
    store: Store, repo: str, config: Config, summary: SyncSummary | None = None
) -> SyncSummary:
    """Fetch what has changed. Given an earlier `summary`, add to it and to its batch.

    A source that fails is recorded in the store and in the summary's `failures`.
    Only a host or repository name that cannot be right raises.
    """
    sync = Sync(store, repo, config, summary or SyncSummary())
    with sync.recording(sync.threads_name), sync.client() as client:
        sync.threads(client)
    # Alerts take the repository's spelling from the threads; without it, it was never reached.
    threads = sync.cursor(sync.threads_name, ThreadCursor)
    if threads.repo:
        with sync.recording(sync.alerts_name), sync.client() as client:
            sync.alerts(client, threads.repo, threads.announced_alerts)
    return sync.summary


def forget_if_unreached(store: Store, names: Iterable[str]) -> None:
    """Keep a mistyped name from standing in every report as a stale source."""
    for state in map(store.source_states.get, names):
        if state.cursor is None and state.last_success_at is None:
            store.source_states.forget(state.name)


class Sync:
    def __init__(self, store: Store, repo: str, config: Config, summary: SyncSummary) -> None:
        self.store, self.summary = store, summary
        self.host = Host.named(config.github.host)
        self.repo = repository_name(repo, self.host)
        self.threads_name, self.alerts_name = source_names(repo, config)
        self.options = ReadOptions(reviewers=config.reviewers)
        self._saved: dict[str, str | None] = {}

    def client(self) -> closing[Client]:
        return closing(Client(self.host, token_from_environment()))

    @contextmanager
    def recording(self, name: str) -> Iterator[None]:
        step(f"Fetching {name}")
        try:
            yield
        except TriageError as error:
            self._fail(name, str(error))
        except SHAPE_ERRORS as error:
            self._fail(name, f"The reply is not shaped like GitHub's ({error!r}). Check the host.")
        else:
            self.store.source_states.record_success(name)

    def _fail(self, name: str, reason: str) -> None:
        self.store.source_states.record_failure(name, reason)
        self.summary.failures.append(f"{name}: {reason}")

    def cursor(self, name: str, kind: type[Cursor]) -> Cursor:
        self._saved[name] = self.store.source_states.get(name).cursor
        return msgspec.json.decode(self._saved[name] or "{}", type=kind)

    def threads(self, client: Client) -> None:
        cursor = self.cursor(self.threads_name, ThreadCursor)
        settings = msgspec.json.encode(self.options.reviewers).decode()
        if cursor.settings != settings:
            cursor = ThreadCursor(repo=cursor.repo, settings=settings)
        is_finding = partial(opened_by_bot, options=self.options)
        read = 0
        for page in ThreadWalk(GraphQL(client), self.repo, cursor, is_finding).pages():
            source = self._read(self.threads_name, "github-threads", page, cursor.repo)
            announced = {int(f.id) for f in source.findings if f.secondhand and f.id}
            cursor.announced_alerts = sorted(announced.union(cursor.announced_alerts))
            self._keep(source, cursor)
            if page:
                read += len(page)
                step(f"Read {read:,} review threads of {self.repo}")

    def alerts(self, client: Client, spelling: str, announced: list[int]) -> None:
        cursor = self.cursor(self.alerts_name, AlertCursor)
        try:
            for page in alert_pages(client, self.repo, cursor, announced):
                self._keep(self._read(self.alerts_name, "github-alerts", page, spelling), cursor)
        except Refused as refusal:
            if SWITCHED_OFF.search(refusal.reason):
                step(f"{self.repo} has no code scanning")
            elif cursor.readable:
                raise
            else:  # Many teams want only their review bots, and grant no more.
                warn(f"The code-scanning alerts of {self.repo} were left out. {refusal}")

    def _read(self, name: str, format: str, records: list[Record], repo: str | None) -> Source:
        source = Source(name, format, digest=name, live=True)
        findings = list(checked_findings(READERS[format], records, source, self.options))
        for finding in findings:
            finding.repo = repo
        source.findings = findings
        return source

    def _keep(self, source: Source, cursor: ThreadCursor | AlertCursor) -> None:
        """Store a page and the cursor that covers it: both, or neither."""
        states, encoded = self.store.source_states, msgspec.json.encode(cursor).decode()
        with self.store.writing():
            if states.get(source.name).cursor != self._saved[source.name]:
                raise TriageError("Another sync or an undo got in between. Sync again to continue.")
            part = self.store.add_batch([source], extend=self.summary.number)
            states.save_cursor(source.name, encoded)
        self._saved[source.name] = encoded
        self.summary.add(part)
