"""Compiled policies that pass each hook on to a user's Python object.

A hook reaches Python through a relay, a callable for one router. Most relays turn row numbers
into names for the user's method, then check its answer and turn that back.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from icnsim.compiled import ask_python, compiled, record, table, tell_python
from icnsim.compiled.objects import call_object, drop_object
from icnsim.engine.entries import find
from icnsim.engine.policy import CompiledAdmission, CompiledEviction, CompiledForwarding, Policy
from icnsim.engine.routes import is_eligible, route
from icnsim.engine.state import NONE, State
from icnsim.engine.view import Router
from icnsim.errors import InputError, PolicyError
from icnsim.policies.catalogue import PARTS

if TYPE_CHECKING:
    from icnsim.engine.network import Network

Relay = Callable[..., Any]
REMEMBERED = 1000  # Contents outside the cache whose measured delay a router keeps.


class Journey(NamedTuple):
    """Where Data is on its way back."""

    hops: int  # Links crossed since the node that answered.
    caches_behind: int  # Caches passed since then.
    caches_ahead: int  # Caches between here and the router that asked first.
    from_custodian: bool


class Adapter:
    """What the three adapters share."""

    part: ClassVar[str]
    required: ClassVar[str]
    methods: ClassVar[dict[str, str]]  # For each of the engine's hooks, the user's method.
    relays: Any  # Per router, the address of each relay.
    measures = True

    def __init__(self, kind: Any, options: Any) -> None:
        Policy.__init__(self, options)  # type: ignore[arg-type]
        self.kind, self.keywords = kind, dict(options)
        self.stochastic, self.oracle = kind.stochastic, kind.oracle
        self.kept: list[dict[str, Relay]] = []  # An address alone keeps nothing alive.
        if self.required not in self.hooks():
            raise InputError(f"{kind.__name__} must define {self.required}")

    def hooks(self) -> list[str]:
        base = next(base for base in reversed(self.kind.__mro__) if "adapter" in vars(base))
        methods = self.methods.items()
        return [hook for hook, name in methods if getattr(self.kind, name) != getattr(base, name)]

    def attach(self, network: "Network", nodes: list[int]) -> None:
        decides = nodes if self.part == "forwarding" else np.intersect1d(nodes, network.caches)
        self.nodes = list(map(int, decides))
        network.remember(self.nodes, REMEMBERED)

    def start(self, network: "Network", nodes: list[int]) -> None:
        seed = int(network.settings.stream("policy").integers(2**63))
        for node in self.nodes:
            user = self.kind.__new__(self.kind)
            user.router = Router(network, node)
            user.rng = np.random.default_rng([seed, list(PARTS).index(self.part), node])
            user.__init__(**self.keywords)
            self.kept.append(self.connect(network, user))
            for name, relay in self.kept[-1].items():
                self.relays[name][node] = id(relay)

    def connect(self, network: "Network", user: Any) -> dict[str, Relay]:
        raise NotImplementedError

    def illegal(self, user: Any, answer: Any, wanted: str) -> PolicyError:
        method = f"{self.kind.__name__}.{self.required}"
        return PolicyError(f"{method} returned {answer!r} at router {user.router.name}: {wanted}")


def _addresses(*names: str) -> Any:
    return table(record(**dict.fromkeys(names, "i8")), per="node")


class EvictionAdapter(Adapter, CompiledEviction):
    """Calls the user's methods directly, since a request can take ten such calls.

    A victim's id is usually the very object that it came in as, so `hints` remembers each
    newcomer's entry by that object's address. This spares a look-up among all the ids.
    """

    required = "choose_victim"
    methods: ClassVar = {
        name: name for name in ("on_request", "on_hit", "on_insert", "on_remove", required)
    }
    relays = _addresses(*methods, "keep", "row_of_kept", "reject")
    ids = table(np.int64)  # The address of each content's id.
    hints = table(np.int32)

    def attach(self, network: "Network", nodes: list[int]) -> None:
        super().attach(network, nodes)
        self.ids = np.fromiter(map(id, network.workload.ids), np.int64)
        slots = int(network.net.nodes["slots"][nodes].sum())
        self.hints = np.zeros(8 << min(slots, network.workload.requests).bit_length(), np.int32)

    def connect(self, network: "Network", user: Any) -> dict[str, Relay]:
        ids, rows, kept = network.workload.ids, network.workload.rows, list[Any]()
        wanted = "it must return the id of a cached content or of the newcomer"

        def row_of_kept() -> int:
            victim = kept.pop()
            if not isinstance(victim, str) or victim not in rows:
                raise self.illegal(user, victim, f"{wanted}, as text")
            return rows[victim]

        def reject(victim: int) -> None:
            raise self.illegal(user, ids[victim], wanted)

        relays = {name: getattr(user, name) for name in self.methods}
        return relays | {"keep": kept.append, "row_of_kept": row_of_kept, "reject": reject}

    def notify(self, method: int, content: int) -> None:
        drop_object(call_object(method, self.ids[content]))

    def on_request(self, net: State, entry: int, request: int) -> None:
        self.notify(self.relays[net.entries[entry].node].on_request, net.entries[entry].content)

    def on_hit(self, net: State, entry: int) -> None:
        self.notify(self.relays[net.entries[entry].node].on_hit, net.entries[entry].content)

    def on_insert(self, net: State, entry: int) -> None:
        self.notify(self.relays[net.entries[entry].node].on_insert, net.entries[entry].content)

    def on_remove(self, net: State, entry: int) -> None:
        self.notify(self.relays[net.entries[entry].node].on_remove, net.entries[entry].content)

    def hint_for(self, node: int, address: int) -> int:
        return (((address * 0x2545F4914F6CDD1D) >> 30) + node) & (len(self.hints) - 1)

    def choose_victim(self, net: State, newcomer: int) -> int:
        node, offered = net.entries[newcomer].node, self.ids[net.entries[newcomer].content]
        relays = self.relays[node]
        self.hints[self.hint_for(node, offered)] = newcomer
        answer = call_object(relays.choose_victim, offered)
        victim = self.hints[self.hint_for(node, answer)]
        row = net.entries[victim]
        is_candidate = victim == newcomer or (row.cached and row.node == node)
        if is_candidate and self.ids[row.content] == answer:
            drop_object(answer)
            return victim
        drop_object(call_object(relays.keep, answer))
        drop_object(answer)
        content = ask_python(relays.row_of_kept)
        victim = find(net, node, content)
        if victim != newcomer and (victim == NONE or not net.entries[victim].cached):
            tell_python(relays.reject, content)
        return victim


class AdmissionAdapter(Adapter, CompiledAdmission):
    required = "admit"
    methods: ClassVar = {"looks_up": "on_request", "admit": "admit"}
    relays = _addresses(*methods.values())

    def connect(self, network: "Network", user: Any) -> dict[str, Relay]:
        ids = network.workload.ids

        def admit(content: int, *journey: Any) -> bool:
            answer = user.admit(ids[content], Journey._make(journey))
            if answer not in (True, False):
                raise self.illegal(user, answer, "it must return True or False")
            return bool(answer)

        return {"on_request": lambda content: user.on_request(ids[content]), "admit": admit}

    def looks_up(self, net: State, packet: int) -> int:
        interest = net.packets[packet]
        tell_python(self.relays[interest.node].on_request, interest.content)
        return 1

    def admit(self, net: State, packet: int, pit: int) -> int:
        data = net.packets[packet]
        relay, ahead = self.relays[data.node].admit, net.pits[pit].caches
        from_custodian = data.source == data.custodian
        return ask_python(relay, data.content, data.hops, data.caches, ahead, from_custodian)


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


class ForwardingAdapter(Adapter, CompiledForwarding):
    required = "choose_face"
    methods: ClassVar = {name: name for name in (required, "on_outcome")}
    relays = _addresses(*methods)
    eligible = table(np.int32, per="face")

    def connect(self, network: "Network", user: Any) -> dict[str, Relay]:
        ids, eligible, router = network.workload.ids, memoryview(self.eligible), user.router
        own = network.faces_of(network.node(router.name))
        names = dict(zip(own, router.neighbours, strict=True))

        def choose_face(content: int, count: int) -> int:
            neighbours = [names[face] for face in eligible[:count]]
            answer = user.choose_face(ids[content], neighbours.copy())
            if answer not in neighbours:
                raise self.illegal(user, answer, f"it must return one of {neighbours}")
            return eligible[neighbours.index(answer)]

        def on_outcome(content: int, face: int, delay_s: float) -> None:
            user.on_outcome(ids[content], names[face], 1000 * delay_s)

        return {"choose_face": choose_face, "on_outcome": on_outcome}

    def choose_face(self, net: State, entry: int, packet: int) -> int:
        row, count = net.entries[entry], list_eligible(net, packet, self.eligible)
        return ask_python(self.relays[row.node].choose_face, row.content, count)

    def on_outcome(self, net: State, entry: int, packet: int, delay: float) -> None:
        row = net.entries[entry]
        tell_python(self.relays[row.node].on_outcome, row.content, net.packets[packet].face, delay)
