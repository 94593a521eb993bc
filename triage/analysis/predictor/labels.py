"""Features in plain words. Light to import."""

LABELS = {
    "repo": "repository",
    "file_type": "file type",
    "path_kind": "kind of path",
    "path": "words in the path",
    "message": "wording of the message",
    "diff_lines": "size of the diff",
    "findings_in_pr": "findings in the PR",
    "agreement_by_wording": "other tools saying the same",
    "agreement_by_place": "other tools on the same lines",
}


def feature_label(name: str) -> str:
    return LABELS.get(name, name)
