"""The main reasons for a score, in words."""

import re
from collections.abc import Sequence

import numpy as np

from triage.analysis.predictor.labels import feature_label, with_points
from triage.analysis.predictor.model import Model
from triage.analysis.wording import counted, percent
from triage.features.encoder import Category, Column, Length, Number
from triage.features.table import PAIR, FeatureTable
from triage.features.texts import TokenValues, sum_over_tokens
from triage.features.tokens import MAX_CHARACTERS, UNSPACED_RANGES, tokenise
from triage.stats.arrays import Floats, Ints, divide

MAX_REASONS = 3
LEAST_SHIFT = 0.01
UNSPACED = "".join(f"{chr(first)}-{chr(last)}" for first, last in UNSPACED_RANGES)
# Scripts without spaces are quoted in pieces, as a whole clause may run past any word's length.
WORD = re.compile(rf"[{UNSPACED}]{{2,8}}|\b[^\W\d{UNSPACED}][^\W{UNSPACED}]{{2,39}}\b")

SUBJECTS = {
    "rule": "rule {} was",
    PAIR: "rule {} was",
    "tool": "{} was",
    "severity": "findings of severity {} were",
    "repo": "findings in {} were",
    "file_type": "findings in {} files were",
    "path_kind": "findings in {} files were",
    "directory": "findings under {}/ were",
}

Phrases = list[str | None]  # None where the finding's value does not account for the shift.


def explain(model: Model, table: FeatureTable, X: Floats, jobs: int | None) -> list[list[str]]:
    """For each finding, the features that move its probability most, and by how much."""
    shifts = _shifts(model, X, jobs)
    is_main = np.abs(shifts) >= LEAST_SHIFT
    found: list[list[tuple[float, str]]] = [[] for _ in range(len(X))]
    for index, column in enumerate(_spokesmen(model)):
        rows = np.flatnonzero(is_main[:, index])
        raises = (shifts[rows, index] > 0).tolist()
        phrases = _phrases(model, column, table, rows, raises)
        for row, shift, phrase in zip(rows, shifts[rows, index].tolist(), phrases, strict=True):
            if phrase:
                found[row].append((shift, phrase))
    typical = (
        f"nothing stands out, and {percent(model.overall_rate)} of labelled findings were wrong"
    )
    return [
        [
            with_points(phrase, shift)
            for shift, phrase in sorted(reasons, key=lambda r: -abs(r[0]))[:MAX_REASONS]
        ]
        or [typical]
        for reasons in found
    ]


def _shifts(model: Model, X: Floats, jobs: int | None) -> Floats:
    """What each feature adds to the calibrated probability: (findings, features)."""
    baseline, credits = model.forest.contributions(X, jobs or -1)
    features = [column.feature for column in model.encoder.used]
    belongs = np.equal.outer(features, list(model.encoder.features))
    shifts = credits[:, :, 1] @ belongs
    net = shifts.sum(axis=1)
    moved = model.calibration(np.clip(baseline[1] + net, 0, 1)) - model.calibration(baseline[1:])
    return np.asarray(shifts * np.nan_to_num(divide(moved, net), nan=1.0)[:, None])


def _spokesmen(model: Model) -> list[Column]:
    """The column whose value describes each feature."""
    by_name = {column.name: column for column in model.encoder.columns}
    used = model.encoder.used
    preferred = {"agreement_by_wording": "agreeing_by_wording"}
    return [
        by_name[preferred.get(feature, used[columns[0]].name)]
        for feature, columns in model.encoder.features.items()
    ]


def _phrases(
    model: Model, column: Column, table: FeatureTable, rows: Ints, raises: Sequence[bool]
) -> Phrases:
    if isinstance(column, Category):
        levels = column.positions(table)[rows].tolist()
        keys = list(zip(levels, raises, strict=True))
        known = {key: _category_phrase(column, *key, model.overall_rate) for key in set(keys)}
        return [known[key] for key in keys]
    if isinstance(column, Number):
        return [_number_phrase(column, value) for value in column.values(table)[rows].tolist()]
    if isinstance(column, Length):
        return [None] * len(rows)
    texts = table.texts[column.name].originals(rows)
    return _word_phrases(column.name, texts, raises, model.encoder.coefficients[column.name])


def _category_phrase(column: Category, level: int, raises: bool, overall: float) -> str | None:
    if level < 0:
        return None
    name, labelled = column.levels[level], column.labelled[level]
    rate = column.false_positives[level] / labelled
    if (rate > overall) != raises:
        return None
    label = feature_label(column.feature)
    if not name:
        subject = f"findings with no {label} were"
    elif column.name in SUBJECTS:
        subject = SUBJECTS[column.name].format(name)
    else:
        subject = f"findings with {label} {name} were"
    return f"{subject} wrong in {percent(rate)} of {counted(labelled, 'labelled case')}"


def _number_phrase(column: Number, value: float) -> str | None:
    label = feature_label(column.feature)
    if np.isnan(value):
        return None if column.filled == 1 else f"{label} is not given"
    others = f"{value:,.0f} other tools or rules" if value > 1 else "another tool or rule"
    typical = f"where {column.median:,.0f} is typical"
    match column.name:
        case "agreeing_by_wording":
            return f"{others if value else 'no other tool or rule'} made the same point"
        case "agreeing_by_place":
            return f"{others if value else 'no other tool or rule'} flagged the same lines"
        case "findings_in_pr":
            return f"its PR has {counted(int(value), 'finding')}, {typical}"
        case "diff_lines":
            return f"the diff has {counted(int(value), 'line')}, {typical}"
    return f"{label} is {value:g}, where {column.median:g} is typical"


def _word_phrases(
    name: str, texts: Sequence[str], raises: Sequence[bool], coefficients: TokenValues
) -> Phrases:
    words = [WORD.findall(text[:MAX_CHARACTERS]) for text in texts]
    distinct = sorted({word for listed in words for word in listed})
    sums = sum_over_tokens(coefficients.table(), *tokenise(distinct), np.arange(len(distinct)))
    weight = dict(zip(distinct, sums.tolist(), strict=True))
    subject = "its wording" if name == "message" else "its path"
    phrases: Phrases = []
    for listed, up in zip(words, raises, strict=True):
        telling = [
            word for word in dict.fromkeys(listed) if (weight[word] > 0) == up and weight[word]
        ]
        telling.sort(key=lambda word: -abs(weight[word]))
        quoted = ", ".join(f'"{word}"' for word in telling[:2])
        like = "false positives" if up else "real findings"
        phrases.append(f"{subject} ({quoted}) resembles past {like}" if telling else None)
    return phrases
