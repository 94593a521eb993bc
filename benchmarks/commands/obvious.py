"""The script that a team would write without triage: `python obvious.py FINDINGS.csv`.

It is given every break: two cores, no directory or message columns, importance on a held-out
quarter only, and no intervals.
"""

import sys

import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance
from sklearn.model_selection import train_test_split

if __name__ == "__main__":
    findings = pd.read_csv(sys.argv[1]).query("disposition in ['true_positive', 'false_positive']")
    findings["file_type"] = findings["path"].str.rpartition(".")[2]
    columns = ["rule", "tool", "severity", "repo", "file_type", "diff_lines", "confidence"]
    features, false = pd.get_dummies(findings[columns]), findings["disposition"] == "false_positive"
    train_x, test_x, train_y, test_y = train_test_split(features, false, random_state=0)
    forest = RandomForestClassifier(300, n_jobs=2, random_state=0).fit(train_x, train_y)
    importance = permutation_importance(forest, test_x, test_y, random_state=0).importances_mean
    print(pd.Series(importance, features.columns).to_frame().to_html())
    print(false.groupby(findings["rule"]).mean().to_frame().to_html())
