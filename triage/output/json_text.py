"""JSON as every command and file gives it."""

import msgspec

from triage.text import UNPRINTABLE


def json_text(document: object) -> str:
    """Indented, and with no character that could drive a terminal left unescaped."""
    text = msgspec.json.format(msgspec.json.encode(document), indent=2).decode()
    return UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + "\n"
