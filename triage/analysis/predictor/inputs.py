"""Loads findings for the predictor, from the store or from a file, in one shape."""

from collections.abc import Sequence

import pandas as pd

from triage.analysis import dataset
from triage.features.table import NAMED
from triage.findings import Finding, Window
from triage.findings.frame import to_frame
from triage.stats.arrays import Bools
from triage.store import Store

COLUMNS = tuple(dict.fromkeys((*dataset.COLUMNS, "confidence", "severity", "message")))


def stored_findings(
    store: Store,
    window: Window,
    named: Sequence[str],
    prs: Sequence[tuple[str | None, str]] | None = None,
) -> pd.DataFrame:
    columns = COLUMNS if prs is None else (*COLUMNS, "id")  # Ids are slow to load in bulk.
    return _marked(store.load_findings(window, columns, named, prs=prs), named)


def given_findings(findings: Sequence[Finding], named: Sequence[str]) -> pd.DataFrame:
    return _marked(to_frame(findings, (*COLUMNS, "id"), named), named)


def is_open(findings: pd.DataFrame) -> Bools:
    return (findings["disposition"].isna() & ~findings["closed"]).to_numpy()


def _marked(findings: pd.DataFrame, named: Sequence[str]) -> pd.DataFrame:
    return findings.rename(columns={name: NAMED + name for name in named})
