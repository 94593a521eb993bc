"""Checks that a whole run of cells needs no parsing, for columns whose values seldom repeat."""

import re
import unicodedata
from collections import deque
from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import repeat

from triage.ingest.times import STORED_FORM
from triage.ingest.values import LONGEST_MISSING, MISSING, PADDING

IsClean = Callable[[Sequence[str]], bool]

PLAIN_IDS = re.compile(r"[\w:/#-]*", re.ASCII)
WORDS_FOR_MISSING = MISSING - {""}


def is_clean_text(texts: Sequence[str]) -> bool:
    joined = "\n".join(texts)
    return (
        list(map(str.strip, texts, repeat(PADDING))) == list(texts)
        and "\r" not in joined
        and unicodedata.is_normalized("NFC", joined)
        and WORDS_FOR_MISSING.isdisjoint([t.lower() for t in texts if len(t) <= LONGEST_MISSING])
    )


def is_clean_ids(texts: Sequence[str]) -> bool:
    is_plain = PLAIN_IDS.fullmatch("".join(texts)) is not None
    return is_plain and WORDS_FOR_MISSING.isdisjoint(map(str.lower, texts))


def is_clean_times(texts: Sequence[str]) -> bool:
    distinct = set(texts) - {""}
    if not all(map(STORED_FORM.fullmatch, distinct)):
        return False
    try:
        deque(map(datetime.fromisoformat, distinct), maxlen=0)
    except ValueError:
        return False
    return True


CLEAN_CHECKS: dict[str, IsClean] = {
    "id": is_clean_ids,
    "message": is_clean_text,
    "url": is_clean_text,
    "created_at": is_clean_times,
    "verdict_at": is_clean_times,
}
