"""Least Hit Density (Beckmann, Chen and Cidon, NSDI 2018)."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from icnsim import names
from icnsim.compiled import compiled, number, record, table
from icnsim.engine.state import State, random
from icnsim.engine.store import room_for
from icnsim.errors import require_memory
from icnsim.policies.sampling import Random

if TYPE_CHECKING:
    from icnsim.engine.network import Network

CLASSES = 16
BIN_BITS = 2  # Ages are binned by the leading bits of their float: four bins to each doubling.
BINS = 32 << BIN_BITS
EDGES = ((np.arange(BINS + 1, dtype=np.int32) << 23 - BIN_BITS) + (127 << 23)).view(np.float32)
WIDTHS = np.diff(EDGES)
DECAY = 0.9
HORIZON = 100  # The greatest age worth telling apart, in multiples of the number of residents.
EXPLORER_SHARE, EXPLORER_CHANCE = 0.01, 1 / 32
EVENTS = record(hits="f4", evictions="f4")


@compiled
def bin_of(age: int) -> int:
    bits = int(np.float32(age + 1).view(np.int32))
    return min((bits - (127 << 23)) >> 23 - BIN_BITS, BINS - 1)


class Lhd(Random):
    """Of a sample, the content with the fewest expected hits per unit of room and time leaves.

    Each router counts hits and evictions by age, which is the number of look-ups since a content's
    last use, in classes by the ages of its last two hits. A hundredth of the cache holds
    explorers, which stay, so that great ages are seen too.

    It learns within a simulation's length, where its authors' code takes millions of requests.
    docs/policies.md lists the departures from that code.
    """

    class Options(names.Options):
        samples: int = Field(32, ge=1, le=2**20)
        period: int = Field(5000, ge=1, le=2**60)

    measures = False
    samples, period = number(int), number(int)
    routers = table(record(clock="i8", due="i8", exploring="i8", model="i8"), per="node")
    tags = table(record(used="i8", weight="f4", kind="i2", explorer="?"), per="slot")
    hit_ages = table(np.int64, per="entry")
    events = table(EVENTS, ndim=3)  # Per cache, class and bin.
    densities = table(np.float32, ndim=3)

    def attach(self, network: Network, nodes: list[int]) -> None:
        self.samples, self.period = self.options.samples, self.options.period
        caches = np.intersect1d(nodes, network.caches)
        require_memory(12 * len(caches) * CLASSES * BINS, f"lhd's {len(caches):,} models")
        self.routers["model"][caches], self.routers["due"] = np.arange(len(caches)), self.period
        self.events = np.zeros((len(caches), CLASSES, BINS), EVENTS)
        # Until the first fit, young contents and those with quick hits are preferred.
        guess = np.arange(1, CLASSES + 1)[:, None] / EDGES[:-1]
        self.densities = np.tile(guess.astype(np.float32), (len(caches), 1, 1))

    def on_request(self, net: State, entry: int, request: int) -> None:
        own = self.routers[net.entries[entry].node]
        own.clock += 1
        if own.clock == own.due:
            own.due += self.period
            self.fit(own.model)

    def on_hit(self, net: State, entry: int) -> None:
        node, tag = net.entries[entry].node, self.tags[self.slot_of[entry]]
        own = self.routers[node]
        age = own.clock - tag.used
        self.events[own.model, tag.kind, bin_of(age)].hits += 1
        horizon = HORIZON * net.nodes[node].residents
        doublings = (bin_of(horizon) - bin_of(age + self.hit_ages[entry])) >> BIN_BITS
        tag.used, tag.kind = own.clock, min(max(doublings + 1, 1), CLASSES - 1)
        self.hit_ages[entry] = age

    def on_insert(self, net: State, entry: int) -> None:
        node, room = net.entries[entry].node, max(room_for(net, entry), 1)
        own, tag = self.routers[node], self.tags[self.add(net, entry)]
        tag.used, tag.weight, tag.kind, self.hit_ages[entry] = own.clock, 1 / room, 0, 0
        has_room = own.exploring + room <= EXPLORER_SHARE * net.nodes[node].capacity
        tag.explorer = has_room and random(net) < EXPLORER_CHANCE
        own.exploring += room * tag.explorer

    def on_remove(self, net: State, entry: int) -> None:
        own, slot = self.routers[net.entries[entry].node], self.slot_of[entry]
        tag = self.tags[slot]
        self.events[own.model, tag.kind, bin_of(own.clock - tag.used)].evictions += 1
        own.exploring -= max(room_for(net, entry), 1) * tag.explorer
        self.tags[slot] = self.tags[self.discard(net, entry)]

    def choose_victim(self, net: State, newcomer: int) -> int:
        """The sample is the last content stored, and slots from a random start and stride."""
        node = net.entries[newcomer].node
        router, own = net.nodes[node], self.routers[node]
        densities, horizon = self.densities[own.model], HORIZON * router.residents
        tags = self.tags[router.first_slot : router.first_slot + router.residents]
        slot, after, least = len(tags) - 1, int(random(net) * len(tags)), 2**62
        stride = 1 + int(random(net) * (len(tags) - 1)) * (len(tags) > self.samples)
        for _ in range(min(self.samples, len(tags)) + 1):
            tag = tags[np.uint64(slot)]
            age = own.clock - tag.used
            density = densities[np.uint8(tag.kind), np.uint8(bin_of(age))] * tag.weight
            # Floats sort as their bits do, so one minimum finds the slot too, with no branch.
            bits = np.float32(density + np.float32(tag.explorer)).view(np.int32) * (age <= horizon)
            least = min(least, int(bits) << 31 | slot)
            slot, after = after, after + stride - len(tags) * (after + stride >= len(tags))
        return self.residents[router.first_slot + (least & 2**31 - 1)]

    def fit(self, model: int) -> None:
        """Density at an age = hits at greater ages / the time that contents live beyond it."""
        for kind in range(CLASSES):
            hits = ends = time = 0.0
            for bin in range(BINS - 1, -1, -1):
                seen = self.events[model, kind, bin]
                hits += seen.hits
                time += WIDTHS[bin] * (ends + (seen.hits + seen.evictions) / 2)
                ends += seen.hits + seen.evictions
                self.densities[model, kind, bin] = hits / time if ends > 1e-5 else 0.0
                seen.hits *= DECAY
                seen.evictions *= DECAY
