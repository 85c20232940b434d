"""What the engine asks of a compiled policy.

One object serves all the routers that use it, and keeps its state in tables with a row per
"node", "entry", "slot", "face" or "packet". A hook that is not overridden is never called.
Hooks answer yes or no with 1 or 0.
"""

from typing import TYPE_CHECKING, Any, ClassVar

from icnsim.compiled import Tables
from icnsim.engine.routes import custodian_of, shortest_q
from icnsim.engine.state import ADMISSION_HOOKS, EVICTION_HOOKS, FORWARDING_HOOKS, NONE, State
from icnsim.names import Options as NoOptions

if TYPE_CHECKING:
    from icnsim.engine.network import Network


class Policy(Tables):
    Options: ClassVar[Any] = NoOptions
    part: ClassVar[str]
    hook_names: ClassVar[tuple[str, ...]]

    oracle = False  # It knows what no router could.
    stochastic = False  # Its results depend on the seed.
    measures = False  # It reads `net.costs`. For a user's policy they are always kept.

    def __init__(self, options: Any) -> None:
        super().__init__()
        self.options = options

    def attach(self, network: "Network", nodes: list[int]) -> None:
        """Get ready to serve `nodes`, or raise InputError. This runs as plain Python."""

    def start(self, network: "Network", nodes: list[int]) -> None:
        """Every policy is attached, and the routers can be looked at."""

    def hooks(self) -> list[str]:
        interface = next(base for base in type(self).__mro__ if Policy in base.__bases__)
        own = type(self)
        return [n for n in self.hook_names if getattr(own, n) is not getattr(interface, n)]


class CompiledForwarding(Policy):
    """Chooses where an Interest goes. By default it takes the shortest path."""

    part = "forwarding"
    hook_names = FORWARDING_HOOKS

    learns = False  # Its Interests ask for Acks, and it keeps `net.costs` up to date.
    uses_waypoints = False  # It needs routes to every cache.

    def prepare_route(self, net: State, entry: int) -> None:
        """A row of the entry table now stands for another content."""

    def choose_waypoint(self, net: State, entry: int, packet: int) -> int:
        """The cache that an Interest should visit first, or NONE."""
        return NONE

    def choose_face(self, net: State, entry: int, packet: int) -> int:
        """A face for which `is_eligible` holds."""
        raise NotImplementedError

    def on_outcome(self, net: State, entry: int, packet: int, delay: float) -> None:
        """An Ack, Data or a timeout says that a fetch by the packet's face takes `delay`."""

    def on_change(self, net: State, entry: int) -> None:
        """The content has entered or left the cache."""

    def on_advert(self, net: State, packet: int) -> None:
        """An advert has arrived."""

    def q_value(self, net: State, entry: int, face: int) -> float:
        """The estimated time to fetch the content through a face."""
        return shortest_q(net, face, custodian_of(net, net.entries[entry].content))


class CompiledAdmission(Policy):
    """Chooses which caches see a content. By default all do."""

    part = "admission"
    hook_names = ADMISSION_HOOKS

    def looks_up(self, net: State, packet: int) -> int:
        """Whether an Interest consults this cache. One that is not consulted stores nothing."""
        return 1

    def admit(self, net: State, packet: int, pit: int) -> int:
        """Whether to offer arriving Data to the cache."""
        return 1


class CompiledEviction(Policy):
    """Chooses what leaves a full cache."""

    part = "eviction"
    hook_names = EVICTION_HOOKS

    def prepare(self, net: State, entry: int) -> None:
        """A row of the entry table now stands for another content."""

    def on_request(self, net: State, entry: int, request: int) -> None:
        """A request looks in the cache, before it is known to hit or miss."""

    def on_hit(self, net: State, entry: int) -> None:
        """A request has found the content."""

    def on_offer(self, net: State, entry: int) -> int:
        """A newcomer is offered. Answer 1 to evict although there is room."""
        return 0

    def choose_victim(self, net: State, newcomer: int) -> int:
        """A cached entry of the newcomer's router, or the newcomer to leave it out."""
        raise NotImplementedError

    def on_insert(self, net: State, entry: int) -> None:
        """The content enters. The router's `residents` does not count it yet."""

    def on_remove(self, net: State, entry: int) -> None:
        """The content has left, evicted, stale or lost. `residents` does not count it."""

    def on_cost(self, net: State, entry: int) -> None:
        """The Q of a cached content has changed."""
