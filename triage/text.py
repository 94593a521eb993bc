"""Keeping other people's text from driving whatever shows it."""

import re

# Control characters drive a terminal, and direction overrides reorder what it shows.
UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, *, keep_lines: bool = False) -> str:
    if not keep_lines:
        text = " ".join(text.split())
    return UNPRINTABLE.sub("\ufffd", text)
