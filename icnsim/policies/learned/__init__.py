"""Policies that learn what a fetch costs: Q-routing, MEC, Deep Q-Caching and cooperation."""
