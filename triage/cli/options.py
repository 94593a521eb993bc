"""Options that several commands share, and how they override `triage.toml`."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from triage.config import Config, Section
    from triage.findings import Window

Command = Callable[..., None]
S = TypeVar("S", bound="Section")

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


@dataclass(frozen=True)
class Project:
    """The database and the settings that a command works with."""

    db: Path
    config: "Config"


def overridden(section: S, **options: object) -> S:
    """The settings with each option that the user gave, which is any but None and ()."""
    import msgspec

    given = {name: value for name, value in options.items() if value not in (None, ())}
    return msgspec.structs.replace(section, **given)


def project_options(command: Command) -> Command:
    """Add `--db` and `--config`; the command receives `project: Project`."""

    @click.option("--db", type=click.Path(path_type=Path), envvar="TRIAGE_DB")
    @functools.wraps(command)
    def wrapper(db: Path | None, **options: Any) -> None:
        from triage.config import Config

        command(project=Project(db or Path("triage.db"), Config()), **options)

    return wrapper


def analysis_options(command: Command) -> Command:
    """Add the project's options, the window and what counts as noise.

    The command receives `project: Project`, its `config.analysis` overridden, and `window: Window`.
    """

    @project_options
    @click.option("--since")
    @click.option("--until")
    @click.option("--repo", "repos", multiple=True)
    @functools.wraps(command)
    def wrapper(
        project: Project,
        since: str | None,
        until: str | None,
        repos: tuple[str, ...],
        **options: Any,
    ) -> None:
        from triage.findings import Window

        command(project=project, window=Window(since, until, repos), **options)

    return wrapper
