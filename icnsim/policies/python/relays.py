"""Relays: callables for one router, by which compiled hooks reach a user's Python object.

A relay turns row numbers into names for the user's method, then checks its answer and turns that
back. One that shows a packet returns a pair of numbers as one: its answer, and its fields' place.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from icnsim.engine.state import NONE
from icnsim.errors import PolicyError
from icnsim.policies.python.packets import Data, Interest, Journey, Sealed

if TYPE_CHECKING:
    from icnsim.engine.network import Network
    from icnsim.policies.python.bridge import Bridge

Relay = Callable[..., Any]
YES_OR_NO = "it must return True or False"


class Relays:
    """Each method makes the relay of the user's method of that name."""

    def __init__(self, network: Network, bridge: Bridge, user: Any) -> None:
        self.network, self.bridge, self.user = network, bridge, user
        self.ids, self.cargo = network.contents.ids, bridge.cargo
        self.faces = user.router._faces
        self.peers = {face: name for name, face in self.faces.items()} | {NONE: None}

    def make(self, name: str) -> Relay:
        """Methods that take only a content are called directly, since a request can take ten."""
        return getattr(self, name)() if hasattr(self, name) else getattr(self.user, name)

    def illegal(self, method: str, answer: Any, wanted: str) -> PolicyError:
        where = f"{type(self.user).__name__}.{method} returned {answer!r}"
        return PolicyError(f"{where} at router {self.user.router.name}: {wanted}")

    def with_interest(self, name: str, convert: Callable[[str, Any], int] | None) -> Relay:
        method, ids, peers = getattr(self.user, name), self.ids, self.peers
        kept, keep = self.cargo.kept, self.cargo.keeper()

        def relay(place: int, content: int, face: int, hops: int, size: int, ahead: bool) -> int:
            interest, before = Interest(), kept[place]
            interest.content = ids[content]
            interest.face = peers[face]
            interest.hops = hops
            interest.size_bytes = size
            interest.prefetch = ahead
            interest.fields = before.copy()
            answer = method(interest)
            try:
                if interest.fields != before:
                    place = keep(interest.fields)
            except ValueError:  # An array has taken a number's place.
                place = keep(interest.fields)
            return convert(name, answer) << 32 | place if convert else place

        return relay

    def yes_or_no(self, method: str, answer: Any) -> int:
        if answer not in (True, False):
            raise self.illegal(method, answer, YES_OR_NO)
        return int(answer)

    def waypoint(self, method: str, answer: Any) -> int:
        if answer is not None and str(answer) not in self.network.numbers:
            raise self.illegal(method, answer, "it must return a node, or None")
        return 0 if answer is None else 1 + self.network.node(answer)

    def on_interest(self) -> Relay:
        return self.with_interest("on_interest", None)

    def looks_up(self) -> Relay:
        return self.with_interest("looks_up", self.yes_or_no)

    def forward_again(self) -> Relay:
        return self.with_interest("forward_again", self.yes_or_no)

    def choose_waypoint(self) -> Relay:
        return self.with_interest("choose_waypoint", self.waypoint)

    def on_data(self) -> Relay:
        method, ids, peers, names = self.user.on_data, self.ids, self.peers, self.network.names
        kept, keep = self.cargo.kept, self.cargo.keeper()

        def relay(place: int, content: int, face: int, source: int, *rest: Any) -> int:
            data = Data()
            data.content, data.face, data.source = ids[content], peers[face], names[source]
            data.hops, data.delay_ms, data.prefetch = rest
            data.fields = kept[place].copy()
            method(data)
            return keep(data.fields) if data.fields else 0

        return relay

    def admit(self) -> Relay:
        method, ids, kept, keep = self.user.admit, self.ids, self.cargo.kept, self.cargo.keeper()

        def relay(place: int, content: int, hops: int, behind: int, ahead: int, far: bool) -> int:
            journey, before = Journey(), kept[place]
            journey.hops = hops
            journey.caches_behind = behind
            journey.caches_ahead = ahead
            journey.from_custodian = far
            journey.fields = before.copy()
            answer = method(ids[content], journey)
            try:
                if journey.fields != before:
                    place = keep(journey.fields)
            except ValueError:
                place = keep(journey.fields)
            if answer is False:
                return place
            return (answer is True or self.yes_or_no("admit", answer)) << 32 | place

        return relay

    def choose_face(self) -> Relay:
        """It is given the eligible faces in the bridge's list, and leaves the chosen ones there."""
        ids, eligible, peers = self.ids, memoryview(self.bridge.eligible), self.peers

        def relay(content: int, count: int) -> int:
            neighbours = [peers[face] for face in eligible[:count]]
            answer = self.user.choose_face(ids[content], neighbours.copy())
            if answer in neighbours:
                eligible[0] = self.faces[answer]
                return 1
            several = answer if isinstance(answer, list | tuple | set | frozenset) else ()
            if not several or any(one not in neighbours for one in several):
                wanted = f"it must return one of {neighbours}, or a list of several"
                raise self.illegal("choose_face", answer, wanted)
            chosen = [self.faces[one] for one in neighbours if one in several]
            for place, face in enumerate(chosen):
                eligible[place] = face
            return len(chosen)

        return relay

    def on_outcome(self) -> Relay:
        method, ids, peers = self.user.on_outcome, self.ids, self.peers
        return lambda content, face, delay_s: method(ids[content], peers[face], 1000 * delay_s)

    def on_link(self) -> Relay:
        return lambda face, up: self.user.on_link(self.peers[face], up)

    def on_message(self) -> Relay:
        def relay(packet: int, face: int) -> None:
            payload = self.cargo.payloads.pop(packet)
            payload = payload.copy() if type(payload) is Sealed else payload
            self.user.on_message(self.peers[face], payload)

        return relay

    def on_timer(self) -> Relay:
        return self.user.router._ring

    def find_victim(self) -> Relay:
        """For an answer of `choose_victim` that is not the very object that was handed out."""
        wanted = "it must return the id of a cached content or of the newcomer"

        def relay(newcomer: int) -> int:
            victim = self.bridge.answers.pop()
            if not isinstance(victim, str) or (row := self.network.contents.find(victim)) == NONE:
                raise self.illegal("choose_victim", victim, f"{wanted}, as text")
            if row != newcomer and not self.user.router.holds(victim):
                raise self.illegal("choose_victim", victim, wanted)
            return row

        return relay

    def hold_answer(self) -> Relay:
        return self.bridge.answers.append
