"""Compiled policies that pass each hook on to a user's Python object.

A hook reaches Python through a relay, a closure for one router that turns row numbers into
names, and checks the answer and turns it back.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from icnsim.compiled import ask_python, compiled, record, table, tell_python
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
        if self.part != "forwarding":
            nodes = np.intersect1d(nodes, network.caches).tolist()
        network.remember(nodes, REMEMBERED)
        seed = int(network.settings.stream("policy").integers(2**63))
        for node in nodes:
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


def _by_id(method: Relay, ids: list[str]) -> Relay:
    return lambda content: method(ids[content])


class EvictionAdapter(Adapter, CompiledEviction):
    required = "choose_victim"
    notices = ("on_request", "on_hit", "on_insert", "on_remove")
    methods: ClassVar = {name: name for name in (*notices, required)}
    relays = _addresses(*methods, "reject")

    def connect(self, network: "Network", user: Any) -> dict[str, Relay]:
        ids, rows, choose = network.workload.ids, network.workload.rows, user.choose_victim
        wanted = "it must return the id of a cached content or of the newcomer"

        def choose_victim(newcomer: int) -> int:
            victim = choose(ids[newcomer])
            try:
                return rows[victim]
            except (KeyError, TypeError):
                raise self.illegal(user, victim, f"{wanted}, as text") from None

        def reject(victim: int) -> None:
            raise self.illegal(user, ids[victim], wanted)

        relays = {name: _by_id(getattr(user, name), ids) for name in self.notices}
        return relays | {"choose_victim": choose_victim, "reject": reject}

    def on_request(self, net: State, entry: int, request: int) -> None:
        row = net.entries[entry]
        tell_python(self.relays[row.node].on_request, row.content)

    def on_hit(self, net: State, entry: int) -> None:
        row = net.entries[entry]
        tell_python(self.relays[row.node].on_hit, row.content)

    def on_insert(self, net: State, entry: int) -> None:
        row = net.entries[entry]
        tell_python(self.relays[row.node].on_insert, row.content)

    def on_remove(self, net: State, entry: int) -> None:
        row = net.entries[entry]
        tell_python(self.relays[row.node].on_remove, row.content)

    def choose_victim(self, net: State, newcomer: int) -> int:
        row = net.entries[newcomer]
        content = ask_python(self.relays[row.node].choose_victim, row.content)
        victim = find(net, row.node, content)
        if victim != newcomer and (victim == NONE or not net.entries[victim].cached):
            tell_python(self.relays[row.node].reject, content)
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

        return {"on_request": _by_id(user.on_request, ids), "admit": admit}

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
