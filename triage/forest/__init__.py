"""A random forest with native categories, missing values and bags of whole groups."""

from typing import TYPE_CHECKING

from triage.forest.ensemble import Ensemble
from triage.forest.model import Forest
from triage.forest.training_set import TrainingSet

if TYPE_CHECKING:
    from triage.forest.estimator import RandomForest

__all__ = ["Ensemble", "Forest", "RandomForest", "TrainingSet"]


def __getattr__(name: str) -> "type[RandomForest]":
    # Importing scikit-learn takes longer than loading a stored forest and predicting with it.
    if name != "RandomForest":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from triage.forest.estimator import RandomForest

    return RandomForest
