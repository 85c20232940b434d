"""Sets routers' networks up, and trains them in a SimPy process."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from icnsim.errors import InputError, require_memory
from icnsim.learning.features import choose_encoding, encode
from icnsim.learning.routers import STEPS, Batch, Shape, Stack
from icnsim.learning.saving import Saved
from icnsim.learning.widths import Widths
from icnsim.names import Options
from icnsim.policies.learned.demand import Demand
from icnsim.policies.learned.q_networks import DELAY, DEMAND, REPLAY, SAMPLE, SIGNALS, QNetworks

if TYPE_CHECKING:
    from icnsim.engine.drivers import Process
    from icnsim.engine.network import Network

GROUP = 8  # Routers trained at a time.


class NetworkOptions(Options):
    layers: Widths = (32,)
    learning_rate: float = Field(0.01, gt=0, le=1)
    batch_size: int = Field(64, ge=1, le=REPLAY)
    target_interval: int = Field(20, ge=1, lt=2**31)  # In a router's gradient steps.
    train_interval: int = Field(2000, ge=1)  # In requests.
    load: str | None = None
    frozen: bool = False

    @model_validator(mode="before")
    @classmethod
    def _take_saved_layers(cls, given: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(given.get("load"), str):
            return given
        return {"layers": Saved.read(Path(given["load"])).layers} | given


class Trainer:
    """One for a run: a router's forwarding and eviction use the same network."""

    def __init__(self, network: "Network", options: NetworkOptions) -> None:
        self.network, self.options = network, options
        self.rng = network.settings.stream("learner")
        net, workload = network.net, network.workload
        features = workload.contents.select(workload.features)
        if len(net.custodians) > 1:
            custodians = pl.Series(list(network.numbers)).gather(net.custodians)
            features = pl.DataFrame({**features.to_dict(), "custodian": custodians})
        saved = Saved.read(Path(options.load)) if options.load else None
        self.encoding = saved.encoding if saved else choose_encoding(features)
        labels, width = encode(features, len(workload.contents), self.encoding)
        degree = int((net.nodes["end_face"] - net.nodes["first_face"]).max())
        if saved and saved.layers != options.layers:
            raise InputError(f"{options.load} was saved with other layers: leave that option out")
        shape = Shape(SIGNALS, width, options.layers, 1 + degree)
        routers = len(net.nodes)
        require_memory(
            routers * (16 * shape.parameters + 2 * REPLAY * SAMPLE.itemsize),
            "the routers' networks",
        )
        seed = int(self.rng.integers(2**31))
        self.stack = Stack(shape, routers, seed, options.learning_rate, options.target_interval)
        if saved:
            weights = saved.weights_for(self._neighbours(), shape.parameters)
            self.stack.learners.params[:] = self.stack.learners.target[:] = weights
        self.networks = self._lay_out(shape, labels)
        if not options.frozen:
            network.env.process(self.train())

    @classmethod
    def of(cls, network: "Network", options: NetworkOptions) -> "Trainer":
        own = NetworkOptions(**{key: getattr(options, key) for key in NetworkOptions.model_fields})
        if network.trainer is None:
            network.trainer = cls(network, own)
        if network.trainer.options != own:
            raise InputError(
                "deep-q forwarding and eviction share a network, so give its options once,"
                " on the scheme: deep-q:layers=64"
            )
        return network.trainer

    def _lay_out(self, shape: Shape, labels: np.ndarray) -> QNetworks:
        networks, routers = self.network.adopt(QNetworks()), len(self.network.names)
        networks.demand = Demand(self.network)
        networks.labels, networks.widths = labels, shape.widths
        networks.weights = self.stack.learners.params
        networks.target_weights = self.stack.learners.target
        networks.signals = np.zeros(SIGNALS)
        networks.activations = np.zeros((len(shape.layers), max(shape.layers)))
        networks.outputs = np.zeros(shape.outputs)
        networks.training = not self.options.frozen
        networks.replay = np.zeros((routers, 2, REPLAY), SAMPLE)
        networks.waiting = np.zeros((routers, REPLAY), networks.waiting.dtype)
        networks.written = np.zeros((routers, 2))
        return networks

    def train(self) -> "Process":
        """In each round, train the routers that have gone longest with the most new samples."""
        written = self.networks.written
        used, waited = np.zeros(len(written)), np.zeros(len(written))
        while True:
            early = max(self.network.net.issued // 50, 250)  # At first there is most to learn.
            yield self.network.source.after_requests(min(early, self.options.train_interval))
            waited += 1
            total = written.sum(1)
            need = np.minimum(total - used, REPLAY) * waited
            routers = np.argsort(-need, kind="stable")[:GROUP]
            used[routers], waited[routers] = total[routers], 0
            self.stack.train(routers, self._sample(routers))

    def _sample(self, routers: np.ndarray) -> Batch:
        """A batch of demand samples and one of delay samples, side by side, for each step."""
        networks, size = self.networks, self.options.batch_size
        rings = np.repeat([DEMAND, DELAY], size)
        written = networks.written[routers][:, None, rings]
        usable = np.minimum(written, np.where(rings == DEMAND, REPLAY // 2, REPLAY))
        age = (self.rng.random((len(routers), STEPS, 2 * size)) * usable).astype(np.int64)
        rows = (2 * routers[:, None, None] + rings) * REPLAY + (written - 1 - age) % REPLAY
        samples = networks.replay.reshape(-1).take(rows)
        # A few samples are not to be learned by heart.
        weight = np.broadcast_to(usable >= size, rows.shape).astype(np.float32)
        labels = networks.labels.take(samples["content"], axis=0)
        fields = {name: samples[name] for name in ("signals", "output", "prior", "target")}
        return Batch(labels=labels, weight=weight, **fields)

    def save(self, path: Path) -> None:
        layers, weights = self.stack.shape.layers, self.stack.learners.params
        Saved(layers, self.encoding, self._neighbours(), weights).write(path)

    def _neighbours(self) -> dict[str, list[str]]:
        network, names = self.network, list(self.network.numbers)
        peers = network.net.faces["peer"]
        return {
            name: [names[peers[face]] for face in network.faces_of(node)]
            for node, name in enumerate(names)
        }
