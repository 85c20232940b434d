from contextlib import nullcontext

import networkx as nx
import pytest

import icnsim
from icnsim.study import sweeping

NAMES = ["<script>alert(1)</script>", "=1+1", "</script><img src=x>", r"$\nonsense$", "東京\x01"]
SCHEME = "<b>{{ 7*7 }}</b> &amp;"


def sweep(study, folder):
    """In this process."""
    with pytest.MonkeyPatch.context() as patch:
        here = nullcontext(lambda jobs: ((job, job.execute()) for job in jobs))
        patch.setattr(sweeping, "runner", lambda workers, scheduler: here)
        return icnsim.sweep(study, folder)


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("report")


@pytest.fixture(scope="session")
def results(folder):
    """Two sizes and three schemes on a ring, with awkward names throughout."""
    graph = nx.cycle_graph(5)
    nx.set_edge_attributes(graph, 5, "delay_ms")
    for key, values in (
        ("label", NAMES),
        ("latitude", (0, 10, 20, 10, 0)),
        ("longitude", (0, 0, 10, 20, 20)),
    ):
        nx.set_node_attributes(graph, dict(enumerate(values)), key)
    workload = "a=zipf:requests=4000,catalogue=300,mean_bytes=1000 + b=scan:requests=1000,mean_bytes=1000,rate_per_s=25"  # fmt: skip # noqa: E501
    schemes = {"lru": {}, SCHEME: {"scheme": "mec"}, "inform": {"scheme": "inform"}}
    study = {
        "name": "<i>ring</i>",
        "seeds": 2,
        "fixed": {"topology": graph, "workload": workload, "group_by": "class", "rate_bps": 1e7},
        "grid": {"scheme": schemes, "cache_size": [5, 20]},
    }
    return sweep(study, folder)
