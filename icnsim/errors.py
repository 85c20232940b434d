"""The errors that users are meant to read."""

import psutil


class InputError(ValueError):
    """A file, name or option is wrong. The command line prints the message and exits with 2."""


class PolicyError(RuntimeError):
    """A policy gave an answer that its interface does not allow."""


def require_memory(size_bytes: float, what: str) -> None:
    """Refuse a job that cannot fit, before anything is allocated for it."""
    available = psutil.virtual_memory().available
    if size_bytes > available:
        raise InputError(
            f"{what} would need about {size_bytes / 1e9:,.1f} GB of memory,"
            f" and {available / 1e9:,.1f} GB is available"
        )
