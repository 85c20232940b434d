"""Triggers and actions on A - B - C - S, whose links take 1, 2 and 4 ms, worked out by hand."""

from functools import partial

import pytest

import icnsim
from icnsim.errors import InputError, PolicyError
from tests.cases import events, figures, network, requests

LINE = network(("A", "B", 1), ("B", "C", 2), ("C", "S", 4))
DIAMOND = network(("A", "B", 1), ("B", "S", 1), ("A", "C", 3), ("C", "S", 3))
ONE = requests((0, "A", "x"))
LATE = requests((1000, "A", "x"))
ZIPF = "zipf:requests=1500,catalogue=100,rate_per_s=300"


def strategy(**methods):
    return type("Mine", (icnsim.Strategy,), methods)


def starting(at, action, **methods):
    """A strategy that calls `action` with the router `at`, at time 0."""
    return strategy(
        __init__=lambda self: action(self.router) if self.router.name == at else None, **methods
    )


def now_ms(policy):
    return round(1000 * policy.router.now_s, 6)


def caches(simulation):
    return {name: simulation.router(name).cache for name in "ABC"}


@pytest.fixture(params=["burst", "processes"])
def simulate(request):
    return partial(icnsim.Simulation, engine=request.param)


def test_packets_show_where_they_have_been_and_carry_fields(simulate):
    seen = []

    class Witness(icnsim.Strategy):
        def on_interest(self, one):
            one.fields.setdefault("path", []).append(self.router.name)
            seen.append((now_ms(self), one.content, one.face, one.hops, one.size_bytes))

        def on_data(self, one):
            seen.append((now_ms(self), one.face, one.source, one.hops, round(one.delay_ms)))
            one.fields["path"].append(self.router.name.lower())

        def admit(self, content, journey):
            return journey.fields["path"] == [*"ABCcb"]

    sim = simulate(LINE, ONE, scheme=Witness)
    sim.run()
    assert seen[:3] == [(0, "x", None, 0, 1024), (1, "x", "A", 1, 1024), (3, "x", "B", 2, 1024)]
    assert seen[3:] == [(11, "S", "S", 1, 8), (13, "C", "S", 2, 12), (14, "B", "S", 3, 14)]
    assert caches(sim) == {"A": [], "B": ["x"], "C": []}


def test_a_message_takes_link_time_and_is_a_copy(simulate):
    got, payload = [], {"held": [1]}

    def send(router):
        router.send("C", payload, size_bytes=1000)
        router.send("C", "second", size_bytes=500)
        payload["held"].append(2)

    scheme = starting("B", send, on_message=lambda self, *one: got.append((now_ms(self), *one)))
    result = simulate(LINE, LATE, scheme=scheme, rate_bps="1Mbps").run()
    assert got == [(8 + 2, "B", {"held": [1]}), (8 + 4 + 2, "B", "second")]
    assert (result["packets"]["message"], result["message_bytes"]) == (2, 1500)


def test_a_message_can_be_lost(simulate):
    got, graph = [], network(("A", "S", 1), ("B", "S", 1, {"loss": 1.0}))
    scheme = starting(
        "S",
        lambda router: [router.send(name, name) for name in "AB"],
        on_message=lambda self, neighbour, payload: got.append(payload),
    )
    assert simulate(graph, LATE, scheme=scheme).run()["dropped_packets"] == 1
    assert got == ["A"]


@pytest.mark.parametrize(("until", "ticks"), [(None, 2), (2.1, 5)])
def test_timers_ring_until_the_run_ends(simulate, until, ticks):
    rung = []

    def start(router):
        router.after(0.1, lambda: rung.append(router.now_s))
        router.every(0.4, lambda: rung.append(router.now_s))

    simulate(LINE, LATE, scheme=starting("A", start)).run(until)
    assert rung == pytest.approx([0.1, *(0.4 * tick for tick in range(1, ticks + 1))])


def test_a_simpy_timeout_counts_from_the_hook(simulate):
    rung = []

    def on_data(self, data):
        if (self.router.name, data.content) == ("A", "x"):
            sim.env.timeout(1).callbacks.append(lambda _: rung.append(sim.env.now))

    both = requests((0, "A", "x"), (500, "A", "y"), (5000, "A", "z"))
    sim = simulate(LINE, both, scheme=strategy(on_data=on_data))
    sim.run()
    assert rung == [pytest.approx(1.014)]


def test_both_ends_hear_of_a_link_or_node_that_fails(simulate):
    heard = []
    scheme = strategy(
        on_link=lambda self, *one: heard.append((now_ms(self), self.router.name, *one))
    )
    outages = [
        {"node": "A", "peer": "B", "from_s": 0.1, "until_s": 0.2},
        {"node": "C", "from_s": 0.3},
    ]
    simulate(DIAMOND, LATE, scheme=scheme, outages=outages).run()
    assert {one for one in heard if one[1] != "C"} == {
        *((100, "A", "B", False), (100, "B", "A", False)),
        *((200, "A", "B", True), (200, "B", "A", True)),
        *((300, "A", "C", False), (300, "S", "C", False)),
    }


def test_a_prefetch_is_traffic_and_no_request(simulate):
    marks = []
    scheme = starting(
        "B",
        lambda router: router.prefetch("x"),
        admit=lambda *_: False,
        on_interest=lambda self, one: marks.append((self.router.name, one.prefetch)),
    )
    sim = simulate(LINE, LATE, scheme=scheme)
    result = sim.run()
    assert marks == [("C", True), ("A", False), ("B", False)]
    assert (result["requests"], result["cache_hits"], result["packets"]["data"]) == (1, 1, 3)
    assert (result["mean_delay_ms"], result["custodian_bytes"]) == (pytest.approx(2), 1024)
    assert caches(sim) == {"A": [], "B": ["x"], "C": []}


@pytest.mark.parametrize("eviction", ["lru", "lfu", "arc", "random"])
def test_contents_that_no_request_names_can_fill_a_cache(eviction):
    scheme = starting("A", lambda router: [router.prefetch(f"new {n}") for n in range(300)])
    sim = icnsim.Simulation(LINE, LATE, scheme=scheme, cache_size=200, eviction=eviction)
    sim.run()
    assert sim.router("A").used == 200


@pytest.mark.parametrize(
    ("name", "held"),
    [("y", ["y#0", "y#1"]), ("y#1", ["y#1"]), ("y#2", []), ("x#1", ["x#1"]), ("x#-1", [])],
)
def test_a_prefetch_names_a_chunk_or_all_of_them(name, held):
    scheme = starting("A", lambda router: router.prefetch(name))
    sim = icnsim.Simulation(LINE, LATE, scheme=scheme, chunk_bytes=600)
    sim.run(0.5)
    assert sim.router("A").cache == held


def test_a_custodian_pushes_past_the_caches_between(simulate):
    came = []
    scheme = starting(
        "S",
        lambda router: router.push("x", "A"),
        on_data=lambda self, one: came.append((now_ms(self), one.source, one.hops, one.prefetch)),
    )
    sim = simulate(LINE, LATE, scheme=scheme)
    result = sim.run()
    assert came == [(7, "S", 3, True)]
    assert (result["mean_delay_ms"], result["packets"]["data"]) == (0, 3)
    assert caches(sim) == {"A": ["x"], "B": [], "C": []}


def test_passing_data_is_pushed_aside(simulate):
    def on_data(self, data):
        if self.router.name == "A":
            self.router.push(data.content, "C")

    both = requests((0, "A", "x"), (1000, "C", "x"))
    result = simulate(DIAMOND, both, scheme=strategy(on_data=on_data, admit=lambda *_: False)).run()
    assert result["cache_hits_by_node"]["C"] == 1


def test_a_victim_is_pushed_to_a_neighbour_as_it_leaves(simulate):
    class Demoting(icnsim.Strategy):
        base = "edge"

        def choose_victim(self, newcomer):
            self.router.push(victim := self.router.cache[0], "B")
            return victim

    sim = simulate(
        LINE,
        requests((0, "A", "x"), (100, "A", "y"), (200, "A", "y")),
        scheme=Demoting,
        cache_size=1,
    )
    sim.run()
    assert caches(sim) == {"A": ["y"], "B": ["x"], "C": []}


def test_evict_acts_at_once_and_tells_the_policy(simulate):
    told = []

    class Forgetful(icnsim.Strategy):
        def on_interest(self, one):
            if self.router.name == "A" and self.router.holds(one.content):
                self.router.evict(one.content)
                self.router.evict("never seen")
                told.append(self.router.holds(one.content))

        def on_remove(self, content):
            told.append(content)

    result = simulate(LINE, requests((0, "A", "x"), (100, "A", "x")), scheme=Forgetful).run()
    assert (told, result["cache_hits_by_node"]["B"]) == (["x", False], 1)


@pytest.mark.parametrize("eviction", ["lru", "lfu", "arc", "s3-fifo"])
def test_a_content_can_be_evicted_as_it_enters(eviction):
    scheme = strategy(on_insert=lambda self, content: self.router.evict(content))
    assert icnsim.run("tree", ZIPF, scheme=scheme, eviction=eviction)["cache_hits"] == 0


def test_a_cache_that_is_passed_by_neither_answers_nor_stores(simulate):
    scheme = strategy(looks_up=lambda self, interest: self.router.name == "C")
    sim = simulate(LINE, ONE, scheme=scheme, preload={"A": ["x"]})
    assert sim.run()["custodian_hits"] == 1
    assert caches(sim) == {"A": ["x"], "B": [], "C": ["x"]}


def test_a_waypoint_is_visited_first(simulate):
    scheme = strategy(choose_waypoint=lambda self, one: "C" if one.face is None else None)
    assert simulate(DIAMOND, ONE, scheme=scheme).run()["mean_delay_ms"] == pytest.approx(12)


def test_of_several_faces_the_first_to_answer_serves(simulate):
    scheme = strategy(
        choose_face=lambda self, content, all: all if self.router.name == "A" else "S"
    )
    result = simulate(DIAMOND, ONE, scheme=scheme, trace=True).run()
    assert [row[2:] for row in events(result, "interest")[:2]] == [("A", "B"), ("A", "C")]
    assert (result["mean_delay_ms"], result["packets"]["data"]) == (pytest.approx(4), 4)


@pytest.mark.parametrize(("again", "interests"), [(False, 3), (True, 6)])
def test_a_second_interest_waits_or_goes(simulate, again, interests):
    both, scheme = requests((0, "A", "x"), (1, "A", "x")), strategy(forward_again=lambda *_: again)
    assert simulate(LINE, both, scheme=scheme).run()["packets"]["interest"] == interests


def same(one, other):
    return figures(one)[1] == figures(other)[1] and one["mean_delay_ms"] == other["mean_delay_ms"]


class Edge(icnsim.Strategy):
    def looks_up(self, interest):
        first = "looked" not in interest.fields
        interest.fields["looked"] = True
        return first


class Hash(icnsim.Strategy):
    def home(self, content):
        caches = self.router.caches
        return caches[self.router.hash(content) % len(caches)]

    def choose_waypoint(self, interest):
        return self.home(interest.content) if interest.face is None else None

    def looks_up(self, interest):
        return self.home(interest.content) == self.router.name


NEVER = {"admit": lambda *_: False}
NEWCOMER = {"choose_victim": lambda self, newcomer: newcomer}


@pytest.mark.parametrize(
    ("scheme", "options", "equal"),
    [
        (Edge, {}, "edge"),
        (Hash, {}, "hash"),
        (strategy(), {}, "lru"),
        (strategy(base="lcd:eviction=arc", on_hit=lambda *_: None), {}, "lcd:eviction=arc"),
        (strategy(base="mec:half_life_s=2", on_data=lambda *_: None), {}, "mec:half_life_s=2"),
        (strategy(base="lfu", **NEVER), {}, "lru:admission=none"),
        (strategy(**NEVER), {"admission": "lcd"}, "lcd"),
        (strategy(base="edge", **NEWCOMER), {"eviction": "fifo"}, "edge:eviction=fifo"),
        (Hash, {"forwarding": "shortest-path", "admission": "lce"}, "lru"),
    ],
)
@pytest.mark.parametrize("more", [{}, {"chunk_bytes": 400, "loss": 0.02}])
def test_a_strategy_gives_the_figures_of_its_built_in_equal(scheme, options, equal, more):
    run = partial(icnsim.run, "grid", ZIPF, cache_size=5, **more)
    assert same(run(scheme=scheme, **options), run(scheme=equal))


def test_one_router_can_have_a_strategy():
    sim = icnsim.Simulation(LINE, ONE, per_router={"B": strategy(**NEVER)})
    sim.run()
    assert caches(sim) == {"A": ["x"], "B": [], "C": ["x"]}


def test_strategies_of_different_classes_hear_each_other():
    got = []
    listen = {"on_message": lambda self, *_: got.append(self.router.name)}
    mine = starting("B", lambda router: [router.send(name, 0) for name in "AC"], **listen)
    icnsim.run(LINE, LATE, scheme=mine, per_router={"C": strategy(**listen)})
    assert got == ["A", "C"]


def test_one_class_is_both_admission_and_eviction():
    class Both(icnsim.Admission, icnsim.Eviction):
        def __init__(self):
            self.held = []

        def admit(self, content, journey):
            return len(self.held) < 2

        def on_insert(self, content):
            self.held.append(content)

        def choose_victim(self, newcomer):
            raise AssertionError

    for parts in ({"admission": Both}, {"admission": Both, "eviction": Both}):
        sim = icnsim.Simulation("tree", ZIPF, **parts)
        sim.run()
        assert sim.router(0).used == 2
        assert sim.result()["config"]["eviction"]["name"] == "Both"


def test_a_helper_with_another_parts_name_stays_a_helper():
    class Tiny(icnsim.Eviction):
        def admit(self, content):
            return False

        def choose_victim(self, newcomer):
            return self.router.cache[0] if self.admit(newcomer) else newcomer

    assert icnsim.run("tree", ZIPF, eviction=Tiny)["cache_hits"] > 0
    stray = type("Stray", (icnsim.Eviction,), {"choose_victim": str, "admit": lambda *_: True})
    with pytest.raises(icnsim.InputError, match=r"needs the base icnsim\.Admission"):
        icnsim.run("tree", ZIPF, eviction=stray)


@pytest.mark.parametrize(
    ("methods", "cause"),
    [
        ({"on_intrest": print}, "Mine.on_intrest: did you mean on_interest"),
        ({"admitt": print}, "did you mean admit"),
        ({"on_nack": print}, "nothing calls Mine.on_nack"),
        ({"on_timer": print}, "nothing calls Mine.on_timer"),
        ({"base": "lur"}, "unknown scheme 'lur'"),
        ({"base": "arc"}, "lru:eviction=arc"),
        ({"base": Edge}, "is a Strategy, so subclass that"),
        ({"base": None}, "Mine.base must be a scheme's name"),
        ({"on_interest": lambda self: None}, r"Mine.on_interest must take \(self, interest\)"),
        ({"admit": lambda self, content: True}, r"must take \(self, content, journey\)"),
        ({"on_data": lambda self, data: (yield)}, "Mine.on_data cannot yield"),
    ],
)
def test_a_wrong_class_is_refused_before_the_run(methods, cause):
    with pytest.raises(InputError, match=cause):
        icnsim.Simulation(LINE, ONE, scheme=strategy(**methods))


def sleeper():
    yield


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (lambda router: router.send("C", 1), "send at router A: 'C' is not one of"),
        (lambda router: router.send(["B"], 1), "is not one of"),
        (lambda router: router.send("B", 1, size_bytes=-1), "is not a size"),
        (lambda router: router.send("B", sleeper()), "only what can be pickled"),
        (lambda router: router.after(-1, print), "-1 is not a number of seconds"),
        (lambda router: router.after(float("nan"), print), "not a number of seconds"),
        (lambda router: router.after(1, None), "give a function"),
        (lambda router: router.after(1, sleeper), "cannot yield"),
        (lambda router: router.every(0, print), "more than 0 seconds"),
        (lambda router: router.prefetch(None), "None is not a content's id"),
        (lambda router: router.push("x", "B"), "does not hold 'x'"),
        (lambda router: router.push("x", "Z"), "'Z' is not a node"),
        (lambda router: router.push("x", "S"), "S has no cache"),
    ],
)
def test_an_illegal_action_is_named(action, cause):
    with pytest.raises(PolicyError, match=cause):
        icnsim.run(LINE, ONE, scheme=strategy(on_interest=lambda self, _: action(self.router)))


@pytest.mark.parametrize(
    ("method", "answer"),
    [("looks_up", None), ("admit", "yes"), ("choose_waypoint", "Z"), ("choose_face", [])],
)
def test_an_illegal_answer_is_named(method, answer):
    with pytest.raises(PolicyError, match=f"Mine.{method} returned .* at router"):
        icnsim.run(LINE, ONE, scheme=strategy(**{method: lambda *_: answer}))


def again(router):
    router.after(0, partial(again, router))


def flood(router):
    while True:
        router.send("B", 0)


def echo(self, neighbour, payload):
    for _ in range(2):
        self.router.send(neighbour, payload)


@pytest.mark.parametrize(
    "scheme",
    [
        starting("A", again),
        starting("A", flood),
        starting("A", lambda router: router.every(1e-12, int)),
        starting("A", lambda router: router.send("B", 0), on_message=echo),
        strategy(on_interest=lambda self, _: flood(self.router)),
    ],
)
def test_a_storm_is_an_error(scheme):
    with pytest.raises(PolicyError, match="a storm"):
        icnsim.run(LINE, LATE, scheme=scheme)
