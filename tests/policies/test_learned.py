"""MEC, Deep Q-Caching and cooperation."""

import numpy as np
import polars as pl
import pytest

import icnsim
from icnsim.policies.learned.cooperation import BATCH, CHANGE_BYTES
from tests.cases import events, network, requests

CHURN = "churn:requests=1.5e5"


def one_by_one(contents, node="A", gap_ms=1000):
    return requests(*((gap_ms * i, node, content) for i, content in enumerate(contents)))


def final_cache(graph, rows, scheme):
    sim = icnsim.Simulation(graph, rows, scheme=f"{scheme},epsilon=0", cache_size=1)
    sim.run()
    return sim.router("A").cache


def test_mec_weighs_requests_by_the_delay_that_a_copy_saves():
    graph = network(("A", "S", 1), ("A", "far", 10))
    graph.nodes["far"]["role"] = "custodian"

    def kept(contents, scheme="mec:half_life_s=1e9"):
        custodian = pl.col("content").replace_strict({"n": "S", "f": "far"})
        return final_cache(graph, one_by_one(contents).with_columns(custodian=custodian), scheme)

    assert kept("n" * 9 + "f") == kept("f" + "n" * 9) == ["f"]
    assert kept("n" * 11 + "f") == kept("f" + "n" * 11) == ["n"]
    assert kept("n" * 11 + "f", "mec:eviction=highest-q") == ["f"]


@pytest.mark.parametrize("scheme", ["mec", "deep-q"])
def test_a_cache_of_bytes_prefers_many_small_contents_to_one_large(scheme):
    contents = np.random.default_rng(0).choice(11, 3000, p=[1 / 6] + [1 / 12] * 10)
    rows = pl.DataFrame({"content": contents, "size_bytes": np.where(contents, 100, 1000)})
    result = icnsim.run("path:routers=1", rows, scheme=scheme, cache_bytes=1000, sequential=True)
    assert result["hit_ratio"] > 0.8


def test_deep_q_keeps_tiny_contents_through_a_scan_of_large_ones():
    """Neither kind has ever come back, and a hundred tiny ones take the room of one large one."""
    tiny, large = np.arange(500), np.arange(500, 20_500)
    contents = np.concatenate([tiny, large, tiny])
    rows = pl.DataFrame({"content": contents, "size_bytes": np.where(contents < 500, 100, 10_000)})
    options = {"scheme": "deep-q", "cache_bytes": 10**6, "warmup": 20_500, "sequential": True}
    assert icnsim.run("path:routers=1", rows, **options)["hit_ratio"] == 1


def test_deep_q_learns_when_a_content_will_come_back():
    """Each content comes twice, 200 requests apart, so a cache of 50 can serve an eighth."""
    pairs = np.arange(20_000).reshape(-1, 1, 200).repeat(2, axis=1).ravel()
    rows, options = pl.DataFrame({"content": pairs}), {"cache_size": 50, "warmup": 20_000}
    hit_ratio = {
        scheme: icnsim.run("path:routers=1", rows, scheme=scheme, **options)["hit_ratio"]
        for scheme in ("lru", "deep-q")
    }
    assert hit_ratio["lru"] == 0 and hit_ratio["deep-q"] > 0.11


@pytest.mark.parametrize("scheme", ["mec", "deep-q"])
def test_detours_that_never_pay_cost_no_more_than_the_allowance(scheme):
    graph = network(("A", "S", 10), ("A", "B", 100), ("B", "S", 100))
    rows = one_by_one(range(3000))
    for allowance, least, most in ((0, 20, 20), (0.05, 20.5, 21.3)):
        result = icnsim.run(graph, rows, scheme=f"{scheme}:epsilon=0.5,allowance={allowance}")
        assert least <= round(result["mean_delay_ms"], 6) <= most
        assert result["packets"]["ack"] == 0


def test_mec_counts_fade_with_the_half_life():
    graph, rows = network(("A", "S", 1)), one_by_one("xxxxyy")
    assert final_cache(graph, rows, "mec:half_life_s=1000") == ["x"]
    assert final_cache(graph, rows, "mec:half_life_s=1") == ["y"]


def test_time_constants_follow_the_request_rate():
    slow, fast = (
        icnsim.run("tree", f"zipf:requests=4e4,rate_per_s={rate}", scheme="mec", sequential=True)
        for rate in (0.01, 10)
    )
    assert slow["mean_delay_ms"] == pytest.approx(fast["mean_delay_ms"], rel=0.01)


def test_each_idea_lowers_the_delay_under_churn():
    schemes = ("lru", "mec", "deep-q:frozen=true", "deep-q", "deep-q-coop")
    delay = {s: icnsim.run("tree", CHURN, scheme=s)["mean_delay_ms"] for s in schemes}
    assert delay["mec"] < 0.85 * delay["lru"]
    assert delay["deep-q"] < 0.95 * min(delay["mec"], delay["deep-q:frozen=true"])
    assert delay["deep-q-coop"] < 0.9 * delay["deep-q"]


def test_deep_q_values_a_content_before_it_is_requested():
    """Nearly every content is new, and takes the whole round trip."""
    sim = icnsim.Simulation("path:routers=3", "zipf:requests=3e4,catalogue=1e5", scheme="deep-q")
    sim.run()
    rarest = sim.workload.ids[sim.workload.popularity().argmin()]
    assert sim.router(2).q_values(rarest)[1] == pytest.approx(48, rel=0.1)


@pytest.mark.parametrize("options", [{"eviction": "lru"}, {"cache_size": 0}, {}])
def test_deep_q_forwarding_counts_each_request_once_whatever_evicts(options):
    rows = one_by_one(range(40))
    sim = icnsim.Simulation(network(("A", "S", 1)), rows, scheme="deep-q", **options)
    sim.run()
    assert sim.networks.predictor.demand.routers["requests"][0] == 40


def specialists(count=30_000):
    """A is asked, once, for what its neighbour P or Q has just fetched. Only `kind` says which."""
    graph = network(
        ("A", "S", 20), ("A", "P", 1), ("A", "Q", 1), ("P", "S", 20), ("Q", "S", 20), A=0
    )
    kind = np.random.default_rng(0).choice(["P", "Q"], count)
    first = pl.DataFrame({"time": np.arange(count) * 1.0, "node": kind, "kind": kind})
    first = first.with_row_index("content")
    return graph, pl.concat([first, first.with_columns(pl.col("time") + 0.5, node=pl.lit("A"))])


def test_deep_q_routes_contents_that_it_has_never_seen():
    graph, rows = specialists()
    options = {"features": ["kind"], "eviction": "lru", "warmup": 40_000}
    at_a = {
        scheme: icnsim.run(graph, rows, scheme=scheme, **options).nodes.filter(node="A")
        for scheme in ("mec", "deep-q")
    }
    assert at_a["mec"]["mean_delay_ms"].item() > 35
    assert at_a["deep-q"]["mean_delay_ms"].item() < 5


def test_deep_q_recovers_when_the_features_change_their_meaning():
    graph, rows = specialists(60_000)
    swapped = pl.col("kind").replace({"P": "Q", "Q": "P"})
    rows = rows.with_columns(
        kind=pl.when(pl.col("content") < 20_000).then("kind").otherwise(swapped)
    )
    timeline = icnsim.run(graph, rows, scheme="deep-q", eviction="lru", features=["kind"]).timeline
    before, during, after = (timeline["mean_delay_ms"][i] for i in (31, 34, 99))
    assert during > 1.3 * before
    assert after < 1.1 * before


@pytest.mark.parametrize("scheme", ["mec", "deep-q", "deep-q-coop"])
def test_learners_recover_from_a_failed_link(scheme):
    outage = {"node": 0, "peer": 1, "from_s": 300, "until_s": 400}
    case = "thesis", "zipf:requests=1e5,catalogue=3000"
    calm = icnsim.run(*case, scheme=scheme, warmup=70_000)
    hit = icnsim.run(*case, scheme=scheme, warmup=70_000, outages=[outage])
    assert hit.timeline["failed"].sum() == 0
    assert hit["mean_delay_ms"] < 1.1 * calm["mean_delay_ms"]


FORK = network(("A", "R", 1), ("B", "R", 2), ("R", "S", 10), R=0)


def test_an_advert_takes_link_time_and_leads_to_a_copy_off_the_path():
    rows = requests((0, "A", "x"), *((ms, "A", "x") for ms in (100, 110)), (200, "B", "x"))
    result = icnsim.run(FORK, rows, scheme="mec-coop", trace=True)
    assert events(result, "advert")[:2] == [(100, "advert", "A", "R"), (110, "advert", "R", "B")]
    assert events(result, "cache_hit")[-1] == (206, "cache_hit", "B", "A")


def test_a_stale_advert_costs_a_detour_and_no_more():
    rows = requests(*((ms, "A", "x") for ms in (0, 100, 110)), (500, "B", "x"))
    result = icnsim.run(FORK, rows, scheme="mec-coop", ttl_s=0.3, trace=True)
    assert events(result, "custodian_hit")[-1] == (528, "custodian_hit", "B", "S")


@pytest.mark.parametrize("adverts", [0.1, 2])
def test_adverts_keep_to_their_budget(adverts):
    scheme = f"mec-coop:adverts={adverts}"
    result = icnsim.run("grid", "churn:requests=2e4", scheme=scheme, header_bytes=0)
    packets = result["packets"]["advert"]
    assert 0 < packets <= adverts * result["requests"] + 1
    assert packets <= result["advert_bytes"] / CHANGE_BYTES <= BATCH * packets


@pytest.mark.parametrize("options", [{"scheme": "mec-coop:adverts=0.05"}, {"loss": 0.05}])
def test_routers_forget_copies_that_have_gone(options):
    options = {"scheme": "mec-coop", "cache_size": 20, "eviction": "lru", **options}
    sim = icnsim.Simulation("grid", "churn:requests=2e5", **options)
    sim.run()
    holders = sim.network.policies["forwarding"][0].holders["believed"]
    assert np.count_nonzero(holders) < 3 * 16 * (15 * 20)


def test_an_interest_that_has_come_round_does_not_go_round_again():
    class Circle(icnsim.Forwarding):
        def choose_face(self, content, neighbours):
            onward = {"A": "B", "B": "C", "C": "A"}[self.router.name]
            return onward if onward in neighbours else neighbours[0]

        def on_outcome(self, content, neighbour, delay_ms):
            outcomes.append((self.router.name, neighbour, round(delay_ms)))

    outcomes = []
    graph = network(("A", "B", 1), ("B", "C", 1), ("C", "A", 1), ("A", "S", 10))
    result = icnsim.run(graph, requests((0, "A", "x")), forwarding=Circle, trace=True)
    assert [peer for *_, peer in events(result, "interest")] == ["B", "C", "A", "S"]
    assert [outcome[1:] for outcome in outcomes if outcome[0] == "A"] == [("S", 20), ("B", 26)]


def test_lost_adverts_are_made_good():
    case = "thesis", "zipf:requests=1e5,catalogue=3000"
    calm = icnsim.run(*case, scheme="mec-coop")
    lossy = icnsim.run(*case, scheme="mec-coop", loss=0.05, lifetime_s=0.1, retries=20)
    assert lossy["custodian_load"] < 1.1 * calm["custodian_load"]


def test_a_hub_passes_a_change_on_by_a_bounded_number_of_interfaces():
    graph = network(("R", "S", 10), *(("R", f"L{n}", 1 + n / 1000) for n in range(100)), R=0)
    rows = requests(*((100 * turn, "L0", "x") for turn in range(200)))
    result = icnsim.run(graph, rows, scheme="mec-coop", trace=True)
    told = {peer for _, _, node, peer in events(result, "advert") if node == "R"}
    assert told == {f"L{n}" for n in range(1, 65)}


def test_mec_follows_a_working_set_that_moves_under_a_few_steady_favourites():
    rng, steps = np.random.default_rng(0), np.arange(60_000)
    moving = 10 + steps // 4 + rng.integers(60, size=len(steps))
    contents = np.where(rng.random(len(steps)) < 0.5, rng.integers(3, size=len(steps)), moving)
    rows = pl.DataFrame({"time": steps, "content": contents})
    lru, mec = (icnsim.run("path:routers=1", rows, scheme=s)["hit_ratio"] for s in ("lru", "mec"))
    assert mec > 0.98 * lru


def test_deep_q_finds_the_period_of_a_loop_within_a_few_turns():
    rows = pl.DataFrame({"time": range(7000), "content": np.arange(7000) % 1400})
    options = {"cache_size": 140, "sequential": True, "warmup": 0}
    best, own = (
        icnsim.run("path:routers=1", rows, scheme=scheme, **options)["hit_ratio"]
        for scheme in ("lru:eviction=belady", "deep-q")
    )
    assert own > 0.6 * best


@pytest.mark.parametrize(
    ("topology", "workload", "wait"),
    [("tree", "zipf", 1000), ("tree", "churn", 500), ("topozoo/Geant2012", "zipf", 500)],
)
def test_fewer_routers_and_inputs_wait_longer_between_rounds_of_training(topology, workload, wait):
    simulation = icnsim.Simulation(topology, f"{workload}:requests=62000", scheme="deep-q")
    rounds = []
    simulation.networks.after_training.append(lambda _: rounds.append(simulation.requests_made))
    simulation.run()
    assert rounds[:2] == [250, 500]
    assert rounds[-1] - rounds[-2] == pytest.approx(wait, rel=0.04)
