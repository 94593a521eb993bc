"""A stored forest comes back the same, and a damaged one never reaches a kernel."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.forest.naive import grown, mixed_rows
from triage.errors import TriageError
from triage.forest import Forest

NAMES = [
    *("format", "floors", "level_offsets", "categorical", "node_offsets"),
    *("left", "feature", "threshold", "shares", "bin_of_level"),
]
X, Y, GROUPS = mixed_rows(0, n_classes=3)


@pytest.fixture(scope="module")
def forest():
    return grown(X, Y, GROUPS).forest


def test_a_forest_survives_a_file_without_pickles(forest, tmp_path):
    np.savez(tmp_path / "model.npz", **forest.to_arrays())
    with np.load(tmp_path / "model.npz", allow_pickle=False) as stored:
        assert sorted(stored) == sorted(NAMES)
        assert sum(array.nbytes for array in stored.values()) == forest.nbytes
        assert_array_equal(Forest.from_arrays(stored).predict_proba(X), forest.predict_proba(X))


def test_format_1_means_what_it_did_when_released():
    stump = {
        "format": np.array([1], np.int64),
        "floors": np.array([np.nan, -np.inf, 2.5, np.nan, 7, 9]),
        "level_offsets": np.array([0, 3, 6], np.int64),
        "categorical": np.array([False, True]),
        "node_offsets": np.array([0, 3, 6], np.int64),
        "left": np.array([1, 1, 2] * 2, np.uint32),
        "feature": np.array([0, 0, 0, 1, 0, 0], np.uint16),
        "threshold": np.array([1, 255, 255] * 2, np.uint8),
        "shares": np.array([[16384], [0], [32768], [8192], [0], [16384]], np.uint16),
        "bin_of_level": np.array([[0, 1, 2, 1, 2, 0]] * 2, np.uint8),
    }
    rows = np.array([[2, 9], [2.5, 9], [np.nan, 7], [3, 7], [3, 8]])
    assert list(Forest.from_arrays(stump).predict_proba(rows)[:, 1]) == [0, 0.5, 0.25, 0.75, 0.5]


def test_a_newer_format_is_refused_as_such(forest):
    with pytest.raises(TriageError, match="Upgrade triage"):
        Forest.from_arrays(forest.to_arrays() | {"format": np.array([2])})


@pytest.mark.parametrize("name", NAMES)
def test_an_array_that_is_missing_or_of_the_wrong_shape_or_type_is_refused(forest, name):
    arrays = forest.to_arrays()
    good = arrays.pop(name)
    wrong = [good[:-1], good[:0], good[None], np.concatenate([good, good]), good.astype("f4")]
    for change in [{}, *({name: array} for array in wrong)]:
        with pytest.raises(TriageError, match=r"damaged.*triage train"):
            Forest.from_arrays(arrays | change)


@pytest.mark.parametrize(
    ("name", "index", "value"),
    [
        ("left", 0, 10**6),
        ("left", 0, 0),
        ("left", 1, 0),
        ("left", -1, 10**6),
        ("feature", 0, 7),
        ("feature", -1, 7),
        ("threshold", -1, 0),
        ("shares", 0, 30_000),
        ("bin_of_level", 0, 64),
        ("node_offsets", 1, -5),
        ("level_offsets", 1, 2**62),
        ("floors", 3, np.nan),
        ("floors", 3, -1e9),
    ],
)
def test_a_value_out_of_range_is_refused(forest, name, index, value):
    arrays = forest.to_arrays()
    arrays[name][index] = value
    with pytest.raises(TriageError, match="damaged"):
        Forest.from_arrays(arrays)


@pytest.mark.parametrize("name", NAMES)
def test_flipped_bits_are_refused_or_harmless(forest, name):
    """With bounds checks on (see test_compiling.py), a stray index would raise here."""
    rng, n_refused = np.random.default_rng(0), 0
    for _ in range(30):
        arrays = forest.to_arrays()
        raw = arrays[name].reshape(-1).view(np.uint8)
        raw[rng.integers(len(raw))] ^= 1 << int(rng.integers(8))
        try:
            loaded = Forest.from_arrays(arrays)
        except TriageError:
            n_refused += 1
            continue
        probabilities = loaded.predict_proba(X[:4])
        assert ((probabilities >= 0) & (probabilities <= 1)).all()
        assert np.isfinite(loaded.contributions(X[:4])[1]).all()
    assert n_refused > 0


def test_rows_of_another_width_are_refused(forest):
    with pytest.raises(ValueError, match="expected 7 columns"):
        forest.predict_proba(X[:, :6])
