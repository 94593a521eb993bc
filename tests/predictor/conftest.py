import json
import shutil

import pytest

from tests.conftest import Triage
from tests.predictor.findings import as_table, generated


@pytest.fixture(scope="session")
def month(tmp_path_factory):
    """A table of findings, its trained database, and what `train --json` said."""
    folder = tmp_path_factory.mktemp("month")
    table, db, triage = as_table(generated(3000), folder), folder / "triage.db", Triage()
    triage("ingest", folder / "generated.csv", "--db", db)
    return table, db, json.loads(triage("train", "--trees", 100, "--db", db, "--json").stdout)


@pytest.fixture
def trained(triage, month):
    """That table, with a copy of its database in the test's folder."""
    shutil.copy(month[1], "triage.db")
    return month[0].copy()
