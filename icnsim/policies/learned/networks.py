"""A run's networks, one for each router: how they are set up, read, set and saved."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
import polars as pl
from pydantic import Field, model_validator

from icnsim.engine.state import NONE
from icnsim.errors import InputError, require_memory
from icnsim.learning import routers
from icnsim.learning.features import MOST_INPUTS, choose_encoding, count_inputs, encode
from icnsim.learning.layout import BINS, SIGNALS, Shape
from icnsim.learning.saving import Saved
from icnsim.learning.widths import Widths
from icnsim.names import Options
from icnsim.policies.learned.demand import Demand
from icnsim.policies.learned.inference import LANES, Layers
from icnsim.policies.learned.predictor import Predictor
from icnsim.policies.learned.q_routing import nearest_first
from icnsim.policies.learned.replay import SAMPLE, Ring
from icnsim.policies.learned.training import train

if TYPE_CHECKING:
    from icnsim.engine.network import Network

FETCHES = 8192  # In a router's replay.
REQUESTS = 2**16  # The same, unless that made more than `ALL_REQUESTS` in all.
ALL_REQUESTS = 2**24
SPAN = 200  # Units that a replay of requests covers at least. A large cache's skips some.


class NetworkOptions(Options):
    layers: Widths = (32,)
    learning_rate: float = Field(0.02, gt=0, le=1)
    batch_size: int = Field(160, ge=1, le=4096)
    target_interval: int = Field(20, ge=1, lt=2**31)  # In a router's gradient steps.
    train_interval: int = Field(4000, ge=1)  # In requests.
    load: str | None = None
    frozen: bool = False

    @model_validator(mode="before")
    @classmethod
    def _take_saved_layers(cls, given: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(given.get("load"), str):
            return given
        return {"layers": Saved.read(Path(given["load"])).shape.layers} | given


class Networks:
    """One for a run, since a router's forwarding and eviction use the same network."""

    def __init__(self, network: Network, options: NetworkOptions, most_ways: int) -> None:
        self._network, self._options = network, options
        self.after_training: list[Callable[[np.ndarray], None]] = []  # Told which routers.
        saved = Saved.read(Path(options.load)) if options.load else None
        if saved and saved.shape.layers != options.layers:
            raise InputError(f"{options.load} was saved with other layers: leave that option out")
        features, neighbours = self._features(saved), self._neighbours()
        self._encoding = saved.encoding if saved else choose_encoding(features)
        labels = saved.shape.labels if saved else min(count_inputs(self._encoding), MOST_INPUTS)
        ways = min(max(map(len, neighbours.values())), most_ways)
        ways = max(ways, saved.ways_for(neighbours) if saved else 1)
        ways += -(BINS + ways) % 8  # Whole vectors of outputs train a quarter faster.
        self.shape = shape = Shape(labels, options.layers, ways)
        self.module = routers.module(shape)
        count, rng = len(neighbours), network.settings.stream("learner")
        length = min(REQUESTS, 1 << (max(ALL_REQUESTS // count, FETCHES).bit_length() - 1))
        replay_bytes = (length + FETCHES) * SAMPLE.itemsize
        require_memory(count * (16 * shape.parameters + replay_bytes), "the routers' networks")
        seed = int(rng.integers(2**31))
        stack = routers.Stack(shape, count, seed, options.learning_rate, options.target_interval)
        self.stack = stack
        if saved:
            stack.set_weights(slice(None), saved.weights_for(neighbours, shape))
        self.predictor = predictor = self._lay_out(stack, length)
        batch, contents = network.contents.batches[0], len(network.workload.contents)
        words = encode(features, contents, self._encoding, labels)
        predictor.labels = np.zeros((len(predictor.labels), words.shape[1]), np.uint32)
        predictor.labels[batch.rows] = batch.spread(words)
        if not options.frozen:
            busy = max(len(network.caches), count - len(network.custodians.nodes), 1)
            wait, sizes = (
                network.source.after_requests,
                (options.train_interval, options.batch_size),
            )
            network.env.process(
                train(stack, predictor, busy, wait, *sizes, rng, self.after_training)
            )

    @classmethod
    def of(cls, network: Network, options: NetworkOptions, most_ways: int) -> Networks:
        """Those of a policy that is installed already, or else new ones."""
        own = NetworkOptions(**{key: getattr(options, key) for key in NetworkOptions.model_fields})
        for policy in {policy for part in network.policies.values() for policy in part.values()}:
            if isinstance(found := getattr(policy, "networks", None), cls):
                if found._options != own:
                    raise InputError(
                        "deep-q forwarding and eviction share a network, so give its options once,"
                        " on the scheme: deep-q:layers=64"
                    )
                return found
        return cls(network, own, most_ways)

    def weights(self, router: Hashable) -> dict[str, Any]:
        """A copy of a router's weights, as variables of the Flax `module`."""
        row = self.predictor.weights[self._network.node(router)]
        return routers.to_variables(self.shape, row.copy())

    def set_weights(self, router: Hashable, variables: dict[str, Any]) -> None:
        shapes = jax.tree.map(np.shape, self.weights(router))
        if jax.tree.map(np.shape, variables) != shapes:
            raise InputError(f"set_weights takes variables of these shapes: {shapes}")
        row, node = np.asarray(routers.from_variables(variables)), self._network.node(router)
        if not np.isfinite(row).all():
            raise InputError("set_weights takes finite numbers")
        self.stack.set_weights(node, row)
        self.predictor.predicted = NONE

    def save(self, path: Path) -> None:
        Saved(self.shape, self._encoding, self._neighbours(), self.predictor.weights).write(path)

    def _features(self, saved: Saved | None) -> pl.DataFrame:
        """The workload's, and each content's custodian if that varies or the file asks for it."""
        network, workload = self._network, self._network.workload
        features, targets = workload.contents.select(workload.features), network.net.custodians
        if len(targets) == 1 and not (saved and "custodian" in saved.encoding):
            return features
        targets = targets[np.minimum(network.contents.first_rows, len(targets) - 1)]
        names = [*network.numbers, *(f"set {n}" for n in range(targets.max(initial=0) + 1))]
        return pl.DataFrame({**features.to_dict(), "custodian": pl.Series(names).gather(targets)})

    def _neighbours(self) -> dict[str, list[str]]:
        network, names = self._network, list(self._network.numbers)
        peers = network.net.faces["peer"][nearest_first(network.net)]
        return {
            name: [names[peers[face]] for face in network.faces_of(node)]
            for node, name in enumerate(names)
        }

    def _lay_out(self, stack: routers.Stack, length: int) -> Predictor:
        predictor, count = self._network.adopt(Predictor()), len(self._network.names)
        predictor.demand, predictor.layers = Demand(self._network), Layers(self.shape)
        predictor.weights, predictor.target_weights = stack.averages, stack.learners.target
        predictor.signals, predictor.predicted = np.zeros(SIGNALS), NONE
        predictor.imagined = np.zeros(1, predictor.imagined.dtype)
        predictor.outputs = np.zeros(BINS + self.shape.ways + LANES)
        predictor.training = not self._options.frozen
        predictor.requests, predictor.fetches = Ring(count, length), Ring(count, FETCHES)
        predictor.shares[:] = length / (SPAN * predictor.demand.routers["unit"])
        return predictor
