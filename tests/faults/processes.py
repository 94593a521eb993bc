import os
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

# Python ignores the signal for a file grown too large. Restored, it kills as abruptly as SIGKILL.
DYING_AT_THE_LIMIT = """
import runpy, signal
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
runpy.run_module("triage", run_name="__main__")
"""


def start(*args, prefix=(), room=None, dies_when_full=False, **options):
    """No file may grow past `room` bytes, which is how a full disk looks to a writer."""

    def prepare():
        # A shell starts background jobs with Ctrl-C ignored, and their children inherit that.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if room:
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    environment = {k: v for k, v in os.environ.items() if not k.startswith("TRIAGE_")}
    program = ("-c", DYING_AT_THE_LIMIT) if dies_when_full else ("-m", "triage")
    command = [*prefix, sys.executable, *program, *map(str, args)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen(command, env=environment, text=True, preexec_fn=prepare, **options)


def finish(process):
    """The exit code, output and messages of a process, which must have shown no traceback."""
    output, messages = process.communicate(timeout=300)
    assert "Traceback" not in messages, messages
    assert "Exception ignored" not in messages, messages
    return process.returncode, output, messages


def open_once_read(pipe, process):
    """The writing end of a named pipe, as soon as the process has come to reading it."""
    while True:
        try:
            return os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
        except OSError:
            assert process.poll() is None, "the process ended first"
            time.sleep(0.01)


def contents(db="triage.db"):
    """The findings, verdicts and runs of a database that passes SQLite's own checks."""
    with closing(sqlite3.connect(db)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == []
        findings = "SELECT source_id, rule, message, disposition FROM findings ORDER BY 1"
        return {
            "findings": connection.execute(findings).fetchall(),
            "verdicts": connection.execute("SELECT count(*) FROM verdicts").fetchone()[0],
            "runs": connection.execute("SELECT count(*) FROM runs").fetchone()[0],
        }
