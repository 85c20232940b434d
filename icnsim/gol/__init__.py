"""Generic Online Learning (Shahriari, 2017): declare channels, observe, act, give feedback."""

from icnsim.gol.agent import Agent, Decision
from icnsim.gol.settings import PAPER, Settings, with_defaults

__all__ = ["PAPER", "Agent", "Decision", "Settings", "with_defaults"]
