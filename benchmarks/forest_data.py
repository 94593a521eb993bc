"""The plain tables that every forest in the comparison is given."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from triage.demo.generator import generate
from triage.demo.month import demo_scenario

CREDDATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "creddata.csv.gz"
GROUP_CAP = 50


class Task(NamedTuple):
    name: str
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    categorical: list[int]
    X_test: np.ndarray
    y_test: np.ndarray
    test_weights: np.ndarray


def generated(n_rows, seed):
    frame = generate(demo_scenario(findings=n_rows * 5 // 4 + 20_000), seed)
    frame = frame.assign(y=frame["truly_false"], group=frame["pr"])
    categories, numbers = ["repo", "tool", "rule", "severity"], ["line", "diff_lines", "confidence"]
    return _task("generated", frame, categories, numbers, n_rows, seed)


def creddata(n_rows, seed):
    """Samsung/CredData's labels (Apache-2.0). It has no pull requests, so a group is a file."""
    frame = pd.read_csv(CREDDATA, dtype={"repo": str})
    frame = frame.assign(
        y=frame["disposition"] == "false_positive", group=frame["repo"] + "/" + frame["path"]
    )
    return _task("creddata", frame, ["repo", "rule"], ["line"], n_rows, seed)


def _task(name, frame, categories, numbers, n_rows, seed):
    """Hold out a fifth of the groups, and train on up to `n_rows` rows of the others."""
    path = frame["path"].astype(str)
    groups = pd.factorize(frame["group"])[0]
    named = [frame[column] for column in categories]
    named += [path.str.rpartition("/")[0], path.str.rpartition(".")[2]]
    counted = [frame[column] for column in numbers] + [np.bincount(groups)[groups]]
    X = np.column_stack(
        [pd.factorize(column, use_na_sentinel=False)[0] for column in named] + counted
    )
    X, y = X.astype(float), frame["y"].to_numpy(int)

    luck = np.random.default_rng(seed).random(groups.max() + 1)[groups]
    test = luck >= 0.8
    train = np.sort(np.argsort(luck, kind="stable")[: min(n_rows, (~test).sum())])
    # A few files in creddata hold thousands of findings each, and would decide the AUC alone.
    weights = np.minimum(1, GROUP_CAP / np.bincount(groups)[groups[test]])
    categorical = list(range(len(named)))
    return Task(name, X[train], y[train], groups[train], categorical, X[test], y[test], weights)
