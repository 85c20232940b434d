"""Public topologies, where they lie beside the checkout."""

import json
from pathlib import Path

import pytest

import icnsim
from icnsim.analysis.inspection import describe_topology

FOLDER = Path(__file__).parents[3] / "shared" / "real-files"
INDEX = FOLDER / "expected.json"
EXPECTED = json.loads(INDEX.read_text())["topologies"] if INDEX.exists() else {}


@pytest.mark.parametrize("name", EXPECTED)
def test_it_has_the_expected_figures_and_runs(name):
    expected, graph = EXPECTED[name], icnsim.load_topology(FOLDER / name)
    found = describe_topology(graph)
    assert found["links"] == expected["distinct_edges"]
    for key in ("nodes", "components", "largest_component", "isolated_nodes"):
        assert found[key] == expected[key], key
    if "nodes_without_coordinates" in expected:
        assert len(graph) - found["nodes_with_coordinates"] == expected["nodes_without_coordinates"]
    if "delay_ms_sum_over_records" in expected:
        mean = expected["delay_ms_sum_over_records"] / expected["edge_records"]
        assert found["delay_ms"]["mean"] == pytest.approx(mean)
    result = icnsim.run(graph, "zipf:requests=400")
    assert result["requests"] == 200
    assert result["failed"] == 0 or found["loss"]
