"""All that a running network knows, as tables. Times are in seconds; things are row numbers."""

import numpy as np

from icnsim.compiled import Tables, compiled, number, record, table

NONE = -1
LOCAL = -1  # The face of a router's own clients.
DETOURS = 8  # The hops away from the custodian that an Interest may take.

PACKET_KINDS = ("interest", "data", "ack", "nack", "advert")
INTEREST, DATA, ACK, NACK, ADVERT = range(5)
# Timers travel through the calendar as packets do.
REQUEST_TIMER, PIT_TIMER, DEPARTURE, FRESHNESS_TIMER = range(5, 9)
OUTCOMES = ("cache_hits", "custodian_hits", "aggregated", "failed")
CACHE_HIT, CUSTODIAN_HIT, AGGREGATED, FAILED = range(4)
EVENTS = (*PACKET_KINDS, "request", "drop", "cache_hit", "custodian_hit", "aggregated", "failed")
ISSUED, DROPPED, ENDED = 5, 6, 7

NODE = record(
    first_face="i4",
    end_face="i4",
    route_row="i4",  # Its row in `routes`, if Interests may head for it.
    pending="i4",
    capacity="i8",  # Objects, or bytes if `State.sized`.
    used="i8",
    first_slot="i8",  # Its share of a table with one row per slot.
    slots="i4",  # The most contents it can ever hold.
    residents="i4",
    memory="i4",  # How many contents it remembers after they leave its cache and PIT.
    remembered="i4",
    newest="i4",  # Remembered entries form a ring, in which the oldest follows the newest.
    up="?",
    learns="?",
)
FACE = record(
    node="i4",
    peer="i4",
    reverse="i4",
    up="?",
    link_up="?",
    shaped="?",  # It has a rate or loses packets.
    delay="f8",
    rate_bps="f8",
    loss="f8",
    busy_until="f8",
    queue="i4",
    queued="i4",
)
ROUTE = record(distance="f8", face="i4", rank="i4")  # Rank: Dijkstra's settling order.
PACKET = record(
    kind="i1",
    budget="i1",
    retries="i1",
    wants_ack="?",
    node="i4",
    face="i4",  # By which it arrives. A timer keeps its subject's row here.
    content="i4",
    custodian="i4",
    waypoint="i4",
    source="i4",  # Data: the node that answered.
    next="i4",  # The next waiter of the same PIT entry.
    hops="i4",
    caches="i4",  # Crossed so far.
    request="i8",  # Data: the request that fetched it.
    size="i8",
    sent="f8",  # When the Interest set out on its last hop. Its answers echo this.
    tag="f8",  # For the admission policy.
    q="f8",  # Ack: the upstream's best Q. Data: the round trip to the nearest copy behind it.
)
# What a router knows of a content. It lives while the cache, the PIT or a policy holds it.
ENTRY = record(
    node="i4",
    content="i4",
    chain="i4",
    pit="i4",
    later="i4",
    holds="i2",
    cached="?",
    recent="?",
    size="i8",
)
COST = record(q="f4", delay="f4")  # The estimated and the last measured time to fetch.
FRESHNESS = record(until="f8", armed="?")
PIT = record(
    entry="i4",
    waypoint="i4",
    sibling="i4",  # The same content's entry for another waypoint.
    first="i4",
    last="i4",
    face="i4",
    caches="i4",  # With `tag`: the header of the first Interest that looked in the cache.
    budget="i1",
    looked_up="?",
    tag="f8",
    request="i8",
    opened="f8",
    expires="f8",
)
EVENT = record(time="f8", order="i8", item="i8")

FORWARDING_HOOKS = (
    "prepare_route",
    "choose_waypoint",
    "choose_face",
    "on_outcome",
    "on_change",
    "on_advert",
)
ADMISSION_HOOKS = ("looks_up", "admit")
EVICTION_HOOKS = (
    "prepare",
    "on_request",
    "on_hit",
    "on_offer",
    "choose_victim",
    "on_insert",
    "on_remove",
    "on_cost",
)
# A router's three policies and their hooks, as addresses. An absent hook is 0.
HOOKS = record(
    **dict.fromkeys(
        (
            *("forwarding", "admission", "eviction"),
            *(FORWARDING_HOOKS + ADMISSION_HOOKS + EVICTION_HOOKS),
        ),
        "i8",
    )
)

TALLY = record(
    lookups="i8",
    lookup_hits="i8",
    insertions="i8",
    pit_peak="i8",
    pit_s="f8",
    answered="i8",
    served="i8",
    failed="i8",
    delay_s="f8",
)
TOTAL = record(requests="i8", bytes="f8", hops="i8")
WINDOW = record(time_s="f8", pending="i8", delay_s="f8", outcomes=("i8", (4,)))
LOAD = record(packets=("i8", (5,)), dropped="i8", bytes="f8")
BIN = record(requests="i8", delay_s="f8")
TRACE = record(time_s="f8", event="i1", node="i4", peer="i4", content="i4", request="i8")


class State(Tables):
    """The network, as compiled code sees it."""

    now = number(float)
    seed = number(int)

    nodes = table(NODE, per="node")
    hooks = table(HOOKS, per="node")
    faces = table(FACE, per="face")
    routes = table(ROUTE, ndim=2)
    custodians = table(np.int32)  # Per content, or a single one for all.
    frontier = table(EVENT)  # Room for Dijkstra's queue.

    short_list = table(EVENT, per="packet")  # Latest first.
    listed = number(int)
    heap = table(EVENT, per="packet")
    heaped = number(int)
    order = number(int)
    packets = table(PACKET, per="packet")
    spare_packets = table(np.int32, per="packet")
    packets_used = number(int)
    packet_reserve = number(int)  # The most that one event may take.

    entries = table(ENTRY, per="entry")
    spare_entries = table(np.int32, per="entry")
    entries_used = number(int)
    buckets = table(np.int32)
    entry_tables = table(record(address="i8", row_bytes="i8"))  # Everyone's, for prefetching.
    costs = table(COST, per="measured entry")
    freshness = table(FRESHNESS, per="fresh entry")
    freshness_timers = number(int)

    pits = table(PIT, per="packet")  # Each has a waiter, so packets never run out later.
    spare_pits = table(np.int32, per="packet")
    pits_used = number(int)

    # The current chunk of the workload.
    request_times = table(np.float64)
    request_contents = table(np.int32)
    request_nodes = table(np.int32)
    request_sizes = table(np.int64)
    chunk_start = number(int)
    requests = number(int)
    issued = number(int)
    in_flight = number(int)
    pause_at = number(int)
    pacer = number(int)  # A policy, and its hook that runs at each new request.
    on_pace = number(int)

    sequential = number(bool)
    sized = number(bool)
    measures = number(bool)
    tracing = number(bool)
    lifetime = number(float)  # 0 where nothing can be lost, and so no timer is needed.
    retries = number(int)
    ttl = number(float)
    content_bytes = number(int)
    header_bytes = number(int)

    warmup = number(int)
    measured_from = number(float)
    measured_until = number(float)
    tallies = table(TALLY, per="node")
    loads = table(LOAD, per="face")
    totals = table(TOTAL)
    windows = table(WINDOW)
    windows_per_request = number(float)
    histogram = table(BIN)
    advert_bytes = number(int)
    unsolicited_data = number(int)
    stale_nacks = number(int)
    retransmissions = number(int)
    pit_expiries = number(int)
    trace = table(TRACE, per="trace")
    traced = number(int)


@compiled
def random(net: State) -> float:
    """The next uniform number in [0, 1) of the network's own stream (SplitMix64)."""
    net.seed += -0x61C8864680B583EB
    bits = np.uint64(net.seed)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53
