"""Lays a graph out as tables, installs policies, and keeps the tables large enough."""

from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Any, TypeVar

import networkx as nx
import numpy as np

from icnsim.compiled import Tables, address_of, native
from icnsim.engine.clock import Clock
from icnsim.engine.entries import rehash
from icnsim.engine.loop import ENTRY_RESERVE, is_cramped
from icnsim.engine.metrics import BINS
from icnsim.engine.policy import Policy
from icnsim.engine.recovery import repair
from icnsim.engine.routes import find_routes
from icnsim.engine.source import Source
from icnsim.engine.state import BIN, EVENT, NONE, OUTCOMES, ROUTE, TOTAL, WINDOW, State
from icnsim.engine.store import preload, remove
from icnsim.errors import InputError, require_memory
from icnsim.settings import Settings
from icnsim.topology.prepare import direction
from icnsim.workload.stream import Workload

T = TypeVar("T", bound=Tables)

WINDOWS = 100
DEFAULT_LIFETIME_S = 4.0
MOST_ROWS = 2**31 - 1
MOST_TRACED = 20_000_000


class Network:
    """Owns the state. Nodes are numbered in the graph's order, and faces node by node."""

    def __init__(self, graph: nx.Graph, workload: Workload, settings: Settings) -> None:
        self.graph, self.workload, self.settings = graph, workload, settings
        self.names: list[Hashable] = list(graph)
        self.numbers = {str(name): number for number, name in enumerate(self.names)}
        self.env, self.net = Clock(), State()
        self.tables: list[Tables] = [self.net]
        self.policies: dict[str, dict[int, Policy]] = {}
        self.on_reroute: list[Callable[[], None]] = []
        self.trainer: Any = None  # Of the routers' networks, if a policy has them.
        self._is_cramped = native(is_cramped)
        self._lay_nodes()
        self._lay_faces()
        self._configure()
        self.source = Source(self.env, self.net, workload.placed(graph))

    def node(self, name: Hashable) -> int:
        if str(name) not in self.numbers:
            raise InputError(f"unknown router {str(name)!r}")
        return self.numbers[str(name)]

    def faces_of(self, node: int) -> range:
        return range(self.net.nodes["first_face"][node], self.net.nodes["end_face"][node])

    def face(self, name: Hashable, neighbour: Hashable) -> int:
        peer = self.node(neighbour)
        for face in self.faces_of(self.node(name)):
            if self.net.faces["peer"][face] == peer:
                return face
        raise InputError(f"there is no link between {str(name)!r} and {str(neighbour)!r}")

    @cached_property
    def caches(self) -> np.ndarray:
        return np.flatnonzero(self.net.nodes["capacity"] > 0)

    @cached_property
    def mean_bytes(self) -> int:
        """The mean size of the first thousand requests."""
        sizes = next(self.workload.chunks()).size
        return self.settings.content_bytes if sizes is None else int(sizes[:1000].mean())

    def _lay_nodes(self) -> None:
        net, graph, settings = self.net, self.graph, self.settings
        net.resize("node", len(graph))
        nodes = net.nodes
        nodes["end_face"] = np.cumsum([degree for _, degree in graph.degree])
        nodes["first_face"][1:] = nodes["end_face"][:-1]
        nodes["up"] = True
        net.sized = graph.graph["cache_unit"] == "bytes"
        nodes["capacity"] = [size for _, size in graph.nodes(data="capacity")]
        sizes = self.workload.sizes(settings.content_bytes) if net.sized else None
        nodes["slots"] = (
            np.minimum(nodes["capacity"], len(self.workload.contents))
            if sizes is None
            else np.searchsorted(np.cumsum(np.sort(sizes)), nodes["capacity"], side="right")
        )
        nodes["slots"] = np.maximum(nodes["slots"], nodes["capacity"] > 0)
        nodes["first_slot"] = np.cumsum(nodes["slots"], dtype=np.int64) - nodes["slots"]
        net.custodians = self.workload.custodians(graph)

    def _lay_faces(self) -> None:
        net = self.net
        number = {name: index for index, name in enumerate(self.names)}
        links = [
            (number[name], number[peer], direction(self.graph, name, peer))
            for name in self.names
            for peer in sorted(self.graph[name], key=number.__getitem__)
        ]
        net.resize("face", len(links))
        faces = net.faces
        face_of = {(node, peer): face for face, (node, peer, _) in enumerate(links)}
        faces["node"], faces["peer"] = [link[0] for link in links], [link[1] for link in links]
        faces["reverse"] = [face_of[peer, node] for node, peer in face_of]
        faces["delay"] = [link["delay_ms"] / 1000 for *_, link in links]
        for column, default in (("rate_bps", np.inf), ("loss", 0), ("queue", MOST_ROWS)):
            faces[column] = [link.get(column, default) for *_, link in links]
        faces["shaped"] = np.isfinite(faces["rate_bps"]) | (faces["loss"] > 0)
        faces["up"] = faces["link_up"] = True
        net.frontier = np.zeros(len(links) + 1, EVENT)

    def _configure(self) -> None:
        net, settings, requests = self.net, self.settings, self.workload.requests
        net.seed = int(settings.stream("policy").integers(2**63))
        net.requests, net.warmup = requests, settings.warmup_for(self.workload)
        net.sequential, net.tracing = settings.sequential, settings.trace
        net.content_bytes, net.header_bytes = settings.content_bytes, settings.header_bytes
        net.ttl, net.retries = settings.ttl_s or 0.0, settings.retries
        faces = net.faces
        can_lose = ((faces["loss"] > 0) | (faces["shaped"] & (faces["queue"] < MOST_ROWS))).any()
        net.lifetime = settings.lifetime_s or (DEFAULT_LIFETIME_S if can_lose else 0.0)
        # Data may leave by every face, once for each waypoint, and set a timer on each.
        net.packet_reserve = 16 + 2 * len(net.faces)
        net.totals, net.histogram = np.zeros(len(OUTCOMES), TOTAL), np.zeros(BINS, BIN)
        net.windows = np.zeros(min(WINDOWS, requests), WINDOW)
        net.windows_per_request = len(net.windows) / requests * (1 + 2.0**-50)

    def shared(self, kind: type[T], create: Callable[[], T]) -> T:
        """The one object of its kind that policies share. Its tables are sized with theirs."""
        for tables in self.tables:
            if type(tables) is kind:
                return tables
        return self.adopt(create())

    def adopt(self, tables: T) -> T:
        """Size an object's tables, now and as the network grows."""
        net = self.net
        self.tables.append(tables)
        tables.resize("node", len(net.nodes))
        tables.resize("face", len(net.faces))
        tables.resize("slot", int(net.nodes["slots"].sum()))
        return tables

    def remember(self, nodes: list[int], contents: Any) -> None:
        """Have routers keep the entries of at least so many recently requested contents."""
        memory = self.net.nodes["memory"]
        memory[nodes] = np.maximum(memory[nodes], np.minimum(contents, MOST_ROWS))

    def install(self, policies: Mapping[Any, list[int]]) -> None:
        """Give each policy its routers, and make the network ready to run."""
        net = self.net
        net.measures = any(p.measures or not p.__module__.startswith("icnsim.") for p in policies)
        waypoints = any(getattr(policy, "uses_waypoints", False) for policy in policies)
        targets = np.union1d(net.custodians, self.caches if waypoints else net.custodians)
        require_memory(len(targets) * len(net.nodes) * ROUTE.itemsize, "the routes to every cache")
        self.check_memory(net.nodes["slots"])
        net.nodes["route_row"] = NONE
        net.nodes["route_row"][targets] = np.arange(len(targets))
        net.routes = np.zeros((len(targets), len(net.nodes)), ROUTE)
        native(find_routes)(net)
        for policy, nodes in policies.items():
            if policy.part == "eviction" and "choose_victim" not in policy.hooks():
                raise InputError(f"{type(policy).__name__} must define choose_victim")
            self.adopt(policy).attach(self, nodes)
            self.policies.setdefault(policy.part, {}).update(dict.fromkeys(nodes, policy))
            net.nodes["learns"][nodes] |= getattr(policy, "learns", False)
            net.hooks[policy.part][nodes] = policy.address
            for hook in policy.hooks():
                net.hooks[hook][nodes] = address_of(getattr(type(policy), hook), type(policy))
        self.check_memory(np.maximum(net.nodes["slots"], net.nodes["memory"]))
        self.make_room()
        for policy, nodes in policies.items():
            policy.start(self, nodes)

    def check_memory(self, entries_per_node: np.ndarray) -> None:
        most = np.minimum(entries_per_node, len(self.workload.contents)).sum(dtype=float)
        # A request leaves at most one entry at each hop.
        entries = min(most, float(self.net.requests) * np.sqrt(len(self.names)))
        per_entry = sum(f.dtype.itemsize for t in self.tables for f in t.tables_per("entry"))
        require_memory(entries * (per_entry + 32) * 2, f"{entries:,.0f} cache entries")

    def make_room(self) -> None:
        """Grow whichever tables the next event might overflow."""
        net = self.net
        if not self._is_cramped(net):
            return
        if net.packets_used + net.packet_reserve > len(net.packets):
            self._grow("packet", len(net.packets), 2 * (net.packets_used + net.packet_reserve))
        if net.entries_used + ENTRY_RESERVE > len(net.entries):
            self._grow("entry", len(net.entries), max(2 * len(net.entries), 4 * ENTRY_RESERVE))
            net.resize("measured entry", len(net.entries) * net.measures)
            net.resize("fresh entry", len(net.entries) * (net.ttl > 0))
            # Collisions cost more than room does, until the processor's cache is full.
            buckets = max(4 * len(net.entries), min(16 * len(net.entries), 2**20))
            net.buckets = np.full(buckets, NONE, np.int32)
            native(rehash)(net)
            arrays = [getattr(t, f.name) for t in self.tables for f in t.tables_per("entry")]
            net.entry_tables = [
                (array.ctypes.data, array.strides[0])
                for array in (*arrays, net.costs)
                if len(array) and array is not net.spare_entries
            ]
        if self._is_cramped(net):
            if net.traced > MOST_TRACED:
                raise InputError(
                    f"a trace holds at most {MOST_TRACED:,} events: use fewer requests"
                )
            net.resize("trace", 2 * (net.traced + net.packets_used + net.packet_reserve))

    def _grow(self, thing: str, old: int, new: int) -> None:
        per_row = sum(f.dtype.itemsize for t in self.tables for f in t.tables_per(thing))
        require_memory((new - old) * per_row, f"a table of {new:,} rows, one per {thing},")
        for tables in self.tables:
            tables.resize(thing, new)
        net = self.net
        for spare in (
            [net.spare_entries] if thing == "entry" else [net.spare_packets, net.spare_pits]
        ):
            spare[old:] = np.arange(old, new)

    def preload(self, node: int, content: int, size_bytes: int) -> None:
        self.make_room()
        self.net.now = self.env.now
        native(preload)(self.net, node, content, size_bytes)

    def set_link(self, face: int, up: bool) -> None:
        faces = self.net.faces
        faces["link_up"][[face, faces["reverse"][face]]] = up
        self._reroute()

    def set_node(self, node: int, up: bool) -> None:
        """A router that fails loses its cache and its pending requests."""
        net = self.net
        net.nodes["up"][node] = up
        self._reroute()
        if not up:
            for entry in np.flatnonzero(net.entries["cached"] & (net.entries["node"] == node)):
                native(remove)(net, int(entry))

    def _reroute(self) -> None:
        """Renumber everywhere at once, then let each pending Interest find its way again."""
        net, faces, up = self.net, self.net.faces, self.net.nodes["up"]
        net.now = self.env.now
        faces["up"] = faces["link_up"] & up[faces["node"]] & up[faces["peer"]]
        native(find_routes)(net)
        for callback in self.on_reroute:
            callback()
        for pit in self.open_pits():
            self.make_room()
            native(repair)(net, pit)

    def open_pits(self) -> np.ndarray:
        """The rows of the PIT table that are in use, oldest first."""
        net = self.net
        rows = np.setdiff1d(np.arange(len(net.pits)), net.spare_pits[net.pits_used :])
        return rows[np.lexsort((net.pits["request"][rows], net.pits["opened"][rows]))]
