"""Laws that hold on random networks, and the cases that once broke them."""

import numpy as np
import polars as pl
import pytest

import icnsim
from tests.cases import checked_run, events, figures, network, random_case, requests

FIXED = ["lru", "lcd", "edge", "hash", "hash:mode=hybrid", "best-route", "lru:admission=bernoulli"]
ALL = [
    *FIXED,
    *("multicast", "inform", "inform:phases=true", "mec", "mec-coop"),
    "lru:forwarding=nearest-replica",
    "deep-q-coop:train_interval=50,batch_size=4",
]
SEEDS = range(6)


def without_links(result):
    summary, (nodes, _, *rest) = figures(result)
    return summary | {"marks": None, "stochastic": None}, nodes, rest


@pytest.mark.parametrize("scheme", ALL)
def test_a_queue_or_a_loss_rate_that_loses_nothing_changes_nothing(scheme):
    for seed in SEEDS:
        graph, rows, _ = random_case(seed)
        options = {"scheme": scheme, "rate_bps": (1e3, 1e6)[seed % 2], "trace": True}
        plain, queued, lossy = (
            icnsim.run(graph, rows, **options, **more)
            for more in ({}, {"queue": 100_000}, {"loss": 1e-15})
        )
        assert figures(plain) == figures(queued)
        assert without_links(plain) == without_links(lossy)


@pytest.mark.parametrize(
    "scheme", [*FIXED, "lru:forwarding=nearest-replica", "mec-coop", "multicast"]
)
def test_the_outage_of_an_unused_link_changes_nothing(scheme):
    for seed in range(50, 56):
        graph, rows, rng = random_case(seed)
        far = next(node for node in [*graph, "stub"] if node != 0 and not graph.has_edge(0, node))
        graph.add_node("stub", cache_size=0, clients=False)
        graph.add_edge(1, "stub", delay_ms=1.0)
        graph.add_edge(0, far, delay_ms=1e6)
        unused = {"mec-coop": [(0, far)], "multicast": [(1, "stub")]}  # The other is on a route.
        idle = unused.get(scheme, [(0, far), (1, "stub")])
        outages = [
            {"node": u, "peer": v, "from_s": start, "until_s": start + 0.003}
            for u, v in idle
            for start in rng.uniform(0, 0.1, 5)
        ]
        calm, flapping = (
            icnsim.run(graph, rows, scheme=scheme, rate_bps=1e7, trace=True, outages=own)
            for own in ([], outages)
        )
        assert without_links(calm) == without_links(flapping)


@pytest.mark.parametrize("scheme", ALL)
def test_utilisation_is_at_most_one_and_more_load_than_that_is_marked(scheme):
    for seed in SEEDS:
        graph, rows, rng = random_case(seed)
        options = {"rate_bps": 10 ** rng.uniform(4, 7), "warmup": int(rng.integers(150))}
        sim = icnsim.Simulation(graph, rows, scheme=scheme, queue=(None, 3)[seed % 2], **options)
        for result in (sim.run(until=0.09), sim.run()):
            loads, faces = sim.network.net.loads, sim.network.net.faces
            assert (loads["busy_s"] <= faces["busy_until"] + 1e-9).all()  # Before any rounding off.
            assert result.links["utilisation"].drop_nulls().is_between(0, 1).all()
            if result["requests"] >= 100 and (result.links["offered_load"] > 1).any():
                assert "overloaded" in result["marks"]


def test_an_overloaded_link_is_busy_all_the_time():
    result = icnsim.run("tree", "zipf:requests=2e4,catalogue=1e6", rate_bps=5e5)
    assert result["max_link_utilisation"] == pytest.approx(1, abs=0.001)
    offered_bps = 8 * result["custodian_bytes"] / 100  # The requests are made in 100 s.
    assert result.links["offered_load"].max() == pytest.approx(offered_bps / 5e5, rel=0.02)


@pytest.mark.parametrize("base", ["lru", "lfu", "mec", "hash:mode=multicast", "lcd:eviction=gdsf"])
def test_no_cache_serves_more_bytes_than_it_holds(base):
    class Watchful(icnsim.Strategy):
        def on_interest(self, interest):
            self.asked = interest.size_bytes

        def on_hit(self, content):
            hits.append(self.router.size_bytes(content) >= self.asked)

    Watchful.base, hits = base, []
    for seed in SEEDS:
        graph, rows, rng = random_case(seed)
        rows = rows.with_columns(size_bytes=rng.choice([0, 10, 300, 900], len(rows)))
        result = checked_run(graph, rows, scheme=Watchful, cache_bytes=1000)
        assert result["failed"] == 0
    assert hits and all(hits)


def sized(*rows):
    ids, sizes = zip(*rows, strict=True)
    return pl.DataFrame({"time": range(len(ids)), "content": ids, "size_bytes": sizes})


def test_a_larger_request_is_a_miss_and_replaces_the_copy():
    rows = sized(("a", 0), *[("a", 10**6)] * 9, ("a", 0))
    small, large = (icnsim.run("path:routers=1", rows, cache_bytes=size) for size in (10, 10**6))
    assert (small["cache_hits"], small["byte_hit_ratio"]) == (1, 0)
    objects = icnsim.run(
        "path:routers=2", rows.with_columns(node=1), per_router={1: "lru:admission=none"}
    )
    assert (objects["cache_hits"], objects["custodian_bytes"]) == (10, 10**6)
    assert objects["byte_hit_ratio"] == pytest.approx(8 / 9)
    assert (large["cache_hits"], large["byte_hit_ratio"]) == (9, pytest.approx(8 / 9))


def test_a_large_request_does_not_wait_for_a_small_answer():
    rows = requests((0, "A", "x"), (1, "A", "x")).with_columns(size_bytes=pl.Series([0, 1000]))
    result = icnsim.run(network(("A", "S", 5)), rows)
    assert (result["custodian_hits"], result["custodian_bytes"]) == (2, 1000)


class Fickle(icnsim.Eviction):
    def __init__(self):
        self.held = []

    def on_insert(self, content):
        self.held.append(content)

    def on_remove(self, content):
        self.held.remove(content)

    def choose_victim(self, newcomer):
        return "cold" if "cold" in self.held else newcomer


@pytest.mark.parametrize("eviction", ["lfu", "mec", "deep-q", Fickle])
def test_nothing_leaves_unless_the_newcomer_enters(eviction):
    rows = sized(*[("hot", 50)] * 30, ("cold", 50), *[("big", 100)] * 3)
    sim = icnsim.Simulation("path:routers=1", rows, cache_bytes=100, eviction=eviction)
    sim.run()
    assert sim.router(0).cache == ["cold", "hot"]


def one_request(sim):
    yield sim.request(7, "x")


def heedless_client(sim):
    for number in range(1500):
        sim.request(7, number)
        yield sim.env.timeout(0.01)


def test_overload_is_marked_whoever_causes_it_and_however_briefly():
    peak = pl.DataFrame({"time": [*np.arange(3000) / 1000, 5000], "content": range(3001)})
    steady = "zipf:requests=2e4,catalogue=1e6"
    for workload, clients in ((peak, []), (steady, [one_request]), (None, [heedless_client])):
        marks = icnsim.run("tree", workload, rate_bps=5e5, processes=clients)["marks"]
        assert "overloaded" in marks
    few = pl.DataFrame({"time": [0.0, 0.5, 1.01], "content": [1, 1, 2]})
    assert not icnsim.run("tree", few, rate_bps=1e8, content_bytes=2e7, chunk_bytes=1e5)["marks"]


def test_an_outage_does_not_hide_that_caches_are_still_filling():
    outages = [{"node": 7, "from_s": 150, "until_s": 150.001}]
    case = "tree", "zipf:catalogue=1e5,requests=2e4"
    assert "unsettled" in icnsim.run(*case, cache_size=5000, outages=outages)["marks"]
    assert not icnsim.run(*case, cache_size=50, outages=outages)["marks"]


@pytest.mark.parametrize("scheme", ["lru", "multicast"])
def test_slow_data_does_not_time_out_because_there_is_a_queue(scheme):
    case = "tree", "zipf:requests=4000,rate_per_s=0.01"
    plain, queued = (
        icnsim.run(*case, scheme=scheme, rate_bps=1e8, content_bytes=6e7, queue=size)
        for size in (None, 100_000)
    )
    assert queued["failed"] == queued["retransmissions"] == 0
    assert queued["mean_delay_ms"] == plain["mean_delay_ms"] > 4000


def test_only_the_interests_on_a_failed_link_are_sent_again_and_they_are_counted():
    graph = network(("A", "R", 1), ("R", "S", 10), ("R", "B", 8), ("B", "S", 8), ("A", "stub", 1))
    outages = [{"node": u, "peer": v, "from_s": 0.005} for u, v in (("A", "stub"), ("R", "S"))]
    result = icnsim.run(graph, requests((0, "A", "x")), outages=outages, trace=True)
    sent = [(time, node) for time, _, node, _ in events(result, "interest")]
    assert sent == [(0, "A"), (1, "R"), (5, "R"), (13, "B")]
    assert (result["retransmissions"], result["mean_delay_ms"]) == (1, pytest.approx(38))


@pytest.mark.parametrize("lifetime_s", [None, 4])
def test_a_lost_packet_does_not_block_a_content(lifetime_s):
    options = {"cache_size": 0, "loss": 0.001, "warmup": 0, "retries": 0, "lifetime_s": lifetime_s}
    result = icnsim.run("path:routers=1", "zipf:requests=1e5,catalogue=1", **options)
    assert result["dropped_packets"] > 10
    assert result["failed"] == 0  # The next Interest's Data serves those that were waiting.


def test_a_request_that_has_lost_its_data_asks_again_after_four_seconds():
    graph = network(("A", "R", 1), ("R", "S", 5, {"rate_bps": 8e6, "queue": 0}))
    rows = requests((0, "A", "x"), (0.5, "A", "y"))
    result = icnsim.run(graph, rows, content_bytes=1000, header_bytes=0, per_request=True)
    assert result.per_request["delay_ms"].to_list() == pytest.approx([13, 4013])
    assert result["retransmissions"] == result["dropped_packets"] == 1


def test_a_client_asks_again_when_multicast_takes_its_interest_for_a_duplicate():
    result = icnsim.run("thesis", "zipf:requests=2e4,rate_per_s=3000", scheme="multicast")
    assert result["failed"] == 0 < result["retransmissions"]


def test_neither_time_bins_nor_running_on_change_a_mark():
    case = "tree", "zipf:catalogue=1e5,requests=4e5"
    assert "unsettled" in icnsim.run(*case, cache_size=2000, scheme="lfu", bin_s=600)["marks"]

    class Chatty(icnsim.Strategy):
        def __init__(self):
            self.router.every(0.5, lambda: self.router.send(self.router.neighbours[0], 0, 1000))

    sim = icnsim.Simulation("tree", "zipf:requests=400,catalogue=50", scheme=Chatty, rate_bps=1e6)
    assert "overloaded" not in sim.run(until=600)["marks"]


def test_viewers_who_abandon_count_as_failing():
    video = "video:requests=200,catalogue=5,duration_s=40"
    assert "failing" in icnsim.run("tree", video, rate_bps="2M", cache_size=10)["marks"]


def test_the_nearest_copy_is_the_nearest_by_the_repaired_routes():
    links = ("A", "P", 1), ("A", "Q", 3), ("A", "M", 4), ("M", "P", 4), ("A", "S", 20)
    rows = requests(*((100 * i, "Q", "x") for i in range(9)), (2000, "A", "x"))
    options = {"scheme": "mec-coop", "preload": {"P": ["x"], "Q": ["x"]}, "per_request": True}
    failure = {"node": "A", "peer": "P", "from_s": 1.5}
    for outages, answer in (([], ("P", 2)), ([failure], ("Q", 6))):
        result = icnsim.run(network(*links, A=0, M=0), rows, outages=outages, **options)
        last = result.per_request.row(-1, named=True)
        assert (last["source"], round(last["delay_ms"], 6)) == answer


@pytest.mark.parametrize("scheme", FIXED)
def test_scaling_every_time_scales_delays_and_nothing_else(scheme):
    for seed in SEEDS:
        graph, rows, _ = random_case(seed)
        slow = graph.copy()
        for *_, link in slow.edges(data=True):
            link["delay_ms"] *= 4
        scheme = scheme.replace("best-route", "lru:eviction=arc")  # Its intervals are in seconds.
        quick = icnsim.run(graph, rows, scheme=scheme)
        scaled = icnsim.run(slow, rows.with_columns(pl.col("time") * 4), scheme=scheme)
        assert scaled["packets"] == quick["packets"]
        assert scaled["mean_delay_ms"] == pytest.approx(4 * quick["mean_delay_ms"])


@pytest.mark.parametrize("scheme", ALL)
def test_a_warm_up_changes_what_is_counted_and_not_what_happens(scheme):
    graph, rows, _ = random_case(3)
    options = {"scheme": scheme, "loss": 0.02, "per_request": True}
    whole, late = (icnsim.run(graph, rows, warmup=count, **options) for count in (0, 120))
    assert whole.per_request.drop("warmup").equals(late.per_request.drop("warmup"))
    delays = whole.per_request["delay_ms"][120:].drop_nulls()
    assert late["mean_delay_ms"] == pytest.approx(np.mean(delays.to_numpy()))
