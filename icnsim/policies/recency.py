"""Eviction by order of arrival or use, in one queue."""

from icnsim.engine.state import State
from icnsim.policies.queues import Queued


class Fifo(Queued):
    """The earliest stored leaves."""

    def on_insert(self, net: State, entry: int) -> None:
        self.append(self.queue(net, entry, 0), entry)

    def choose_victim(self, net: State, newcomer: int) -> int:
        return self.queue(net, newcomer, 0).front

    def on_remove(self, net: State, entry: int) -> None:
        self.unlink(self.queue(net, entry, 0), entry)


class Lru(Fifo):
    """The least recently used leaves."""

    def on_hit(self, net: State, entry: int) -> None:
        self.on_remove(net, entry)
        self.on_insert(net, entry)
