"""Where a finding is: its file type, directory and kind of path."""

import re
from functools import lru_cache

import pandas as pd

from triage.features.codes import map_distinct

ROOT = "."
SOURCE = "source"

# Each kind has the folders and the file names that mark it. The first match wins, so a test
# inside a vendored library is vendored.
PATH_KINDS = {
    "vendored": (r"vendor(ed|s)?|third[_-]?party|node_modules|bower_components|site-packages", ""),
    "generated": (
        r"_*(auto-?)?generated_*|gen|dist|__snapshots__",
        r".*[._-](generated|pb2|pb2_grpc|pb|pb\.gw|designer|freezed)\.\w+|.*[._](gen|g|min)\.\w+"
        r"|zz_generated.*|.*\.(lock|snap|map)|.*-lock\.(json|yaml)|go\.sum",
    ),
    "test": (
        r"_*(tests?|specs?|mocks?)_*|testing|test[_-]?data|fixtures?|e2e|.*[._-]tests?",
        r"test[_-].*|conftest\.py|(.*[._-])?(tests?|spec)\.\w+|(?-i:.*[a-z0-9]Tests?\.\w+)",
    ),
    "migration": (r"migrations?|migrate|alembic", ""),
    "example": (r"examples?|samples?|demos?", ""),
    "docs": (r"docs?|documentation", r".*\.(md|mdx|rst|adoc)|readme|changelog|licen[cs]e"),
    "config": (
        r"\.github|\.circleci|\.gitlab",
        r".*\.(ya?ml|toml|ini|cfg|conf|config|json|properties|env)|dockerfile|makefile|\.[^.]+",
    ),
}
_KINDS = list(PATH_KINDS)
_FOLDERS, _NAMES = (
    re.compile("|".join(f"(?P<{k}>{v[part] or '(?!)'})" for k, v in PATH_KINDS.items()), re.I)
    for part in (0, 1)
)


def place_columns(findings: pd.DataFrame) -> dict[str, pd.Series]:
    """`file_type` (as given, else from the path), `directory`, `top_directory` and `path_kind`."""
    path = findings["path"]
    directories = map_distinct(path, directory)
    given = map_distinct(findings["file_type"], lambda text: text.lower().lstrip("*.") or None)
    derived = map_distinct(path, file_type)
    types = sorted({*given.cat.categories, *derived.cat.categories})
    return {
        "file_type": given.cat.set_categories(types).fillna(derived.cat.set_categories(types)),
        "directory": directories,
        "top_directory": map_distinct(directories, lambda name: name.partition("/")[0]),
        "path_kind": map_distinct(path, path_kind),
    }


def file_type(path: str) -> str | None:
    """The extension, or the whole name of a file such as Dockerfile."""
    return path.rpartition("/")[2].rpartition(".")[2].lower() or None


def directory(path: str) -> str:
    """The first two folders: deeper ones hold too few findings to compare rules in."""
    return "/".join(path.lstrip("/").split("/", 2)[:-1]) or ROOT


def path_kind(path: str) -> str:
    folder, _, name = path.rpartition("/")
    rank = min(_folder_rank(folder), _rank(_NAMES, name))
    return _KINDS[rank] if rank < len(_KINDS) else SOURCE


@lru_cache(maxsize=65536)
def _folder_rank(folder: str) -> int:
    return min(_rank(_FOLDERS, part) for part in folder.split("/"))


@lru_cache(maxsize=65536)
def _rank(pattern: re.Pattern[str], name: str) -> int:
    match = pattern.fullmatch(name)
    return _KINDS.index(match.lastgroup) if match and match.lastgroup else len(_KINDS)
