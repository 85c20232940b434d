"""Flax networks and Optax updates, for routers and control tasks alike."""
