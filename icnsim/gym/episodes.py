"""Simulations that pause at each of an agent's decisions, as every environment needs them.

A simulation runs in a greenlet. A decision switches to its parent, from deep inside compiled
code, and the parent switches back with the action.
"""

from collections.abc import Hashable, Mapping
from typing import Any

import gymnasium
import numpy as np
from greenlet import getcurrent, greenlet
from gymnasium import spaces
from pydantic import NonNegativeFloat

from icnsim.analysis.result import Result
from icnsim.errors import InputError
from icnsim.gym.rewards import Accounts, reward_function
from icnsim.gym.views import KEYS, as_part, view_of
from icnsim.names import Options, validate
from icnsim.policies.agents.base import Agent
from icnsim.settings import Settings
from icnsim.simulation import Simulation
from icnsim.topology import TopologySource, load_topology
from icnsim.workload import WorkloadSource

TOPOLOGY, WORKLOAD = "tree", "zipf:requests=1e5"
LARGEST = float(np.finfo(np.float32).max)


class EpisodeOptions(Options):
    routers: list[Hashable] | None = None
    reward: Any
    failure_s: NonNegativeFloat = 16.0
    render_mode: None = None


def _pause(agent: Agent) -> Any:
    parent: Any = getcurrent().parent
    return parent.switch()


class Episodes:
    """Takes the options above, those of the decision's view, and the simulation's.

    With `apart` each router has a reward of its own, and else all have one.
    """

    def __init__(
        self,
        topology: TopologySource,
        workload: WorkloadSource,
        decision: str,
        options: Mapping[str, Any],
        apart: bool,
    ) -> None:
        own = {key: options[key] for key in options.keys() & EpisodeOptions.model_fields}
        self.options = validate(EpisodeOptions, own, "environment")
        view = view_of(
            decision, {key: options[key] for key in options.keys() & KEYS}, "environment"
        )
        self.view = view.model_copy(update={"located": not (apart or view.scaled)})
        self.settings = {key: options[key] for key in options if key not in {*own, *KEYS}}
        self._per_router = validate(Settings, self.settings, "simulation").per_router
        self._reward = reward_function(self.options.reward, self.options.failure_s)
        self._topology, self._workload, self._apart = load_topology(topology), workload, apart
        self._first_seed: int | None = self.settings.get("seed")
        self._run: greenlet | None = None
        self._build(self._first_seed or 0)
        self.view = self.agent.view  # Every episode has the rows and features of this one.
        self.routers = [self.agent.network.names[node] for node in self.agent.nodes]
        self.columns = (*self.agent.columns, *self.agent.labels)

    def _placing(self) -> dict[str, Any]:
        """The settings that put the agent in charge at its routers."""
        agent, routers = as_part(self.view, _pause, "agent"), self.options.routers
        per_router = {
            str(name): own if isinstance(own, dict) else {"scheme": own}
            for name, own in self._per_router.items()
        }
        chosen = per_router if routers is None else map(str, routers)
        per_router |= {name: per_router.get(name, {}) | agent for name in chosen}
        return {"per_router": per_router} | (agent if routers is None else {})

    def _build(self, seed: int) -> None:
        settings = self.settings | self._placing() | {"seed": seed}
        self.simulation = Simulation(self._topology, self._workload, **settings)
        network = self.simulation.network
        agent = next((tables for tables in network.tables if isinstance(tables, Agent)), None)
        if agent is None or not agent.nodes:
            need = "" if self.view.decision == "forwarding" else " that has a cache"
            raise InputError(f"give the agent at least one router{need}")
        self.agent: Any = agent
        self._accounts = Accounts(network, agent.nodes, self._apart, self.options.failure_s)
        if not network.workload.generated and network.workload.requests:
            self._workload = network.workload  # A file is read once.

    def observation_space(self) -> spaces.Dict:
        rows = len(self.agent.mask)
        parts: dict[str, spaces.Space[Any]] = {
            "candidates": spaces.Box(-LARGEST, LARGEST, (rows, len(self.columns)), np.float32),
            "mask": spaces.MultiBinary(rows),
        }
        if self.view.located:
            parts["router"] = spaces.Discrete(len(self.simulation.graph))
            parts["time_s"] = spaces.Box(0, LARGEST, (1,), np.float64)
        return spaces.Dict(parts)

    def seed_for(self, seed: int | None) -> int | None:
        """The option `seed` is that of the first episode."""
        seed, self._first_seed = self._first_seed if seed is None else seed, None
        return seed

    def start(self, seed: int | None, rng: np.random.Generator) -> None:
        """Run the simulation of that seed, or of a drawn one, to its first decision."""
        self.close()
        self._build(int(rng.integers(2**63)) if seed is None else seed)
        if self.routers != [self.agent.network.names[node] for node in self.agent.nodes]:
            raise InputError("other routers have caches in this episode: name them in routers")
        self._run = greenlet(self.simulation.run)
        self._run.switch()
        if not self._run:
            first = (
                "slot ends" if self.view.decision == "slots" else f"{self.view.decision} decision"
            )
            raise InputError(f"the workload ends before the first {first}")

    def require_running(self) -> None:
        if not self._run:
            raise gymnasium.error.ResetNeeded("no episode is running: call reset")

    def resume(self, action: Any) -> bool:
        """Run to the next decision. Returns whether the workload has ended instead."""
        run: Any = self._run
        run.switch(action)
        return not run

    def reward(self, account: int) -> float:
        """For all that has happened since the account's last one."""
        return self._reward(self._accounts.settle(account))

    def close(self) -> None:
        if self._run:
            self._run.throw()


class Playing:
    """What every environment shows of its episodes."""

    episodes: Episodes

    @property
    def columns(self) -> tuple[str, ...]:
        return self.episodes.columns

    @property
    def simulation(self) -> Simulation:
        return self.episodes.simulation

    @property
    def trained_on(self) -> tuple[Any, dict[str, Any]]:
        """The view and the settings of the scheme, for `as_scheme`."""
        keys = ("scheme", "forwarding", "admission", "eviction")
        given = self.episodes.settings
        return self.episodes.view, {key: given[key] for key in keys if given.get(key)}

    def result(self) -> Result:
        """The episode's figures so far."""
        return self.simulation.result()

    def close(self) -> None:
        self.episodes.close()
