import json
import os
import random
import shutil
import signal
import time
from pathlib import Path

import pytest

from tests.faults.processes import contents, finish, start, wait_until

JOURNAL = Path("triage.db-journal")
COMMANDS = [("ingest", "later.csv"), ("train", "--seed", 1), ("run",)]
KILLS = 4


def assert_outputs_whole():
    assert Path("triage-reports/latest.html").read_text().rstrip().endswith("</html>")
    assert json.loads(Path("triage-reports/rules.json").read_text())


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_a_kill_at_any_point_leaves_the_earlier_or_the_finished_state(
    triage, team, earlier_work, command
):
    before = contents()
    began = time.monotonic()
    assert finish(start(*command))[0] == 0
    duration, after, rules = time.monotonic() - began, contents(), triage.json("rules")
    rng, killed = random.Random(0), 0

    for attempt in range(KILLS):
        shutil.copytree(earlier_work, team, dirs_exist_ok=True)
        process = start(*command)
        if attempt == 0:
            wait_until(JOURNAL.exists, process)  # One kill is sure to come in mid-write.
        else:
            time.sleep(duration * (attempt + rng.random()) / KILLS)
        process.kill()
        killed += finish(process)[0] == -signal.SIGKILL

        triage("status")  # Rolls back what was half written.
        now = contents()
        stored = (now["findings"], now["verdicts"])
        assert stored in [(state["findings"], state["verdicts"]) for state in (before, after)]
        assert triage.json("score")
        assert_outputs_whole()

    assert killed
    triage(*command)
    assert contents()["findings"] == after["findings"]
    assert triage.json("rules") == rules


def test_ctrl_c_in_mid_import_stores_nothing(team):
    before = contents()
    process = start("ingest", "later.csv")
    wait_until(JOURNAL.exists, process)
    process.send_signal(signal.SIGINT)

    code, _, messages = finish(process)
    assert (code, contents()) == (130, before)
    assert "Interrupted" in messages


@pytest.mark.parametrize("command", ["train", "run"])
def test_ctrl_c_while_training_keeps_the_earlier_model(triage, team, command):
    Path("triage.toml").write_text("[train]\ntrees = 10000\n")
    before = contents()
    process = start(command)
    assert any("forest" in line.lower() or "trees" in line.lower() for line in process.stderr)
    process.send_signal(signal.SIGINT)

    assert (finish(process)[0], contents()) == (130, before)
    assert triage.json("score")


@pytest.mark.parametrize(
    "command", [("export",), ("rules", "--json"), ("score",), ("report", "-o", "-"), ("status",)]
)
def test_a_closed_pipe_ends_quietly(team, command):
    before = contents()
    reader, writer = os.pipe()
    os.close(reader)
    process = start(*command, stdout=writer)
    os.close(writer)

    code, _, messages = finish(process)
    assert (code, contents()) == (141, before)
    assert "pipe" not in messages.lower()
