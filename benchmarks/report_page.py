"""The size of the report on many synthetic findings, and how quickly it responds in Chromium.

    python benchmarks/report_page.py [--findings 1000000] [--rules 2000] [--folder KEPT]

It takes about four minutes, nearly all in ingest and train, which a kept folder skips next time.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from triage.demo.generator import generate, write_csv
from triage.demo.scenario import Scenario, filler_rules

# Each is timed from the event until the browser has laid the result out and drawn it.
INTERACTIONS = {
    "Sort by rate": 'document.querySelector("#rule-table th.rate button").click()',
    "Open a rule": 'document.querySelector("#rule-table tbody:not(.later) th a").click()',
    "Search": """const box = document.querySelector("[name=search]"); box.value = "check 19";
        box.dispatchEvent(new Event("input", {bubbles: true}))""",
}
TIMED = """async () => { const start = performance.now(); %s;
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start }"""


def triage(folder: Path, *arguments: str) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "triage", *arguments]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def prepare(folder: Path, findings: int, rules: int) -> None:
    scenario = Scenario(filler_rules(rules, effect_spread=1.0), findings, labelled=0.9)
    write_csv(generate(scenario, 0), folder / "findings.csv")
    triage(folder, "ingest", "findings.csv")
    triage(folder, "train")


def in_browser(report: Path) -> dict[str, str]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(report.resolve().as_uri())
        times = {"Load": page.evaluate("performance.getEntriesByType('navigation')[0].duration")}
        times |= {name: page.evaluate(TIMED % code) for name, code in INTERACTIONS.items()}
        listed = page.locator("#rule-table .rules > tbody").count()
    return {"Rules listed": f"{listed:,}"} | {name: f"{ms:.0f} ms" for name, ms in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--findings", type=int, default=1_000_000)
    parser.add_argument("--rules", type=int, default=2_000)
    parser.add_argument("--folder", type=Path, help="keep the database here, or reuse it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        folder.mkdir(exist_ok=True)
        if not (folder / "triage.db").exists():
            prepare(folder, options.findings, options.rules)
        report = folder / "triage-report.html"
        seconds = min(triage(folder, "report") for _ in range(3))
        results = {
            "`triage report`, best of 3": f"{seconds:.1f} s",
            "File": f"{report.stat().st_size / 1e6:.1f} MB",
        } | in_browser(report)
    print(f"| {options.findings:,} findings, {options.rules:,} rules | |\n|---|--:|")
    for name, value in results.items():
        print(f"| {name} | {value} |")


if __name__ == "__main__":
    main()
