"""The two ways in which SimPy drives the same router logic, with the same results."""

from collections import deque
from collections.abc import Callable, Generator
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

import simpy

from icnsim.compiled import native
from icnsim.compiled.specialising import specialised
from icnsim.engine.calendar import take_event, take_sent
from icnsim.engine.clock import PACKETS, REQUESTS
from icnsim.engine.facts import facts_of
from icnsim.engine.loop import (
    burst,
    handle,
    is_finished,
    next_due,
    next_request_time,
    ring,
)
from icnsim.engine.requests import replay
from icnsim.engine.state import NONE, State

if TYPE_CHECKING:
    from icnsim.engine.network import Network

LONG_RUN = 250_000  # Requests. A shorter run is not made to wait for a loop of its own.

type Process = Generator[simpy.Event, Any]


class Driver:
    """`done` happens when every request has ended and the network has drained."""

    def __init__(self, network: Network) -> None:
        self.network, self.env, self.net = network, network.env, network.net
        self.is_finished = native(is_finished)
        self.done = self.env.event()
        self.started = self.env.timeout(0)  # Until then, users may still add their clients.
        # Counts the clients that are SimPy processes, just before routers go on.
        self.count_clients: Callable[[], None] = lambda: None

    def collect(self) -> None:
        """Take charge of what routers have just sent or set."""

    def note_the_end(self) -> bool:
        """Whether the run is over. A request after the end starts it again."""
        self.count_clients()
        finished = self.is_finished(self.net)
        if finished and not self.done.triggered and self.started.processed:
            self.done.succeed()
        elif self.done.triggered and not finished:
            self.done = self.env.event()
        return finished


class Burst(Driver):
    """Runs the compiled loop up to SimPy's next event, and then waits its turn."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.next_due = native(next_due)
        self.burst = native(burst)
        self.chosen_for: tuple[int, ...] = ()
        self.turn: simpy.Event | None = None
        self.turn_s = inf

    def collect(self) -> None:
        if self.turn_s > self.env.now:
            self.wait_until(self.env.now)

    def run_loop(self, net: State, to_the_end: bool) -> None:
        if max(net.requests, net.issued) >= LONG_RUN:
            state = net.epoch, len(net.entries), len(self.network.tables)
            if state != self.chosen_for:
                self.chosen_for, self.burst = state, specialised(burst, facts_of(self.network))
        self.burst(net, to_the_end)

    def wait_until(self, time_s: float) -> None:
        self.turn, self.turn_s = self.env.at(time_s, PACKETS), time_s
        self.turn.callbacks.append(self.run)

    def run(self, turn: simpy.Event) -> None:
        if turn is not self.turn:
            return
        env, net, network = self.env, self.net, self.network
        while True:
            finished, theirs_s, ours_s = self.note_the_end(), env.peek(), self.next_due(net)
            if theirs_s == inf and (finished or ours_s == inf):
                break
            if theirs_s <= ours_s:
                self.wait_until(theirs_s)
                return
            net.until = theirs_s
            network.step(self.run_loop, not finished)
        if not finished:
            raise RuntimeError("requests are waiting, but no packet is on its way")
        self.turn_s = inf


class Packet(NamedTuple):
    """A packet between two routers' steps."""

    row: int
    kind: str
    node: int  # Where it is going.
    due_s: float
    order: int


class Box:
    """As `simpy.Store`, but a waiting process gets an item at once, which spares two events."""

    def __init__(self, env: simpy.Environment) -> None:
        self.env = env
        self.items: deque[Any] = deque()
        self.getters: deque[Any] = deque()

    def get(self) -> simpy.Event:
        event: Any = simpy.Event(self.env)
        if self.items:
            event._ok, event._value, event.callbacks = True, self.items.popleft(), None
        else:
            self.getters.append(event)
        return event

    def put(self, item: Any) -> None:
        if not self.getters:
            self.items.append(item)
            return
        event, active = self.getters.popleft(), self.env._active_proc
        callbacks, event._ok, event._value, event.callbacks = event.callbacks, True, item, None
        for callback in callbacks:
            callback(event)
        self.env._active_proc = active


class Processes(Driver):
    """Every router and interface is a process, and every packet and timer an event.

    To replace a part, override its method and give the class as the simulation's `engine`.
    """

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.handle, self.ring, self.replay = native(handle), native(ring), native(replay)
        self.take_event, self.take_sent = native(take_event), native(take_sent)
        self.next_request_time = native(next_request_time)
        self.net.most_listed = NONE  # Packets pass through the list, and only alarms stay.
        env, nodes = self.env, range(len(self.net.nodes))
        self.inboxes = [Box(env) for _ in nodes]
        self.outboxes = [Box(env) for _ in self.net.faces]
        self.peers = self.net.faces["peer"].tolist()
        self.idle = env.event().succeed()
        self.alarm, self.polling = NONE, False  # The order of the alarm that SimPy waits for.
        self.started.callbacks.append(lambda _: self.collect())
        env.process(self.clients())
        for node in nodes:
            env.process(self.router(node))
        for face in range(len(self.outboxes)):
            env.process(self.interface(face))

    def clients(self) -> Process:
        env, net = self.env, self.net
        while net.replayed < net.requests:
            while (due_s := self.next_request_time(net)) == inf:
                self.idle = env.event()
                yield self.idle
            yield env.at(due_s, REQUESTS)
            if self.next_request_time(net) < inf:
                self.start(self.replay)

    def router(self, node: int) -> Process:
        while True:
            packet = yield self.inboxes[node].get()
            self.step(packet.row)

    def interface(self, face: int) -> Process:
        while True:
            packet = yield self.outboxes[face].get()
            self.deliver(packet, packet.due_s)

    def deliver(self, packet: Packet, time_s: float) -> None:
        self.env.at(time_s, PACKETS + packet.order, packet).callbacks.append(self.arrive)

    def arrive(self, event: simpy.Event) -> None:
        packet: Any = event._value
        self.inboxes[packet.node].put(packet)

    def step(self, row: int) -> None:
        self.count_clients()
        self.network.step(self.handle, row)

    def start(self, cause: Callable[..., int]) -> None:
        """One event: a request or an alarm, and the packet that it may start."""

        def event(net: Any) -> None:
            if (row := cause(net)) != NONE:
                self.handle(net, row)

        self.count_clients()
        self.network.step(event)

    def on_alarm(self, event: simpy.Event) -> None:
        if event.value != self.alarm:  # It was cancelled, or an earlier one came up.
            return
        self.alarm = NONE
        if not (self.done.triggered and self.env.peek() == inf):
            self.start(lambda net: self.ring(net, self.take_event(net, False)))

    def collect(self) -> None:
        net, env = self.net, self.env
        while True:
            row, kind, face, due_s, order = self.take_sent(net)
            if row == NONE:
                break
            packet = row, self.network.packet_kinds[kind], self.peers[face], due_s, order
            self.outboxes[face].put(tuple.__new__(Packet, packet))
        if order != self.alarm and order != NONE:
            env.at(due_s, PACKETS + order, order).callbacks.append(self.on_alarm)
        self.alarm = order
        if net.in_flight and not self.done.triggered:
            return
        if not self.idle.triggered:
            self.idle.succeed()
        if not self.note_the_end() and net.clients and not self.polling and env.peek() < inf:
            self.polling = True  # A client may end without another word to any router.
            env.at(env.peek(), REQUESTS + 1).callbacks.append(self.poll)

    def poll(self, _: simpy.Event) -> None:
        self.polling = False
        self.collect()
