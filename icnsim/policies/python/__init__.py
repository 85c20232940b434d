"""The bridge to policies and agents in plain Python."""
