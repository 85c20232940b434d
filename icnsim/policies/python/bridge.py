"""The compiled policy that passes each hook on to a user's Python object, one for each router."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from icnsim.compiled import ask_python, compiled, number, part, record, table, tell_python
from icnsim.compiled.objects import call_object, drop_object
from icnsim.compiled.vectors import scramble
from icnsim.engine.entries import find
from icnsim.engine.forwarding import send_interest
from icnsim.engine.policy import CompiledAdmission, CompiledEviction, CompiledForwarding
from icnsim.engine.routes import is_eligible, route
from icnsim.engine.state import HOOK_NAMES, NONE, PREFETCH, State
from icnsim.policies.python.actor import Actor
from icnsim.policies.python.packets import Cargo
from icnsim.policies.python.relays import Relay, Relays

if TYPE_CHECKING:
    from icnsim.engine.contents import Batch
    from icnsim.engine.network import Network

REMEMBERED = 1000  # Contents outside the cache whose measured delay a router keeps.
STREAMS = ("forwarding", "admission", "eviction", "scheme")
METHODS = (
    *("on_interest", "on_data", "on_message", "on_link"),
    *("choose_waypoint", "choose_face", "forward_again", "on_outcome"),
    *("looks_up", "admit"),
    *("on_request", "on_hit", "on_insert", "choose_victim", "on_remove"),
)
RELAYS = (*METHODS, "on_timer", "find_victim", "hold_answer")


@compiled
def list_eligible(net: State, packet: int, faces: Any) -> int:
    """Write the faces that an Interest may take, the shortest path's first, and count them."""
    interest = net.packets[packet]
    faces[0], count = route(net, interest.node, interest.custodian).face, 1
    for face in range(net.nodes[interest.node].first_face, net.nodes[interest.node].end_face):
        if face != faces[0] and is_eligible(net, interest, face):
            faces[count] = face
            count += 1
    return count


class Bridge(CompiledForwarding, CompiledAdmission, CompiledEviction):
    """It has a hook for each of `methods`, which are those of the user's class that are in use.

    A victim's id is usually the very object that it came in as, so `hints` remembers each
    newcomer's entry by that object's address. This spares a look-up among all the ids.
    """

    hook_names: ClassVar[tuple[str, ...]] = HOOK_NAMES  # type: ignore[assignment]
    routes_anywhere = True

    cargo = part(Cargo)
    relays = table(record(**dict.fromkeys(RELAYS, "i8")), per="node")  # Their addresses.
    ids = table(np.int64, per="content")  # The address of each id.
    hints = table(np.int32)
    counts_demand = number(bool)  # Else `on_request` sees every look-up, as an admission's does.
    eligible = table(np.int32, per="face")

    def __init__(self, kind: Any, options: Any, part: str, methods: Collection[str]) -> None:
        super().__init__(options)
        self.kind, self.part, self.methods = kind, part, methods
        self.stochastic, self.oracle = kind.stochastic, kind.oracle
        self.counts_demand = part != "admission"
        self.answers: list[Any] = []
        self.kept: list[Relay] = []  # An address alone keeps nothing alive.

    def hooks(self) -> list[str]:
        hooks = {"forward" if name == "choose_face" else name for name in self.methods}
        if "on_request" in hooks and not self.counts_demand:
            hooks = hooks - {"on_request"} | {"looks_up"}
        return [*hooks, "on_message", "on_timer"]

    def attach(self, network: Network, nodes: list[int]) -> None:
        anywhere = self.part in ("forwarding", "scheme")
        self.nodes = nodes if anywhere else np.intersect1d(nodes, network.caches).tolist()
        network.remember(self.nodes, REMEMBERED)
        self.cargo = network.shared(Cargo, Cargo)
        slots = min(int(network.net.nodes["slots"][nodes].sum()), max(network.net.requests, 1000))
        self.hints = np.zeros(8 << slots.bit_length(), np.int32)

    def add_contents(self, network: Network, batch: Batch) -> None:
        self.ids[batch.rows] = np.fromiter(map(id, network.contents.ids[batch.rows]), np.int64)

    def start(self, network: Network, nodes: list[int]) -> None:
        seed = int(network.settings.stream("policy").integers(2**63))
        for node in self.nodes:
            user = self.kind.__new__(self.kind)
            user.router = Actor(network, node, self)
            user.rng = np.random.default_rng([seed, STREAMS.index(self.part), node])
            user.__init__(**dict(self.options))
            relays = Relays(network, self, user)
            for name in (*self.methods, *RELAYS[len(METHODS) :]):
                self.kept.append(relays.make(name))
                self.relays[name][node] = id(self.kept[-1])

    def show(self, net: State, relay: int, packet: int) -> int:
        interest, place = net.packets[packet], self.cargo.place[packet]
        ahead = interest.purpose == PREFETCH
        answer = ask_python(
            relay, place, interest.content, interest.face, interest.hops, interest.size, ahead
        )
        return self.unpack(packet, answer)

    def unpack(self, packet: int, answer: int) -> int:
        self.cargo.place[packet], self.cargo.passing = answer & 0xFFFFFFFF, NONE
        return answer >> 32

    def notify(self, relay: int, content: int) -> None:
        """Of the cache, whose policy may be in the middle of a change."""
        if relay:
            self.cargo.storing += 1
            drop_object(call_object(relay, self.ids[content]))
            self.cargo.storing -= 1

    def on_interest(self, net: State, entry: int, packet: int) -> None:
        relay = self.relays[net.entries[entry].node].on_interest
        if relay:
            self.show(net, relay, packet)

    def on_data(self, net: State, packet: int, pit: int) -> None:
        data, place = net.packets[packet], self.cargo.place[packet]
        relay = self.relays[data.node].on_data
        if relay and (pit != NONE or data.node == data.receiver):
            delay_ms, ahead = 1000 * (net.now - data.sent), data.purpose >= PREFETCH
            self.cargo.passing = packet
            answer = ask_python(
                relay, place, data.content, data.face, data.source, data.hops, delay_ms, ahead
            )
            self.unpack(packet, answer)

    def on_link(self, net: State, face: int) -> None:
        relay = self.relays[net.faces[face].node].on_link
        if relay:
            tell_python(relay, face, net.faces[face].up)

    def on_message(self, net: State, packet: int) -> None:
        relay = self.relays[net.packets[packet].node].on_message
        if relay:
            tell_python(relay, packet, net.packets[packet].face)

    def on_timer(self, net: State, node: int, subject: int) -> None:
        tell_python(self.relays[node].on_timer, subject)

    def choose_waypoint(self, net: State, entry: int, packet: int) -> int:
        relay = self.relays[net.entries[entry].node].choose_waypoint
        return self.show(net, relay, packet) - 1 if relay else NONE

    def forward(self, net: State, pit: int, packet: int) -> int:
        interest = net.packets[packet]
        relay, count = self.relays[interest.node].choose_face, 1
        eligible = list_eligible(net, packet, self.eligible)
        if relay:
            count = ask_python(relay, interest.content, eligible)
        for place in range(count):
            send_interest(net, pit, packet, self.eligible[place])
        return 1

    def forward_again(self, net: State, pit: int, packet: int) -> int:
        relay = self.relays[net.packets[packet].node].forward_again
        return self.show(net, relay, packet) if relay else net.packets[packet].retries > 0

    def on_outcome(self, net: State, entry: int, packet: int, delay: float) -> None:
        row = net.entries[entry]
        relay = self.relays[row.node].on_outcome
        if relay:
            tell_python(relay, row.content, net.packets[packet].face, delay)

    def looks_up(self, net: State, packet: int) -> int:
        relays = self.relays[net.packets[packet].node]
        looks = self.show(net, relays.looks_up, packet) if relays.looks_up else 1
        if looks and not self.counts_demand:
            self.notify(relays.on_request, net.packets[packet].content)
        return looks

    def admit(self, net: State, packet: int, pit: int) -> int:
        data, place = net.packets[packet], self.cargo.place[packet]
        relay, ahead = self.relays[data.node].admit, net.pits[pit].caches
        self.cargo.passing = packet
        answer = ask_python(
            relay, place, data.content, data.hops, data.caches, ahead, data.from_custodian
        )
        return self.unpack(packet, answer)

    def on_request(self, net: State, entry: int, request: int) -> None:
        self.notify(self.relays[net.entries[entry].node].on_request, net.entries[entry].content)

    def on_hit(self, net: State, entry: int) -> None:
        self.notify(self.relays[net.entries[entry].node].on_hit, net.entries[entry].content)

    def on_insert(self, net: State, entry: int) -> None:
        self.notify(self.relays[net.entries[entry].node].on_insert, net.entries[entry].content)

    def on_remove(self, net: State, entry: int) -> None:
        self.cargo.leaving = entry
        self.notify(self.relays[net.entries[entry].node].on_remove, net.entries[entry].content)
        self.cargo.leaving = NONE

    def hint_for(self, node: int, address: int) -> int:
        return (scramble(address) + node) & (len(self.hints) - 1)

    def choose_victim(self, net: State, newcomer: int) -> int:
        node, content = net.entries[newcomer].node, net.entries[newcomer].content
        relays = self.relays[node]
        self.hints[self.hint_for(node, self.ids[content])] = newcomer
        self.cargo.storing += 1
        answer = call_object(relays.choose_victim, self.ids[content])
        self.cargo.storing -= 1
        victim = self.hints[self.hint_for(node, answer)]
        row = net.entries[victim]
        is_candidate = victim == newcomer or (row.cached and row.node == node)
        if not (is_candidate and self.ids[row.content] == answer):
            drop_object(call_object(relays.hold_answer, answer))
            drop_object(answer)
            return find(net, node, ask_python(relays.find_victim, content))
        drop_object(answer)
        return victim
