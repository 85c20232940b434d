"""INFORM with its phases (Chiocchetti, Perino, Carofiglio, Rossi and Rossini, 2013)."""

from typing import TYPE_CHECKING, Any

from pydantic import Field

from icnsim.compiled import header, number, record, table
from icnsim.engine.forwarding import send_interest
from icnsim.engine.policy import Policy
from icnsim.engine.routes import is_eligible
from icnsim.engine.state import DATA, NONE, State
from icnsim.policies.learned.q_routing import QRouting

if TYPE_CHECKING:
    from icnsim.engine.network import Network


class Inform(QRouting):
    """Epsilon-greedy Q-routing, or with `phases` the published protocol."""

    class Options(QRouting.Options):
        phases: bool = False
        explore: int = Field(50, ge=1, lt=2**31)  # Interests for one content at one router.
        exploit: int = Field(100, ge=1, lt=2**31)
        delta: float = Field(0.1, ge=0)

    @classmethod
    def create(cls, options: Any) -> Policy:
        return (Phases if options.phases else QRouting)(options)


class Phases(QRouting):
    """Each content alternates between two phases. There are no Acks: Data carries the sender's Q.

    For `explore` Interests a router sends to the best face and to a random other. Then it sends
    only to what has become the best, for `exploit` Interests or until that face's Q has moved by
    the share `delta`.
    """

    learns = False
    upstream_q = header(float)
    phases = table(record(face="i4", left="i4", q="f4", exploring="?"), per="entry")
    explore, exploit, delta = number(int), number(int), number(float)

    def attach(self, network: Network, nodes: list[int]) -> None:
        super().attach(network, nodes)
        options = self.options
        self.explore, self.exploit, self.delta = options.explore, options.exploit, options.delta

    def prepare_route(self, net: State, entry: int) -> None:
        self.forget(entry)
        self.phases[entry].left, self.phases[entry].exploring = 0, False

    def forward(self, net: State, pit: int, packet: int) -> int:
        entry, interest = net.pits[pit].entry, net.packets[packet]
        phase = self.phases[entry]
        if phase.left == 0 or (
            not phase.exploring
            and abs(self.q(net, entry, phase.face) - phase.q) > self.delta * phase.q
        ):
            phase.exploring = not phase.exploring
            phase.left = self.explore if phase.exploring else self.exploit
            phase.face = self.best_face(net, entry, packet)
            phase.q = self.q(net, entry, phase.face)
        phase.left -= 1
        best = (
            phase.face
            if is_eligible(net, interest, phase.face)
            else self.best_face(net, entry, packet)
        )
        send_interest(net, pit, packet, best)
        other = self.other_face(net, packet, best) if phase.exploring else NONE
        if other != NONE:
            send_interest(net, pit, packet, other)
        return 1

    def on_outcome(self, net: State, entry: int, packet: int, delay: float) -> None:
        data = net.packets[packet]
        if data.kind == DATA:
            delay = net.faces[data.face].round_trip + self.upstream_q[packet]
        self.take_outcome(net, entry, packet, delay)
        self.upstream_q[packet] = net.costs[entry].q
