"""What all agents share: the options of their view, and an observation's rows and scales."""

from collections.abc import Callable
from math import log1p
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
import polars as pl
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from icnsim.compiled import Tables, number, record, table
from icnsim.engine.routes import route
from icnsim.engine.state import NONE, PREFETCH, State
from icnsim.errors import InputError, require_memory
from icnsim.names import Options
from icnsim.policies.python.bridge import REMEMBERED

if TYPE_CHECKING:
    from icnsim.engine.contents import Batch
    from icnsim.engine.network import Network

type Observation = dict[str, Any]
type Player = Callable[[Any], Any]
type Labels = list[Any] | None  # A category's, in order. A number has none.

TINY = 1e-9  # The least unit.
TRAFFIC = record(interests="i8", since="f8", bytes="f8", round_trips="f8")


class View(Options):
    """All that fixes what an agent sees."""

    decision: Literal["eviction", "admission", "forwarding", "slots"]
    candidates: PositiveInt | None
    oldest: NonNegativeInt = 0
    slot_s: PositiveFloat = 10.0
    scaled: bool = False
    located: bool = False  # An observation has `router` and `time_s` too.
    features: dict[str, Labels] | None = None  # By default the workload's.


class Agent(Tables):
    """The first rows of its tables describe the candidates of the present decision.

    `player` is called with the agent at each decision, and returns an action that is `checked`.
    """

    columns: ClassVar[tuple[str, ...]]
    measures = stochastic = True

    relay = number(int)
    scaled = number(bool)
    node, count, time_s = number(int), number(int), number(float)  # Of the present decision.
    is_prefetch = number(bool)  # Of the Interest in hand.
    choices = table(np.int32)  # Entries or faces.
    contents = table(np.int32)
    observed = table(np.float32, ndim=2)
    mask = table(np.int8)
    units = table(np.float64)  # Of each column, when it is scaled. 0 leaves it as it is.
    features = table(np.float32, ndim=2, per="content")
    traffic = table(TRAFFIC, per="node")

    def __init__(self, view: View, player: Player) -> None:
        super().__init__(view)  # type: ignore[call-arg]
        self.view, self.player, self.scaled = view, player, view.scaled

    def deciders(self, network: Network, nodes: list[int]) -> list[int]:
        """Those of its nodes that can have a decision to make."""
        return np.intersect1d(nodes, network.caches).tolist()

    def shape(self, network: Network) -> tuple[int, int]:
        """The number of candidates, and the rows that they take."""
        raise NotImplementedError

    def attach(self, network: Network, nodes: list[int]) -> None:
        super().attach(network, nodes)  # type: ignore[misc]
        self.network, self.nodes = network, self.deciders(network, nodes)
        network.remember(nodes, np.maximum(REMEMBERED, 10 * network.net.nodes["slots"][nodes]))
        candidates, rows = self.shape(network)
        self.labels = _labels(network, self.view.features)
        self.view = self.view.model_copy(update={"candidates": candidates, "features": self.labels})
        width = len(self.columns) + len(self.labels)
        require_memory(16 * rows * width, f"an observation of {rows:,} candidates")
        self.choices, self.contents, self.mask = np.zeros((3, rows))
        self.observed, self.units = np.zeros((rows, width)), np.zeros(len(self.columns))
        self.features = np.zeros((len(self.features), len(self.labels)), np.float32)
        self._relay = lambda: self.player(self)
        self.relay = id(self._relay)

    def add_contents(self, network: Network, batch: Batch) -> None:
        if not batch.is_workload:
            return
        for place, (name, labels) in enumerate(self.labels.items()):
            values = _numbers(network.workload.contents[name], labels, self.scaled)
            self.features[batch.rows, place] = batch.spread(values)

    def observation(self) -> Observation:
        seen = {"candidates": np.array(self.observed), "mask": np.array(self.mask)}
        if self.view.located:
            return seen | {"router": np.int64(self.node), "time_s": np.array([self.time_s])}
        return seen

    def names(self) -> list[Any]:
        ids = self.network.contents.ids
        return [ids[content] for content in self.contents[: self.count].tolist()]

    def checked(self, action: Any, node: int) -> Any:
        """The action as the agent carries it out, or else a PolicyError."""
        raise NotImplementedError

    def on_interest(self, net: State, entry: int, packet: int) -> None:
        interest = net.packets[packet]
        self.is_prefetch, traffic = interest.purpose == PREFETCH, self.traffic[interest.node]
        if self.is_prefetch:
            return
        if traffic.interests == 0:
            traffic.since = net.now
        traffic.interests += 1
        traffic.bytes += interest.size
        distance = route(net, interest.node, interest.custodian).distance
        traffic.round_trips += 2 * distance if np.isfinite(distance) else 0.0

    def mean_bytes(self, node: int) -> float:
        traffic = self.traffic[node]
        return max(traffic.bytes / max(traffic.interests, 1), 1.0)

    def mean_round_trip_ms(self, node: int) -> float:
        traffic = self.traffic[node]
        return max(1000 * traffic.round_trips / max(traffic.interests, 1), TINY)

    def room(self, net: State, node: int) -> float:
        """How many contents of the mean size the cache holds."""
        return net.nodes[node].capacity / (self.mean_bytes(node) if net.sized else 1.0)

    def turnover_s(self, net: State, node: int) -> float:
        """The time in which the router gets as many Interests as its cache holds contents."""
        traffic = self.traffic[node]
        gap_s = (net.now - traffic.since) / max(traffic.interests, 1)
        return max(self.room(net, node) * gap_s, TINY)

    def show(self, net: State, node: int, count: int) -> None:
        """Finish an observation whose first `count` rows have the agent's own columns."""
        own = len(self.units)
        for row in range(count):
            seen, self.mask[row] = self.observed[row], 1
            for column in range(own if self.scaled else 0):
                if seen[column] > 0 and self.units[column] > 0:
                    seen[column] = log1p(seen[column] / self.units[column])
            for column in range(own, len(seen)):
                seen[column] = self.features[self.contents[row], column - own]
        for row in range(count, self.count):
            self.mask[row] = 0
            for column in range(self.observed.shape[1]):
                self.observed[row, column] = 0
        self.node, self.count, self.time_s = node, count, net.now


def _labels(network: Network, given: dict[str, Labels] | None) -> dict[str, Labels]:
    workload = network.workload
    if given is None:
        columns = (workload.contents[name] for name in workload.features)
        return {c.name: None if c.dtype.is_numeric() else _categories(c) for c in columns}
    for name, labels in given.items():
        if name not in workload.features:
            cause = f"{workload.name} lacks it, or features= leaves it out"
            raise InputError(f"the agent sees the feature {name!r}: {cause}")
        if labels is None and not workload.contents[name].dtype.is_numeric():
            raise InputError(f"the agent sees {name!r} as a number, but {workload.name} has text")
    return given


def _categories(column: pl.Series) -> list[Any]:
    known = column.dtype.categories if isinstance(column.dtype, pl.Enum) else None
    labels = column.drop_nulls().unique().sort() if known is None else known
    return labels.cast(pl.String).to_list()


def _numbers(column: pl.Series, labels: Labels, scaled: bool) -> np.ndarray:
    """A missing value is 0, and a label that the agent does not know is -1."""
    if labels is None:
        values = np.nan_to_num(column.cast(pl.Float32).to_numpy())
        return np.sign(values) * np.log1p(np.abs(values)) if scaled else values
    step = 1 / max(len(labels) - 1, 1) if scaled else 1.0
    places = {label: step * place for place, label in enumerate(labels)} | {None: 0.0}
    text = column.cast(pl.String)
    return text.replace_strict(places, default=NONE, return_dtype=pl.Float64).to_numpy()
