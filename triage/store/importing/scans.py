"""Closing the findings that a later complete scan lacks, and reopening those it has again."""

from collections import defaultdict
from typing import NamedTuple

from triage.store.database import LIST, Database, json_list
from triage.store.importing.context import Context
from triage.store.importing.ledger import Ledger
from triage.store.packing import pack_ids, unpack_ids

OLD_SCAN_NOTE = "Scans older than a stored one, which still decides what is open: {}."
SAME_SERIES = "tool IS ? AND repo IS ? AND pr IS ? AND category IS ?"


class Series(NamedTuple):
    """Scans that replace one another."""

    tool: str | None
    repo: str | None
    pr: str | None
    category: str | None


class Listing(NamedTuple):
    scanned_at: str | None
    findings: set[int]


class Scans:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._db = ledger.db
        self._listings: defaultdict[Series, list[Listing]] = defaultdict(list)
        self._adopted: set[Series] = set()  # Of scans that named no repository.
        self._dates: list[tuple[str, int]] = []
        self.has_news = False

    def collect(self, context: Context) -> None:
        scopes = context.scopes
        for scan in context.source.scans:
            repo = scopes.repo_spelling[scan.repo] or scopes.sole_repo
            tool = scopes.tool_spelling[scan.tool]
            findings = context.listed[repo, tool, scan.pr]
            if repo is None and not findings:
                scopes.refuse_if_several(context.source.name)
            series = Series(tool, repo, scan.pr, scan.category)
            if repo and not scan.repo:
                self._adopted.add(series)
            self._listings[series].append(Listing(scan.scanned_at, findings))

    def apply(self) -> None:
        """All are recorded before any closes, since a finding may have gone to another series."""
        recorded = [(series, self._record(series)) for series in self._listings]
        for series, (listed, missing) in recorded:
            self._reopen(series, listed)
            self._close(series, missing)

    def keep_dates(self) -> None:
        """A scan that changes nothing still outdates those before it."""
        self._db.execute_many("UPDATE scans SET scanned_at = ? WHERE id = ?", self._dates)

    def _record(self, series: Series) -> tuple[set[int], set[int]]:
        listings = self._listings[series]
        time = max(filter(None, (listing.scanned_at for listing in listings)), default=None)
        listed = _latest_listing(listings, time)
        ever = set().union(*(listing.findings for listing in listings))

        previous = self._previous(series)
        if previous is None:
            ever |= self._unscanned(series)
            self.has_news = True
        else:
            row_id, previous_time, was_listed, was_missing = previous
            if time and previous_time and time < previous_time:
                self._ledger.notes[OLD_SCAN_NOTE] += 1
                self._insert(series, previous_time, was_listed, (ever | was_missing) - was_listed)
                return set(), ever - was_listed
            ever |= was_listed | was_missing
            self.has_news |= listed != was_listed
            if time and time != previous_time:
                self._dates.append((time, row_id))
            time = time or previous_time
        self._insert(series, time, listed, ever - listed)
        return listed, ever - listed

    def _insert(
        self, series: Series, time: str | None, listed: set[int], missing: set[int]
    ) -> None:
        self._db.execute(
            "INSERT INTO scans (tool, repo, pr, category, scanned_at, batch, listed, missing) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(*series, time, self._ledger.number, pack_ids(listed), pack_ids(missing)),
        )

    def _previous(self, series: Series) -> tuple[int, str | None, set[int], set[int]] | None:
        sql = f"SELECT id, scanned_at, listed, missing FROM scans WHERE {SAME_SERIES}"
        row = self._db.execute(f"{sql} ORDER BY id DESC LIMIT 1", *series).fetchone()
        if row is None:
            return None
        return row[0], row[1], unpack_ids(self._db, row[2]), unpack_ids(self._db, row[3])

    def _unscanned(self, series: Series) -> set[int]:
        """What a first scan of the branch takes over: findings from an export, for example."""
        if series.pr or series.category:
            return set()
        sql = (
            "SELECT id FROM findings WHERE id < ? AND scanner AND source_id IS NULL "
            "AND tool IS ? AND (repo IS ? OR (? AND repo IS NULL)) AND (pr IS NULL OR on_branch)"
        )
        scope = (series.tool, series.repo, series in self._adopted)
        return set(self._db.values(sql, self._ledger.first_id["findings"], *scope))

    def _reopen(self, series: Series, listed: set[int]) -> None:
        # A PR from an old commit still has what was fixed on the branch.
        back = self._among(listed, "missing_from " + ("!= 'branch'" if series.pr else "NOTNULL"))
        self._ledger.change("missing_from", dict.fromkeys(back))
        self._ledger.confirm_field("missing_from", () if series.pr else listed)
        self._ledger.summary.reopened += len(back)

    def _close(self, series: Series, missing: set[int]) -> None:
        in_pr = " AND pr NOTNULL AND NOT on_branch" * bool(series.pr)
        gone = self._among(missing, f"missing_from ISNULL{in_pr}")
        if gone:
            elsewhere = self._listed_elsewhere(series)
            gone, missing = gone - elsewhere, missing - elsewhere
        reason = "pull request" if series.pr else "branch"
        self._ledger.change("missing_from", dict.fromkeys(sorted(gone), reason))
        self._ledger.confirm_field("missing_from", gone if series.pr else missing)
        self._ledger.summary.closed += len(gone)

    def _listed_elsewhere(self, series: Series) -> set[int]:
        latest = (
            "SELECT max(id) FROM scans WHERE tool IS ? AND repo IS ? AND (? OR pr ISNULL) "
            "GROUP BY pr, category"
        )
        sql = f"SELECT listed FROM scans WHERE id IN ({latest})"
        listed: set[int] = set()
        for (packed,) in self._db.execute(sql, series.tool, series.repo, bool(series.pr)):
            listed |= unpack_ids(self._db, packed)
        return listed

    def _among(self, ids: set[int], condition: str) -> set[int]:
        sql = f"SELECT id FROM findings WHERE id IN {LIST} AND {condition}"
        return set(self._db.values(sql, json_list(ids)))


def last_scanned_at(db: Database, repo: str | None, tool: str | None, pr: str | None) -> str | None:
    """The time by which every category of these scans had been brought up to date."""
    time: str | None = db.value(
        "SELECT min(latest) FROM (SELECT max(scanned_at) AS latest FROM scans "
        "WHERE tool IS ? AND repo IS ? AND pr IS ? GROUP BY category)",
        *(tool, repo, pr),
    )
    return time


def _latest_listing(listings: list[Listing], time: str | None) -> set[int]:
    """Files of one day, or of none, are parts of one scan unless one mostly repeats another."""
    parts: list[set[int]] = []
    for scanned_at, findings in sorted(listings, key=lambda listing: listing.scanned_at or ""):
        if scanned_at and time and scanned_at[:10] < time[:10]:
            continue
        parts = [p for p in parts if 2 * len(p & findings) < max(1, min(len(p), len(findings)))]
        parts.append(findings)
    return set().union(*parts)
