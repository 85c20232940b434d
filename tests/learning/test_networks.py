"""Routers' networks: the packet loop's arithmetic, their weights in Python, and sharing."""

import jax
import numpy as np
import pytest

import icnsim
from icnsim.compiled import Tables, native, table
from icnsim.compiled.vectors import mean_decay, quick_exp, quick_log
from icnsim.learning.layout import BINS, EDGES
from icnsim.policies.learned.hazards import worth
from icnsim.policies.learned.inference import LANES
from tests.cases import network, requests


class Numbers(Tables):
    values = table(np.float32)

    def __init__(self, values):
        super().__init__()
        self.values = values

    def function(self, which: int, at: int) -> float:
        x = self.values[at]
        return quick_log(x) if which == 0 else quick_exp(x) if which == 1 else mean_decay(x)

    def index(self, age: float) -> float:
        return worth(self.values, age, 1e9)


def test_quick_functions_are_as_near_as_they_claim():
    function = native(Numbers.function, Numbers)
    wide, signed = np.geomspace(1e-9, 1e9, 999), np.linspace(-40, 40, 999)
    for which, x, expected in (
        (0, wide, pytest.approx(np.log(wide), abs=1e-5)),
        (1, signed, pytest.approx(np.exp(signed), rel=1e-4, abs=0)),
        (2, wide, pytest.approx(-np.expm1(-wide) / wide, rel=0.02, abs=1e-8)),
    ):
        numbers = Numbers(x)
        assert [function(numbers, which, at) for at in range(len(x))] == expected


def test_a_content_is_worth_its_best_rate_of_hits_over_any_stay():
    index, hazards = native(Numbers.index, Numbers), np.full(LANES, 1e-9)
    assert index(Numbers(np.full(LANES, 0.3)), 2.0) == pytest.approx(0.3)
    hazards[6] = 0.5
    width = EDGES[7] - EDGES[6]
    hit = 1 - np.exp(-0.5 * width)
    for age in (0.0, 1.0):
        expected = hit / (EDGES[6] - age + hit / 0.5)
        assert index(Numbers(hazards), age) == pytest.approx(expected, rel=0.01)
    assert index(Numbers(hazards), EDGES[7] + 0.1) < 1e-8


@pytest.mark.parametrize("layers", ["32", "40x5x3"])
def test_the_packet_loop_evaluates_a_network_as_flax_does(layers):
    scheme = f"deep-q:layers={layers},frozen=true"
    sim = icnsim.Simulation("thesis", "churn:requests=2000", scheme=scheme)
    sim.run()
    networks, predictor, rng = sim.networks, sim.networks.predictor, np.random.default_rng(0)
    weights = jax.tree.map(lambda leaf: rng.normal(0, 0.3, leaf.shape), networks.weights(1))
    networks.set_weights(1, weights)
    for content in sim.router(1).cache[:5]:
        sim.router(1).q_values(content)
        words = predictor.labels[sim.workload.row(content)]
        labels = np.unpackbits(words.view(np.uint8), bitorder="little")[: networks.shape.labels]
        expected = networks.module.apply(weights, np.append(predictor.signals, labels))
        assert labels.sum() == 3
        assert predictor.outputs[: len(expected)] == pytest.approx(np.asarray(expected), abs=1e-4)


def test_weights_that_python_sets_steer_a_router():
    graph = network(("A", "S", 10), ("A", "B", 1), ("B", "S", 10))
    rows = requests((0, "A", "x"), (100, "A", "y"))
    sim = icnsim.Simulation(graph, rows, scheme="deep-q:frozen=true")
    weights = sim.networks.weights("A")
    weights["params"]["Dense_1"]["bias"][BINS] = -0.5  # Its nearest neighbour.
    assert sim.router("A").q_values("x") == pytest.approx({"S": 20, "B": 22})
    sim.networks.set_weights("A", weights)
    assert sim.router("A").q_values("x") == pytest.approx({"S": 20, "B": 12})
    sim.run()
    assert sim.router("B").cache == ["y"]
    with pytest.raises(icnsim.InputError, match="shapes"):
        sim.networks.set_weights("A", {"params": {}})
    with pytest.raises(icnsim.InputError, match="finite"):
        sim.networks.set_weights("A", jax.tree.map(lambda leaf: leaf * np.nan, weights))


def test_a_routers_degree_does_not_size_its_network():
    shapes = {
        icnsim.Simulation(f"tree:depth=1,branching={n}", "zipf", scheme="deep-q").networks.shape
        for n in (20, 200)
    }
    assert len(shapes) == 1


def run_sharing(share, **options):
    case = "path:routers=2", "zipf:requests=5000"
    sim = icnsim.Simulation(*case, scheme=f"deep-q:share={share}", warmup=0, **options)
    result = sim.run()
    first, second = (sim.networks.weights(n)["params"]["Dense_0"]["kernel"] for n in (0, 1))
    return result, np.abs(first - second).mean()


def test_shared_weights_travel_as_counted_messages_and_draw_routers_together():
    (alone, apart), (shared, together) = run_sharing(False), run_sharing(True)
    assert together < apart / 3
    assert alone["packets"].get("message", 0) == 0 < shared["packets"]["message"]
    parameters = 11 * 32 + 43 * BINS
    assert shared["message_bytes"] == shared["packets"]["message"] * (50 + 4 * parameters)


def test_a_router_acts_by_the_weights_that_it_has_heard_before_it_trains():
    sim = icnsim.Simulation("path:routers=12", "zipf:requests=400", scheme="deep-q:share=true")
    first = sim.networks.predictor.weights.copy()
    sim.run()
    changed = (sim.networks.predictor.weights != first).any(axis=1)
    assert changed.sum() > np.count_nonzero(sim.networks.stack.learners.steps) == 4


def test_shared_weights_take_little_of_a_slow_link():
    result, _ = run_sharing(True, rate_bps=2e5, content_bytes=100)
    faces, seconds = 4, 50
    assert 0 < 8 * result["message_bytes"] < 1.5 * 0.01 * 2e5 * faces * seconds
