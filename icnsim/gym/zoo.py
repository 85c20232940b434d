"""PettingZoo environments, in which each router has an agent that bears its name."""

from collections.abc import Hashable, Mapping
from operator import attrgetter, methodcaller
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.utils import seeding
from pettingzoo import AECEnv, ParallelEnv

from icnsim.errors import InputError, PolicyError
from icnsim.forked import Remote, is_forked
from icnsim.gym.episodes import TOPOLOGY, WORKLOAD, Episodes, Playing
from icnsim.policies.agents.base import Observation
from icnsim.topology import TopologySource
from icnsim.workload import WorkloadSource


class Routers(Playing):
    """A pickled copy is a new environment with the same options."""

    render_mode = None

    def __init__(
        self, topology: TopologySource, workload: WorkloadSource, decision: str, options: Any
    ) -> None:
        self._given = topology, workload, decision, options
        options = {"reward": "clients" if decision == "forwarding" else "hits"} | options
        self.episodes = episodes = Episodes(topology, workload, decision, options, apart=True)
        self.metadata = {"name": f"icnsim_{decision}_v0", "render_modes": []}
        self.possible_agents = list(episodes.routers)
        self.agents: list[Hashable] = []
        self._observations: dict[Hashable, Observation] = {}
        self._places = {node: place for place, node in enumerate(episodes.agent.nodes)}
        self._rows = len(episodes.agent.mask)
        self.observation_spaces = {name: episodes.observation_space() for name in episodes.routers}
        self.action_spaces = {name: self._new_action_space() for name in episodes.routers}
        self.np_random, _ = seeding.np_random()

    def __reduce__(self) -> tuple[Any, ...]:
        return _make, self._given

    def _new_action_space(self) -> spaces.Space[Any]:
        raise NotImplementedError

    def observation_space(self, agent: Hashable) -> Any:
        return self.observation_spaces[self._known(agent)]

    def action_space(self, agent: Hashable) -> Any:
        return self.action_spaces[self._known(agent)]

    def _known(self, agent: Hashable) -> Hashable:
        if agent not in self.action_spaces:
            raise InputError(f"{agent!r} is not one of the environment's possible_agents")
        return agent

    def _start(self, seed: int | None) -> None:
        if (seed := self.episodes.seed_for(seed)) is not None:
            self.np_random, _ = seeding.np_random(seed)
        self.agents, self._observations = [], {}
        self.episodes.start(seed, self.np_random)
        self.agents = list(self.possible_agents)


class TurnEnv(Routers, AECEnv[Hashable, Observation, Any]):
    """A router is paid when its turn comes, for all since its last, and once more at the end."""

    def _new_action_space(self) -> spaces.Space[Any]:
        return spaces.Discrete(self._rows)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._start(seed)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self.infos: dict[Hashable, dict[str, Any]] = {name: {} for name in self.agents}
        self._next_turn()

    def last(self, observe: bool = True) -> Any:
        if not self.agents:
            self.episodes.require_running()
        return super().last(observe)

    def observe(self, agent: Hashable) -> Observation:
        """What the router saw at its last turn. Before its first, no row is in use."""
        if agent in self._observations:
            return self._observations[agent]
        parts = self.observation_space(agent).items()
        return {key: np.zeros(space.shape, space.dtype) for key, space in parts}

    def step(self, action: Any) -> None:
        episodes, agent = self.episodes, self.episodes.agent
        if self.agents and self.truncations[self.agent_selection]:
            if action is not None:
                raise PolicyError(f"the episode is over: the only action is None, not {action!r}")
            self._was_dead_step(None)
            return
        episodes.require_running()
        name, ended = self.agent_selection, episodes.resume(agent.checked(action, agent.node))
        self.rewards[name] = self._cumulative_rewards[name] = 0.0
        for place in range(len(self.agents)) if ended else (self._next_turn(),):
            name = self.possible_agents[place]
            self.rewards[name] = self._cumulative_rewards[name] = episodes.reward(place)
            self.truncations[name] = ended

    def _next_turn(self) -> int:
        agent = self.episodes.agent
        place = self._places[agent.node]
        name = self.agent_selection = self.possible_agents[place]
        seen = self._observations[name] = agent.observation()
        self.infos[name] = {
            "candidates": agent.names(),
            "time_s": agent.time_s,
            "action_mask": seen["mask"],
        }
        return place


class SlotEnv(Routers, ParallelEnv[Hashable, Observation, Any]):
    """An action is a score for each row. A router holds the highest above 0 that fit."""

    def _new_action_space(self) -> spaces.Space[Any]:
        return spaces.Box(0, 1, (self._rows,), np.float32)

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[Hashable, Observation], dict[Hashable, dict[str, Any]]]:
        """The first slot passes before any agent has acted."""
        self._start(seed)
        return self._observe()

    def step(self, actions: Mapping[Hashable, Any]) -> Any:
        episodes, agent, names = self.episodes, self.episodes.agent, self.agents
        episodes.require_running()
        if not isinstance(actions, Mapping):
            raise PolicyError("give a dictionary with an action for each of the agents")
        for name in actions.keys() ^ set(names):
            fault = "is not one of the agents" if name in actions else "has no action"
            raise PolicyError(f"router {name!r} {fault}")
        routers = zip(agent.nodes, names, strict=True)
        ended = episodes.resume({node: agent.checked(actions[n], node) for node, n in routers})
        rewards = {name: episodes.reward(place) for place, name in enumerate(names)}
        self.agents = [] if ended else names
        observations, infos = self._observe()
        flags = dict.fromkeys(names, False), dict.fromkeys(names, ended)
        return observations, rewards, *flags, infos

    def _observe(self) -> tuple[dict[Hashable, Observation], dict[Hashable, dict[str, Any]]]:
        agent, observations, infos = self.episodes.agent, {}, {}
        ids = agent.network.contents.ids
        for name, (seen, _, contents) in zip(
            self.possible_agents, agent.shown.values(), strict=True
        ):
            observations[name] = seen
            infos[name] = {
                "candidates": [ids[c] for c in contents.tolist()],
                "time_s": agent.time_s,
            }
        return observations, infos


class RemoteRouters(Remote):
    """In a forked process. The spaces stay here, where they are seeded and sampled."""

    def __init__(self, kind: type, /, *args: Any) -> None:
        super().__init__(kind, *args)
        self.observation_spaces, self.action_spaces = self._ask(
            attrgetter("observation_spaces", "action_spaces")
        )

    def observation_space(self, agent: Hashable) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: Hashable) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> Any:
        return self._ask(methodcaller("reset", seed, options))


class RemoteTurnEnv(RemoteRouters, AECEnv[Hashable, Observation, Any]):
    def observe(self, agent: Hashable) -> Any:
        return self._ask(methodcaller("observe", agent))


class RemoteSlotEnv(RemoteRouters, ParallelEnv[Hashable, Observation, Any]):
    pass


def _make(topology: TopologySource, workload: WorkloadSource, decision: str, options: Any) -> Any:
    kind, remote = (SlotEnv, RemoteSlotEnv) if decision == "slots" else (TurnEnv, RemoteTurnEnv)
    given = topology, workload, decision, options
    return remote(kind, *given) if is_forked() else kind(*given)


def aec_env(
    topology: TopologySource = TOPOLOGY,
    workload: WorkloadSource = WORKLOAD,
    *,
    decision: str = "eviction",
    **options: Any,
) -> AECEnv[Hashable, Observation, Any]:
    """Routers take turns at their `decision`: eviction, admission or forwarding.

    The options are `routers`, `candidates`, `oldest`, `scaled`, `reward`, `failure_s` and the
    simulation's.
    """
    if decision not in ("eviction", "admission", "forwarding"):
        raise InputError(f"aec_env: decision={decision!r} is not eviction, admission or forwarding")
    return _make(topology, workload, decision, options)


def parallel_env(
    topology: TopologySource = TOPOLOGY, workload: WorkloadSource = WORKLOAD, **options: Any
) -> ParallelEnv[Hashable, Observation, Any]:
    """Every `slot_s` seconds, each router sees its demand and picks what to hold.

    The other options are `routers`, `candidates`, `scaled`, `reward`, `failure_s` and the
    simulation's.
    """
    return _make(topology, workload, "slots", options)
