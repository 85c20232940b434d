"""Comparisons and sweeps, for any scenario."""
