"""What makes two records the same finding, and the key that names it.

Stored findings carry these hashes, so changing one needs a migration that recomputes them.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from operator import attrgetter

import msgspec
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from triage.findings.finding import UNCATEGORISED, Finding

# The prefix keeps a spreadsheet from reading a key as a number or a date.
KEY_PREFIX = "f-"
KEY = re.compile(KEY_PREFIX + "[0-9a-f]{16}")
COMMENT_ANCHOR = re.compile(r"#(?:discussion_r|r|issuecomment-|note_)(\d+)$")

_pack = msgspec.msgpack.Encoder().encode


@lru_cache(maxsize=1 << 13)  # More than a page of an import.
def message_hash(message: str | None) -> int:
    """Equal for messages that differ only in case and spacing; 0 for none."""
    return xxh3_64_intdigest(" ".join(message.casefold().split()).encode()) >> 1 if message else 0


def identity(finding: Finding, repo: str | None, tool: str | None, pr: str | None) -> int:
    """A hash that every record of one finding shares, and its twins too.

    It holds the file's name but not its folder, which depends on where the checkout was.
    """
    rule = None if finding.rule == UNCATEGORISED else finding.rule
    said = message_hash(finding.message)
    if finding.path:
        place: object = finding.path.rpartition("/")[2]
    elif finding.scanner or (said and pr):
        place = None
    else:
        # With so little to go on, everything else that is fixed at birth has to agree.
        place = (finding.created_at, finding.url, finding.file_type, finding.diff_lines)
        if not said:
            place = (place, finding.confidence, finding.severity, finding.line)
    parts = (repo, tool, None if finding.scanner else pr, rule, place, said)
    return xxh3_64_intdigest(_pack(parts)) >> 1  # SQLite's integers are signed.


def is_featureless(finding: Finding) -> bool:
    """Whether nothing but an id could tell this record from a like one of another month."""
    return not (finding.path or finding.message or finding.pr or finding.created_at or finding.url)


def disagree(given: object, stored: object) -> bool:
    """A value that either side leaves out agrees with any."""
    return bool(given and stored and given != stored)


def comment_number(url: str | None) -> str | None:
    """A link to one comment is as good as an id; a link to code or to a rule is not."""
    anchor = url and COMMENT_ANCHOR.search(url)
    return anchor[1] if anchor else None


def derive_key(finding: Finding, origin: object) -> str:
    """A key that depends on content alone, so that it means the same finding in any store.

    `origin` tells apart records without an id. An id counts only together with enough else to
    rule out another store's row of the same number.
    """
    if finding.id and finding.scanner and finding.repo:
        detail: object = None
    elif finding.id and finding.url:
        detail = finding.url
    else:
        detail = (finding.pr, finding.rule, finding.path, finding.line, finding.created_at)
        detail = (detail, message_hash(finding.message), finding.diff_lines, finding.confidence)
        if not finding.id or is_featureless(finding):
            detail = (detail, origin)
    return salted_key(finding.repo, finding.tool, finding.id, detail)


def digest_of(findings: Iterable[Finding]) -> int:
    """Of what the records say, and so the same however their file was saved."""
    said = attrgetter(
        *("pr", "rule", "path", "line", "message", "created_at"),
        *("file_type", "diff_lines", "confidence", "disposition"),
    )
    return xxh3_64_intdigest(_pack(list(map(said, findings))))


def salted_key(*parts: object) -> str:
    return KEY_PREFIX + xxh3_64_hexdigest(_pack(parts))


@lru_cache(maxsize=1 << 10)
def id_kind(source_id: str) -> str:
    """Ids of one kind prove two findings different; a number and a GitHub node id do not."""
    node = re.match(r"PRR[A-Z]?_|MD[A-Za-z0-9]{2}", source_id)
    return node[0] if node else ""
