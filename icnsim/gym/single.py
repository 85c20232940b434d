"""Gymnasium environments, in which one agent decides for all of its routers."""

from typing import Any, ClassVar

import gymnasium
from gymnasium import spaces

from icnsim.forked import RemoteEnv, is_forked
from icnsim.gym.episodes import TOPOLOGY, WORKLOAD, Episodes, Playing
from icnsim.policies.agents.base import Observation
from icnsim.topology import TopologySource
from icnsim.workload import WorkloadSource


class DecisionEnv(Playing, gymnasium.Env[Observation, Any]):
    """An episode is one simulation, and a step is one decision at one of `routers` (default: all).

    By default the reward is minus the delay, in seconds, of the requests that ended anywhere since
    the last step. The other keywords are `candidates`, `oldest`, `scaled`, `reward`, `failure_s`
    and the simulation's.
    """

    decision: ClassVar[str]
    defaults: ClassVar[dict[str, Any]] = {}

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return RemoteEnv(cls, *args, **kwargs) if is_forked() else super().__new__(cls)

    def __init__(
        self,
        topology: TopologySource = TOPOLOGY,
        workload: WorkloadSource = WORKLOAD,
        **options: Any,
    ) -> None:
        options = {"reward": "network"} | self.defaults | options
        self.episodes = Episodes(topology, workload, self.decision, options, apart=False)
        self.action_space = spaces.Discrete(len(self.episodes.agent.mask))
        self.observation_space = self.episodes.observation_space()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start the simulation of that seed, or of one drawn from the environment's generator."""
        super().reset(seed=(seed := self.episodes.seed_for(seed)))
        self.episodes.start(seed, self.np_random)
        return self.episodes.agent.observation(), self._info()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """The workload's end truncates the episode, and the last decision stays in view."""
        episodes, agent = self.episodes, self.episodes.agent
        episodes.require_running()
        ended = episodes.resume(agent.checked(action, agent.node))
        return agent.observation(), episodes.reward(0), False, ended, self._info()

    def _info(self) -> dict[str, Any]:
        agent = self.episodes.agent
        return {"router": agent.network.names[agent.node], "candidates": agent.names()}


class EvictionEnv(DecisionEnv):
    """Action 0 declines to store the newcomer, and any other evicts a cached candidate.

    All cached contents are candidates, or a fresh random sample of `candidates` of them.
    """

    decision = "eviction"
    defaults: ClassVar[dict[str, Any]] = {"candidates": None, "oldest": 0}


class AdmissionEnv(DecisionEnv):
    """Action 0 lets a content pass, and action 1 offers it to the cache."""

    decision = "admission"


class ForwardingEnv(DecisionEnv):
    """An action is one of an Interest's eligible neighbours. Action 0 is the shortest path.

    The agent is asked only when there is a choice, and sees at most `candidates` neighbours.
    """

    decision = "forwarding"
    defaults: ClassVar[dict[str, Any]] = {"candidates": None}
