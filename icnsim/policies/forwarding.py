"""Forwarding that does not learn."""

from icnsim.engine.policy import CompiledForwarding


class ShortestPath(CompiledForwarding):
    """The least total delay to the custodian."""
