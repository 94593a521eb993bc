"""Time and memory of reading a table of synthetic findings in each format, without storing it.

    python benchmarks/reading.py [--findings 1000000]

A million findings take about six minutes, most of it spent writing the xlsx file.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

NAMES = ("findings.csv", "findings.csv.gz", "findings.jsonl", "findings.json", "findings.xlsx")


def write_inputs(folder: Path, findings: int) -> None:
    import pandas as pd
    import xlsxwriter

    from triage.demo.generator import generate, write_csv
    from triage.demo.month import demo_scenario

    write_csv(generate(demo_scenario(findings=findings), 0), folder / "findings.csv")
    frame = pd.read_csv(folder / "findings.csv")
    frame.to_csv(folder / "findings.csv.gz", index=False)
    frame.to_json(folder / "findings.jsonl", orient="records", lines=True)
    frame.to_json(folder / "findings.json", orient="records")
    with xlsxwriter.Workbook(folder / "findings.xlsx", {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, frame.columns)
        for number, row in enumerate(frame.astype(object).fillna("").itertuples(index=False), 1):
            sheet.write_row(number, 0, row)


def measure(path: Path) -> None:
    from triage.ingest import ReadOptions, read_sources

    (source,) = read_sources([str(path)], ReadOptions())
    count = sum(1 for _ in source.findings)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    size = path.stat().st_size / 2**20
    print(f"| {path.name} | {count:,} | {size:,.0f} | {time.process_time():.1f} | {peak:,.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--findings", type=int, default=1_000_000)
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.write:
        return write_inputs(arguments.write, arguments.findings)
    if arguments.measure:
        return measure(arguments.measure)

    def run(*options: str) -> None:
        """Each step has a process of its own, so that peak memory is the reader's alone."""
        subprocess.run([sys.executable, __file__, *options], check=True)

    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        run("--write", folder, "--findings", str(arguments.findings))
        print(
            "| Input | Findings | MB | CPU seconds | Peak MB |\n|---|--:|--:|--:|--:|", flush=True
        )
        for name in NAMES:
            run("--measure", str(Path(folder, name)))
    print(f"\nThe benchmark took {time.monotonic() - started:.0f} s.")
    return None


if __name__ == "__main__":
    main()
