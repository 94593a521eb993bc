"""Keep a synthetic database of the current schema, which every later release must open whole.

Run it once after adding a migration: `python -m tests.store.freeze_release`.
"""

import lzma
import tempfile
from contextlib import chdir
from pathlib import Path

from tests.conftest import Triage
from tests.store.inputs import FP, alerts, key_of, result, row, sarif, sql, table
from triage.demo.generator import generate, write_csv
from triage.demo.month import demo_scenario
from triage.store.schema import migration_files

RELEASED = Path(__file__).parent / "released"


def later_files():
    """Inputs that the frozen database has seen, and must still recognise."""
    return (
        sarif("later.sarif", result(12, snippet="md5(a)"), result(3, "b.py", fingerprint="b")),
        table("sheet.csv", row(1, FP, team="web"), row(2, id="")),
    )


def fill(triage):
    write_csv(generate(demo_scenario(findings=300), seed=1), Path("synthetic.csv"))
    scan, sheet = later_files()
    first = sarif("first.sarif", result(10, snippet="md5(a)"), result(50, "gone.py"))
    triage("ingest", "synthetic.csv")
    triage("ingest", first, "--repo", "acme/shop")
    triage("ingest", alerts("alerts.json", "dismissed", dismissed_reason="won't fix"))
    triage("ingest", scan, "--repo", "acme/shop")
    triage("ingest", scan, "--repo", "acme/shop", "--pr", 4)
    triage("ingest", sheet, "--sampled")
    triage("label", key_of(triage, id="r1"), "real", "--note", "Reproduced.")
    triage("train", "--trees", 10, "--resamples", 50)
    triage("report", "-o", "report.html")
    sql("UPDATE batches SET synthetic = 1")
    sql("VACUUM")


if __name__ == "__main__":
    name, triage = f"schema-{len(migration_files())}", Triage()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        fill(triage)
        (RELEASED / f"{name}.db.xz").write_bytes(lzma.compress(Path("triage.db").read_bytes()))
        (RELEASED / f"{name}.json.xz").write_bytes(
            lzma.compress(triage("export", "--json").stdout_bytes)
        )
