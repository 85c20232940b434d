"""Each feature through its Python interface, and again at ten times the size in each dimension.

A function's parameters are its dimensions. Given a folder, it prepares what is not measured, and
returns what is.
"""

import inspect
import tempfile
import time
from functools import partial
from pathlib import Path

import icnsim
from benchmarks.common import in_new_process, peak_mb, print_header, print_row, reset_peak
from benchmarks.readers import write
from benchmarks.speed import Busiest
from icnsim import balancer, gym
from icnsim.compiled.jit import Stopwatch


def network(routers):
    return f"random:routers={routers}"


def zipf(requests, catalogue):
    return f"zipf:requests={requests},catalogue={catalogue}"


def strategy(_, routers=100, requests=50_000, catalogue=10_000, cache=100):
    inputs = network(routers), zipf(requests, catalogue)
    return partial(icnsim.run, *inputs, scheme=Busiest, cache_size=cache)


def per_request(_, routers=100, requests=200_000, catalogue=10_000):
    return partial(icnsim.run, network(routers), zipf(requests, catalogue), per_request=True)


def python_clients(_, routers=100, requests=10_000, catalogue=1000, clients=1000):
    def client(sim):
        node = sim.rng.integers(routers)
        for content in sim.rng.integers(catalogue, size=requests // clients).tolist():
            yield sim.request(node, content)
            yield sim.env.timeout(sim.rng.exponential())

    return partial(icnsim.run, network(routers), None, processes=[client] * clients)


def downloads(_, routers=100, requests=20_000, catalogue=10_000, cache=1000, chunks=10, window=8):
    sizes = {"content_bytes": 1000 * chunks, "chunk_bytes": 1000, "cache_size": cache}
    return partial(icnsim.run, network(routers), zipf(requests, catalogue), window=window, **sizes)


def video(_, routers=100, sessions=200, catalogue=100, cache=1000, rate=2):
    workload = f"video:requests={sessions},catalogue={catalogue},rate_per_s={rate}"
    options = {"chunk_bytes": "64kB", "cache_size": cache, "rate_bps": "1Gbps", "queue": 100}
    return partial(icnsim.run, network(routers), workload, **options)


def turns(_, routers=100, steps=20_000, catalogue=10_000, cache=10):
    def play():
        env = gym.aec_env(network(routers), zipf(10**6, catalogue), cache_size=cache)
        env.reset(seed=0)
        for _ in env.agent_iter(steps):
            env.last()
            env.step(1)
        env.close()

    return play


def slots(_, routers=20, steps=50, catalogue=10_000, cache=100):
    def play():
        env = gym.parallel_env(network(routers), zipf(10**6, catalogue), cache_size=cache)
        seen, _ = env.reset(seed=0)
        for _ in range(steps):
            seen, *_ = env.step({router: own["candidates"][:, 3] for router, own in seen.items()})
        env.close()

    return play


def log(name, folder, rows=100_000, catalogue=10_000):
    write(folder / name, rows, catalogue)
    return partial(icnsim.load_workload, folder / name)


def balance(name, _, events=10_000, users=3000, vms=3, cache=100):
    workload = f"city:users={users},duration_s={60 * events // users}"
    return partial(balancer.run, workload, name, vms=vms, cache_size=cache)


def report(folder, routers=100, runs=4):
    fixed = {"topology": network(routers), "workload": zipf(20_000, 10_000)}
    icnsim.sweep({"fixed": fixed, "grid": {"cache_size": [*range(1, runs + 1)]}}, folder, workers=1)
    return partial(icnsim.report, folder)


FEATURES = {
    "A Strategy": strategy,
    "`per_request`": per_request,
    "Python clients": python_clients,
    "Downloads": downloads,
    "`video`": video,
    "`aec_env`": turns,
    "`parallel_env`": slots,
    **{f"`{name}`": partial(log, name) for name in ("access.log", "access.jsonl")},
    **{f"The balancer `{name}`": partial(balance, name) for name in ("mb", "gol")},
    "A report": report,
}


def cost(feature, **sizes):
    """CPU seconds and peak MB."""
    with tempfile.TemporaryDirectory() as folder:
        work = feature(Path(folder), **sizes)
        reset_peak()
        started = time.process_time() - Stopwatch.compiling_s
        work()
        return time.process_time() - Stopwatch.compiling_s - started, peak_mb()


def measure(name):
    feature = FEATURES[name]
    _, *dimensions = inspect.signature(feature).parameters.values()
    cost(feature)  # Imports, and compiles if need be.
    usual_s, usual_mb = cost(feature)
    larger = {one: cost(feature, **{one.name: 10 * one.default}) for one in dimensions}
    growth = (f"{d.name} ({d.default:,}) {s / usual_s:.1f}" for d, (s, _) in larger.items())
    most_mb = max(mb for _, mb in larger.values())
    return f"{usual_s:.2f}", f"{usual_mb:,.0f}", "; ".join(growth), f"{most_mb:,.0f}"


def print_growth(_):
    print_header("Feature", "CPU s", "Peak MB", "x the time, at ten times each size", "Most MB")
    for name in FEATURES:
        print_row(name, *in_new_process(measure, name))
