"""Forwarding that leaves the shortest path only where that pays."""

from typing import TYPE_CHECKING

from pydantic import Field

from icnsim.compiled import number, record, table
from icnsim.engine.routes import route, shortest_q
from icnsim.engine.state import DATA, NONE, State
from icnsim.learning.layout import WAYS
from icnsim.policies.learned.q_routing import ExplorationOptions, Learner, QRouting

if TYPE_CHECKING:
    from icnsim.engine.network import Network

MOST_CREDIT = 100  # Round trips to the custodian, so that old gains do not pay for long losses.


class ThriftOptions(ExplorationOptions):
    allowance: float = Field(0.012, ge=0, le=100)  # The share of the delay that may be risked.


class Thrifty(Learner):
    """A learner without Acks, which keeps an account of the time that its detours have saved.

    A detour, greedy or exploring, is open to a router that is in credit. It stakes the Q of the
    shortest path, and wins that back with what it has saved or lost against it. Every fetch adds
    the `allowance` of its delay, shared among its hops. So in the long run detours add at most that
    share to the delay, as in conservative bandits (Wu, Shariff, Lattimore and Szepesvari, 2016).
    """

    learns = False
    most_ways = WAYS

    credits = table(float, per="node")
    detours = table(record(face="i4", stake="f4", sent="f8"), per="entry")
    usual = table(float, per="face")  # The mean excess of recent fetches by the shortest path.
    allowance = number(float)

    def attach(self, network: Network, nodes: list[int]) -> None:
        super().attach(network, nodes)
        self.allowance = self.options.allowance

    def choose_face(self, net: State, entry: int, packet: int) -> int:
        interest, detour = net.packets[packet], self.detours[entry]
        self.on_miss(net, entry, packet)
        shortest = route(net, interest.node, interest.custodian).face
        if self.credits[interest.node] <= 0 or self.is_on_detour(net, entry):
            return shortest
        face = self.other_face(net, packet, shortest) if self.explores(net, interest.node) else NONE
        if face == NONE:
            face = self.best_face(net, entry, packet)
        if face != shortest:
            # Bad luck with one content must not pass for a gain of its detour.
            excess = min(self.excess(net, entry, shortest), max(self.usual[shortest], 0.0))
            detour.stake = self.with_excess(net, entry, shortest, excess)
            detour.face, detour.sent = face, net.now
            self.credits[interest.node] -= detour.stake
        return face

    def is_on_detour(self, net: State, entry: int) -> bool:
        detour, pit = self.detours[entry], net.entries[entry].pit
        return detour.stake > 0 and pit != NONE and net.pits[pit].opened <= detour.sent

    def take_outcome(self, net: State, entry: int, packet: int, delay: float) -> None:
        """A detour that comes round in a circle ends with the first Data, by whichever face."""
        answer, detour = net.packets[packet], self.detours[entry]
        node, face = answer.node, answer.face
        if self.is_on_detour(net, entry):
            face, delay = detour.face, net.now - detour.sent
            self.credits[node] += 2 * detour.stake - delay
            detour.stake = 0
        elif face == route(net, node, answer.custodian).face and answer.waypoint == NONE:
            excess = delay - shortest_q(net, face, answer.custodian)
            self.usual[face] += (excess - self.usual[face]) / 64
        if answer.waypoint == NONE and net.entries[entry].pit != NONE:
            self.learn(net, entry, packet, face, delay)
        most = MOST_CREDIT * 2 * route(net, node, answer.custodian).distance
        part = delay / max(answer.hops, 1) if answer.kind == DATA else 0.0
        self.credits[node] = min(self.credits[node] + self.allowance * part, most)
        self.publish_lowest(net, entry, delay)


class ThriftyQRouting(Thrifty, QRouting):
    class Options(ThriftOptions, QRouting.Options):
        pass
