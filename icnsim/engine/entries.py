"""A router's entry for a content: one look-up finds its cached copy, its PIT entry and its past."""

import numpy as np

from icnsim.compiled import Record, compiled, prefetch, prefetch_row, tell
from icnsim.compiled.vectors import scramble
from icnsim.engine.routes import custodian_of, route
from icnsim.engine.state import NONE, State

HOPS_AHEAD = 4
LEAD = 32  # Remembered entries that are loaded before their turn to be forgotten.


@compiled
def bucket_of(net: State, node: int, content: int) -> int:
    # Mixing the node in last keeps one content's buckets together as it moves from hop to hop.
    return (scramble(content) ^ node) & (len(net.buckets) - 1)


@compiled
def expect(net: State, node: int, content: int) -> None:
    """Start to load a bucket that will be needed soon. Waiting for memory is the main cost."""
    prefetch(net.buckets, bucket_of(net, node, content))


@compiled
def expect_interest(net: State, node: int, content: int) -> None:
    """A router that remembers contents probably has an entry, first in its bucket."""
    if net.nodes[node].memory > 0:
        prefetch_row(net.entries, net.buckets[bucket_of(net, node, content)])
    else:
        expect(net, node, content)


@compiled
def expect_request(net: State, node: int, content: int) -> None:
    """The same along the first hops of its path, which may follow each other too fast for that."""
    for _ in range(HOPS_AHEAD):
        expect_interest(net, node, content)
        if net.nodes[node].memory == 0:
            return
        face = route(net, node, custodian_of(net, content)).face
        if face == NONE:
            return
        node = net.faces[face].peer


@compiled
def find(net: State, node: int, content: int) -> int:
    """The router's entry for the content, or NONE."""
    entry = net.buckets[bucket_of(net, node, content)]
    while entry != NONE:
        row = net.entries[entry]
        if (row.content == content) & (row.node == node):
            break
        entry = row.chain
    return entry


@compiled
def acquire(net: State, node: int, content: int) -> int:
    """Find or create the entry, and hold it. Every hold ends with a `release`."""
    entry = find(net, node, content)
    if entry != NONE:
        hold(net, entry)
        return entry
    entry = net.spare_entries[net.entries_used]
    net.entries_used += 1
    row = net.entries[entry]
    row.node, row.content, row.pit, row.later, row.holds = node, content, NONE, NONE, 1
    row.size = net.content_bytes
    chain(net, entry)
    if net.measures:
        cost = net.costs[entry]
        cost.q, cost.delay = 2 * route(net, node, custodian_of(net, content)).distance, np.nan
    hooks = net.hooks[node]
    if hooks.prepare_route:
        tell(hooks.prepare_route, net, entry)
    if hooks.prepare:
        tell(hooks.prepare, net, entry)
    return entry


@compiled
def chain(net: State, entry: int) -> None:
    row = net.entries[entry]
    bucket = bucket_of(net, row.node, row.content)
    row.chain = net.buckets[bucket]
    net.buckets[bucket] = entry


@compiled
def hold(net: State, entry: int) -> None:
    """Keep an entry, and with it every policy's row for it."""
    net.entries[entry].holds += 1


@compiled
def release(net: State, entry: int) -> None:
    """Drop one hold. The entry is forgotten with the last."""
    row = net.entries[entry]
    row.holds -= 1
    if row.holds > 0:
        return
    bucket = bucket_of(net, row.node, row.content)
    before = net.buckets[bucket]
    if before == entry:
        net.buckets[bucket] = row.chain
    else:
        while net.entries[before].chain != entry:
            before = net.entries[before].chain
        net.entries[before].chain = row.chain
    net.entries_used -= 1
    net.spare_entries[net.entries_used] = entry


@compiled
def remember(net: State, entry: int) -> None:
    """Hold the entry in its router's bounded memory, which forgets by second chance."""
    row = net.entries[entry]
    router = net.nodes[row.node]
    if router.lead < min(LEAD, router.remembered):
        scout(net, router)
    row.recent = row.later != NONE
    if row.recent:
        return
    hold(net, entry)
    if router.remembered == 0:
        row.later = entry
    else:
        newest = net.entries[router.newest]
        row.later, newest.later = newest.later, entry
    router.newest = entry
    router.remembered += 1
    while router.remembered > router.memory:
        newest = net.entries[router.newest]
        oldest = newest.later
        candidate = net.entries[oldest]
        if candidate.recent:
            candidate.recent, router.newest = False, oldest
        else:
            newest.later, candidate.later = candidate.later, NONE
            router.remembered -= 1
            release(net, oldest)
        router.lead = max(router.lead - 1, 0)


@compiled
def scout(net: State, router: Record) -> None:
    """Load one more of the oldest. Several in a row would each have to wait for the last."""
    passed = net.entries[router.scout if router.lead else router.newest]
    expect(net, passed.node, passed.content)
    prefetch_row(net.entries, passed.later)
    router.scout, router.lead = passed.later, router.lead + 1


def rehash(net: State) -> None:
    """Chain every live entry into the empty buckets of a larger table."""
    for entry in range(len(net.entries)):
        if net.entries[entry].holds > 0:
            chain(net, entry)
