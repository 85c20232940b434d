import json
from pathlib import Path

import numpy as np
import pytest

import icnsim
from icnsim.learning.saving import Saved

FORMAT_1 = Path(__file__).with_name("networks-format-1.npz")


def test_networks_are_saved_loaded_and_frozen(tmp_path):
    path = tmp_path / "networks.npz"
    trained = icnsim.Simulation("thesis", "churn:requests=1.5e5", scheme="deep-q")
    trained.run()
    trained.save_networks(path)
    other = "churn:requests=3e4,locality=0.6"
    sim = icnsim.Simulation("thesis", other, scheme=f"deep-q:load={path},frozen=true")
    untrained = icnsim.run("thesis", other, scheme="deep-q:frozen=true")
    assert sim.run()["mean_delay_ms"] < 0.95 * untrained["mean_delay_ms"]
    assert np.array_equal(sim.networks.predictor.weights, Saved.read(path).weights)
    loaded, fresh = (
        icnsim.run("grid", other, scheme=f"deep-q:{load}frozen=true")["mean_delay_ms"]
        for load in (f"load={path},", "")
    )
    assert loaded < 0.97 * fresh  # Another topology.
    with pytest.raises(icnsim.InputError, match="exists already"):
        sim.save_networks(path)


def test_format_1_still_opens_and_means_the_same():
    scheme = f"deep-q:load={FORMAT_1},frozen=true"
    sim = icnsim.Simulation("path:routers=2", "churn:requests=5000", scheme=scheme)
    content = sim.workload.contents.filter(publisher="p3", genre="g3", region="r1")["content"][0]
    assert sim.router(1).q_values(content) == {0: pytest.approx(38.107, abs=0.001)}


def test_networks_need_their_features():
    with pytest.raises(icnsim.InputError, match="feature 'publisher'"):
        icnsim.Simulation("path:routers=2", "zipf:requests=99", scheme=f"deep-q:load={FORMAT_1}")


def test_loaded_networks_bring_their_layers():
    case, scheme = ("path:routers=2", "churn:requests=99"), f"deep-q:load={FORMAT_1}"
    config = icnsim.Simulation(*case, scheme=scheme).result()["config"]
    assert config["eviction"]["layers"] == list(Saved.read(FORMAT_1).shape.layers) != [32]
    with pytest.raises(icnsim.InputError, match="other layers"):
        icnsim.Simulation(*case, scheme=f"{scheme},layers=64")


def test_damaged_pickled_and_newer_files_are_refused(tmp_path):
    path, whole = tmp_path / "bad.npz", FORMAT_1.read_bytes()
    for length in range(0, len(whole), 97):
        path.write_bytes(whole[:length])
        with pytest.raises(icnsim.InputError, match="damaged"):
            Saved.read(path)
    np.savez(path, header=np.array({"format": 1}), weights=np.zeros(1))
    with pytest.raises(icnsim.InputError, match="damaged"):
        Saved.read(path)
    np.savez(path, header=json.dumps({"format": 3}), weights=np.zeros(1))
    with pytest.raises(icnsim.InputError, match="newer icnsim"):
        Saved.read(path)


def test_networks_of_format_1_keep_their_delay():
    """The release trained them on this workload's world, and took 13.46 ms on these requests."""
    scheme = f"deep-q:load={FORMAT_1.with_name('tree-format-1.npz')},frozen=true"
    result = icnsim.run("tree", "churn:requests=2e5", scheme=scheme)
    assert result["mean_delay_ms"] == pytest.approx(13.46, rel=0.03)
