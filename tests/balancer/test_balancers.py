from collections import Counter

import pytest

from icnsim.balancer import Event, Simulation, Workload, compare, load_workload, run
from icnsim.balancer.catalogue import BALANCERS

TOWN = {"workload": "city:users=800,duration_s=600", "cache_size": 47, "seed": 9}


def scripted(*rows):
    """Rows of (user, user type, event type), a second apart."""
    events = [Event(time, *row) for time, row in enumerate(rows)]
    return Workload("script", len(events), lambda: iter(events))


def test_mb_and_mb_f_reproduce_table_2():
    keys = ("misses_per_vm_epoch", "downloaded_bytes", "uploaded_bytes", "mean_sync_ms")
    published = {"mb": (2.23, 26.61e6, 242.58e6, 5244), "mb-f": (2.2, 26.33e6, 319.33e6, 976.1)}
    for name, result in compare("paper", list(published), seed=9).items():
        assert [result[key] for key in keys] == pytest.approx(published[name], rel=0.05)


def test_gol_learns_placement_and_eviction_between_mb_and_the_bounds():
    names = ["belady", "online-bound", "gol", "gol:eviction=random-queue", "mb"]
    results = compare(balancers=names, **TOWN)
    belady, bound, evicting, placing, mb = (result["miss_ratio"] for result in results.values())
    assert belady < bound < evicting < placing < 0.8 * mb
    assert evicting < 0.5 * mb
    assert results["gol"]["imbalance"] < 1.1 and results["gol"]["lost_updates"] == 0


def test_on_one_channel_the_hierarchy_equals_a_plain_table():
    options = {"cache_size": 50, "eviction": "lru"}
    gol, table = compare("paper:events=2000", ["gol", "table"], **options).values()
    assert gol.timeline.drop("em", "eh").equals(table.timeline.drop("em", "eh"))


def test_a_load_penalty_evens_out_placement():
    free, penalised = (
        run(balancer="gol:eviction=random-queue", load_penalty=penalty, sync_ms=1000, **TOWN)
        for penalty in (0, 3)
    )
    assert penalised["imbalance"] < 1.3 < free["imbalance"]


def test_a_dearer_risk_makes_gol_sync_sooner():
    careless, careful = (
        run("city:users=300", "gol", cache_size=100, risk_price=price) for price in (0.001, 1)
    )
    assert careful["updates_at_risk"] < careless["updates_at_risk"] / 4
    assert careful["uploaded_bytes"] > careless["uploaded_bytes"] * 1.5


def test_the_papers_feedback_follows_its_equations():
    workload = scripted(("a", 2, 1), *[("a", 2, 3)] * 30)
    simulation, given = Simulation(workload, "gol-paper", vms=2), []
    simulation.balancer._agent.feedback = lambda reward, output: given.append((output, reward))
    result = simulation.run()
    late = [item for items in simulation.balancer._on_the_way.values() for item in items]
    assert Counter(item for item in given + late if item[1] < 0) == {
        ("vm", -80): 1,
        ("vm", -64): 1,
        ("vm", -204.8): result["mismatches"],
        ("sync_ms", -10_240): result["uploaded_bytes"] // 2048,
    }
    for output, low, high in (("vm", 90, 200), ("sync_ms", 480, 1000)):
        rewards = [reward for name, reward in given if name == output and reward > 0]
        assert len(rewards) == 31 and low <= min(rewards) <= max(rewards) <= high


def test_the_papers_gol_has_seven_channels_and_sticks_only_when_told():
    loose = Simulation("paper:events=300,users=20", "gol-paper")
    assert loose.run()["mismatches"] > 100
    assert loose.balancer._agent._perception.medium.width.tolist() == [5, 8, 8, 8, 2, 2, 2]
    assert run("paper:events=300,users=20", "gol-paper:sticky=true")["mismatches"] == 0


@pytest.mark.parametrize(
    "option",
    [
        *("newest_only=false", "pool_per_channel=false", "exact_matching=false"),
        *("create_on_novelty=false", "credit=sarsa", "credit=regression"),
    ],
)
def test_each_repair_is_an_option_of_gol(option):
    changed, plain = (
        run("city:users=200,duration_s=120", name, cache_size=10)
        for name in (f"gol:{option}", "gol")
    )
    assert not changed.timeline["uploaded_bytes"].equals(plain.timeline["uploaded_bytes"])


def test_belady_gives_the_textbook_count():
    pages = [7, 0, 1, 2, 0, 3, 0, 4, 2, 3, 0, 3, 2, 1, 2, 0, 1, 7, 0, 1]
    workload = scripted(*((page, 1 + page % 4, 3) for page in pages))
    assert run(workload, "belady", vms=3, cache_size=1, eviction="lru")["misses"] == 9
    assert run(workload, "mb", vms=1, cache_size=3, eviction="lru")["misses"] == 12


@pytest.mark.parametrize(
    ("eviction", "victim"),
    [("lru", "busy"), ("lfu", "once"), ("least-active", "idle"), ("least-active-user", "idle")],
)
def test_each_eviction_rule_has_its_own_victim(eviction, victim):
    rows = [("busy", 1, 3)] * 3 + [("idle", 2, 1), ("idle", 2, 5), ("once", 1, 3), ("new", 3, 1)]
    simulation = Simulation(scripted(*rows), "mb", vms=1, cache_size=3, eviction=eviction)
    simulation.run()
    assert {"busy", "idle", "once"} - set(simulation.cluster.records) == {victim}


@pytest.mark.parametrize("name", ["least-loaded", "two-choices", "consistent-hashing:bound=1.1"])
def test_practical_baselines_spread_the_load(name):
    result = run("paper:events=3000", name, cache_size=50)
    assert result["imbalance"] < 1.12 and result["mismatches"] == 0


def test_consistent_hashing_moves_few_users_when_a_vm_is_added():
    def homes(vms):
        simulation = Simulation("paper:events=600", "consistent-hashing:bound=100", vms=vms)
        simulation.run()
        return {user: record.vm for user, record in simulation.cluster.records.items()}

    before, after = homes(3), homes(4)
    assert {after[user] for user in before if before[user] != after[user]} == {3}


def test_only_the_papers_workload_has_the_papers_rules():
    paper, city = (Simulation(name, "gol").plan.settings for name in ("paper:users=9", "city"))
    assert (paper.write_back, paper.sweep_s) == (False, 6)
    assert (city.write_back, city.sweep_s) == (True, 0.25)


@pytest.mark.parametrize("workload", ["paper", "city:users=9"])
def test_only_the_papers_balancers_default_to_its_eviction(workload):
    rules = {name: Simulation(workload, name).plan.settings.eviction for name in BALANCERS}
    blind = {name for name, rule in rules.items() if rule == "random-queue"}
    assert blind == {"mb", "mb-f", "gol-paper"}
    assert (rules["gol"], rules["two-choices"]) == ("own", "lru")


def test_a_practical_baseline_is_not_handicapped():
    result = run("city:users=3000,duration_s=200", "least-loaded", cache_size=175)
    assert (result["eviction"], round(result["miss_ratio"], 3)) == ("lru", 0.213)


def test_a_seed_fixes_the_result():
    def figures(seed):
        return run("city:users=200,duration_s=60", cache_size=9, seed=seed).timeline.rows()

    assert figures(0) == figures(0) != figures(1)


def test_the_city_follows_its_table():
    events = list(load_workload("city:users=3000,spread=0").events())
    assert [event.time_s for event in events] == sorted(event.time_s for event in events)
    counts = Counter((event.user_type, int(event.time_s // 300)) for event in events)
    rates = [100 * 32 / 154, 150 * 22 / 186, 750 * 12 / 466, 2000 * 3 / 151]
    assert [counts[kind, 0] / 300 for kind in (1, 2, 3, 4)] == pytest.approx(rates, rel=0.12)
    assert counts[4, 2] / counts[4, 1] == pytest.approx(2, rel=0.05)
    assert counts[3, 1] > 2 * counts[3, 0]
    attached = {}
    for event in events:
        assert attached.get(event.user, event.event_type != 1) == (event.event_type != 1)
        assert event.event_type != 4 or event.user_type in (1, 3)
        attached[event.user] = event.attached
