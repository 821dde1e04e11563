"""The questions that follow an estimator."""
