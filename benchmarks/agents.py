"""Decisions per CPU second through each way in for an agent, with the simulation's own work."""

import time

import gymnasium

from benchmarks.common import print_header, print_row, thousands
from benchmarks.speed import simulation
from icnsim.gym import aec_env, as_scheme, parallel_env

STEPS, SLOTS = 100_000, 100
SIZES = (10, 1000, 100_000)


def case(size, topology="tree"):
    """Long enough for every cache to fill, and with ten times the contents that one holds."""
    workload = f"zipf:catalogue={max(10**5, 10 * size)},requests={2 * STEPS + 20 * size}"
    return {"topology": topology, "workload": workload, "cache_size": size}


def through_aec(scenario, **view):
    env = aec_env(**scenario, **view)
    env.reset(seed=0)
    started = time.process_time()
    for _ in env.agent_iter(STEPS):
        env.last()
        env.step(1)
    return STEPS / (time.process_time() - started)


def through_gymnasium(scenario):
    env = gymnasium.make("icnsim/Eviction-v0", **scenario, candidates=16)
    env.reset(seed=0)
    started = time.process_time()
    for _ in range(STEPS):
        env.step(1)
    return STEPS / (time.process_time() - started)


def through_scheme(scenario):
    calls = []
    run = simulation(scenario, scheme=as_scheme(lambda observation: calls.append(0) or 1))
    while len(calls) < STEPS:
        cpu_s = run.run(until=run.after_requests(20_000))["timing"]["cpu_s"]
    return len(calls) / cpu_s


def through_slots(scenario):
    env = parallel_env(**scenario)
    observations, _ = env.reset(seed=0)
    started = time.process_time()
    for _ in range(SLOTS):
        observations, *_ = env.step({r: o["candidates"][:, 3] for r, o in observations.items()})
    return SLOTS * len(observations) / (time.process_time() - started)


WAYS = {
    "`aec_env`, eviction among 16": through_aec,
    "The same, scaled": lambda scenario: through_aec(scenario, scaled=True),
    "The same, on 500 routers": lambda scenario: through_aec(
        scenario | {"topology": "random:routers=500"}
    ),
    "`aec_env`, admission": lambda scenario: through_aec(scenario, decision="admission"),
    "`aec_env`, forwarding on the grid": lambda scenario: through_aec(
        scenario | {"topology": "grid"}, decision="forwarding"
    ),
    "Gymnasium, eviction among 16": through_gymnasium,
    "`as_scheme`, eviction among 16": through_scheme,
    "`parallel_env`, 200 rows and 1,000 requests a slot": through_slots,
}


def print_agents(_):
    print_header("Decisions per CPU s, on the tree", *(f"Caches of {size:,}" for size in SIZES))
    for name, measure in WAYS.items():
        sizes = SIZES[:2] if "500" in name else SIZES
        speeds = [thousands(measure(case(size))) for size in sizes]
        print_row(name, *speeds, *[""] * (len(SIZES) - len(sizes)))


if __name__ == "__main__":
    print_agents(None)
