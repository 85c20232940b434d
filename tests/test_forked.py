"""Vector environments, whose workers are forked after Polars has been used."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import functools, multiprocessing, gymnasium, polars as pl, icnsim, icnsim.gym

@icnsim.register("never")
class Never(icnsim.Admission):
    def admit(self, content, journey):
        return False

frame = pl.concat([pl.DataFrame({"content": range(30), "client": "a"})] * 2, rechunk=False)
frame.write_csv("t.csv")
workloads = ["churn:requests=300", "t.csv", frame, icnsim.load_workload("t.csv")]
options = {"topology": "path:routers=2", "cache_size": 3, "features": []}
options["per_router"] = {0: {"admission": "never"}}
make = functools.partial(gymnasium.make, "icnsim/Eviction-v0", **options)
makers = [functools.partial(make, workload=workload) for workload in workloads]

def play(envs):
    envs.reset(seed=1)
    rewards = [envs.step([1] * 4)[1].tolist() for _ in range(80)]
    hits = [result["cache_hits"] for result in envs.call("result")]
    envs.close()
    return rewards, hits

alone = play(gymnasium.vector.SyncVectorEnv(makers))
assert play(gymnasium.vector.AsyncVectorEnv(makers, context="fork")) == alone
assert min(map(min, alone[0])) < 0

def play_both(answers):
    turns = icnsim.gym.aec_env(workload="t.csv", **options)
    slots = icnsim.gym.parallel_env(workload="t.csv", slot_s=0.1, reward="clients", **options)
    turns.reset(), slots.reset()
    for router in turns.agent_iter(9):
        assert turns.observation_space(router).contains(turns.last()[0])
        turns.step(1)
    rewards = slots.step({router: [1] * 200 for router in slots.agents})[1]
    answers.put((turns.result()["requests"], rewards))

fork = multiprocessing.get_context("fork")
fork.Process(target=play_both, args=[answers := fork.Queue()]).start()
forked = answers.get(timeout=100)
play_both(answers)
assert answers.get() == forked
"""


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
def test_forked_environments_play_as_others_do(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    (tmp_path / "script.py").write_text(SCRIPT)
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True, timeout=200)
