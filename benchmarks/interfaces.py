"""Whole commands, as a user waits for them, and the steps of the Gymnasium environments."""

import tempfile
import time
from pathlib import Path

import gymnasium

from benchmarks.common import command, print_header, print_row, thousands
from benchmarks.readers import TRACES, write
from benchmarks.speed import CATALOGUE, SPEED

STUDY, PLUGIN = "examples/study.toml", "examples/magic.py"
ROOT = Path(__file__).parents[1]
COMMANDS = [
    "run tree zipf:requests=1e3",
    f"run tree {CATALOGUE},requests=1e7 --cache-size 1000",
    "run tree churn:requests=1e4 --scheme deep-q",
    "compare --out OUT --overwrite",
    "report OUT",
    f"sweep {STUDY} --out NEW",
    "inspect topology topozoo/Geant2012",
    "balance paper",
    "control pendulum --agent sarsa",
]
# Each with a small and a large N. A log has N lines.
FEATURES = {
    f"run tree zipf:requests=N --plugin {PLUGIN} --scheme magic": (1000, 100_000),
    "run tree zipf:requests=N --content-bytes 100kB --chunk-bytes 8kB": (1000, 300_000),
    "run tree video:requests=N --chunk-bytes 64kB --cache-bytes 1GB --rate-bps 1Gbps": (10, 1000),
    "run tree zipf:requests=N --per-request": (1000, 30_000),
    "run tree zipf:requests=N --per-request --json": (1000, 300_000),
    "run tree access.log": (1000, 1_000_000),
    "inspect workload access.jsonl": (1000, 1_000_000),
    "balance paper:events=N --balancer gol": (1000, 100_000),
}


def print_commands(_):
    print_header("Whole process, once compiled", "Wall s")
    with tempfile.TemporaryDirectory() as folder:
        paths = {"OUT": Path(folder, "out"), STUDY: ROOT / STUDY}
        for line in COMMANDS:
            walls = []
            for _ in range(2):
                paths["NEW"] = tempfile.mkdtemp(dir=folder)
                walls.append(command(*(paths.get(word, word) for word in line.split()))[0])
            print_row(f"`icnsim {line}`", f"{min(walls):.1f}")


def print_features(_):
    print_header("Whole process, once compiled", "Small N", "Wall s", "Large N", "Wall s")
    with tempfile.TemporaryDirectory() as folder:

        def wall_s(line, size):
            paths = {PLUGIN: ROOT / PLUGIN}
            words = line.replace("=N", f"={size}").split()
            for name in TRACES.keys() & words:
                paths[name] = Path(folder, name)
                write(paths[name], size)
            return command(*(paths.get(word, word) for word in words))[0]

        for line, (small, large) in FEATURES.items():
            small_s, large_s = (min(wall_s(line, n) for _ in range(2)) for n in (small, large))
            cells = f"{small:,}", f"{small_s:.1f}", f"{large:,}", f"{large_s:.1f}"
            print_row(f"`icnsim {line}`", *cells)


def print_gymnasium(_):
    print_header("Gymnasium, on the tree", "Steps per CPU s")
    for name, size in (("Eviction", 10), ("Eviction", 1000), ("Forwarding", 1000)):
        env = gymnasium.make(f"icnsim.gym:icnsim/{name}-v0", **SPEED | {"cache_size": size})
        observation, _ = env.reset(seed=0)
        started = time.process_time()
        for _ in range(20_000):
            observation, *_ = env.step(observation["mask"].argmax())
        print_row(
            f"{name}, caches of {size:,}", thousands(20_000 / (time.process_time() - started))
        )
