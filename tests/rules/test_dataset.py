import numpy as np
import pytest

from triage.analysis.dataset import prepare
from triage.config import AnalysisSettings
from triage.findings import Finding
from triage.findings.frame import to_frame


def prepared(*findings):
    return prepare(to_frame([Finding(**fields) for fields in findings]), AnalysisSettings())


def partition(*findings):
    return prepared(*findings)["group"].factorize()[0].tolist()


def test_a_group_is_the_pr_else_the_file_else_the_finding():
    pr, file = {"repo": "a", "pr": "1"}, {"repo": "a", "path": "x.py"}
    found = partition(pr, pr | file, pr | {"repo": "b"}, file, file, file | {"repo": "b"}, {}, {})
    assert found == [0, 0, 1, 2, 2, 3, 4, 5]


def test_a_repeated_comment_joins_the_group_of_the_first():
    comment = {"path": "x.py", "message": "Check this."}
    elsewhere = comment | {"pr": "10", "path": "y.py"}
    found = partition(comment | {"pr": "10"}, elsewhere, comment | {"pr": "9"}, {"pr": "9"})
    assert found == [0, 1, 0, 0]


@pytest.mark.parametrize(("sizes_follow_prs", "groups"), [(True, 100), (False, 7)])
def test_prs_that_a_table_gives_away_replace_files_as_groups(sizes_follow_prs, groups):
    noise = np.random.default_rng(0).integers(1, 20, 500).tolist()
    findings = [
        {
            "path": f"{n % 7}.py",
            "created_at": f"2026-03-{1 + n // 25:02}T00:00:00Z",
            "diff_lines": 1 + n // 5 if sizes_follow_prs else noise[n] % 8 + 1,
        }
        for n in range(500)
    ]
    assert len(set(partition(*findings))) == groups


@pytest.mark.parametrize(
    ("path", "file_type", "directory", "kind"),
    [
        ("src/api/v1/users.py", "py", "src/api", "source"),
        ("src/contest/latest.java", "java", "src/contest", "source"),
        ("src/UserTest.java", "java", "src", "test"),
        ("web/app.spec.TS", "ts", "web", "test"),
        ("vendor/lib/tests/a_test.go", "go", "vendor/lib", "vendored"),
        ("api/user.pb.go", "go", "api", "generated"),
        ("package-lock.json", "json", ".", "generated"),
        ("Dockerfile", "dockerfile", ".", "config"),
        ("README.md", "md", ".", "docs"),
    ],
)
def test_places(path, file_type, directory, kind):
    places = prepared({"path": path}, {})[["file_type", "directory", "path_kind"]]
    assert places.iloc[0].tolist() == [file_type, directory, kind]
    assert places.iloc[1].isna().all()


def test_a_given_file_type_wins_among_hundreds():
    findings = [{"path": f"a.e{n}"} for n in range(300)] + [{"path": "a.c", "file_type": ".PY"}]
    assert prepared(*findings)["file_type"].tolist() == [*(f"e{n}" for n in range(300)), "py"]
