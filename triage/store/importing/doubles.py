"""Noticing rows that failed to match a stored finding only because one side says less."""

from triage.errors import TriageError
from triage.store.importing.ledger import Ledger
from triage.store.results import Match

DOUBLES_NOTE = (
    "Rows added at the rule, file and line of a stored finding, where only one of the two has a "
    "message or a PR: {}. If they are the same findings, undo this batch and add that column."
)

# The new findings at such places, and those of them where it is the message that is missing.
AT_STORED_PLACES = """
    SELECT total(added), total(added * lacks_message) FROM (
        SELECT sum(id >= ?1) AS added, count(message) NOT IN (0, count(*)) AS lacks_message
        FROM findings WHERE line NOTNULL AND path IN (SELECT path FROM findings WHERE id >= ?1)
        GROUP BY repo, rule, path, line
        HAVING min(id) < ?1 AND count(source_id) < count(*)
            AND count(DISTINCT tool) < 2 AND count(DISTINCT pr) < 2
            AND (lacks_message OR (
                count(pr) NOT IN (0, count(*)) AND count(DISTINCT message_hash) = 1
            ))
    )
"""


def check_for_doubles(ledger: Ledger, match: Match | None) -> None:
    """Lines move, so a line is no ground for a match, but it is one for asking."""
    first_id, added = ledger.first_id["findings"], ledger.summary.new
    if match is Match.NONE or first_id == 1 or not added:
        return
    doubles, without_message = map(int, ledger.db.execute(AT_STORED_PLACES, first_id).fetchone())
    if match is None and 2 * without_message > added:
        raise TriageError(
            f"Most new rows ({without_message:,}) have the rule, file and line of a stored "
            "finding, but only one of the two has a message, so they would be stored twice. To "
            "label stored findings, give the table their id or message, or fill in a sheet from "
            "`triage queue` or `triage export --csv`. If they are other findings, pass "
            "--match none."
        )
    ledger.notes[DOUBLES_NOTE] += doubles
