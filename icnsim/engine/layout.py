"""Lays a graph out as tables. Nodes go in the graph's order, and faces node by node."""

from typing import TYPE_CHECKING

import numpy as np

from icnsim.compiled import native, resize
from icnsim.engine.actions import ACTIONS_PER_EVENT
from icnsim.engine.calendar import MOST_LISTED
from icnsim.engine.interface import UNLIMITED
from icnsim.engine.metrics import BINS, MOST_TIME_BINS, WINDOWS
from icnsim.engine.routes import find_routes
from icnsim.engine.state import BIN, EVENT, NONE, OUTCOMES, ROUTE, TOTAL, WINDOW
from icnsim.errors import require_memory
from icnsim.topology.prepare import direction

if TYPE_CHECKING:
    from icnsim.engine.network import Network

DEFAULT_LIFETIME_S = 4.0
NEVER = 2**62
# Slots in all, for contents that the workload does not name. Untouched ones take no memory.
SPARE_SLOTS, SPARE_SLOTS_FOR_CLIENTS = 2**20, 2**25
MOST_ROUTES = 2**28  # Of those that are found when first used.


def lay_nodes(network: Network) -> None:
    net, graph, contents = network.net, network.graph, network.contents
    resize([net], len(graph), "node")
    nodes = net.nodes
    nodes["end_face"] = np.cumsum([degree for _, degree in graph.degree])
    nodes["first_face"][1:] = nodes["end_face"][:-1]
    nodes["up"] = True
    net.sized = graph.graph["cache_unit"] == "bytes"
    nodes["capacity"] = capacity = np.array([size for _, size in graph.nodes(data="capacity")])
    if network.has_own_clients:
        slots = capacity // (contents.mean_bytes if net.sized else 1)
        slots = np.minimum(slots, len(contents) + SPARE_SLOTS // len(nodes))
    else:
        slots = np.minimum(capacity, len(contents))
    if net.sized:
        fitting = np.searchsorted(np.cumsum(np.sort(contents.smallest_sizes)), capacity, "right")
        slots = np.maximum(fitting, slots * network.has_own_clients)
    nodes["slots"] = np.maximum(slots, capacity > 0)
    spare = SPARE_SLOTS_FOR_CLIENTS if network.has_own_clients else SPARE_SLOTS
    most = np.minimum(capacity, nodes["slots"] + spare // max(int(np.count_nonzero(capacity)), 1))
    nodes["most_slots"] = most = np.clip(most, nodes["slots"], UNLIMITED)
    nodes["first_slot"] = np.cumsum(most) - most


def lay_faces(network: Network) -> None:
    net, graph = network.net, network.graph
    number = {name: index for index, name in enumerate(graph)}
    links = [
        (number[name], number[peer], direction(graph, name, peer))
        for name in graph
        for peer in sorted(graph[name], key=number.__getitem__)
    ]
    resize([net], len(links), "face")
    faces = net.faces
    face_of = {(node, peer): face for face, (node, peer, _) in enumerate(links)}
    faces["node"], faces["peer"] = [link[0] for link in links], [link[1] for link in links]
    faces["reverse"] = [face_of[peer, node] for node, peer in face_of]
    faces["delay"] = [link["delay_ms"] / 1000 for *_, link in links]
    faces["round_trip"] = faces["delay"] + faces["delay"][faces["reverse"]]
    for column, default in (("rate_bps", np.inf), ("loss", 0), ("queue", UNLIMITED)):
        faces[column] = [link.get(column, default) for *_, link in links]
    faces["shaped"] = np.isfinite(faces["rate_bps"])
    faces["up"] = faces["link_up"] = True
    faces["last"] = NONE
    net.fallible = faces["shaped"].any() or faces["loss"].any()
    net.frontier = np.zeros(len(links) + len(graph), EVENT)


def configure(network: Network) -> None:
    net, settings, rows = network.net, network.settings, network.workload.requests
    net.seeds = settings.stream("policy").integers(2**63, size=2)
    net.requests, net.most_listed = rows, MOST_LISTED
    # The warm-up is of the workload's rows or, where it has none, of clients' requests.
    net.warmup, net.warmup_rows = network.warmup, NONE
    if rows and network.warmup:
        net.warmup, net.warmup_rows = NEVER, network.warmup
    net.sequential, net.tracing = settings.sequential, settings.trace
    net.content_bytes, net.header_bytes = settings.content_bytes, settings.header_bytes
    net.ttl, net.retries = settings.ttl_s or 0.0, settings.retries
    net.timed, net.lifetime = bool(settings.lifetime_s), settings.lifetime_s or DEFAULT_LIFETIME_S
    # An Interest may leave by every face, with an out-record, and a loss be made known by each.
    degree = int((net.nodes["end_face"] - net.nodes["first_face"]).max())
    net.packet_margin = 32 + 6 * degree
    net.packet_reserve = 2 * net.packet_margin + ACTIONS_PER_EVENT + len(net.faces)
    net.most_actions = 100_000 + 10 * len(net.faces) + 2 * int(net.nodes["slots"].sum())
    net.totals, net.histogram = np.zeros(len(OUTCOMES), TOTAL), np.zeros(BINS, BIN)
    net.bin_s = settings.bin_s or 0.0
    net.windows = np.zeros(WINDOWS, WINDOW)
    net.bins = np.zeros(MOST_TIME_BINS if net.bin_s else 0, WINDOW)
    net.windows_per_request = WINDOWS / max(rows, WINDOWS) * (1 + 2.0**-50)


def lay_routes(network: Network, to_caches: bool, anywhere: bool) -> None:
    net, custodians, nodes = network.net, network.custodians, len(network.names)
    served = np.append(custodians.nodes, np.arange(nodes, custodians.target_count))
    targets = np.append(served, np.setdiff1d(network.caches, served)) if to_caches else served
    require_memory(len(targets) * nodes * ROUTE.itemsize, "the routes to every cache")
    net.members = custodians.members
    net.route_rows = np.full(custodians.target_count, NONE)
    net.route_rows[targets], net.route_rows_used = np.arange(len(targets)), len(targets)
    spare = min(custodians.target_count - len(targets), MOST_ROUTES // nodes) * anywhere
    net.routes = np.zeros((len(targets) + spare, nodes), ROUTE)
    net.route_hops = np.zeros((len(served), nodes), np.int32)
    native(find_routes)(net)
