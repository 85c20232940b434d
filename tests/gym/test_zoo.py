import pickle

import networkx as nx
import numpy as np
import polars as pl
import pytest
from gymnasium.error import ResetNeeded
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test

import icnsim
from icnsim.gym import aec_env, as_scheme, parallel_env

ZIPF = "zipf:requests=1500,catalogue=200,rate_per_s=500"
CHURN = "churn:requests=1500,lifetime_s=5,rate_per_s=500,births_per_s=100"
SMALL = {"topology": "thesis", "workload": ZIPF, "cache_size": 10, "warmup": 0}
SLOTS = SMALL | {"slot_s": 0.25, "candidates": 30}
BYTES = {"cache_size": None, "cache_bytes": 9000, "workload": ZIPF + ",mean_bytes=1000"}
LRU = {
    "eviction": lambda observation: observation["candidates"][:, 0].argmax(),
    "admission": lambda observation: 1,
    "forwarding": lambda observation: 0,
}

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")


def take_turns(env, agent, seed=3):
    env.reset(seed=seed)
    returns = dict.fromkeys(env.agents, 0.0)
    for router in env.agent_iter():
        observation, reward, _, truncated, _ = env.last()
        returns[router] += reward
        env.step(None if truncated else agent(observation))
    return returns


def play_slots(env, agent, seed=3):
    observations, _ = env.reset(seed=seed)
    returns = dict.fromkeys(env.agents, 0.0)
    while env.agents:
        observations, rewards, *_ = env.step({r: agent(seen) for r, seen in observations.items()})
        returns = {router: total + rewards[router] for router, total in returns.items()}
    return returns


def most_demanded(observation):
    return observation["candidates"][:, 3]


def figures(result):
    keys = ("cache_hits_by_node", "aggregated", "failed", "mean_delay_ms", "packets")
    return {key: result[key] for key in keys}


def total_delay_s(result):
    return result["mean_delay_ms"] * (result["requests"] - result["failed"]) / 1000


@pytest.mark.parametrize("decision", LRU)
@pytest.mark.parametrize("scaled", [False, True])
def test_aec_env_passes_pettingzoos_tests(decision, scaled):
    options = SMALL | {"workload": "churn:requests=150", "cache_size": 3, "scaled": scaled}
    api_test(aec_env(**options, decision=decision))
    seed_test(lambda: aec_env(**options, decision=decision))


@pytest.mark.parametrize("options", [{}, {"workload": CHURN, "scaled": True}, BYTES])
def test_parallel_env_passes_pettingzoos_tests(options):
    parallel_api_test(parallel_env(**SLOTS | options))
    parallel_seed_test(lambda: parallel_env(**SLOTS | options))


@pytest.mark.parametrize("decision", LRU)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cache_size": 60, "engine": "processes"},
        BYTES,
        {"cache_size": 40, "chunk_bytes": 400},
        {"ttl_s": 0.2, "outages": [{"node": 1, "from_s": 1, "until_s": 2}]},
    ],
)
def test_an_agent_that_plays_lru_reproduces_it(decision, options):
    expected = figures(icnsim.run(**SMALL | options, seed=3))
    env = aec_env(**SMALL | options, decision=decision, scaled=bool(options))
    take_turns(env, LRU[decision])
    assert figures(env.result()) == expected
    scheme = as_scheme(LRU[decision], decision=decision)
    assert figures(icnsim.run(**SMALL | options, scheme=scheme, seed=3)) == expected


def test_an_admission_agent_can_play_lcd():
    env = aec_env(**SMALL, decision="admission")
    behind = env.columns.index("caches_behind")
    take_turns(env, lambda observation: observation["candidates"][0, behind] == 0)
    assert figures(env.result()) == figures(icnsim.run(**SMALL, scheme="lcd", seed=3))


def test_admission_shows_what_lru_would_evict():
    env = aec_env(**SMALL, decision="admission", routers=[6], reward="clients")
    env.reset(seed=0)
    router, sizes = env.simulation.router(6), set()
    for _ in range(40):
        observation, *_, info = env.last()
        newcomer, *rival = info["candidates"]
        assert bool(rival) == (router.used == 10) == observation["candidates"][1].any()
        assert all(map(router.holds, rival))
        env.step(1)
        assert router.holds(newcomer) and not any(map(router.holds, rival))
        sizes.add(len(rival))
    assert sizes == {0, 1}


@pytest.mark.parametrize("options", [{}, {"outages": [{"node": 6, "from_s": 1}]}, BYTES])
def test_clients_rewards_are_each_routers_delay_and_add_up_to_the_networks(options):
    options = SMALL | options | {"failure_s": 2}
    env = aec_env(**options, reward="clients", per_request=True)
    returns, result = take_turns(env, LRU["eviction"]), env.result()
    total = -total_delay_s(result) - 2 * result["failed"]
    assert sum(returns.values()) == pytest.approx(total, rel=1e-12)
    assert result.per_request["outcome"].null_count() == 0
    nodes = result.nodes.filter(pl.col("node") == "3")
    assert returns[3] == pytest.approx(-nodes["mean_delay_ms"][0] * nodes["requests"][0] / 1000)
    shared = take_turns(aec_env(**options, reward="network"), LRU["eviction"])
    assert list(shared.values()) == pytest.approx([total] * 7)


def test_hits_rewards_add_up_to_the_delay_that_caches_save():
    env = aec_env(**SMALL, sequential=True, reward="hits")
    saved_s = sum(take_turns(env, LRU["eviction"]).values())
    uncached = icnsim.run(**SMALL, sequential=True, admission="none", seed=3)
    assert saved_s == pytest.approx(total_delay_s(uncached) - total_delay_s(env.result()))


def test_clients_without_a_cache_belong_to_the_first_on_their_way():
    graph = icnsim.load_topology("path:routers=3")
    nx.set_node_attributes(graph, {0: 5, 1: 5, 2: 0}, "cache_size")
    env = aec_env(graph, ZIPF, warmup=0, reward=lambda own: own.requests)
    returns = take_turns(env, LRU["eviction"])
    requests = env.result().nodes["requests"]
    assert returns == {0: requests[0], 1: requests[1] + requests[2]}


def test_a_reward_function_sees_each_routers_hits():
    env = aec_env(**SMALL, reward=lambda own: own.hits * (own.router != 4))
    returns = take_turns(env, LRU["eviction"])
    hits = env.simulation.network.net.tallies["lookup_hits"]
    assert returns == {router: hits[router] * (router != 4) for router in range(7)}


@pytest.mark.parametrize("make", [aec_env, parallel_env])
def test_the_spaces_are_the_same_on_any_network(make):
    small, large = make("path:routers=2", cache_size=3), make("grid", cache_size=500)
    assert small.observation_space(0) == large.observation_space(9)
    assert small.action_space(0) == large.action_space(9)


@pytest.mark.parametrize("decision", [*LRU, "slots"])
def test_scaled_observations_do_not_depend_on_units(decision):
    def seen(slower, content_bytes):
        log = []
        agent = LRU.get(decision, most_demanded)
        view = {"slot_s": slower / 4} if decision == "slots" else {}
        scheme = as_scheme(
            lambda o: log.append(o["candidates"]) or agent(o),
            decision=decision,
            scaled=True,
            **view,
        )
        workload = f"zipf:requests=400,catalogue=99,rate_per_s={256 / slower}"
        graph = icnsim.load_topology("thesis")
        nx.set_edge_attributes(
            graph, {(a, b): slower * ms for a, b, ms in graph.edges(data="delay_ms")}, "delay_ms"
        )
        icnsim.run(graph, workload, scheme=scheme, cache_size=8, content_bytes=content_bytes)
        return np.array(log)

    plain = seen(1, 1000)
    assert seen(8, 10**6) == pytest.approx(plain, abs=1e-4)
    assert 0.5 < plain.max() < 8


@pytest.mark.parametrize("options", [{}, {"engine": "processes"}, {"chunk_bytes": 400}, BYTES])
def test_a_router_holds_what_it_picks_and_the_fetches_are_counted(options):
    fetched = []
    env = parallel_env(**SLOTS | options, reward=lambda own: fetched.append(own.fetches) or 0)
    observations, infos = env.reset(seed=0)
    rng, fetches = np.random.default_rng(0), 0
    for _ in range(5):
        scores = {router: rng.normal(size=30) for router in env.agents}
        picks = {}
        for router, info in infos.items():
            view, picks[router] = env.simulation.router(router), set()
            free, cached = view.capacity, set(view.cache)
            rows = observations[router]["candidates"]
            assert {c for c, row in zip(info["candidates"], rows, strict=False) if row[0]} <= cached
            hidden = cached - set(info["candidates"])
            room = view.size_bytes if options is BYTES else lambda content: 1
            free -= sum(map(room, hidden))
            for score, content in sorted(zip(-scores[router], info["candidates"], strict=False)):
                if score < 0 and room(content) <= free:
                    picks[router].add(content)
                    free -= room(content)
            picks[router] |= hidden
            fetches += len(picks[router] - cached)
        observations, *_, infos = env.step(scores)
        assert {router: set(env.simulation.router(router).cache) for router in picks} == picks
    assert sum(fetched) == fetches > 0


def test_fetches_cross_links_and_are_neither_requests_nor_demand():
    frame = pl.DataFrame({"time": [0.0, 0.1, 0.2, 1.5, 2.5], "content": list("aabaa"), "node": "1"})
    env = parallel_env("path:routers=2", frame, cache_size=1, slot_s=1, candidates=3)
    observations, infos = env.reset()
    assert infos[1]["candidates"] == ["a", "b"]
    assert observations[1]["candidates"][:, :4].tolist() == [
        [0, 2, 2 / 4, 2 / 16],
        [0, 1, 1 / 4, 1 / 16],
        [0, 0, 0, 0],
    ]
    observations, rewards, *_ = env.step({0: [0, 0, 0], 1: [1, 0.5, 1]})
    assert observations[1]["candidates"][0, :3].tolist() == [1, 1, 2 / 4 * 3 / 4 + 1 / 4]
    assert observations[0]["candidates"][0, :2].tolist() == [0, 0]
    *_, truncated, _ = env.step({0: [0, 0, 0], 1: [1, 0, 0]})
    result = env.result()
    assert truncated == {0: True, 1: True} and not env.agents
    assert (result["requests"], result["cache_hits"], result["packets"]["data"]) == (5, 2, 2 * 4)
    assert rewards == {0: 0, 1: pytest.approx(result["mean_delay_ms"] * 5 / 3 / 1000)}


def test_cached_contents_that_are_not_shown_stay():
    options = SLOTS | {"candidates": 4, "routers": [3], "preload": {3: range(10)}}
    env = parallel_env(**options)
    _, infos = env.reset(seed=0)
    env.step({3: np.zeros(4)})
    assert set(env.simulation.router(3).cache) == set(map(str, range(10))) - {
        *infos[3]["candidates"][:2]
    }


def test_a_large_cache_is_filled_in_one_slot():
    env = parallel_env(
        "path:routers=1", "zipf:requests=3e4", cache_size=2000, slot_s=100, candidates=None
    )
    observations, _ = env.reset(seed=0)
    env.step({0: observations[0]["mask"]})
    assert env.simulation.router(0).used == 2000


@pytest.mark.parametrize("trouble", [{}, {"loss": 0.05}, {"outages": [{"node": 1, "from_s": 1}]}])
def test_slot_rewards_add_up(trouble):
    env = parallel_env(**SLOTS | trouble, reward="clients", failure_s=1)
    total, result = sum(play_slots(env, most_demanded).values()), env.result()
    assert total == pytest.approx(-total_delay_s(result) - result["failed"])
    assert result["requests"] == 1500


@pytest.mark.parametrize("decision", [*LRU, "slots"])
@pytest.mark.parametrize("scheme", [{}, {"scheme": "inform", "admission": "bernoulli"}])
def test_as_a_scheme_an_agent_sees_what_it_saw_in_training(decision, scheme):
    def spy(log):
        def agent(observation):
            log.append({key: value.tolist() for key, value in observation.items()})
            scores = np.sin(observation["candidates"].sum(1) * 99)
            return scores if decision == "slots" else scores.argmax()

        return agent

    scenario = SMALL | {"workload": CHURN.replace("1500", "300")}
    trained, deployed = [], []
    if decision == "slots":
        env = parallel_env(**scenario, **scheme, slot_s=0.1, scaled=True)
        play_slots(env, spy(trained))
    else:
        env = aec_env(**scenario, **scheme, decision=decision, scaled=True)
        take_turns(env, spy(trained))
    result = icnsim.run(**scenario, scheme=as_scheme(spy(deployed), env), seed=3)
    assert trained == deployed != []
    assert figures(result) == figures(env.result())


def test_misuse_is_explained():
    env = aec_env(**SMALL)
    for too_early in (env.last, lambda: env.step(0)):
        with pytest.raises(ResetNeeded):
            too_early()
    env.reset(seed=3)
    for action in (None, -1, 17, 0.5, "1", [1]):
        with pytest.raises(icnsim.PolicyError, match=r"at router \d is not in Discrete\(17\)"):
            env.step(action)
    env.step(np.int8(1))
    env = parallel_env(**SLOTS, routers=[0])
    env.reset(seed=3)
    for actions, cause in [
        ([1], "give a dictionary"),
        ({}, "router 0 has no action"),
        ({0: np.ones(30), 1: np.ones(30)}, "router 1 is not one of the agents"),
        *(({0: wrong}, "is not 30 numbers") for wrong in (1, [1], "a", None, [np.nan] * 30)),
    ]:
        with pytest.raises(icnsim.PolicyError, match=cause):
            env.step(actions)
    env.step({0: [True] * 30})
    with pytest.raises(icnsim.PolicyError, match="reward function returned None"):
        take_turns(aec_env(**SMALL, reward=lambda own: None), LRU["eviction"])


@pytest.mark.parametrize(
    ("make", "options", "cause"),
    [
        (aec_env, {"decision": "slots"}, "is not eviction, admission or forwarding"),
        (aec_env, {"reward": "local"}, "give a function, or hits, clients, network"),
        (aec_env, {"slot_s": 1}, "eviction has no option 'slot_s'"),
        (aec_env, {"candidats": 1}, "unknown option 'candidats'"),
        (aec_env, {"cache_size": 0}, "one router that has a cache"),
        (parallel_env, {"slot_s": 0}, "slot_s=0"),
        (parallel_env, {"candidates": 10**12}, "an observation of"),
        (parallel_env, {"slot_s": 1e6}, "ends before the first slot"),
    ],
)
def test_bad_options_are_named(make, options, cause):
    with pytest.raises(icnsim.InputError, match=cause):
        make(**SMALL | options).reset()


def test_a_pickled_environment_plays_the_same():
    env = aec_env(**SMALL, decision="admission")
    copy = pickle.loads(pickle.dumps(env))
    assert take_turns(copy, LRU["admission"]) == take_turns(env, LRU["admission"])
