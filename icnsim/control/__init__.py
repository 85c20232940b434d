"""Pendulum and cart-pole swing-up, and the agents that learn them, on JAX."""

# ruff: noqa: F401
from typing import TYPE_CHECKING

from icnsim.lazy import exports

if TYPE_CHECKING:
    from icnsim.control.experiment import train
    from icnsim.control.tasks import CartPole, Pendulum

__getattr__, __dir__ = exports(
    __name__,
    {
        "icnsim.control.experiment": "train",
        "icnsim.control.tasks": "CartPole Pendulum",
    },
)
