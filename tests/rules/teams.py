"""Small tables of findings whose right reading is plain to see."""

import itertools

import pandas as pd

FALSE, REAL = "false_positive", "true_positive"

_numbers = itertools.count(1)


def rows(rule, false=0, real=0, blank=0, wont_fix=0, **columns):
    """Findings of one rule, each in a PR of its own. A column may be a function of the number."""
    verdicts = [FALSE] * false + [REAL] * real + [None] * blank + ["wont_fix"] * wont_fix
    return [
        {"id": f"f{next(_numbers)}", "tool": "bot", "rule": rule, "disposition": verdict}
        | {"pr": next(_numbers)}
        | {name: value(n) if callable(value) else value for name, value in columns.items()}
        for n, verdict in enumerate(verdicts)
    ]


def ingest(triage, findings, *options):
    name = f"findings-{next(_numbers)}.csv"
    pd.DataFrame(findings).to_csv(name, index=False)
    triage("ingest", name, *options)


def by_rule(triage, *options):
    return {row["rule"] or row["tool"]: row for row in triage.json("rules", *options)}


def flags(row):
    return {flag["kind"]: flag["text"] for flag in reversed(row["flags"])}
