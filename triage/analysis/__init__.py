"""Training, evaluation, rule statistics, advice and scoring."""
