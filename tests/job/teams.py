"""Small synthetic tables for the tests of the scheduled job."""

import csv
from pathlib import Path


def write_findings(path, wrong_of_ten, *, per_rule=100, first=0, day="2026-09-01", labelled=True):
    """`wrong_of_ten` maps each rule to how many of every ten findings are false positives."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "repo", "pr", "tool", "rule", "path", "created_at", "disposition"])
        for index, (rule, wrong) in enumerate(wrong_of_ten.items()):
            for n in range(first, first + per_rule):
                verdict = "false_positive" if n % 10 < wrong else "true_positive"
                pr = n * len(wrong_of_ten) + index
                row = [f"{index}-{n}", "example/app", pr, "lint", rule, f"src/m{n % 7}.py", day]
                writer.writerow([*row, verdict if labelled else ""])


def configure(text='[[files]]\npath = "exports/*.csv"\n'):
    Path("triage.toml").write_text(text + "\n[train]\ntrees = 20\nresamples = 50\n")
