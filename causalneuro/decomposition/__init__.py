"""Confounding-robust independent component analysis."""
