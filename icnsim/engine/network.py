"""A network that is ready to run: it installs policies, and keeps the tables large enough."""

from collections import deque
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np

from icnsim.compiled import Tables, native, resize
from icnsim.compiled.growth import aligned_zeros
from icnsim.engine import layout, wiring
from icnsim.engine.actions import STORM
from icnsim.engine.clock import NetworkClock
from icnsim.engine.contents import Batch, Contents
from icnsim.engine.custodians import Custodians
from icnsim.engine.entries import rehash
from icnsim.engine.loop import ENTRY_RESERVE, is_cramped, rows_needed
from icnsim.engine.policy import Policy
from icnsim.engine.source import Source
from icnsim.engine.state import NONE, PACKET_KINDS, State
from icnsim.errors import InputError, PolicyError, require_memory
from icnsim.settings import Settings
from icnsim.workload.stream import Workload

MOST_ROWS = 2**31 - 1
MOST_TRACED = 20_000_000
THINGS = ("node", "face", "slot", "entry", "packet", "pit", "content")  # Of tables' rows.


class Network:
    """Owns the state."""

    def __init__(self, graph: nx.Graph, workload: Workload, settings: Settings) -> None:
        self.graph, self.workload, self.settings = graph, workload, settings
        self.names: list[Hashable] = list(graph)
        self.numbers = {str(name): number for number, name in enumerate(self.names)}
        self.contents, self.custodians = Contents(workload, settings), Custodians(graph, workload)
        self.warmup = settings.warmup_for(workload)
        self.has_own_clients = bool(settings.processes) or not workload.requests
        self.net = net = State()
        self.env = NetworkClock(net)
        self.tables: list[Tables] = [net]
        self.policies: dict[str, dict[int, Policy]] = {}
        self.packet_kinds: tuple[str, ...] = PACKET_KINDS
        self.on_reroute: list[Callable[[], None]] = []  # Called when a route has changed.
        self.on_settled: Callable[[], None] | None = None  # Set once there is a driver.
        self._installed: list[Policy] = []
        self._actions: deque[tuple[Callable[..., Any], tuple[Any, ...]]] = deque()
        self._settling = False
        self._content_rows = len(self.contents)
        self._is_cramped = native(is_cramped)
        layout.lay_nodes(self)
        layout.lay_faces(self)
        layout.configure(self)
        net.custodians = self.custodians.nodes[:1]
        self._assign_custodians(self.contents.batches[0])
        self.source = Source(self.env, net, self.contents.in_rows(workload.placed(graph)))

    def node(self, name: Hashable) -> int:
        if (number := self.numbers.get(str(name))) is None:
            raise InputError(f"unknown router {str(name)!r}")
        return number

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

    def shared[T: Tables](self, kind: type[T], create: Callable[[], T]) -> T:
        """The one object of its kind that policies share. Its tables are sized with theirs."""
        for tables in self.tables:
            if type(tables) is kind:
                return tables
        return self.adopt(create())

    def adopt[T: Tables](self, tables: T) -> T:
        """Size an object's tables, now and as the network grows."""
        net = self.net
        for name, field in tables.fields.items():
            if (per := getattr(field, "per", None)) not in (*THINGS, "header", None):
                known = ", ".join(THINGS)
                raise InputError(f"{type(tables).__name__}.{name}: per={per!r} is none of {known}")
        self.tables.append(tables)
        slots = int(net.nodes["most_slots"].sum())
        rows = len(net.nodes), len(net.faces), slots, len(net.entries), *[len(net.packets)] * 2
        for thing, count in zip(THINGS, (*rows, self._content_rows), strict=True):
            resize([tables], count, thing)
        return tables

    def remember(self, nodes: list[int], contents: Any) -> None:
        """Have routers keep the entries of at least so many recently requested contents."""
        memory = self.net.nodes["memory"]
        memory[nodes] = np.maximum(memory[nodes], np.minimum(contents, MOST_ROWS))

    def install(self, policies: Mapping[Policy, list[int]]) -> None:
        """Give each policy its routers, and make the network ready to run."""
        net, self._installed = self.net, list(policies)

        def needed(need: str) -> bool:
            return any(getattr(policy, need) for policy in policies)

        net.measures = needed("measures") or needed("learns")
        self.check_memory(net.nodes["slots"])
        layout.lay_routes(self, needed("uses_waypoints"), needed("routes_anywhere"))
        wiring.open_channels(self, policies)
        for policy, nodes in policies.items():
            self.adopt(policy).attach(self, nodes)
            policy.add_contents(self, self.contents.batches[0])
            self.policies.setdefault(policy.part, {}).update(dict.fromkeys(nodes, policy))
            wiring.wire(self, policy, nodes)
        self.check_memory(np.maximum(net.nodes["slots"], net.nodes["memory"]))
        self.make_room()
        for policy, nodes in policies.items():
            policy.start(self, nodes)

    def add_content(self, name: str, size_bytes: int) -> None:
        """Give rows to a content that the workload does not name. Routers must be at rest."""
        self.custodians.check(name)
        batch = self.contents.add(name, size_bytes)
        if len(self.contents) > self._content_rows:
            self._content_rows = min(2 * len(self.contents), MOST_ROWS)
            resize(self.tables, self._content_rows, "content")
            if counted := len(self.net.on_links):
                self.net.on_links = np.pad(self.net.on_links, (0, self._content_rows - counted))
        self._assign_custodians(batch)
        for policy in self._installed:
            policy.add_contents(self, batch)

    def _assign_custodians(self, batch: Batch) -> None:
        if self.custodians.are_several:
            if len(self.net.custodians) < self._content_rows:
                self.net.custodians = np.resize(self.net.custodians, self._content_rows)
            self.net.custodians[batch.rows] = batch.spread(self.custodians.of(batch))

    def call(self, function: Callable[..., Any], *args: Any) -> Any:
        """Call a compiled function of the state, as one event at the present time."""
        if self._is_cramped(self.net):
            self.make_room()
        return self.env.route(function, *args)

    def step(self, function: Callable[..., Any], *args: Any) -> None:
        """The same, followed by all that it calls for."""
        self.call(function, *args)
        self.settle()

    def act(self, action: Callable[..., Any], *args: Any) -> None:
        """Do something that may need larger tables, as soon as no compiled code is running."""
        self._actions.append((action, args))
        if len(self._actions) > self.net.most_actions:
            raise PolicyError(STORM)
        if self.env.routing:
            self.net.until = 0.0
        else:
            self.settle()

    def settle(self) -> None:
        """Carry out what was put off, and let the driver know."""
        if self._settling or not self.on_settled:
            return
        self._settling = True
        try:
            self.source.resume()
            while self._actions:
                action, args = self._actions.popleft()
                action(*args)
                self.source.resume()
        finally:
            self._settling = False
        self.on_settled()

    def check_memory(self, entries_per_node: np.ndarray) -> None:
        most = np.minimum(entries_per_node, len(self.contents)).sum(dtype=float)
        # A request leaves at most one entry at each hop.
        entries = min(most, float(self.net.requests) * np.sqrt(len(self.names)))
        per_entry = self._row_bytes("entry", "listed entry")
        require_memory(entries * (per_entry + 32) * 2, f"{entries:,.0f} cache entries")

    def make_room(self) -> None:
        """Grow whichever tables the next event might overflow."""
        net = self.net
        if not self._is_cramped(net):
            return
        rows = native(rows_needed)(net)
        if rows > (old := len(net.packets)):
            self._grow(old, 2 * rows, "packet", "pit")
            net.spare_packets[old:] = net.spare_pits[old:] = np.arange(old, 2 * rows)
            wiring.lay_headers(self)
        if net.entries_used + ENTRY_RESERVE > (old := len(net.entries)):
            new = max(2 * old, 4 * ENTRY_RESERVE)
            kept = ["measured entry"] * net.measures + ["fresh entry"] * (net.ttl > 0)
            self._grow(old, new, "entry", "listed entry", *kept)
            net.spare_entries[old:] = np.arange(old, new, dtype=np.int32)
            # Collisions cost more than room does, until the processor's cache is full.
            if (buckets := max(4 * new, min(16 * new, 2**20))) > len(net.buckets):
                net.buckets = aligned_zeros(buckets, net.buckets.dtype)
                net.buckets[:] = NONE
                native(rehash)(net)
        if self._is_cramped(net):
            if net.traced > MOST_TRACED:
                raise InputError(
                    f"a trace holds at most {MOST_TRACED:,} events: use fewer requests"
                )
            resize([net], 2 * (net.traced + rows), "trace")

    def _grow(self, old: int, new: int, *things: str) -> None:
        per_row = self._row_bytes(*things)
        require_memory((new - old) * per_row, f"a table of {new:,} rows, one per {things[0]},")
        resize(self.tables, new, *things)

    def _row_bytes(self, *things: str) -> int:
        return sum(f.dtype.itemsize for t in self.tables for f in t.tables_per(*things))

    def open_pits(self) -> np.ndarray:
        """The rows of the PIT table that are in use, oldest first."""
        net = self.net
        rows = np.flatnonzero(net.pits["is_open"])
        return rows[np.lexsort((net.pits["nonce"][rows], net.pits["opened"][rows]))]
