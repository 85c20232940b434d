"""The content store: it enforces capacity and freshness, and its eviction policy chooses."""

from icnsim.compiled import Record, ask, compiled, seldom, tell
from icnsim.engine.calendar import cancel_alarm, set_alarm
from icnsim.engine.entries import acquire, find, hold, release
from icnsim.engine.packets import free_packet, new_packet
from icnsim.engine.state import NONE, STALE, State
from icnsim.errors import InputError, PolicyError


@compiled
def can_answer(net: State, row: Record, size: int) -> bool:
    """In a cache of bytes, a copy that is smaller than what is asked for is another version."""
    return row.cached and not (net.sized and row.size < size)


@compiled
def look_up(net: State, entry: int, interest: Record) -> bool:
    row, counts = net.entries[entry], interest.request >= net.warmup
    hooks, tally = net.hooks[row.node], net.tallies[row.node]
    # An Interest that comes round again, or is sent again, is not new demand.
    if hooks.on_request and (row.pit == NONE or net.pits[row.pit].nonce != interest.nonce):
        tell(hooks.on_request, net, entry, interest.request)
    tally.lookups += counts
    if not can_answer(net, row, interest.size):
        return False
    tally.lookup_hits += counts
    if hooks.on_hit:
        tell(hooks.on_hit, net, entry)
    return True


@compiled
def room_for(net: State, entry: int) -> int:
    return net.entries[entry].size if net.sized else 1


@compiled
def keep(net: State, entry: int, packet: int) -> None:
    """Offer Data to the cache. It replaces a smaller version."""
    row, data = net.entries[entry], net.packets[packet]
    fresh_until = net.fresh_until[packet] if len(net.fresh_until) else net.now + net.ttl
    if fresh_until < net.now:
        return
    if row.cached:
        if can_answer(net, row, data.size) or data.size > net.nodes[row.node].capacity:
            return
        evict(net, entry)
    row.size = data.size
    if store(net, entry, fresh_until):
        net.tallies[row.node].insertions += data.request >= net.warmup


@compiled
def store(net: State, entry: int, fresh_until: float) -> bool:
    """Offer a content that is not cached. Nothing leaves unless it enters."""
    row = net.entries[entry]
    router, hooks = net.nodes[row.node], net.hooks[row.node]
    room = room_for(net, entry)
    if max(room, 1) > router.capacity:
        return False
    crowded = hooks.on_offer != 0 and ask(hooks.on_offer, net, entry) != 0
    gone = 0
    while crowded or router.used + room > router.capacity:
        victim = ask(hooks.choose_victim, net, entry)
        if victim == entry:
            if gone:
                put_back(net, gone)
            return False
        if not is_resident(net, victim, row.node):
            raise PolicyError("choose_victim must return a cached content or the newcomer")
        take_out(net, victim)
        if router.used + room <= router.capacity:
            let_go(net, victim)
            break
        net.victims[gone] = victim
        gone += 1
    if gone:
        let_all_go(net, gone)
    if router.residents == router.most_slots:
        raise InputError(
            "a cache has too many contents that are not the workload's: use processes="
        )
    hold(net, entry)
    put_in(net, entry)
    if net.ttl > 0:
        watch_freshness(net, entry, fresh_until)
    if hooks.on_change:
        tell(hooks.on_change, net, entry)
    return True


@compiled
def put_in(net: State, entry: int) -> None:
    row = net.entries[entry]
    router, hooks = net.nodes[row.node], net.hooks[row.node]
    if hooks.on_insert:
        tell(hooks.on_insert, net, entry)
    row.cached = True
    router.used += room_for(net, entry)
    router.residents += 1


@seldom
def put_back(net: State, victims: int) -> None:
    for index in range(victims - 1, -1, -1):
        put_in(net, net.victims[index])


@seldom
def let_all_go(net: State, victims: int) -> None:
    for index in range(victims):
        let_go(net, net.victims[index])


@compiled
def take_out(net: State, entry: int) -> None:
    row = net.entries[entry]
    router, hooks = net.nodes[row.node], net.hooks[row.node]
    row.cached = False
    router.used -= room_for(net, entry)
    router.residents -= 1
    if hooks.on_remove:
        tell(hooks.on_remove, net, entry)


@compiled
def let_go(net: State, entry: int) -> None:
    if net.ttl > 0:
        stop_watching(net, entry)
    hook = net.hooks[net.entries[entry].node].on_change
    if hook:
        tell(hook, net, entry)
    release(net, entry)


@seldom
def evict(net: State, entry: int) -> None:
    """Remove a copy, if the entry has one."""
    if net.entries[entry].cached:
        take_out(net, entry)
        let_go(net, entry)


def holds(net: State, node: int, content: int) -> bool:
    entry = find(net, node, content)
    return entry != NONE and net.entries[entry].cached


@compiled
def is_resident(net: State, entry: int, node: int) -> bool:
    if not 0 <= entry < len(net.entries):
        return False
    return net.entries[entry].cached and net.entries[entry].node == node


@compiled
def set_cost(net: State, entry: int, q: float) -> None:
    """Record the router's best estimate of the time to fetch a content, for eviction to use."""
    net.costs[entry].q = q
    row = net.entries[entry]
    if row.cached and net.hooks[row.node].on_cost:
        tell(net.hooks[row.node].on_cost, net, entry)


@seldom
def watch_freshness(net: State, entry: int, until: float) -> None:
    """The copy is evicted when its alarm rings."""
    timer = new_packet(net)
    net.freshness[entry].until, net.freshness[entry].timer = until, timer
    net.alarms[timer].subject = entry
    net.timers += 1
    set_alarm(net, timer, STALE, until)


@seldom
def stop_watching(net: State, entry: int) -> None:
    cancel_alarm(net, net.freshness[entry].timer)
    free_packet(net, net.freshness[entry].timer)
    net.timers -= 1


def preload(net: State, node: int, content: int, size: int) -> None:
    entry = acquire(net, node, content)
    if not net.entries[entry].cached:
        net.entries[entry].size = size
        store(net, entry, net.now + net.ttl)
    release(net, entry)
