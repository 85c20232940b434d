"""Users' own SimPy processes: their requests, and how long a run waits for them."""

import inspect
from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import simpy

from icnsim.compiled import Tables, native, number, tell_python
from icnsim.engine.requests import request
from icnsim.engine.state import FAILED, NONE, OUTCOME_NAMES, State
from icnsim.errors import InputError
from icnsim.units import size_bytes

if TYPE_CHECKING:
    from icnsim.engine.network import Network

IDLE_WAKES = 100  # After which a process that has made no request is taken for a bystander.
IDLE_WAKES_AT_FIRST = 1_000_000  # While nobody has made one.


class Reply(NamedTuple):
    """How a request ended. `source` is the node that answered, or None if it failed."""

    delay_ms: float
    failed: bool
    source: Hashable | None
    outcome: str


class Callers(Tables):
    """A run waits for the processes that it was given, those that they start, and any that asks.

    It waits while they sleep, not while they wait for something else. And a process that sleeps in
    an endless loop and asks for nothing, as a trainer does, must not hold it up for ever, nor keep
    the routers' policies sending. So the network closes, and `linger` gives it a last chance.
    """

    reply_address = number(int)

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network, self.env = network, network.env
        self.waiting: dict[int, simpy.Event] = {}
        self.has_asked: dict[simpy.Process, bool] = {}  # The processes that are waited for.
        self.sleeps: dict[simpy.Process, tuple[int, Any]] = {}  # Since the request `idle_from`.
        self.idle_from, self.counted = 0, False
        self.adopts_all = False
        self.stays_open = False  # A process that has not asked is known to lead to requests.
        self._reply: Callable[..., None] = self.reply
        self.reply_address = id(self._reply)
        self.env.on_process = self.on_process

    def start(self, functions: Iterable[Callable[..., Any]], simulation: object) -> None:
        """Without a workload, the run also waits for every process that is added later."""
        for function in functions:
            if not inspect.isgenerator(generator := function(simulation)):
                name = getattr(function, "__name__", function)
                raise InputError(f"processes: {name} must be a generator function, which yields")
            self.adopt(self.env.process(generator))
        self.adopts_all = not self.network.workload.requests

    def request(self, node: Hashable, content: Hashable, size: Any) -> simpy.Event:
        network, name = self.network, str(content)
        number, known = network.node(node), network.contents.whole(name)
        size = (
            (known[1] if known else network.settings.content_bytes) if size is None else _size(size)
        )
        if not known:
            network.custodians.check(name)
        if (process := self.env.active_process) and not self.has_asked.get(process):
            self.adopt(process, has_asked=True)
        event = simpy.Event(self.env)
        network.act(self.make, number, name, size, event)
        return event

    def make(self, node: int, name: str, size: int, event: simpy.Event) -> None:
        network, contents = self.network, self.network.contents
        known = contents.whole(name)
        if not known or contents.chunks_in(size) > contents.chunks_in(known[1]):
            network.add_content(name, size)
            known = contents.added[name]
        packet = network.call(native(request), node, known[0], size, self.hook("on_end"))
        self.waiting[packet] = event

    def on_end(self, net: State, packet: int, outcome: int) -> None:
        ended = net.packets[packet]
        tell_python(self.reply_address, packet, outcome, ended.source, net.now - ended.sent)

    def reply(self, packet: int, outcome: int, source: int, delay_s: float) -> None:
        name = None if source == NONE else self.network.names[source]
        reply = Reply(1000 * delay_s, outcome == FAILED, name, OUTCOME_NAMES[outcome])
        self.waiting.pop(packet).succeed(reply)

    def on_process(self, process: simpy.Process) -> None:
        is_child = self.env.active_process in self.has_asked
        self.stays_open |= is_child
        if self.adopts_all or is_child:
            self.adopt(process)

    def adopt(self, process: simpy.Process, has_asked: bool = False) -> None:
        if process not in self.has_asked:
            process.callbacks.append(self.forget)
        self.has_asked[process] = has_asked

    def forget(self, process: Any) -> None:
        del self.has_asked[process]

    def count(self) -> None:
        """Tell the routers whether more requests may come."""
        if not (self.has_asked or self.counted):
            return
        expects = bool(self.waiting) or any(map(self.keeps_open, self.has_asked))
        if expects != self.counted:
            self.network.net.clients += expects - self.counted
            self.counted = expects

    def keeps_open(self, process: simpy.Process) -> bool:
        net = self.network.net
        is_expected = self.has_asked[process] or self.stays_open or not (net.issued or net.requests)
        return is_expected and self.may_ask(process)

    def linger(self) -> bool:
        """After the end, let sleeping processes wake. Returns whether one has made a request."""
        issued = self.network.net.issued
        while issued == self.network.net.issued:
            if not any(map(self.may_ask, self.has_asked)):
                return False
            self.env.step()
        self.stays_open = True
        return True

    @property
    def bystanders(self) -> list[str]:
        """The names of the processes that the run has stopped waiting for."""
        sleepers = (one for one in self.has_asked if one.is_alive and _is_due(one.target))
        return [process.name for process in sleepers if not self.may_ask(process)]

    def may_ask(self, process: simpy.Process) -> bool:
        if not (process.is_alive and _is_due(process.target)):
            return False
        net = self.network.net
        if self.has_asked[process] or net.in_flight or net.replayed < net.requests:
            return True
        if self.idle_from != net.issued:
            self.idle_from, self.sleeps = net.issued, {}
        sleeps, target = self.sleeps.get(process, (0, None))
        self.sleeps[process] = sleeps + (target is not process.target), process.target
        return self.sleeps[process][0] <= (IDLE_WAKES if net.issued else IDLE_WAKES_AT_FIRST)


def _is_due(event: Any) -> bool:
    """Whether SimPy has the event in its calendar, or part of it. A running process has none."""
    if event is None or event.triggered:
        return True
    return any(not part.processed and _is_due(part) for part in getattr(event, "_events", ()))


def _size(given: Any) -> int:
    try:
        size = given if type(given) is int else size_bytes(given)
    except ValueError as error:
        raise InputError(f"size_bytes={given!r} {error}") from None
    if size != int(size) or not 0 <= size <= 2**50:
        raise InputError(f"size_bytes={given!r} is not a whole number of bytes, from 0 to 2**50")
    return int(size)
