"""Runs other simulators, in their own interpreter, on the very job that icnsim is given."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent


def _requests(simulation):
    chunks = list(simulation.workload.placed(simulation.graph))
    return (np.concatenate([getattr(c, name) for c in chunks]) for name in ("content", "origin"))


def _run(python, script, *args):
    command = [python, HERE / script, *map(str, args)]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(printed.splitlines()[-1])


def icarus(python, simulation):
    net = simulation.network.net
    contents, nodes = _requests(simulation)
    job = {
        "capacities": net.nodes["capacity"].tolist(),
        "custodian": int(net.custodians[0]),
        "links": [(u, v, 1000 * s) for u, v, s in net.faces[["node", "peer", "delay"]].tolist()],
        "contents": contents.tolist(),
        "nodes": nodes.tolist(),
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.json").write_text(json.dumps(job))
        return _run(python, "time_icarus.py", Path(folder, "job.json"))


def libcachesim(python, simulation, policy="LRU", passes=3):
    contents, _ = _requests(simulation)
    trace = np.zeros(
        len(contents), [("time", "<u4"), ("id", "<u8"), ("size", "<u4"), ("next", "<i8")]
    )
    trace["id"], trace["size"] = contents + 1, 1
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace.oracleGeneral.bin")
        trace.tofile(path)
        size = simulation.network.net.nodes["capacity"].max()
        return _run(python, "time_libcachesim.py", path, size, policy, passes)


def stable_baselines(python, settings):
    return _run(python, "time_sb3.py", json.dumps(settings))
