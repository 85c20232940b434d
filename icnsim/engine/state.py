"""All that a running network knows, as tables. Times are in seconds; things are row numbers."""

import numpy as np

from icnsim.compiled import Tables, compiled, header, number, record, table
from icnsim.compiled.tables import ENTRY_BLOCK, Block

NONE = -1
LOCAL = -1  # The face of a router's own clients.
DETOURS = 8  # The hops away from the custodian that an Interest may take.

# Each kind of policy that sends messages has a channel: its packets' kind is MESSAGE + that.
PACKET_KINDS = ("interest", "data", "ack", "nack")
INTEREST, DATA, ACK, NACK, MESSAGE = range(5)
REQUEST, CHUNK, PREFETCH, PUSH = range(4)  # What a packet is for. Nobody waits for a push.
OUTCOMES = ("cache_hits", "custodian_hits", "aggregated", "failed")
OUTCOME_NAMES = ("cache_hit", "custodian_hit", "aggregated", "failed")  # Of one request.
CACHE_HIT, CUSTODIAN_HIT, AGGREGATED, FAILED = range(4)
# A trace has these events, and then the kinds of packet.
EVENTS = ("request", "drop", *OUTCOME_NAMES)
ISSUED, DROPPED, ENDED, SENT = 0, 1, 2, len(EVENTS)
# Why an alarm rings: a new packet starts, a waiter's time is up, a packet is known to be lost, a
# copy goes stale, a policy's timer is due, or a client wakes.
START, EXPIRY, LOSS, STALE, TIMER, WAKE = range(6)
POLICY_STREAM, LOSS_STREAM = range(2)

PACKET_BLOCK, PIT_BLOCK = Block("packet", 128), Block("pit", 128)

NODE = record(
    first_face="i4",
    end_face="i4",
    pending="i4",
    capacity="i8",  # Objects, or bytes if `State.sized`.
    used="i8",
    first_slot="i8",  # Its share of a table with one row per slot.
    slots="i4",  # The most of the workload's contents that it can hold.
    most_slots="i4",  # With room for contents that the workload does not name.
    residents="i4",
    memory="i4",  # How many contents it remembers after they leave its cache and PIT.
    remembered="i4",
    newest="i4",  # Remembered entries form a ring, in which the oldest follows the newest.
    scout="i4",  # The last of the oldest that have been prefetched,
    lead="i4",  # and how many those are.
    up="?",
    learns="?",
    guards_loops="?",
)
FACE = record(
    node="i4",
    peer="i4",
    reverse="i4",
    up="?",
    link_up="?",
    shaped="?",  # It has a rate.
    delay="f8",
    round_trip="f8",  # With the delay of the way back.
    last="i4",  # The last of its packets that the heap has or will have.
    queue="i4",
    queued="i4",  # Packets that have not left yet, from the oldest to the newest.
    oldest="i4",
    newest="i4",
    rate_bps="f8",
    loss="f8",
    busy_until="f8",
)
# The distance is half the round trip, and the rank Dijkstra's settling order.
ROUTE = record(distance="f8", face="i4", rank="i4")
PACKET = record(
    kind="i1",
    purpose="i1",
    budget="i1",
    retries="i1",
    wants_ack="?",
    from_custodian="?",
    has_requester="?",
    abandoned="?",  # It waits in a PIT entry for something that is lost.
    node="i4",
    face="i4",  # By which it arrives.
    content="i4",
    custodian="i4",  # A node, or beyond the nodes a set of them.
    waypoint="i4",
    receiver="i4",  # The node to which the Data takes its own way, or NONE to follow the PITs.
    token="i4",  # The PIT entry that sent the Interest. Its Data echoes this, to spare a search.
    source="i4",  # The node that answered.
    hops="i4",  # Links crossed since it was made, or turned round.
    caches="i4",  # Likewise.
    request="i8",  # The request that it is counted with.
    nonce="i8",  # The same for all the packets of one fetch.
    size="i8",
    sent="f8",  # When the Interest left the last PIT, or its client. Its answers echo this.
)
EVENT = record(time="f8", order="i8", item="i4", face="i4")  # In the heap, an alarm has no face.
LANE = record(time="f8", order="i8", packet="i4", hint="i4")
QUEUED = record(leaves="f8", behind="i4")
ALARM = record(hook="i8", subject="i8", reason="i1")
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
FRESHNESS = record(until="f8", timer="i4")
PIT = record(
    entry="i4",
    waypoint="i4",
    sibling="i4",  # The same content's entry for another waypoint or size.
    first="i4",  # Of its in-records.
    last="i4",
    out="i4",  # The first of its out-records.
    caches="i4",  # Crossed by the first Interest that looked in the cache.
    budget="i1",
    looked_up="?",
    prefetched="?",
    is_open="?",
    lost="?",  # So is every Interest that it has sent, or its answer.
    size="i8",
    request="i8",  # With the nonce: of the Interest that opened it.
    nonce="i8",
    opened="f8",
    sent="f8",  # When it last sent an Interest.
)
IN_RECORD = record(pit="i4", next="i4", since="f8")
OUT_RECORD = record(
    face="i4",
    next="i4",
    sent="f8",
    nonce="i8",
    epoch="i4",
    retries="i1",
    lost="?",
    refused="?",
    detour="?",
)

TRIGGERS = ("on_interest", "on_data", "on_link")
FORWARDING_HOOKS = (
    "prepare_route",
    "choose_waypoint",
    "choose_face",
    "forward",
    "forward_again",
    "on_nack",
    "on_outcome",
    "on_change",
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
HOOK_NAMES = TRIGGERS + FORWARDING_HOOKS + ADMISSION_HOOKS + EVICTION_HOOKS
HOOKS = record(**dict.fromkeys(HOOK_NAMES, "i8"))  # An absent hook is 0.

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
TOTAL = record(requests="i8", bytes="f8", hit_bytes="f8", hops="f8")
WINDOW = record(
    time_s="f8", pending="i8", delay_s="f8", bytes="f8", hit_bytes="f8", outcomes=("i8", (4,))
)
# `busy_s` is all the time given to sending, and `busy_before_s` the part of it in the warm-up.
LOAD = record(
    bytes="f8",
    dropped="i8",
    refused_bytes="f8",
    busy_s="f8",
    busy_before_s="f8",
    last_s="f8",
    longest_wait_s="f8",
    longest_sending_s="f8",
)
BIN = record(requests="i8", delay_s="f8")
TRACE = record(time_s="f8", event="i1", node="i4", peer="i4", content="i4", request="i8")


class State(Tables):
    """The network, as compiled code sees it."""

    now = number(float)
    until = number(float)  # The loop returns to Python before any event at this time or later.
    seeds = table(np.uint64)

    nodes = table(NODE, per="node", fixed=("memory", "learns"))
    hooks = table(HOOKS, per="node", fixed=HOOK_NAMES)
    mailboxes = table(np.int64, ndim=2)  # Each node's hook for the messages of each channel.
    faces = table(FACE, per="face", fixed=("shaped",))
    custodians = table(np.int32)  # Per content, or a single one for all.

    routes = table(ROUTE, ndim=2)
    route_rows = table(np.int32)  # Of each target that packets may head for, else NONE.
    route_rows_used = number(int)
    route_hops = table(np.int32, ndim=2)  # For the first rows, which lead to custodians.
    members = table(record(target="i4", node="i4", tier="i4"))  # Of sets of custodians, in order.
    frontier = table(EVENT)  # Room for Dijkstra's queue.
    frontier_places = table(np.int32, per="node")
    epoch = number(int)  # How often a link or node has failed or recovered.

    short_list = table(EVENT, per="packet")  # Latest first.
    listed = number(int)
    most_listed = number(int)
    heap = table(EVENT, per="packet")
    heaped = number(int)
    places = table(np.int32, per="packet", block=PACKET_BLOCK)  # In the heap, counted from 1.
    order = number(int)
    lanes = table(LANE, per="packet", block=PACKET_BLOCK)  # The arrival of the next on its link.
    queues = table(QUEUED, per="packet")
    alarms = table(ALARM, per="packet")

    # Timers and clients take rows of these tables too.
    packets = table(PACKET, per="packet", block=PACKET_BLOCK)
    # A row for each field that was declared with `header`.
    headers = table(np.int64, ndim=2, fixed=True)
    ack_qs = table(np.float64, per="packet")  # The upstream's best Q.
    spare_packets = table(np.int32, per="packet")
    packets_used = number(int)
    packet_reserve = number(int)  # The most that one event may take.
    packet_margin = number(int)  # What policies' actions must leave of that.
    timers = number(int)  # The rows that do not keep a run alive.
    nonces = number(int)

    entries = table(ENTRY, per="entry")  # First in its block.
    spare_entries = table(np.int32, per="listed entry")
    entries_used = number(int)
    buckets = table(np.int32)
    costs = table(COST, per="measured entry", block=ENTRY_BLOCK)
    freshness = table(FRESHNESS, per="fresh entry")
    fresh_until = header(float, fixed=True)  # Carried only where the TTL counts from the origin.
    # Carried only where caches of objects meet requests with sizes.
    lacking_bytes = header(int, fixed=True)
    victims = table(np.int32, per="listed entry")  # Those that have left for the present newcomer.

    pits = table(PIT, per="pit", block=PIT_BLOCK)
    pits_used = number(int)
    ins = table(IN_RECORD, per="packet", block=PACKET_BLOCK)
    outs = table(OUT_RECORD, per="pit", block=PIT_BLOCK)
    spare_pits = table(np.int32, per="pit")
    pit_rows_used = number(int)  # By entries, and by their out-records after the first.

    # The current chunk of the workload.
    request_times = table(np.float64)
    request_contents = table(np.int32)
    request_nodes = table(np.int32)
    request_sizes = table(np.int64)
    chunk_start = number(int)
    requests = number(int)  # The workload's rows,
    replayed = number(int)  # and how many of them have come.
    issued = number(int)  # Requests that have been made, by anyone.
    in_flight = number(int)
    clients = number(int)  # Those that may make more requests.
    pause_at = number(int)
    requesters = table(np.int64, per="packet")  # The hook that hears how a request ends.
    # Hooks of `icnsim.clients`. The first two take over a row of the workload, and a request.
    play = number(int, fixed=True)
    download = number(int, fixed=True)
    on_chunk = number(int)
    on_chunk_lost = number(int)
    on_chunk_late = number(int)
    on_end = number(int, fixed=True)
    made_for = table(record(row="i8", group="i4"), per="packet")  # Kept if there is `on_end`.
    request_groups = table(np.int32)

    actions = number(int)  # By policies, since the last request or `actions_from`.
    actions_from = number(float)
    most_actions = number(int)
    open_ended = number(bool)  # The run goes on to a given time, whenever its requests end.

    sequential = number(bool, fixed=True)
    sized = number(bool, fixed=True)
    measures = number(bool, fixed=True)
    tracing = number(bool, fixed=True)
    # A link has a rate or loses packets, or something has failed.
    fallible = number(bool, fixed=True)
    # Every waiter has a timer, not only those that a loss has struck.
    timed = number(bool, fixed=True)
    lifetime = number(float)
    # Per content, its packets on links. Kept where timers must end circles of waits, though no
    # lifetime was given: they then run out only once nothing is on its way.
    on_links = table(np.int32, fixed=True)
    retries = number(int)
    ttl = number(float, fixed=True)
    content_bytes = number(int)
    header_bytes = number(int)

    warmup = number(int)  # The first request that counts, once that is known.
    warmup_rows = number(int)
    measured_from = number(float)
    measured_until = number(float)
    last_made = number(float)
    tallies = table(TALLY, per="node")
    loads = table(LOAD, per="face")
    crossings = table(np.int64, ndim=2)  # Per face and kind of packet.
    totals = table(TOTAL)
    windows = table(WINDOW)
    windows_per_request = number(float)
    bins = table(WINDOW)  # The same by time, if `bin_s` is set.
    bin_s = number(float, fixed=True)
    histogram = table(BIN)
    stretch = number(float)
    stretched = number(int)
    custodian_bytes = number(float)
    message_bytes = table(np.int64)  # Per channel.
    messages_lost = table(np.int64)
    unsolicited_data = number(int)
    stale_nacks = number(int)
    retransmissions = number(int)
    pit_expiries = number(int)
    trace = table(TRACE, per="trace")
    traced = number(int)


@compiled
def random(net: State) -> float:
    """The next uniform number in [0, 1) of the policies' stream."""
    return draw(net, POLICY_STREAM)


@compiled
def draw(net: State, stream: int) -> float:
    """SplitMix64. Links draw from a stream of their own, which leaves the policies' as it is."""
    bits = net.seeds[stream] = np.add(net.seeds[stream], np.uint64(0x9E3779B97F4A7C15))
    bits = np.multiply(bits ^ (bits >> np.uint64(30)), np.uint64(0xBF58476D1CE4E5B9))
    bits = np.multiply(bits ^ (bits >> np.uint64(27)), np.uint64(0x94D049BB133111EB))
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53
