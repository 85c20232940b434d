"""Each router's cached contents side by side, for policies that draw candidates by chance."""

import numpy as np

from icnsim.compiled import table
from icnsim.engine.policy import CompiledEviction
from icnsim.engine.state import State, random


class Random(CompiledEviction):
    """A content drawn uniformly leaves."""

    stochastic = True
    residents = table(np.int32, per="slot")  # A router's fill its first slots.
    slot_of = table(np.int64, per="entry")

    def on_insert(self, net: State, entry: int) -> None:
        self.add(net, entry)

    def on_remove(self, net: State, entry: int) -> None:
        self.discard(net, entry)

    def choose_victim(self, net: State, newcomer: int) -> int:
        router = net.nodes[net.entries[newcomer].node]
        return self.residents[router.first_slot + int(random(net) * router.residents)]

    def add(self, net: State, entry: int) -> int:
        """Give a newcomer the first free slot, and return that."""
        router = net.nodes[net.entries[entry].node]
        slot = self.slot_of[entry] = router.first_slot + router.residents
        self.residents[slot] = entry
        return slot

    def discard(self, net: State, entry: int) -> int:
        """Move the last resident into the slot of one that has left. Returns its old slot."""
        router = net.nodes[net.entries[entry].node]
        hole, last = self.slot_of[entry], router.first_slot + router.residents
        self.residents[hole] = self.residents[last]
        self.slot_of[self.residents[last]] = hole
        return last
