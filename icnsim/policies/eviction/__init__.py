"""Eviction that does not learn costs: what leaves a full cache."""
