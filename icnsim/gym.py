"""Gymnasium environments in which an agent makes routers' eviction or forwarding decisions."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, ClassVar

import gymnasium
import numpy as np
import polars as pl
from greenlet import greenlet
from gymnasium import spaces
from pydantic import NonNegativeFloat, PositiveInt

from icnsim.analysis.result import Result
from icnsim.compiled import native
from icnsim.errors import InputError, PolicyError
from icnsim.forked import RemoteEnv, is_forked
from icnsim.names import Options, validate
from icnsim.policies.python.agents import EvictionAgent, ForwardingAgent, cost_s
from icnsim.simulation import Simulation
from icnsim.topology import TopologySource, load_topology
from icnsim.workload import WorkloadSource
from icnsim.workload.stream import Workload

Observation = dict[str, Any]
LARGEST = float(np.finfo(np.float32).max)


class AgentOptions(Options):
    routers: list[Hashable] | None
    candidates: PositiveInt | None
    failure_s: NonNegativeFloat


class DecisionEnv(gymnasium.Env[Observation, Any]):
    """An episode is one simulation, and a step is one decision at one of `routers` (default: all).

    Other keywords are the simulation's. The reward is minus the delay, in seconds, of the
    requests that were served anywhere since the last step; a failed one counts as `failure_s`.
    """

    agent_class: ClassVar[Any]

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return RemoteEnv(cls, *args, **kwargs) if is_forked() else super().__new__(cls)

    def __init__(
        self,
        topology: TopologySource = "tree",
        workload: WorkloadSource = "zipf:requests=1e5",
        routers: Iterable[Hashable] | None = None,
        candidates: int | None = None,
        failure_s: float = 16.0,
        render_mode: None = None,
        **settings: Any,
    ) -> None:
        own = {"routers": routers, "candidates": candidates, "failure_s": failure_s}
        checked = validate(AgentOptions, own, "environment")
        self._topology, self._workload = load_topology(topology), workload
        self._failure_s, self._cost_s = checked.failure_s, native(cost_s)
        self._settings = settings | self._placing(checked.routers, settings)
        self._first_seed: int | None = settings.get("seed")
        self._run: greenlet | None = None
        self._build(self._first_seed or 0)
        self._rows = rows = self._agent.rows_for(checked.candidates)
        self._agent.set_rows(rows)
        self.columns = (*self._agent.columns, *self.simulation.workload.features)
        self.action_space = spaces.Discrete(rows)
        self.observation_space = spaces.Dict(
            candidates=spaces.Box(-LARGEST, LARGEST, (rows, len(self.columns)), np.float32),
            mask=spaces.MultiBinary(rows),
            router=spaces.Discrete(len(self.simulation.graph)),
            time_s=spaces.Box(0, LARGEST, (1,), np.float64),
        )

    def _placing(
        self, routers: Iterable[Hashable] | None, settings: Mapping[str, Any]
    ) -> dict[str, Any]:
        """The settings that put the agent in charge at its routers."""
        agent = {self.agent_class.part: self.agent_class}
        per_router = {
            str(name): {"scheme": own} if isinstance(own, str) else own
            for name, own in settings.get("per_router", {}).items()
        }
        chosen = per_router if routers is None else map(str, routers)
        per_router |= {name: per_router.get(name, {}) | agent for name in chosen}
        return {"per_router": per_router} | (agent if routers is None else {})

    def _build(self, seed: int) -> None:
        settings = self._settings | {"seed": seed}
        self.simulation = Simulation(self._topology, self._workload, **settings)
        network = self.simulation.network
        policies = network.policies[self.agent_class.part].values()
        agent = next((policy for policy in policies if type(policy) is self.agent_class), None)
        if agent is None:
            raise InputError("give the agent at least one router")
        self._agent: Any = agent
        if not network.workload.generated:
            self._workload = network.workload  # A file is read once.

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start the simulation of that seed, or of one drawn from the environment's generator."""
        seed, self._first_seed = self._first_seed if seed is None else seed, None
        super().reset(seed=seed)
        self.close()
        self._build(int(self.np_random.integers(2**63)) if seed is None else seed)
        self._agent.set_rows(self._rows)
        self._features, self._charged_s = _features(self.simulation.workload), 0.0
        self._run = greenlet(self.simulation.run)
        self._resume(self._run)
        if self._run.dead:
            raise InputError(f"the workload ends before the first {self._agent.part} decision")
        return self._observe()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """A masked action counts as action 0. The workload's end truncates the episode."""
        if not self._run:
            raise gymnasium.error.ResetNeeded("no episode is running: call reset")
        if not self.action_space.contains(action):
            raise PolicyError(f"action {action!r} is not in {self.action_space}")
        self._resume(self._run, int(action) if action < self._count else 0)
        total_s = self._cost_s(self.simulation.network.net, self._failure_s)
        reward, self._charged_s = self._charged_s - total_s, total_s
        observation, info = self._observe()
        return observation, reward, False, self._run.dead, info

    def result(self) -> Result:
        """The episode's figures so far."""
        return self.simulation.result()

    def close(self) -> None:
        if self._run:
            self._run.throw()

    def _resume(self, run: greenlet, *action: int) -> None:
        """Run to the next decision. At the end of the run, the last one stays in view."""
        decision = run.switch(*action)
        if not run.dead:
            self._node, self._count, self._now_s = decision

    def _observe(self) -> tuple[Observation, dict[str, Any]]:
        agent, count = self._agent, self._count
        candidates = np.zeros((len(agent.observed), len(self.columns)), np.float32)
        own = len(agent.columns)
        candidates[:count, :own] = agent.observed[:count]
        if len(self.columns) > own:
            candidates[:count, own:] = self._features[agent.contents[:count]]
        mask = np.zeros(len(candidates), np.int8)
        mask[:count] = 1
        observation = {
            "candidates": candidates,
            "mask": mask,
            "router": np.int64(self._node),
            "time_s": np.array([self._now_s]),
        }
        router = agent.network.names[self._node]
        return observation, {"router": router, "candidates": agent.names(count)}


def _features(workload: Workload) -> np.ndarray:
    """Each content's features, a category as its place among the sorted labels."""
    contents = workload.contents
    columns = [
        pl.col(name) if contents[name].dtype.is_numeric() else pl.col(name).rank("dense") - 1
        for name in workload.features
    ]
    return np.nan_to_num(contents.select(c.cast(pl.Float32) for c in columns).to_numpy())


class EvictionEnv(DecisionEnv):
    """Action 0 declines to store the newcomer, and any other evicts a cached candidate.

    All cached contents are candidates, or a fresh random sample of `candidates` of them.
    """

    agent_class = EvictionAgent


class ForwardingEnv(DecisionEnv):
    """An action is one of an Interest's eligible neighbours. Action 0 is the shortest path.

    The agent is asked only when there is a choice, and sees at most `candidates` neighbours.
    """

    agent_class = ForwardingAgent


gymnasium.register("icnsim/Eviction-v0", "icnsim.gym:EvictionEnv")
gymnasium.register("icnsim/Forwarding-v0", "icnsim.gym:ForwardingEnv")
