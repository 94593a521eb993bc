"""What one scheduled run remembers for the next. It lives in the database, as the verdicts do."""

import msgspec

from triage.store import Store

RuleKey = tuple[str | None, str | None]


class JobState(msgspec.Struct):
    dated_reports: list[str] = []  # Those it wrote, oldest first: the only files it may prune.
    noisy_rules: list[RuleKey] | None = None  # None before the first run.

    @classmethod
    def load(cls, store: Store) -> "JobState":
        return msgspec.json.decode(store.job_state.load() or b"{}", type=cls)

    def save(self, store: Store) -> None:
        store.job_state.save(msgspec.json.encode(self))
