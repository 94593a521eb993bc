"""Why an input cannot be read, and where in it."""

import json

from triage.errors import TriageError

SHOWN_LENGTH = 60


class Refusal(TriageError):
    """`place` is such as "line 41". The input's name is added on the way out."""

    def __init__(self, reason: str, place: str | None = None) -> None:
        super().__init__(reason)
        self.place = place


class Unrecognised(Refusal):
    """The input does not look like findings at all."""


def quoted(text: str) -> str:
    """Someone else's text, short and on one line, for use in a message."""
    shown = text if len(text) <= SHOWN_LENGTH else text[:SHOWN_LENGTH] + "…"
    return json.dumps(shown, ensure_ascii=False)


def listed(texts: list[str], most: int = 12) -> str:
    return ", ".join(map(quoted, texts[:most])) + (", …" if len(texts) > most else "")
