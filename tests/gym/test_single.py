import gc
import weakref

import gymnasium
import numpy as np
import polars as pl
import pytest
from gymnasium.utils.env_checker import check_env

import icnsim
from icnsim.gym import AdmissionEnv, EvictionEnv, ForwardingEnv

ZIPF = "zipf:requests=1500,catalogue=200,rate_per_s=500"
SMALL = {"topology": "thesis", "workload": ZIPF, "cache_size": 10, "warmup": 0}


def play(env, choose, seed=3):
    observation, _ = env.reset(seed=seed)
    rewards, truncated = [], False
    while not truncated:
        observation, reward, terminated, truncated, _ = env.step(choose(observation))
        assert not terminated
        rewards.append(reward)
    return rewards


def least_recent(observation):
    return observation["candidates"][:, 0].argmax()


def figures(result):
    keys = ("cache_hits_by_node", "aggregated", "failed", "mean_delay_ms", "packets")
    return {key: result[key] for key in keys}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["Eviction", "Admission", "Forwarding"])
@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize("workload", [ZIPF, "churn:requests=500,lifetime_s=5"])
def test_passes_gymnasiums_checker(name, scaled, workload):
    options = SMALL | {"workload": workload, "scaled": scaled}
    check_env(gymnasium.make(f"icnsim/{name}-v0", **options).unwrapped)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"engine": "processes"},
        {"routers": [1, 6], "admission": "lcd"},
        {"per_router": {1: "lcd"}},
        {"cache_size": None, "cache_bytes": 9000, "workload": ZIPF + ",mean_bytes=1000"},
        {"ttl_s": 0.2, "outages": [{"node": 1, "from_s": 1, "until_s": 2}]},
    ],
)
def test_an_agent_that_plays_lru_reproduces_it(options):
    env = EvictionEnv(**SMALL | options)
    play(env, least_recent)
    settings = {key: value for key, value in (SMALL | options).items() if key != "routers"}
    assert figures(env.result()) == figures(icnsim.run(**settings, seed=3))


def test_the_first_neighbour_is_the_shortest_path():
    env = ForwardingEnv(**SMALL)
    play(env, lambda observation: 0)
    assert figures(env.result()) == figures(icnsim.run(**SMALL, seed=3))


def test_any_forwarding_serves_every_request():
    env = ForwardingEnv(**SMALL | {"workload": "zipf:requests=300"})
    env.action_space.seed(0)
    play(env, lambda observation: env.action_space.sample())
    assert (env.result()["requests"], env.result()["failed"]) == (300, 0)
    shortest = icnsim.run(**SMALL | {"workload": "zipf:requests=300"}, seed=3)
    assert env.result()["mean_hops"] > shortest["mean_hops"]


def test_rewards_add_up_to_the_delay_and_the_failures():
    env = EvictionEnv(**SMALL, failure_s=2, outages=[{"node": 6, "from_s": 1}])
    total, result = -sum(play(env, least_recent)), env.result()
    served_s = result["mean_delay_ms"] * (result["requests"] - result["failed"]) / 1000
    assert result["failed"] > 0
    assert total == pytest.approx(served_s + 2 * result["failed"])


def test_local_rewards_are_those_of_the_agents_routers():
    env = AdmissionEnv(**SMALL, routers=[3, 6], reward="clients")
    total, nodes = -sum(play(env, lambda observation: 1)), env.result().nodes
    own = nodes.filter(pl.col("node").is_in(["3", "6"]))
    assert total == pytest.approx((own["requests"] * own["mean_delay_ms"]).sum() / 1000)
    assert figures(env.result()) == figures(icnsim.run(**SMALL, seed=3))


def test_a_scaled_observation_has_the_same_space_on_any_network():
    tree, grid = (EvictionEnv(name, candidates=8, scaled=True) for name in ("tree", "grid"))
    assert tree.observation_space == grid.observation_space


def reader(sim):
    for page in sim.rng.integers(30, size=60):
        yield sim.request(0, f"/page/{page}")


@pytest.mark.parametrize(
    "options",
    [
        {"workload": "churn:requests=60"},
        {"workload": "zipf:requests=40 + scan:requests=20", "group_by": "class"},
        {"workload": "video:requests=4,duration_s=40", "chunk_bytes": "1MB"},
        {"workload": lambda seed: pl.DataFrame({"content": np.arange(60) % (9 + seed % 5)})},
        {"workload": pl.DataFrame({"content": range(60), "new": True}), "features": ["new"]},
        {"workload": None, "processes": [reader]},
    ],
)
def test_a_vector_environment_plays_episodes_of_any_workload(options):
    scenario = {"topology": "path:routers=1", "cache_size": 3} | options
    envs = gymnasium.make_vec("icnsim/Eviction-v0", 2, "sync", **scenario)
    envs.reset(seed=0)
    steps = [envs.step([1, 2]) for _ in range(130)]
    assert all(envs.observation_space.contains(step[0]) for step in steps)
    assert np.any([step[3] for step in steps], axis=0).all()


def test_declining_keeps_the_first_contents():
    env = EvictionEnv(**SMALL)
    play(env, lambda observation: 0)
    assert env.result().nodes["insertions"].max() == 10


@pytest.mark.parametrize("candidates", [None, 4])
def test_the_observation_describes_the_routers_cache(candidates):
    env = EvictionEnv(**SMALL, routers=[1], candidates=candidates)
    observation, info = env.reset(seed=0)
    for _ in range(50):
        router, (newcomer, *cached) = env.simulation.router(1), info["candidates"]
        assert info["router"] == 1 and newcomer not in router.cache
        assert len(set(cached) & set(router.cache)) == (candidates or 10)
        delays = observation["candidates"][:, env.columns.index("delay_ms")]
        assert delays == pytest.approx([router.delay_ms(c) for c in info["candidates"]])
        observation, *_, info = env.step(2)
        assert cached[1] not in router.cache and newcomer in router.cache


def test_features_are_columns():
    env = EvictionEnv(**SMALL | {"workload": "churn:requests=500,lifetime_s=5"})
    observation, info = env.reset(seed=0)
    router = env.simulation.router(info["router"])
    regions = [router.features(content)["region"] for content in info["candidates"]]
    assert regions == [
        f"r{n:.0f}" for n in observation["candidates"][:, env.columns.index("region")]
    ]


def test_episodes_differ_and_a_seed_fixes_their_series():
    def starts():
        env = EvictionEnv(**SMALL, seed=5)
        return [env.reset()[0]["time_s"].item() for _ in range(3)]

    assert starts() == starts() and len(set(starts())) == 3


def test_an_abandoned_episode_is_freed():
    env = EvictionEnv(**SMALL)
    env.reset()
    simulation = weakref.ref(env.simulation)
    del env
    gc.collect()
    assert simulation() is None


def test_misuse_is_explained():
    env = EvictionEnv(**SMALL)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    env.reset()
    for action in (-1, 11, 0.5, np.array([1, 2])):
        with pytest.raises(icnsim.PolicyError, match="is not in Discrete"):
            env.step(action)
    with pytest.raises(icnsim.InputError, match="before the first eviction"):
        EvictionEnv(**SMALL | {"cache_size": 500}).reset()
    with pytest.raises(icnsim.InputError, match="unknown router '9'"):
        EvictionEnv(**SMALL, routers=[9])
    with pytest.raises(icnsim.InputError, match="at least one router"):
        EvictionEnv(**SMALL, routers=[])


@pytest.mark.parametrize("option", [{"routers": 1}, {"candidates": 2.5}, {"failure_s": np.nan}])
def test_bad_options_of_the_environment_are_named(option):
    with pytest.raises(icnsim.InputError, match=next(iter(option))):
        gymnasium.make("icnsim.gym:icnsim/Eviction-v0", render_mode=None, **option)
