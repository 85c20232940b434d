"""The content store: it enforces capacity and freshness, and its eviction policy chooses."""

from icnsim.compiled import ask, compiled, tell
from icnsim.engine.calendar import set_timer
from icnsim.engine.entries import acquire, hold, release
from icnsim.engine.state import FRESHNESS_TIMER, NONE, State
from icnsim.errors import PolicyError


@compiled
def look_up(net: State, entry: int, request: int) -> bool:
    row = net.entries[entry]
    hooks, tally = net.hooks[row.node], net.tallies[row.node]
    # An Interest that comes round again, or is sent again, is not new demand.
    if hooks.on_request and (row.pit == NONE or net.pits[row.pit].request != request):
        tell(hooks.on_request, hooks.eviction, net, entry, request)
    tally.lookups += request >= net.warmup
    if not row.cached:
        return False
    tally.lookup_hits += request >= net.warmup
    if hooks.on_hit:
        tell(hooks.on_hit, hooks.eviction, net, entry)
    return True


@compiled
def room_for(net: State, entry: int) -> int:
    return net.entries[entry].size if net.sized else 1


@compiled
def store(net: State, entry: int) -> bool:
    """Offer a content that is not cached. Returns whether it was kept."""
    row = net.entries[entry]
    router, hooks = net.nodes[row.node], net.hooks[row.node]
    room = room_for(net, entry)
    if room > router.capacity:
        return False
    crowded = hooks.on_offer != 0 and ask(hooks.on_offer, hooks.eviction, net, entry) != 0
    while crowded or router.used + room > router.capacity or router.residents == router.slots:
        victim = ask(hooks.choose_victim, hooks.eviction, net, entry)
        if victim == entry:
            return False
        if not is_resident(net, victim, row.node):
            raise PolicyError("choose_victim must return a cached content or the newcomer")
        remove(net, victim)
        crowded = False
    if hooks.on_insert:
        tell(hooks.on_insert, hooks.eviction, net, entry)
    hold(net, entry)
    row.cached = True
    router.used += room
    router.residents += 1
    if net.ttl > 0:
        net.freshness[entry].until = net.now + net.ttl
        watch_freshness(net, entry)
    if hooks.on_change:
        tell(hooks.on_change, hooks.forwarding, net, entry)
    return True


@compiled
def is_resident(net: State, entry: int, node: int) -> bool:
    if not 0 <= entry < len(net.entries):
        return False
    return net.entries[entry].cached and net.entries[entry].node == node


@compiled
def remove(net: State, entry: int) -> None:
    row = net.entries[entry]
    router, hooks = net.nodes[row.node], net.hooks[row.node]
    row.cached = False
    router.used -= room_for(net, entry)
    router.residents -= 1
    if hooks.on_remove:
        tell(hooks.on_remove, hooks.eviction, net, entry)
    if hooks.on_change:
        tell(hooks.on_change, hooks.forwarding, net, entry)
    release(net, entry)


@compiled
def set_cost(net: State, entry: int, q: float) -> None:
    """Record the router's best estimate of the time to fetch a content, for eviction to use."""
    net.costs[entry].q = q
    row = net.entries[entry]
    hooks = net.hooks[row.node]
    if row.cached and hooks.on_cost:
        tell(hooks.on_cost, hooks.eviction, net, entry)


@compiled
def watch_freshness(net: State, entry: int) -> None:
    """One timer serves a row, whatever it holds next, so a long TTL cannot pile timers up."""
    freshness = net.freshness[entry]
    if not freshness.armed:
        freshness.armed = True
        net.freshness_timers += 1
        set_timer(net, FRESHNESS_TIMER, net.entries[entry].node, entry, NONE, freshness.until)


@compiled
def on_freshness_timer(net: State, entry: int) -> None:
    net.freshness[entry].armed = False
    net.freshness_timers -= 1
    if net.entries[entry].cached:
        if net.freshness[entry].until <= net.now:
            remove(net, entry)
        else:
            watch_freshness(net, entry)


def preload(net: State, node: int, content: int, size: int) -> None:
    entry = acquire(net, node, content)
    if not net.entries[entry].cached:
        net.entries[entry].size = size
        store(net, entry)
    release(net, entry)
