import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing


def start(*args, prefix=(), **options):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("TRIAGE_")}
    command = [*prefix, sys.executable, "-m", "triage", *map(str, args)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen(command, env=environment, text=True, **options)


def finish(process):
    """The exit code, output and messages of a process, which must have shown no traceback."""
    output, messages = process.communicate(timeout=300)
    assert "Traceback" not in messages, messages
    assert "Exception ignored" not in messages, messages
    return process.returncode, output, messages


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, "the process ended first"
        time.sleep(0.001)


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
