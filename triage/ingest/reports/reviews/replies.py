"""What a person's reply says about a finding. Anything short of plain is read as nothing.

Only the opening of a reply counts: what follows explains it, in words that may mean the opposite.
"""

import html
import re
from enum import Enum, auto

from triage.findings import Verdict
from triage.ingest.reports.reviews.markup import prose


class Stance(Enum):
    REAL = auto()
    WRONG = auto()
    WONT_FIX = auto()
    DECLINED = auto()  # Not acted on, without saying whether the finding is right.


VERDICTS = {
    Stance.REAL: Verdict.TRUE_POSITIVE,
    Stance.WRONG: Verdict.FALSE_POSITIVE,
    Stance.WONT_FIX: Verdict.WONT_FIX,
}
COMMANDS = {
    "fp": Verdict.FALSE_POSITIVE,
    "real": Verdict.TRUE_POSITIVE,
    "wontfix": Verdict.WONT_FIX,
}
COMMAND = re.compile(r"^(?:@\S+ )*`?/triage (fp|real|wontfix)`?(?![\w/|?`-])", re.I | re.M)

QUOTE = re.compile(r"^ *(?:>|&gt;).*", re.MULTILINE)
SALUTATION = re.compile(
    r"(?:\W|_|(?<=@)[\w-]+(?:\[bot\])?|(?<=\[)[\w ]{1,30}\]"
    r"|(?:thanks|thank you|ok|okay|yes|yep|yeah|no|nope|ah|oh|oops)(?=[,.!:]| [-—–]))*+"
)
SENTENCE_END = re.compile(r"[.!?](?=\s|$)|[。！？\n]")

THIS_IS = r"(?:(?:this|that|it)(?: one| finding| comment)?(?: is|'s| was) )?"
STOP = r"(?= ?(?:[.,;:!()—–]|- |$)| [^\x00-\x7f]| (?:here|because|since|as|in this case)\b)"
OPENINGS = {
    Stance.DECLINED: (
        r"not (?:yet )?(?:done|fixed|addressed|resolved|applied|changed|changing|applicable)\b"
        r"|(?:i )?disagree\b|declin(?:ed|ing)\b|reject(?:ed|ing)\b|skip(?:ped|ping)\b"
        r"|revert(?:ed|ing)\b"
        rf"|no (?:change|action)s? (?:needed|required)"
        rf"|{THIS_IS}(?:intentional|intended|by design){STOP}"
    ),
    Stance.WRONG: (
        rf"{THIS_IS}(?:an? |another )?(?:false[ -](?:positive|alarm)|fp|hallucination){STOP}"
        rf"|{THIS_IS}(?:not (?:an?|a real|an actual) (?:bug|issue|problem)"
        rf"|incorrect|not (?:correct|true|valid)){STOP}"
        rf"|(?:(?:this|that)(?: is|'s)|you(?: are|'re)) wrong{STOP}"
        r"|(?:这是|属于)?误报(?=[，。,.：:！!]|$)|(?:これは)?誤検[知出](?:です)?(?=[、。]|$)"
    ),
    Stance.WONT_FIX: (
        r"(?:i |we )?(?:won'?t|will not|not going to) ?fix\b"
        rf"|{THIS_IS}(?:out of scope|(?:an? )?accept(?:ed|able) risk)\b|(?:暂)?不修复"
    ),
    Stance.REAL: (
        rf"{THIS_IS}(?:now )?(?:fixed|done|addressed|resolved|corrected|applied)"
        rf"(?:{STOP}|(?= (?:in|by|with|via|now|it|this|that|the|thanks)\b))"
        r"|(?:i|we)(?: have|'ve)? (?:fixed|addressed|corrected)\b"
        r"|this has (?:now )?been (?:fixed|addressed|corrected)\b"
        rf"|(?:good|nice|great) (?:catch|find|spot)\b|(?:i |we )?(?:will|'ll) fix\b"
        rf"|{THIS_IS}(?:not a false[ -]positive|a real (?:bug|issue|problem)){STOP}"
        r"|已(?:经)?修(?:复|改|正)|(?:修正|対応)(?:しました|済み|完了)|[^\n。]{0,60}は修正(?:完了)?しました"
    ),
}
OPENING_PATTERNS = {stance: re.compile(pattern) for stance, pattern in OPENINGS.items()}

HEDGE = re.compile(r"\b(?:maybe|perhaps|probably|not sure|unless|partially|partly)\b")
# "Resolved: no change needed" and "Done. Verified it" accept nothing.
TAKES_IT_BACK = re.compile(
    r"\b(?:no (?:code )?(?:changes?|action|fix)(?: is| was| are)?"
    r" (?:needed|required|necessary|made)"
    r"|(?<!not )(?:a|as) false[ -]positive\b(?! (?:rate|when|on|for|in)\b)"
    r"|false alarm"
    r"|not (?:an?|a real) (?:bug|issue|problem)|won'?t ?fix|out of scope"
    r"|(?:is|was|'s|as) (?:intentional|intended|by design|already (?:handled|correct))"
    r"|not applicable|(?:leaving|keeping|left|kept) (?:it |this )?as.is)"
    r"|^\W*\w+\W+(?:false[ -]positive|by design|intentional|invalid\W*$)"
    r"|^done\W+(?:verified|checked)\b"
)
CONTRAST = re.compile(r"\b(?:but|however|though|although)\b")
CHANGED_ANYWAY = re.compile(r"\b(?:fixed|addressed) (?:it |this )?(?:in|anyway)\b")


def own_words(body: str) -> str:
    """The reply without what it quotes."""
    return prose(QUOTE.sub("", body))


def command_in(words: str) -> Verdict | None:
    given = {COMMANDS[name.lower()] for name in COMMAND.findall(words)}
    return given.pop() if len(given) == 1 else None


def stance_of(words: str) -> Stance | None:
    plain = html.unescape(words).lower().replace("’", "'")
    skipped = SALUTATION.match(plain)
    plain = plain[skipped.end() if skipped else 0 :]
    end = SENTENCE_END.search(plain)
    opening = plain[: end.start()] if end else plain
    if (end and end[0] in "?？") or HEDGE.search(opening):
        return None
    stance = next((s for s, pattern in OPENING_PATTERNS.items() if pattern.match(opening)), None)
    if stance is Stance.REAL:
        if TAKES_IT_BACK.search(plain):
            return Stance.DECLINED
        # Praise is often the polite start of a refusal.
        doubted = plain if opening.startswith(("good", "nice", "great")) else opening
        return None if CONTRAST.search(doubted) else stance
    if stance in (Stance.WRONG, Stance.WONT_FIX) and CHANGED_ANYWAY.search(plain):
        return Stance.DECLINED
    return stance
