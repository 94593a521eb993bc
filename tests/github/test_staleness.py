"""What reports say of syncs that did not finish, and what outlives a change of the settings."""

import signal
from pathlib import Path

import pytest

from tests.faults.processes import finish, start
from tests.github.fake_github import Response, secondary_limit


@pytest.fixture
def configure(github):
    def write(*repos, more=""):
        settings = f'[github]\nhost = "{github.url}"\nrepos = {list(repos)}\n{more}'
        Path("triage.toml").write_text(settings)

    return write


def refuse(github):
    github.interfere = lambda request: Response(401, {"message": "Bad credentials"})


def summary():
    return Path("triage-reports/summary.md").read_text()


def test_ctrl_c_in_a_rate_limit_wait_leaves_a_part_that_is_called_one(triage, github, configure):
    repo = github.repository()
    for number in range(60):
        repo.pull().thread(f"Comment {number}")
    github.repository("acme/blog")
    configure("acme/shop", "acme/blog")
    github.plan(3, secondary_limit(retry_after=3000))
    process = start("sync")
    assert any("Waiting 3000 s" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)

    assert finish(process)[0] == 130
    assert triage.json("status")["findings"] == 50
    report = triage("report", "-o", "-").stdout
    assert "sync was interrupted" in report
    assert "acme/blog code-scanning alerts" in report
    assert triage.json("sync")["new"] == 10
    assert "sync was interrupted" not in triage("report", "-o", "-").stdout


def test_a_run_does_not_hide_the_failure_of_a_sync_by_hand(triage, github, configure):
    github.repository().pull().thread("Off by one.")
    configure()
    triage("sync", "acme/shop")
    refuse(github)
    triage("sync", "acme/shop", exit_code=1)

    triage("run")

    assert "acme/shop review threads failed" in summary()


def test_a_repository_dropped_from_the_settings_is_not_stale_and_resumes(triage, github, configure):
    github.repository().pull().thread("Off by one.")
    configure("acme/shop", "Acme/Shop.git")
    triage("run")
    refuse(github)
    assert triage("run", exit_code=1).stderr.count("Error:") == 2  # Threads and alerts, once each.

    configure()
    triage("run")
    assert "Stale" not in summary()

    github.interfere = lambda request: None
    github.requests.clear()
    triage("sync", "acme/shop")
    assert "Threads" not in [request.operation for request in github.requests]


def test_a_mistyped_repository_is_stale_only_while_the_settings_name_it(triage, github, configure):
    github.repository().pull().thread("Off by one.")
    configure("acme/shop", "acme/typo")
    triage("sync", exit_code=1)
    triage("sync", "acme/typo", exit_code=1)
    assert "acme/typo" in triage("status").output

    configure("acme/shop")
    triage("sync")
    assert "acme/typo" not in triage("status").output


@pytest.mark.parametrize("undo", [False, True])
def test_a_rename_doubles_nothing(triage, github, configure, undo):
    repo = github.repository()
    thread = repo.pull().thread("Off by one.")
    repo.alert()
    configure("acme/shop")
    triage("run")
    repo.name, github.repos["acme/store"] = "acme/store", repo
    if undo:  # It clears the cursors.
        thread.root.down = 1
        triage("undo", triage.json("sync")["batch"])
        triage("run")

    configure("acme/store")
    triage("run")

    assert [finding["repo"] for finding in triage.json("export")] == ["acme/shop"] * 2


def test_new_categories_apply_to_old_threads(triage, github, configure):
    pull = github.repository().pull()
    for body in ("This may be null.", "This is slow."):
        pull.thread(body, author="Copilot[bot]")
    configure("acme/shop")
    triage("sync")

    configure("acme/shop", more='[reviewers.categories]\nspeed = "slow"')
    assert triage.json("sync")["new"] == 0

    assert {rule["rule"] for rule in triage.json("rules")} == {"speed", "uncategorised"}
