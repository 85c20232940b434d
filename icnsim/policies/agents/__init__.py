"""Policies that describe each decision as an observation, and do as an outside agent says."""
