"""Whole commands, as a user waits for them, and the steps of the Gymnasium environments."""

import tempfile
import time
from pathlib import Path

import gymnasium

from benchmarks.common import command, print_header, print_row, thousands
from benchmarks.speed import CATALOGUE, SPEED

STUDY = "examples/study.toml"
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


def print_commands(_):
    print_header("Whole process, once compiled", "Wall s")
    with tempfile.TemporaryDirectory() as folder:
        paths = {"OUT": Path(folder, "out"), STUDY: Path(__file__).parents[1] / STUDY}
        for line in COMMANDS:
            walls = []
            for _ in range(2):
                paths["NEW"] = tempfile.mkdtemp(dir=folder)
                walls.append(command(*(paths.get(word, word) for word in line.split()))[0])
            print_row(f"`icnsim {line}`", f"{min(walls):.1f}")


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
