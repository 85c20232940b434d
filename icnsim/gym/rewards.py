"""Counts what happens at the agents' routers, and turns it into rewards."""

from collections.abc import Callable, Hashable
from math import isfinite
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from icnsim.compiled import number, record, table, tell
from icnsim.engine.policy import CompiledEviction
from icnsim.engine.routes import custodian_of, route
from icnsim.engine.state import FAILED, NONE, PREFETCH, State
from icnsim.engine.wiring import wire
from icnsim.errors import InputError, PolicyError

if TYPE_CHECKING:
    from icnsim.engine.network import Network


class Figures(NamedTuple):
    """What has happened at an agent's routers since its last reward, the warm-up included."""

    router: Hashable | None  # None for the one agent of a Gymnasium environment.
    requests: int  # Of its own clients, that have ended.
    failed: int
    delay_s: float  # The sum over those that were served.
    hits: int  # Clients' Interests that its cache has answered, wherever they came from.
    saved_s: float  # For each hit, the round trip from here to the custodian, without queues.
    fetches: int  # Contents that have come because it asked for them itself.
    fetched_bytes: float
    network_failed: int
    network_delay_s: float


Reward = Callable[[Figures], float]
ACCOUNT = record(**{name: Figures.__annotations__[name] for name in Figures._fields[1:]})


def reward_function(reward: Any, failure_s: float) -> Reward:
    named: dict[str, Reward] = {
        "hits": lambda own: own.saved_s,
        "clients": lambda own: 0.0 - own.delay_s - failure_s * own.failed,
        "network": lambda own: 0.0 - own.network_delay_s - failure_s * own.network_failed,
    }

    def checked(own: Figures) -> float:
        if not (isinstance(value := reward(own), Real) and isfinite(value)):
            raise PolicyError(f"the reward function returned {value!r}, not a finite number")
        return float(value)

    if callable(reward):
        return checked
    if not isinstance(reward, str) or reward not in named:
        raise InputError(f"unknown reward {reward!r} (give a function, or {', '.join(named)})")
    return named[reward]


class Accounts(CompiledEviction):
    """An account for each of `nodes`, or one for all. It only listens.

    The network's columns hold its totals as they were when the account was last settled.
    """

    account_of = table(np.int32, per="node")
    accounts = table(ACCOUNT)
    failed, delay_s = number(int), number(float)
    is_prefetch = number(bool)  # Of the Interest in hand.
    failure_s = number(float)  # What a hit saves while there is no way to the custodian.
    next_on_end = number(int)

    def __init__(self, network: Network, nodes: list[int], apart: bool, failure_s: float) -> None:
        super().__init__(None)
        self.failure_s = failure_s
        network.adopt(self)
        self.routers = [network.names[node] for node in nodes] if apart else [None]
        self.accounts = np.zeros(len(self.routers), ACCOUNT)
        self.account_of[:] = NONE
        self.account_of[nodes] = np.arange(len(nodes)) * apart
        wire(network, self, nodes)
        self.next_on_end, network.net.on_end = network.net.on_end, self.hook("on_end")

    def settle(self, account: int) -> Figures:
        failed, delay_s = self.failed, self.delay_s
        *own, failed_before, delay_before_s = self.accounts.item(account)
        self.accounts[account] = (0,) * len(own) + (failed, delay_s)
        network = failed - failed_before, delay_s - delay_before_s
        return Figures._make((self.routers[account], *own, *network))

    def on_interest(self, net: State, entry: int, packet: int) -> None:
        self.is_prefetch = net.packets[packet].purpose == PREFETCH

    def on_hit(self, net: State, entry: int) -> None:
        row = net.entries[entry]
        if not self.is_prefetch:
            own = self.accounts[self.account_of[row.node]]
            distance = route(net, row.node, custodian_of(net, row.content)).distance
            own.hits += 1
            own.saved_s += 2 * distance if np.isfinite(distance) else self.failure_s

    def on_data(self, net: State, packet: int, pit: int) -> None:
        if pit != NONE and net.pits[pit].prefetched:
            own = self.accounts[self.account_of[net.packets[packet].node]]
            own.fetches += 1
            own.fetched_bytes += net.packets[packet].size

    def on_end(self, net: State, packet: int, outcome: int, hit_bytes: int) -> None:
        """The clients of a router with neither cache nor agent count as the next router's."""
        request, failed = net.packets[packet], outcome == FAILED
        node, delay_s = request.node, 0.0 if failed else net.now - request.sent
        self.failed += failed
        self.delay_s += delay_s
        while self.account_of[node] == NONE and net.nodes[node].capacity == 0:
            face = route(net, node, request.custodian).face
            if face == NONE:
                break
            node = net.faces[face].peer
        if self.account_of[node] != NONE:
            own = self.accounts[self.account_of[node]]
            own.requests += 1
            own.failed += failed
            own.delay_s += delay_s
        if self.next_on_end:
            tell(self.next_on_end, net, packet, outcome, hit_bytes)
