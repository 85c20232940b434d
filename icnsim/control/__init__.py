"""Pendulum and cart-pole swing-up, and the agents that learn them. Importing this loads JAX."""

from icnsim.control.experiment import ControlResult, train
from icnsim.control.tasks import CartPole, Pendulum

__all__ = ["CartPole", "ControlResult", "Pendulum", "train"]
