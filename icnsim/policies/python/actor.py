"""A router as its own Python policy has it: one that acts."""

import inspect
from collections.abc import Callable, Hashable
from itertools import count
from math import inf
from numbers import Real
from typing import TYPE_CHECKING, Any

from icnsim.compiled import native
from icnsim.engine.actions import (
    new_message,
    prefetch_content,
    push_content,
    send_message,
    set_timer,
)
from icnsim.engine.entries import find
from icnsim.engine.routes import custodian_of, is_at
from icnsim.engine.state import NONE, State
from icnsim.engine.store import evict
from icnsim.engine.view import Router
from icnsim.errors import InputError, PolicyError
from icnsim.policies.python.packets import ATOMS, Sealed

if TYPE_CHECKING:
    from icnsim.engine.network import Network
    from icnsim.policies.python.bridge import Bridge


class Actor(Router):
    """What it is told to send leaves at the same instant, once the packet in hand is dealt with."""

    def __init__(self, network: Network, node: int, bridge: Bridge) -> None:
        super().__init__(network, node)
        self._bridge, self._cargo = bridge, bridge.cargo
        self._timers: dict[int, Callable[[], object]] = {}
        self._timer_numbers = count()

    def send(self, neighbour: Hashable, payload: Any, size_bytes: int = 50) -> None:
        """The neighbour's `on_message` gets a copy of the payload, unless the link loses it."""
        if not isinstance(neighbour, Hashable) or neighbour not in self._faces:
            raise self._illegal("send", f"{neighbour!r} is not one of {self.neighbours}")
        if not (isinstance(size_bytes, Real) and 0 <= float(size_bytes) <= 2**50):
            raise self._illegal("send", f"size_bytes={size_bytes!r} is not a size")
        sealed = payload if type(payload) in ATOMS else Sealed(payload)
        self._network.act(self._send, self._faces[neighbour], sealed, -int(-size_bytes // 1))

    def after(self, seconds: float, call: Callable[[], object]) -> None:
        self._check_timer("after", seconds, call)
        self._at(self.now_s + seconds, call)

    def every(self, seconds: float, call: Callable[[], object]) -> None:
        """The first call comes after one period."""
        self._check_timer("every", seconds, call)
        if seconds == 0:
            raise self._illegal("every", "the period must be more than 0 seconds")
        start, periods = self.now_s, count(2)

        def tick() -> None:
            self._at(start + next(periods) * seconds, tick)
            call()

        self._at(start + seconds, tick)

    def prefetch(self, content: Hashable) -> None:
        """Fetch a content that is not cached, and offer it to the eviction policy.

        A content that nobody has named yet has `content_bytes`. A chunk that does not exist is
        ignored. With chunks, a whole content's id stands for all of them.
        """
        self._require_cache("prefetch", content, self._node)
        self._network.act(self._prefetch, str(content))

    def push(self, content: Hashable, node: Hashable) -> None:
        """Send a content to another node's cache. It must be cached here, passing or leaving."""
        if (to := self._network.numbers.get(str(node))) is None:
            raise self._illegal("push", f"{node!r} is not a node")
        self._require_cache("push", content, to)
        net, row, passing = self._net, self._contents.find(content), self._cargo.passing
        until = self.now_s + net.ttl
        entry = NONE if row == NONE else native(find)(net, self._node, row)
        if passing != NONE and net.packets["content"][passing] == row:
            size = int(net.packets["size"][passing])
            until = float(net.fresh_until[passing]) if len(net.fresh_until) else until
        elif self.holds(content) or entry == self._cargo.leaving != NONE:
            size = int(net.entries["size"][entry])
            until = float(net.freshness["until"][entry]) if net.ttl else until
        elif row != NONE and native(_is_custodian)(net, self._node, row):
            size = self._contents.size(row)
        else:
            raise self._illegal("push", f"it does not hold {content!r}")
        self._later(push_content, self._node, row, size, until, to)

    def evict(self, content: Hashable) -> None:
        """Remove a copy, if there is one: at once, or when a call about the cache has returned."""
        if (row := self._contents.find(content)) == NONE:
            return
        if self._network.env.routing and not self._cargo.storing:
            native(_evict)(self._net, self._node, row)
        else:
            self._later(_evict, self._node, row)

    def _later(self, function: Callable[..., Any], *args: Any) -> None:
        self._network.act(self._network.call, native(function), *args)

    def _send(self, face: int, payload: Any, size: int) -> None:
        packet = self._network.call(native(new_message), self._bridge.message_channel, size)
        self._cargo.payloads[packet] = payload
        self._network.env.route(native(send_message), packet, face)

    def _prefetch(self, name: str) -> None:
        network, contents = self._network, self._contents
        stem, mark, chunk = name.rpartition("#")
        is_chunk = contents.chunk_bytes and mark and chunk.removeprefix("-").isdecimal()
        whole = stem if is_chunk and not contents.whole(name) else name
        if contents.find(name) == NONE and not contents.whole(whole):
            try:
                network.add_content(whole, contents.default_bytes)
            except InputError as error:
                raise self._illegal("prefetch", str(error)) from None
        if whole != name and contents.find(name) == NONE:
            return
        for row in contents.rows_of(name):
            network.call(native(prefetch_content), self._node, row, contents.size(row))

    def _at(self, time_s: float, call: Callable[[], object]) -> None:
        self._timers[number := next(self._timer_numbers)] = call
        self._later(set_timer, self._bridge.timer_hook, self._node, float(time_s), number)

    def _ring(self, number: int) -> None:
        self._timers.pop(number)()

    def _check_timer(self, action: str, seconds: Any, call: Any) -> None:
        if not (isinstance(seconds, Real) and 0 <= float(seconds) < inf):
            raise self._illegal(action, f"{seconds!r} is not a number of seconds from 0 up")
        if not callable(call):
            raise self._illegal(action, f"give a function to call, not {call!r}")
        if inspect.isgeneratorfunction(call):
            raise self._illegal(action, "a timer's function cannot yield: let it set another")

    def _require_cache(self, action: str, content: Any, node: int) -> None:
        if not isinstance(content, str | int | Real):
            raise self._illegal(action, f"{content!r} is not a content's id")
        if not self._net.nodes["capacity"][node]:
            raise self._illegal(action, f"{self._network.names[node]} has no cache")

    def _illegal(self, action: str, cause: str) -> PolicyError:
        return PolicyError(
            f"{self._bridge.kind.__name__} cannot {action} at router {self.name}: {cause}"
        )


def _evict(net: State, node: int, content: int) -> None:
    entry = find(net, node, content)
    if entry != NONE:
        evict(net, entry)


def _is_custodian(net: State, node: int, content: int) -> bool:
    return is_at(net, node, custodian_of(net, content))
