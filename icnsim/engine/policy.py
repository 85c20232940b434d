"""What the engine asks of a compiled policy.

One object serves all the routers that use it, and keeps its state in tables with a row per
"node", "entry", "slot", "face", "packet" or "content". A hook that is not overridden is never
called. Hooks answer yes or no with 1 or 0. `icnsim.engine.actions` has what a policy may do.
"""

from typing import TYPE_CHECKING, Any, ClassVar

from icnsim.compiled import Tables, number
from icnsim.engine.routes import custodian_of, shortest_q
from icnsim.engine.state import (
    ADMISSION_HOOKS,
    EVICTION_HOOKS,
    FORWARDING_HOOKS,
    NONE,
    TRIGGERS,
    State,
)
from icnsim.names import Options as NoOptions

if TYPE_CHECKING:
    from icnsim.engine.contents import Batch
    from icnsim.engine.network import Network


class Policy(Tables):
    """Any policy may have the triggers below. They run at the routers that it serves."""

    Options: ClassVar[Any] = NoOptions
    part: str
    hook_names: ClassVar[tuple[str, ...]]

    oracle = False  # It knows what no router could.
    stochastic = False  # Its results depend on the seed.
    message_kind = "message"  # What results call its messages.

    # What it needs of the engine.
    measures = True  # It may read `net.costs`. A run is a little quicker if no policy does.
    learns = False  # Its Interests ask for Acks, and it keeps `net.costs` up to date.
    uses_waypoints = False  # Routes to every cache, from the start.
    routes_anywhere = False  # Routes to any node, which are found when they are first used.
    guards_loops = False  # It takes any face, and sees every Interest. Timers then end requests.

    message_channel = number(int)  # For `new_message`, if it has `on_message`.
    timer_hook = number(int)  # For `set_timer`, if it has `on_timer`.

    def __init__(self, options: Any) -> None:
        super().__init__()
        self.options = options

    @classmethod
    def create(cls, options: Any) -> Policy:
        """An option may call for another class."""
        return cls(options)

    def attach(self, network: Network, nodes: list[int]) -> None:
        """Get ready to serve `nodes`, or raise InputError. This runs as plain Python."""

    def add_contents(self, network: Network, batch: Batch) -> None:
        """Fill these rows of its tables per content: the workload's, then any that are new."""

    def start(self, network: Network, nodes: list[int]) -> None:
        """Every policy is attached, and the routers can be looked at and can act."""

    def hooks(self) -> list[str]:
        interface = next(base for base in type(self).__mro__ if Policy in base.__bases__)
        own, names = type(self), (*TRIGGERS, "on_message", "on_timer", *self.hook_names)
        return [name for name in names if getattr(own, name) is not getattr(interface, name)]

    def on_interest(self, net: State, entry: int, packet: int) -> None:
        """An Interest has come, and has not looked in the cache yet."""

    def on_data(self, net: State, packet: int, pit: int) -> None:
        """Data that a PIT entry waits for, before admission.

        Data with a `receiver` is shown at each node from the first to the last, with `pit` NONE.
        """

    def on_link(self, net: State, face: int) -> None:
        """The face has gone down or come up, and routes have been repaired."""

    def on_message(self, net: State, packet: int) -> None:
        """A neighbour's message has arrived."""

    def on_timer(self, net: State, node: int, subject: int) -> None:
        """A timer is due."""


class CompiledForwarding(Policy):
    """Chooses where an Interest goes. By default it takes the shortest path."""

    part = "forwarding"
    hook_names = FORWARDING_HOOKS

    def prepare_route(self, net: State, entry: int) -> None:
        """A row of the entry table now stands for another content."""

    def choose_waypoint(self, net: State, entry: int, packet: int) -> int:
        """The node that an Interest should visit first, or NONE."""
        return NONE

    def choose_face(self, net: State, entry: int, packet: int) -> int:
        """A face for which `is_eligible` holds."""
        raise NotImplementedError

    def forward(self, net: State, pit: int, packet: int) -> int:
        """Instead of `choose_face`: call `send_interest` for each such face chosen, and answer 1.

        A policy that `guards_loops` may choose none, or answer 0 to send a Nack.
        """
        raise NotImplementedError

    def forward_again(self, net: State, pit: int, packet: int) -> int:
        """Whether to send an Interest that could wait behind a pending one."""
        raise NotImplementedError

    def on_nack(self, net: State, pit: int) -> None:
        """One of the entry's out-records has been refused, and another has not."""

    def on_outcome(self, net: State, entry: int, packet: int, delay: float) -> None:
        """An Ack, Data or a timeout says that a fetch by the packet's face takes `delay`."""

    def on_change(self, net: State, entry: int) -> None:
        """The content has entered or left the cache."""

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
        """A cached entry of the newcomer's router, or the newcomer to leave it out.

        In that case any victims that have left for it are put back, through `on_insert`.
        """
        raise NotImplementedError

    def on_insert(self, net: State, entry: int) -> None:
        """The content enters. The router's `residents` does not count it yet."""

    def on_remove(self, net: State, entry: int) -> None:
        """The content has left, evicted, stale or lost. `residents` does not count it."""

    def on_cost(self, net: State, entry: int) -> None:
        """The Q of a cached content has changed."""
