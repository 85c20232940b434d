"""Admission: which of the caches that Data passes may store it."""
