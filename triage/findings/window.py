"""Which stored findings an analysis looks at."""

import msgspec


class Window(msgspec.Struct, frozen=True):
    since: str | None = None  # A UTC day, `2026-03-04`; inclusive.
    until: str | None = None  # Inclusive too.
    repos: tuple[str, ...] = ()  # Empty means all.
