"""Each forest in the comparison, set up to do the same work as fast as it reasonably can.

Inputs are converted to a library's favourite type before its clock starts; binning is timed.
Every function returns the seconds of its fastest attempt and its held-out probabilities.
"""

import importlib.metadata
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from triage.forest import RandomForest

FIT, OOB, IMPORTANCE = "fit", "oob", "importance"
BINS = 64  # As many as ours, where a peer can bin: its default of 255 is slower.


class Job(NamedTuple):
    work: str
    trees: int
    features: int
    leaf: int
    threads: int


def fastest(train):
    """Repeat work that is quick enough to be noisy. forest_ranger.R follows the same rule."""
    seconds = []
    while len(seconds) < 5 and sum(seconds) < 0.7:
        started = time.perf_counter()
        model = train()
        seconds.append(time.perf_counter() - started)
    return min(seconds), model


def estimator_parameters(job):
    return {
        "n_estimators": job.trees,
        "max_features": job.features,
        "min_samples_leaf": job.leaf,
        "n_jobs": job.threads,
        "random_state": 1,
    }


def triage(task, job):
    def train():
        forest = RandomForest(
            **estimator_parameters(job),
            oob_score=job.work != FIT,
            categorical_features=task.categorical,
        ).fit(task.X, task.y, task.groups)
        if job.work == IMPORTANCE:
            forest.oob_permutation()
        return forest

    seconds, forest = fastest(train)
    return seconds, forest.predict_proba(task.X_test)[:, 1]


def scikit_learn(task, job):
    """It has no out-of-bag importance, so this does Breiman's with its trees' fastest calls."""
    X = task.X.astype(np.float32)

    def shuffle_each_column(tree, in_bag):
        left_out = np.bincount(in_bag, minlength=len(X)) == 0
        rows, y, rng = X[left_out], task.y[left_out], np.random.default_rng(0)

        def error():
            return np.mean((tree.tree_.predict(rows)[:, 1] - y) ** 2)

        before, donors, rises = error(), rng.permutation(len(y)), []
        for column in rows.T:
            original = column.copy()
            column[:] = original[donors]
            rises.append(error() - before)
            column[:] = original
        return rises

    def train():
        forest = RandomForestClassifier(**estimator_parameters(job), oob_score=job.work == OOB)
        forest.fit(X, task.y)
        if job.work == IMPORTANCE:
            with ThreadPoolExecutor(job.threads) as pool:
                list(pool.map(shuffle_each_column, forest.estimators_, forest.estimators_samples_))
        return forest

    seconds, forest = fastest(train)
    return seconds, forest.predict_proba(task.X_test)[:, 1]


def onedal(task, job):
    """Through daal4py, as the scikit-learn wrapper hides its permutation importance."""
    import daal4py

    daal4py.daalinit(job.threads)
    X, y = task.X.astype(np.float32), task.y.astype(np.float32)[:, None]

    def train():
        return daal4py.decision_forest_classification_training(
            nClasses=2,
            fptype="float",
            method="hist",
            maxBins=BINS,
            minBinSize=1,
            nTrees=job.trees,
            featuresPerNode=job.features,
            minObservationsInLeafNode=job.leaf,
            bootstrap=True,
            varImportance="MDA_Raw" if job.work == IMPORTANCE else "",
        ).compute(X, y)

    seconds, result = fastest(train)
    predictor = daal4py.decision_forest_classification_prediction(
        nClasses=2, fptype="float", resultsToEvaluate="computeClassProbabilities"
    )
    prediction = predictor.compute(task.X_test.astype(np.float32), result.model)
    return seconds, prediction.probabilities[:, 1]


def ydf(task, job):
    import ydf

    def columns(X):
        types = [np.int32 if j in task.categorical else np.float32 for j in range(X.shape[1])]
        return {f"x{j}": X[:, j].astype(kind) for j, kind in enumerate(types)}

    rows = columns(task.X) | {"y": task.y}

    def train():
        return ydf.RandomForestLearner(
            label="y",
            features=[(f"x{j}", ydf.Semantic.CATEGORICAL) for j in task.categorical],
            include_all_columns=True,
            discretize_numerical_columns=True,
            num_discretized_numerical_bins=BINS,
            num_trees=job.trees,
            num_candidate_attributes=job.features,
            min_examples=job.leaf,
            max_depth=-1,
            winner_take_all=False,
            compute_oob_performances=job.work != FIT,
            compute_oob_variable_importances=job.work == IMPORTANCE,
            num_threads=job.threads,
        ).train(rows, verbose=0)

    seconds, model = fastest(train)
    return seconds, model.predict(columns(task.X_test))


def lightgbm(task, job):
    """Its forest mode samples rows without replacement, and has no out-of-bag results."""
    import lightgbm

    X = task.X.astype(np.float32)
    parameters = {
        "boosting": "rf",
        "objective": "regression",  # On 0 and 1, squared error is Gini and a leaf is a share.
        "bagging_fraction": 0.632,
        "bagging_freq": 1,
        "feature_fraction_bynode": job.features / X.shape[1],
        "min_data_in_leaf": job.leaf,
        "num_leaves": min(2**17, int(0.632 * len(X) / job.leaf)),
        "max_bin": BINS - 1,
        "force_col_wise": True,
        "num_threads": job.threads,
        "verbose": -1,
    }

    def train():
        rows = lightgbm.Dataset(X, task.y, categorical_feature=task.categorical)
        return lightgbm.train(parameters, rows, job.trees, keep_training_booster=True)

    seconds, model = fastest(train)
    return seconds, model.predict(task.X_test)


def ranger(task, job):
    """R times the call itself, so starting R and reading the table are not counted."""
    kinds = ["category" if j in task.categorical else "number" for j in range(task.X.shape[1])]
    table = pd.DataFrame(np.vstack([task.X, task.X_test]))
    table.columns = [f"{kind}{j}" for j, kind in enumerate(kinds)]
    table["y"] = np.concatenate([task.y, task.y_test])
    table["test"] = (table.index >= len(task.y)).astype(int)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.csv"
        table.to_csv(path, index=False)
        command = ["Rscript", Path(__file__).with_name("forest_ranger.R"), path, *map(str, job)]
        printed = subprocess.run(command, capture_output=True, check=True).stdout
    seconds, *probabilities = map(float, printed.split())
    return seconds, np.array(probabilities)


def version(package):
    """None if it is not installed."""
    if package != "ranger":
        return next(
            (found.version for found in importlib.metadata.distributions(name=package)), None
        )
    if not shutil.which("Rscript"):
        return None
    command = ["Rscript", "-e", 'cat(format(packageVersion("ranger")))']
    return subprocess.run(command, capture_output=True, text=True).stdout or None


class Peer(NamedTuple):
    package: str
    run: Callable
    works: tuple[str, ...]


OURS = Peer("review-triage", triage, (FIT, OOB, IMPORTANCE))
PEERS = {
    "scikit-learn": Peer("scikit-learn", scikit_learn, (FIT, OOB, IMPORTANCE)),
    "oneDAL": Peer("scikit-learn-intelex", onedal, (FIT, IMPORTANCE)),
    "ranger": Peer("ranger", ranger, (FIT, IMPORTANCE)),
    "YDF": Peer("ydf", ydf, (FIT, IMPORTANCE)),
    "LightGBM": Peer("lightgbm", lightgbm, (FIT,)),
}
