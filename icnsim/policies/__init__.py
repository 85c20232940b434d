"""Forwarding, admission and eviction, and the schemes that combine them."""
