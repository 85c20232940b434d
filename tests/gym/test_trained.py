import os
import subprocess
import sys
from pathlib import Path

import gymnasium
import polars as pl
import pytest

import icnsim
from icnsim.gym import EvictionEnv, aec_env, as_scheme

ZIPF = "zipf:requests=1500,catalogue=200,rate_per_s=500"
SMALL = {"topology": "thesis", "workload": ZIPF, "cache_size": 10, "warmup": 0}


def lru(observation):
    return observation["candidates"][:, 0].argmax()


def decline(observation):
    return 0


def test_agents_enter_a_comparison():
    schemes = ["lru", as_scheme(lru), as_scheme(decline, decision="admission", name="never")]
    runs = icnsim.compare(**SMALL, schemes=schemes).runs
    hits = {run.setting["scheme"]: run.summary["cache_hits"] for run in runs}
    assert hits["agent"] == hits["lru"] > hits["never"] == 0


SWEEP = """
import icnsim, icnsim.gym, own_agent

def hits(row):
    scheme = icnsim.gym.as_scheme(lambda seen: own_agent.choose(seen, row), decision="admission")
    icnsim.register("mine")(scheme)
    study = {
        "fixed": {"topology": "path:routers=1", "workload": "zipf:requests=500,catalogue=50"},
        "grid": {"scheme": ["lru", scheme, "mine"]},
    }
    return [run.summary["cache_hits"] for run in icnsim.sweep(study, out="out", workers=2).runs]

if __name__ == "__main__":
    lru, *agents = hits(1)
    assert agents == [lru, lru] and lru > 0
    assert hits(0) == [lru, 0, 0]
"""


def test_an_agent_travels_to_a_sweeps_workers_and_new_weights_are_run_again(tmp_path):
    (tmp_path / "own_agent.py").write_text("def choose(seen, row):\n    return row\n")
    (tmp_path / "script.py").write_text(SWEEP)
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=environment, check=True)


def test_each_router_may_have_its_own_agent():
    agents = dict.fromkeys(range(7), decline) | {3: lambda observation: 1}
    nodes = icnsim.run(**SMALL, scheme=as_scheme(agents, decision="admission")).nodes
    assert nodes.filter(pl.col("insertions") > 0)["node"].to_list() == ["3"]
    with pytest.raises(icnsim.InputError, match=r"router \d has no agent"):
        icnsim.run(**SMALL, scheme=as_scheme({3: decline}))


def test_some_routers_and_a_named_part_can_be_left_to_others():
    never, plain = as_scheme(decline, decision="admission"), icnsim.run(**SMALL)
    assert icnsim.run(**SMALL, scheme=never, admission="lce")["cache_hits"] == plain["cache_hits"]
    nodes = icnsim.run(**SMALL, per_router={3: never}).nodes.head(7)
    assert nodes.filter(pl.col("insertions") == 0)["node"].to_list() == ["3"]


def test_the_other_decisions_may_be_a_strategys():
    class Even(icnsim.Strategy):
        def admit(self, content, journey):
            return int(content) % 2 == 0

    scheme = as_scheme(lru, aec_env(**SMALL, scheme=Even))
    expected = icnsim.run(**SMALL, scheme=Even)["cache_hits"]
    assert icnsim.run(**SMALL, scheme=scheme)["cache_hits"] == expected


def test_an_agent_from_gymnasium_keeps_its_observation_on_a_larger_cache():
    env, seen = gymnasium.make("icnsim/Eviction-v0", **SMALL), []
    icnsim.run(**SMALL | {"cache_size": 30}, scheme=as_scheme(lambda o: seen.append(o) or 1, env))
    assert seen and all(map(env.observation_space.contains, seen))


def test_a_label_keeps_the_number_that_it_had_in_training():
    def trace(genres):
        return pl.DataFrame({"content": range(len(genres)), "genre": genres, "year": 1999})

    options = {"topology": "path:routers=1", "cache_size": 1, "sequential": True}
    env, seen = EvictionEnv(workload=trace(list("abc")), features=["genre"], **options), []
    scheme = as_scheme(lambda o: seen.append(o["candidates"][0, 7:].tolist()) or 0, env)
    icnsim.run(workload=trace(list("bcbz")), features=["year", "genre"], scheme=scheme, **options)
    assert seen == [[2], [1], [-1]]
    with pytest.raises(icnsim.InputError, match="sees the feature 'genre'"):
        icnsim.run(**SMALL, scheme=scheme)


def test_misuse_is_explained():
    for arguments, options, cause in [
        ([3], {}, "give a function"),
        ([lru, "env"], {}, "not one of icnsim's environments"),
        ([lru, aec_env(**SMALL)], {"scaled": True}, "the environment sets scaled"),
        ([lru], {"decision": "routing"}, "decision='routing'"),
        ([lru], {"candidates": 0}, "candidates=0"),
        ([lru], {"routers": [1]}, "per_router"),
    ]:
        with pytest.raises(icnsim.InputError, match=cause):
            as_scheme(*arguments, **options)
    with pytest.raises(icnsim.PolicyError, match=r"action \(1, None\) at router \d is not in"):
        icnsim.run(**SMALL, scheme=as_scheme(lambda observation: (1, None)))
