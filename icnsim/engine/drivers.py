"""The two ways in which SimPy drives the same router logic, with the same results."""

from collections.abc import Generator
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import simpy

from icnsim.compiled import native
from icnsim.engine.calendar import next_order, next_time, take_next
from icnsim.engine.clock import PACKETS, REQUESTS
from icnsim.engine.loop import burst, handle, is_finished, issue, next_request_time
from icnsim.engine.state import ADVERT, FRESHNESS_TIMER, PACKET_KINDS

if TYPE_CHECKING:
    from icnsim.engine.network import Network

Process: TypeAlias = Generator[simpy.Event, Any, None]


class Driver:
    """`done` happens when every request has ended and the network has drained."""

    def __init__(self, network: "Network") -> None:
        self.network, self.env, self.net = network, network.env, network.net
        self.is_finished = native(is_finished)
        self.done = self.env.event()
        self.routing = False  # Compiled code is running, or is paused in a Python policy.

    def collect(self) -> None:
        """Take charge of the packets that routers have just sent."""


class Burst(Driver):
    """One process runs the compiled loop up to SimPy's next event, then yields."""

    def __init__(self, network: "Network") -> None:
        super().__init__(network)
        self.burst = native(burst)
        self.env.process(self.run())

    def run(self) -> Process:
        env, net = self.env, self.net
        yield env.at(env.now, PACKETS)
        while not self.is_finished(net):
            self.network.make_room()
            self.routing = True
            resume_s = self.burst(net, env.peek())
            self.routing = False
            if resume_s == inf:
                raise RuntimeError("requests are waiting, but no packet is on its way")
            yield env.at(resume_s, PACKETS)
            if net.issued == net.pause_at:
                self.network.source.resume()
                yield env.at(env.now, PACKETS)
        self.done.succeed()
        while (due_s := native(next_time)(net)) < inf:  # Copies still go stale.
            yield env.at(due_s, PACKETS)
            native(handle)(net, native(take_next)(net), due_s)


class Packet(NamedTuple):
    """A packet or timer between two routers' steps."""

    row: int
    kind: str
    node: int  # Where it is going.
    due_s: float
    order: int


class Processes(Driver):
    """Every router, interface and timer is a process, and every packet an event.

    To replace a part, override its method and give the class as the simulation's `engine`.
    """

    def __init__(self, network: "Network") -> None:
        super().__init__(network)
        self.issue, self.handle = native(issue), native(handle)
        self.take_next, self.next_request_time = native(take_next), native(next_request_time)
        self.next_time, self.next_order = native(next_time), native(next_order)
        env, nodes = self.env, range(len(self.net.nodes))
        self.inboxes = [simpy.Store(env) for _ in nodes]
        self.outboxes = [simpy.Store(env) for _ in self.net.faces]
        self.pit_alarms, self.cache_alarms = simpy.Store(env), simpy.Store(env)
        self.idle = env.event()
        env.process(self.clients())
        env.process(self.timers(self.pit_alarms))
        env.process(self.timers(self.cache_alarms))
        for node in nodes:
            env.process(self.router(node))
        for face in range(len(self.outboxes)):
            env.process(self.interface(face))

    def clients(self) -> Process:
        env, net = self.env, self.net
        while net.issued < net.requests:
            while (due_s := self.next_request_time(net)) == inf:
                self.idle = env.event()
                yield self.idle
            yield env.at(due_s, REQUESTS)
            self.network.make_room()
            self.step(self.issue(net, env.now))
            if net.issued == net.pause_at:
                self.network.source.resume()

    def router(self, node: int) -> Process:
        while True:
            packet = yield self.inboxes[node].get()
            self.step(packet.row)

    def interface(self, face: int) -> Process:
        while True:
            packet = yield self.outboxes[face].get()
            self.deliver(packet, packet.due_s)

    def timers(self, alarms: simpy.Store) -> Process:
        while True:
            timer = yield alarms.get()
            self.deliver(timer, timer.due_s)

    def deliver(self, packet: Packet, time_s: float) -> None:
        self.env.at(time_s, PACKETS + packet.order, packet).callbacks.append(self.arrive)

    def arrive(self, event: simpy.Event) -> None:
        packet: Any = event.value
        self.inboxes[packet.node].put(packet)

    def step(self, row: int) -> None:
        self.network.make_room()
        self.routing = True
        self.handle(self.net, row, self.env.now)
        self.routing = False
        self.collect()

    def collect(self) -> None:
        net = self.net
        while (due_s := self.next_time(net)) < inf:
            order, row = self.next_order(net), self.take_next(net)
            header = net.packets[row]
            kind, node = int(header["kind"]), int(header["node"])
            if kind <= ADVERT:
                outbox = self.outboxes[net.faces["reverse"][header["face"]]]
                outbox.put(Packet(row, PACKET_KINDS[kind], node, due_s, order))
            else:
                alarms = self.cache_alarms if kind == FRESHNESS_TIMER else self.pit_alarms
                alarms.put(Packet(row, "timer", node, due_s, order))
        if not self.idle.triggered and net.in_flight == 0:
            self.idle.succeed()
        if not self.done.triggered and self.is_finished(net):
            self.done.succeed()
