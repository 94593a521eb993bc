"""Our forest's accuracy on two standard problems, beside scikit-learn's forest and one tree.

python benchmarks/forest_accuracy.py
"""

import time

import numpy as np
from forest import print_table
from sklearn.datasets import load_digits, make_moons
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from triage.forest import RandomForest

DRAWS = 20


def moons(seed):
    return make_moons(1000, noise=0.3, random_state=seed)


def digits(_seed):
    return load_digits(return_X_y=True)


def accuracies(problem, trees, features, seed):
    X, X_test, y, y_test = train_test_split(*problem(seed), test_size=0.3, random_state=seed)
    ours, reference = (
        kind(trees, max_features=features, oob_score=True, random_state=seed).fit(X, y)
        for kind in (RandomForest, RandomForestClassifier)
    )
    one_tree = DecisionTreeClassifier(random_state=seed).fit(X, y)
    test = [model.score(X_test, y_test) for model in (ours, reference, one_tree)]
    return test[0], ours.oob_score_, test[1], reference.oob_score_, test[2]


def main():
    started, rows = time.perf_counter(), []
    for problem, trees, features in [(moons, 100, 1), *((digits, 50, n) for n in (1, 8, 64))]:
        means = np.mean([accuracies(problem, trees, features, seed) for seed in range(DRAWS)], 0)
        rows.append([problem.__name__, trees, features, *(f"{mean:.3f}" for mean in means)])
    scores = ["triage", "Its OOB", "scikit-learn", "Its OOB", "One tree"]
    print_table(["Problem", "Trees", "Features per node", *scores], rows)
    print(f"\nMeans of {DRAWS} splits. Run time: {time.perf_counter() - started:.0f} s.")


if __name__ == "__main__":
    main()
