"""The false-positive predictor: fitting, evaluating and scoring."""
