"""Spelling findings that will not be stored, such as those to be scored, as the store does."""

from collections import defaultdict
from collections.abc import Sequence

from triage.findings import Finding
from triage.findings.identity import identity
from triage.findings.paths import clean_path, find_moves, is_absolute
from triage.store.database import LIST, Database, json_list
from triage.store.importing.scopes import Scopes


def respell(db: Database, findings: Sequence[Finding], root: str | None) -> None:
    scopes = Scopes(db)
    for finding in findings:
        scopes.respell(finding, root)
        finding.repo = finding.repo or scopes.sole_repo
    if checkout := _checkout(db, [f for f in findings if is_absolute(f.path or "")]):
        for finding in findings:
            finding.path = finding.path and clean_path(finding.path, checkout)


def _checkout(db: Database, findings: list[Finding]) -> str | None:
    """The folder that, taken off these absolute paths, leaves those of stored findings."""
    given, stored = defaultdict(set), defaultdict(set)
    for finding in findings:
        given[identity(finding, finding.repo, finding.tool, finding.pr)].add(finding.path or "")
    sql = f"SELECT identity, path FROM findings WHERE identity IN {LIST}"
    for value, path in db.execute(sql, json_list(given)):
        stored[value].add(path)
    alike = ((given[value], paths) for value, paths in stored.items())
    moves = find_moves(alike, set().union(*given.values()))
    return next((move.given for move in moves if not move.stored), None)
