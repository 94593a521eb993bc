"""Faults need whole processes, and a database with earlier work in it to protect."""

import shutil

import pytest

from tests.faults.processes import finish, start
from triage.demo.generator import generate, write_csv
from triage.demo.month import demo_scenario

SETTINGS = '[[files]]\npath = "*.csv"\n[train]\ntrees = 30\nresamples = 50\n'


@pytest.fixture(scope="session")
def earlier_work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("earlier")
    findings = generate(demo_scenario(6_000), seed=1)
    write_csv(findings[:2_000], folder / "earlier.csv")
    (folder / "triage.toml").write_text(SETTINGS)
    assert finish(start("run", cwd=folder))[0] == 0
    write_csv(findings[2_000:], folder / "later.csv")
    return folder


@pytest.fixture
def team(triage, earlier_work, tmp_path):
    """2,000 findings stored, trained and reported on; 4,000 more waiting in later.csv."""
    shutil.copytree(earlier_work, tmp_path, dirs_exist_ok=True)
    return tmp_path
