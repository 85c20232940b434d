"""Forwarding that does not learn: where an Interest goes."""
