"""Clients that react: downloads in chunks, viewers of video, and users' own SimPy processes."""
