"""Validation on held-out environments, for any estimator."""
