"""What every forwarding and every admission must do, whichever way it prefers."""

import pytest

import icnsim
from icnsim.policies.catalogue import ADMISSION, FORWARDING
from tests.cases import checked_run, figures, random_case, random_outages


def built_in(registry):
    return [name for name, found in registry.items() if isinstance(found, str)]


SCHEMES = [
    *(f"lru:forwarding={name}" for name in built_in(FORWARDING)),
    *(f"lru:admission={name}" for name in built_in(ADMISSION) if name != "home"),
    *(f"hash:mode={mode}" for mode in ("symmetric", "asymmetric", "multicast", "hybrid")),
    "inform:phases=true,explore=2,exploit=3",
]
pytestmark = pytest.mark.parametrize("scheme", SCHEMES)


def test_serves_every_request_in_the_time_that_its_links_take(scheme):
    for seed in range(4):
        graph, rows, _ = random_case(seed)
        result = checked_run(graph, rows, scheme=scheme, sequential=True)
        assert result["failed"] == result["retransmissions"] == 0
        longest = max(delay for *_, delay in graph.edges(data="delay_ms"))
        assert result["mean_delay_ms"] <= 2 * longest * result["mean_hops"] + longest * len(graph)
        assert result["packets"]["data"] >= round(result["mean_hops"] * len(rows))


def test_ends_each_request_once_under_loss_and_failures_in_both_engines(scheme):
    for seed, lifetime_s in enumerate([None, 0.02]):
        graph, rows, rng = random_case(seed + 10)
        options = {"loss": 0.05, "lifetime_s": lifetime_s, "outages": random_outages(graph, rng)}
        burst, processes = (
            checked_run(graph, rows, scheme=scheme, engine=engine, **options)
            for engine in ("burst", "processes")
        )
        assert figures(burst) == figures(processes)


def test_shares_a_network_with_other_schemes(scheme):
    graph, rows, _ = random_case(5, routers=8)
    others = {1: "lcd", 2: "lru:admission=cl4m", 3: "inform:epsilon=1", 4: "multicast"}
    assert checked_run(graph, rows, scheme=scheme, per_router=others)["requests"] == len(rows)


@pytest.mark.parametrize("chunk_bytes", [None, 300])
def test_serves_chunks_and_contents_that_a_client_names(scheme, chunk_bytes):
    def client(sim):
        for number in range(60):
            replies.append((yield sim.request(1, f"new-{number % 30}")))

    graph, rows, _ = random_case(2, routers=5)
    replies, options = [], {"chunk_bytes": chunk_bytes, "processes": [client]}
    assert icnsim.run(graph, rows, scheme=scheme, **options)["requests"] == len(rows) + 60
    assert len(replies) == 60 and not any(reply.failed for reply in replies)
