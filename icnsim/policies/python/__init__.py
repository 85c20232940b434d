"""The bridge to policies in plain Python."""
