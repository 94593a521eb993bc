"""Features in plain words. Light to import."""

LABELS = {
    "repo": "repository",
    "file_type": "file type",
    "path_kind": "kind of path",
    "path": "words in the path",
    "message": "wording of the message",
    "diff_lines": "size of the diff",
    "findings_in_pr": "findings in the PR",
    "agreement_by_wording": "agreement by wording",
    "agreement_by_place": "agreement by place",
}


def feature_label(name: str) -> str:
    return LABELS.get(name, name)
