"""What one scheduled run remembers for the next. It lives in the database, as the verdicts do."""

import msgspec

from triage.store import Store

RuleKey = tuple[str | None, str | None]


class JobState(msgspec.Struct):
    # By folder, relative to the database, the dated reports it wrote: all that it may prune.
    reports: dict[str, list[str]] = {}
    sources: list[str] = []  # Those that the settings named.
    noisy_rules: list[RuleKey] | None = None  # None before the first run.

    @classmethod
    def load(cls, store: Store) -> "JobState":
        return msgspec.json.decode(store.job_state.load() or b"{}", type=cls)

    def save(self, store: Store) -> None:
        store.job_state.save(msgspec.json.encode(self))
