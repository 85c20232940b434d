"""Belady's eviction, which reads the whole workload in advance."""

from typing import TYPE_CHECKING

import numpy as np

from icnsim import names
from icnsim.compiled import number, record, table
from icnsim.engine.state import NONE, State
from icnsim.errors import InputError, require_memory
from icnsim.policies.admission.on_path import Edge
from icnsim.policies.eviction.selective import Selective
from icnsim.policies.forwarding.hashing import HashRouting, Home, Homes
from icnsim.policies.forwarding.replicas import ShortestPath

if TYPE_CHECKING:
    from icnsim.engine.contents import Batch
    from icnsim.engine.network import Network

NEVER = 2**62


class Belady(Selective):
    """The content whose next request at this cache is furthest off leaves (Belady, 1966).

    The newcomer always stays, as in libCacheSim, unless `bypass` lets it be the one to leave.
    The requests for one content at one cache form a series. The policy follows them as they are
    made, not as they arrive, so one that is aggregated or lost on the way misleads nobody.
    """

    class Options(names.Options):
        bypass: bool = False

    oracle = True
    bypass = number(bool)
    followed = number(int)
    requests = table(record(series="i8", next="i8"))
    keys = table(np.int64)  # Of each series, sorted. The last stands for all that are empty.
    series = table(record(next="i8", entry="i8"))
    series_of = table(np.int64, per="entry")

    def attach(self, network: Network, nodes: list[int]) -> None:
        if network.has_own_clients or network.contents.chunk_bytes or network.workload.player:
            raise InputError(
                "belady must know every request in advance, so it cannot serve processes,"
                " chunks or video"
            )
        self.bypass, total = self.options.bypass, network.workload.requests
        require_memory(80 * total, f"belady's knowledge of {total:,} requests")
        keys = _keys(network, nodes)
        order = keys.argsort(kind="stable")
        starts = np.diff(keys[order], prepend=NONE - 1) != 0
        self.keys = np.append(keys[order[starts]], NEVER)
        self.series = np.zeros(len(self.keys), self.series.dtype)
        self.series["next"], self.series["entry"] = np.append(order[starts], NEVER), NONE
        self.requests = np.zeros(total, self.requests.dtype)
        self.requests["series"][order] = starts.cumsum() - 1
        self.requests["next"][order] = np.where(np.roll(starts, -1), NEVER, np.roll(order, -1))

    def add_contents(self, network: Network, batch: Batch) -> None:
        if not batch.is_workload:
            raise InputError("belady must know every request in advance, and so every content")

    def start(self, network: Network, nodes: list[int]) -> None:
        hooks = network.net.hooks
        others = {*network.policies.get("scheme", {}).values()}
        if hooks["forward"].any() or any(
            {"choose_waypoint", "looks_up"} & {*p.hooks()} for p in others
        ):
            raise InputError(
                "belady cannot know which requests a Strategy will bring to each cache"
            )

    def score(self, net: State, entry: int) -> float:
        return -float(self.series[self.series_of[entry]].next)

    def on_offer(self, net: State, entry: int) -> int:
        for made in range(self.followed, net.replayed):
            series = self.series[self.requests[made].series]
            series.next = self.requests[made].next
            if series.entry != NONE:
                self.rescore(net, series.entry)
        self.followed = net.replayed
        key = net.entries[entry].content * len(net.nodes) + net.entries[entry].node
        found = np.searchsorted(self.keys, key)
        self.series_of[entry] = found if self.keys[found] == key else len(self.keys) - 1
        if self.bypass:
            further = np.nextafter(self.score(net, entry), -np.inf)
            self.declines = not self.can_make_room(net, entry, further)
        return 0

    def on_insert(self, net: State, entry: int) -> None:
        self.series[self.series_of[entry]].entry = entry
        self.add(net, entry)

    def on_remove(self, net: State, entry: int) -> None:
        self.series[self.series_of[entry]].entry = NONE
        self.discard(net, entry)


def _keys(network: Network, nodes: list[int]) -> np.ndarray:
    """For each request, a number for its content and the cache that it looks in first, or NONE."""
    chunks = [(chunk.content, chunk.origin) for chunk in network.workload.placed(network.graph)]
    contents, origins = (np.concatenate(column) for column in zip(*chunks, strict=True))
    forwarding, admission = network.policies["forwarding"].values(), network.policies["admission"]
    homes_only = all(isinstance(admission[node], Home) for node in network.caches)
    if homes_only and all(isinstance(policy, HashRouting) for policy in forwarding):
        caches = network.shared(Homes, Homes).nodes[contents]
    elif all(isinstance(policy, ShortestPath) for policy in forwarding):
        custodians, caches = network.net.custodians, np.empty(len(contents), np.int32)
        targets = custodians[contents if len(custodians) > 1 else np.zeros_like(contents)]
        for custodian in np.unique(custodians):
            own = targets == custodian
            caches[own] = _first_caches(network, set(nodes), custodian, origins[own])
    else:
        raise InputError(
            "belady must know which requests will reach each cache,"
            " so it needs shortest-path forwarding or the hash scheme"
        )
    return np.where(caches == NONE, NONE, contents.astype(np.int64) * len(network.names) + caches)


def _first_caches(
    network: Network, own: set[int], custodian: int, origins: np.ndarray
) -> np.ndarray:
    """The first cache on the way from each origin. None of `own` may be looked in after it."""
    net, admission = network.net, network.policies["admission"]
    ways, capacity = net.routes[net.route_rows[custodian]], net.nodes["capacity"]
    first, behind = np.full((2, len(ways)), NONE)
    for node in ways["rank"].argsort():
        if ways["face"][node] == NONE:
            continue
        peer = net.faces["peer"][ways["face"][node]]
        first[node], behind[node] = node if capacity[node] else first[peer], behind[peer]
        later = first[peer]
        if capacity[node] and later in own and not isinstance(admission[later], Edge):
            behind[node] = later
    for origin in origins[behind[origins] != NONE][:1]:
        raise InputError(
            f"belady at router {network.names[behind[origin]]} is behind the cache of router"
            f" {network.names[first[origin]]}, so the requests that reach it cannot be known in"
            " advance: use it on first caches only, or with the edge or hash scheme"
        )
    return first[origins]
