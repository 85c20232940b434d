"""Routers, links and packets: compiled handlers, and the SimPy processes that drive them."""
