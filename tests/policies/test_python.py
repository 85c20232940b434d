"""Policies that users write in plain Python, and the compiled second step."""

import json
import subprocess
import sys
import traceback
from collections import Counter
from pathlib import Path

import polars as pl
import pytest

import icnsim
from icnsim.plugins import load_plugins

EXAMPLES = Path(__file__).parents[2] / "examples"
ZIPF = "zipf:requests=2000,catalogue=200,rate_per_s=500"
engines = pytest.mark.parametrize("engine", ["burst", "processes"])
load_plugins([str(EXAMPLES / "own_lru.py"), str(EXAMPLES / "own_compiled.py")])


def run(topology="thesis", workload=ZIPF, **options):
    return icnsim.run(topology, workload, **{"cache_size": 10, "warmup": 0} | options)


def figures(result):
    return result.nodes.to_dicts(), result["packets"]


def answering(base, method, answer):
    return type("Wrong", (base,), {method: lambda self, *given: answer})


class OwnLcd(icnsim.Admission):
    def admit(self, content, journey):
        return journey.caches_behind == 0


class First(icnsim.Forwarding):
    def choose_face(self, content, neighbours):
        return neighbours[0]


@icnsim.register("test-coin")
class Coin(icnsim.Admission):
    def __init__(self, p=0.5):
        self.p = p

    def admit(self, content, journey):
        return self.rng.random() < self.p


@engines
def test_python_policies_reproduce_the_built_in_ones(engine):
    own = run(eviction="own-lru", admission=OwnLcd, forwarding=First, engine=engine)
    assert figures(own) == figures(run(scheme="lcd"))


def test_python_lru_leaves_a_learner_undisturbed():
    assert figures(run(scheme="inform", eviction="own-lru")) == figures(run(scheme="inform"))


def test_a_victim_may_be_an_equal_text_or_the_newcomer():
    class Copying(icnsim.Eviction):
        def choose_victim(self, newcomer):
            return str(max(map(int, [newcomer, *self.router.cache])))

    sim = icnsim.Simulation("path:routers=1", ZIPF, eviction=Copying, cache_size=3)
    sim.run()
    assert sim.router(0).cache == ["0", "1", "2"]


def test_the_compiled_step_equals_the_same_rule_in_python():
    class Lru2(icnsim.Eviction):
        def __init__(self):
            self.clock, self.uses = 0, {}

        def on_insert(self, content):
            self.uses[content] = (0, 0)
            self.on_hit(content)

        def on_hit(self, content):
            self.clock += 1
            self.uses[content] = (self.uses[content][1], self.clock)

        def choose_victim(self, newcomer):
            return min(self.uses, key=self.uses.get)

        def on_remove(self, content):
            del self.uses[content]

    assert figures(run(eviction="lru-2")) == figures(run(eviction=Lru2)) != figures(run())


def test_a_policy_sees_time_features_size_and_delays():
    seen = []

    class Looking(icnsim.Eviction):
        def __init__(self):
            seen.append((self.router.name, self.router.capacity))

        def choose_victim(self, newcomer):
            router = self.router
            seen.append((router.now_s, router.features(newcomer), router.size_bytes(newcomer)))
            seen.append((router.q_values(newcomer), router.delay_ms(newcomer)))
            return newcomer

    columns = {"time": [0, 1], "content": ["a", "b"], "size_bytes": [5, 7], "kind": ["x", "y"]}
    run("path:routers=1", pl.DataFrame(columns), features=["kind"], eviction=Looking, cache_size=1)
    forty = pytest.approx(40)
    assert seen == [(0, 1), (1.04, {"kind": "y"}, 7), ({"custodian": forty}, forty)]


def test_admission_sees_requests_and_the_journey():
    seen = []

    class Looking(icnsim.Admission):
        def on_request(self, content):
            seen.append((self.router.name, content))

        def admit(self, content, journey):
            seen.append((self.router.name, *journey))
            return self.router.name == 0

    requests = pl.DataFrame({"content": ["a", "a"], "node": 1})
    run("path:routers=2", requests, admission=Looking, sequential=True)
    asked = [(1, "a"), (0, "a")]
    assert seen == [*asked, (0, 1, 0, 1, True), (1, 2, 1, 0, True), *asked, (1, 1, 0, 0, False)]


def test_forwarding_hears_outcomes_and_cannot_strand_a_request():
    heard = Counter()

    class Last(icnsim.Forwarding):
        def choose_face(self, content, neighbours):
            return neighbours.pop()

        def on_outcome(self, content, neighbour, delay_ms):
            assert neighbour in self.router.neighbours and delay_ms > 0
            heard[self.router.name] += 1

    result = run(forwarding=Last)
    assert (result["requests"], result["failed"]) == (2000, 0)
    assert heard.total() == result["packets"]["data"]


def test_options_are_the_keywords_of_init():
    assert run(admission="test-coin:p=0")["cache_hits"] == 0
    assert figures(run(admission=Coin, scheme="lru:p=1")) == figures(run())
    assert run(admission="test-coin:p=0.25")["config"]["admission"]["p"] == 0.25
    with pytest.raises(icnsim.InputError, match=r"unknown option 'q' \(options: p\)"):
        run(admission="test-coin:q=1")


def test_the_seed_fixes_each_routers_own_generator():
    requests = pl.DataFrame({"content": list(range(20)) * 20})
    first, again, other = (run(workload=requests, admission=Coin, seed=n) for n in (0, 0, 1))
    assert figures(first) == figures(again) != figures(other)
    assert first["stochastic"] and not run(workload=requests, eviction="own-lru")["stochastic"]


def test_a_class_can_serve_chosen_routers():
    nodes = run(per_router={1: {"admission": answering(icnsim.Admission, "admit", False)}}).nodes
    assert nodes.filter(pl.col("insertions") == 0)["node"].to_list() == ["1", "custodian"]


@engines
def test_an_exception_arrives_with_its_traceback(engine):
    class Broken(icnsim.Eviction):
        def choose_victim(self, newcomer):
            return {}["no such key"]

    with pytest.raises(KeyError) as caught:
        run(eviction=Broken, engine=engine)
    assert 'return {}["no such key"]' in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("base", "method", "answer", "advice"),
    [
        (icnsim.Eviction, "choose_victim", None, "cached content or of the newcomer"),
        (icnsim.Eviction, "choose_victim", 7, "as text"),
        (icnsim.Eviction, "choose_victim", ["7"], "as text"),
        (icnsim.Eviction, "choose_victim", "7", "cached content or of the newcomer"),
        (icnsim.Admission, "admit", None, "True or False"),
        (icnsim.Admission, "admit", 0.3, "True or False"),
        (icnsim.Forwarding, "choose_face", "moon", r"one of \["),
    ],
)
def test_an_illegal_answer_is_explained(base, method, answer, advice):
    with pytest.raises(
        icnsim.PolicyError, match=rf"Wrong.{method} returned .* at router .*{advice}"
    ):
        run(**{base.part: answering(base, method, answer)})


def test_a_class_without_its_decision_is_refused():
    with pytest.raises(icnsim.InputError, match="Wrong must define choose_victim"):
        run(eviction=answering(icnsim.Eviction, "choose_victm", None))
    with pytest.raises(icnsim.InputError, match="not a subclass of icnsim"):
        run(eviction=OwnLcd)
    with pytest.raises(icnsim.InputError, match="register a subclass"):
        icnsim.register("test-plain")(dict)


def test_a_name_can_be_taken_again_only_by_a_new_version_of_its_owner():
    for answer in (True, False):  # As when a notebook's cell runs twice.
        icnsim.register("test-again")(answering(icnsim.Admission, "admit", answer))
    assert run(admission="test-again")["cache_hits"] == 0
    for name in ("test-again", "lce"):
        with pytest.raises(icnsim.InputError, match="is taken"):
            icnsim.register(name)(OwnLcd)


def test_a_plugin_works_from_the_command_line():
    options = ["--plugin", EXAMPLES / "own_lru.py", "--eviction", "own-lru", "--json"]
    command = [sys.executable, "-m", "icnsim", "run", "thesis", ZIPF, *options]
    printed = subprocess.run(command, check=True, capture_output=True, cwd=EXAMPLES.parent).stdout
    assert json.loads(printed)["cache_hits"] == icnsim.run("thesis", ZIPF)["cache_hits"]
