"""python -m benchmarks.commands [start] [sizes] [shapes] [formats] [obvious]

With no part named it runs them all, in about half an hour. Use a quiet machine.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
TRIAGE = str(Path(sys.executable).with_name("triage"))
STEPS = {
    "`ingest`": "ingest findings.csv",
    "`train`": "train",
    "`report`": "report",
    "`score` of one PR": "score pr.csv",
    "`rules`": "rules",
    "`ingest` of one PR": "ingest pr.csv",
    "`status`": "status",
    "`run`, no new labels": "run",
    "`score` of the open findings": "score",
    "`queue`": "queue",
    "`export`": "export",
    "`ingest` again": "ingest findings.csv",
    "`undo` of one PR": "undo 2",
}
MAIN_STEPS = list(STEPS)[:4]


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.{2 if self.seconds < 10 else 0}f} s, {self.megabytes:,.0f} MB"


def measure(folder: Path, *command: str, **environment: str) -> Cost:
    with (folder / "output").open("w") as output, (folder / "log").open("w+") as log:
        began = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, stdout=output, stderr=log, env=os.environ | environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
    if status:
        sys.exit(f"{' '.join(command)} failed:\n{(folder / 'log').read_text()}")
    return Cost(seconds, usage.ru_maxrss / 1024)


@contextmanager
def inputs(shape: str, size: int, *flags: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        writer = (sys.executable, "-m", "benchmarks.commands.inputs", shape, str(size), *flags)
        measure(Path(name), *writer, PYTHONPATH=str(ROOT))
        yield Path(name)


def print_table(corner: str, columns: dict[str, dict[str, object]]) -> None:
    print(f"\n| {corner} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for row in next(iter(columns.values())):
        print(f"| {row} | {' | '.join(str(column[row]) for column in columns.values())} |")
    sys.stdout.flush()


def run_steps(shape: str, size: int, steps: list[str]) -> dict[str, object]:
    with inputs(shape, size) as folder:
        costs: dict[str, object] = {s: measure(folder, TRIAGE, *STEPS[s].split()) for s in steps}
        with closing(sqlite3.connect(folder / "triage.db")) as db:
            [model] = db.execute(
                "SELECT sum(length(data)) FROM model_arrays GROUP BY run ORDER BY 1 DESC"
            ).fetchone()
        sizes = {"Stored model": model, "Database": (folder / "triage.db").stat().st_size}
        sizes["Report"] = (folder / "triage-report.html").stat().st_size
    return costs | {name: f"{size / 1e6:,.1f} MB" for name, size in sizes.items()}


def start(_: list[int]) -> None:
    with inputs("usual", 5_000) as folder:
        measure(folder, TRIAGE, "ingest", "findings.csv")
        cache = {"NUMBA_CACHE_DIR": str(folder / "cache")}
        cold, warm = (measure(folder, TRIAGE, "train", **cache).seconds for _ in range(2))
        helping = sorted(measure(folder, TRIAGE, "--help").seconds for _ in range(9))[4]
    times = {"`--help`": f"{helping:.2f}", "Compiling, in the first `train`": f"{cold - warm:.1f}"}
    print_table("Start-up", {"Seconds": dict(times)})


def sizes(counts: list[int]) -> None:
    print_table("Findings", {f"{n:,}": run_steps("usual", n, list(STEPS)) for n in counts})


def shapes(counts: list[int]) -> None:
    names = ("5,000 rules", "200,000 PRs", "one PR of 50,000")
    columns = {shape: run_steps(shape, max(counts), MAIN_STEPS) for shape in names}
    print_table(f"{max(counts):,} findings with", columns)


def formats(counts: list[int]) -> None:
    columns: dict[str, dict[str, object]] = {}
    for size in counts:
        column = columns[f"{size:,}"] = {}
        with inputs("usual", size, "formats") as folder:
            for path in sorted((folder / "formats").iterdir()):
                column[path.name] = measure(folder, TRIAGE, "ingest", str(path), "--json")
                stored = json.loads((folder / "output").read_text())["new"]
                if stored < 0.99 * size:  # Without ids, a few records are the same finding.
                    sys.exit(f"Only {stored:,} of the findings in {path.name} were stored.")
                (folder / "triage.db").unlink()
    print_table("`ingest` of", columns)


def obvious(_: list[int]) -> None:
    with inputs("usual", 100_000) as folder:
        ours = sum(measure(folder, TRIAGE, *STEPS[step].split()).seconds for step in MAIN_STEPS[:3])
        script = str(Path(__file__).with_name("obvious.py"))
        theirs = measure(folder, sys.executable, script, "findings.csv").seconds
    times = {"`ingest`, `train` and `report`": f"{ours:.1f}", "The obvious script": f"{theirs:.1f}"}
    print_table("100,000 findings", {"Seconds": {**times, "Ratio": f"{theirs / ours:.1f}×"}})


PARTS = {part.__name__: part for part in (start, sizes, shapes, formats, obvious)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--findings", type=int, nargs="+", default=[5_000, 100_000, 1_000_000])
    arguments = parser.parse_args()
    with inputs("usual", 1_000) as warm_up:  # So that no timing but `start` includes compiling.
        for step in MAIN_STEPS:
            measure(warm_up, TRIAGE, *STEPS[step].split())
    for name in arguments.parts:
        PARTS[name](arguments.findings)
