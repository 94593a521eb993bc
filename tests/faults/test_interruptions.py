import json
import os
import random
import shutil
import signal
import time
from pathlib import Path

import pytest

from tests.faults.processes import contents, finish, open_once_read, start

DB, JOURNAL = Path("triage.db"), Path("triage.db-journal")
COMMANDS = [("ingest", "later.csv"), ("train", "--seed", 1), ("run",)]
KILLS = 3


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

    def assert_recovers():
        triage("status")  # Rolls back what was half written.
        now = contents()
        stored = (now["findings"], now["verdicts"])
        assert stored in [(state["findings"], state["verdicts"]) for state in (before, after)]
        assert triage.json("score")
        assert_outputs_whole()

    def start_afresh(**options):
        JOURNAL.unlink(missing_ok=True)
        shutil.copytree(earlier_work, team, dirs_exist_ok=True)
        return start(*command, **options)

    rng = random.Random(0)
    for attempt in range(KILLS):
        process = start_afresh()
        time.sleep(duration * (attempt + rng.random()) / KILLS)
        process.kill()
        finish(process)
        assert_recovers()

    # However fast the machine, this one comes with a commit half written to the file.
    size = (earlier_work / DB).stat().st_size + 8192
    assert finish(start_afresh(room=size, dies_when_full=True))[0] == -signal.SIGXFSZ
    assert (DB.stat().st_size, JOURNAL.exists()) == (size, True)
    assert_recovers()

    triage(*command)
    assert contents()["findings"] == after["findings"]
    assert triage.json("rules") == rules


def test_ctrl_c_in_mid_import_stores_nothing(team):
    before = contents()
    os.mkfifo("slow")
    process = start("ingest", "later.csv", "slow")
    pipe = open_once_read("slow", process)
    was_writing = JOURNAL.exists()
    process.send_signal(signal.SIGINT)
    os.close(pipe)

    code, _, messages = finish(process)
    assert (code, contents()) == (130, before)
    assert was_writing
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
