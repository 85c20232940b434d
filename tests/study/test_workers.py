"""Real processes: local workers, and a Dask cluster on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path

import psutil
import pytest

import icnsim
from icnsim import load_results
from icnsim.engine.policy import CompiledEviction
from tests.study import toy

ENV = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
PLUGIN = """
import icnsim
from helper import END
from icnsim.engine.policy import CompiledAdmission

@icnsim.register("mine")
class Mine(icnsim.Eviction):
    def choose_victim(self, newcomer):
        return self.router.cache[END]

@icnsim.register("mine")
class Compiled(CompiledAdmission):
    def admit(self, net, packet, pit):
        return net.packets[packet].request % 2

@icnsim.register("talker")
class Talker(icnsim.Strategy):
    def __init__(self):
        self.router.every(1, lambda: self.router.send(self.router.neighbours[END], "0"))

    def on_message(self, neighbour, content):
        if self.router.capacity:
            self.router.prefetch(content)
"""
STUDY = """
seeds = 2
[fixed]
topology = "tree"
workload = "zipf:requests=600,catalogue=100"
cache_size = 5
[grid]
scheme = ["lru", "lru:eviction=mine,admission=mine", "talker"]
"""


def troubled(folder):
    fixed = {"trouble": str(folder / "trouble")}
    return {"scenario": toy, "fixed": fixed, "grid": {"x": [1, 2, 3]}}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("action", "cause", "processes"), [("raise", "ZeroDivisionError", 1), ("die", "signal 9", 2)]
)
def test_a_failing_run_costs_no_other(tmp_path, request, capfd, action, cause, processes):
    (tmp_path / "trouble").write_text(action)
    results = icnsim.sweep(troubled(tmp_path), tmp_path, workers=1)
    (failure,) = results.failures
    assert failure.setting == {"x": 2}
    assert cause in failure.error
    assert results.by_run["x"].to_list() == [1, 3]
    assert results.by_run["pid"].n_unique() == processes
    assert capfd.readouterr().out == ""
    (tmp_path / "trouble").unlink()
    made = request.getfixturevalue("inline")
    assert not icnsim.sweep(troubled(tmp_path), tmp_path).failures
    assert [params["x"] for params in made] == [2]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_sweep_leaves_no_worker_and_is_completed_later(tmp_path, inline, stop):
    (tmp_path / "trouble").write_text("hang")
    script = (
        "import icnsim, pathlib, signal; from tests.study.test_workers import troubled;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "icnsim.sweep(troubled(pathlib.Path.cwd()), '.', workers=1)"
    )
    with psutil.Popen([sys.executable, "-c", script], cwd=tmp_path, env=ENV) as sweep:
        wait_for(lambda: (tmp_path / "hanging").exists() and load_results(tmp_path).runs)
        children = sweep.children()
        sweep.send_signal(stop)
        sweep.wait(30)
    assert children
    wait_for(lambda: all(map(has_ended, children)))
    assert [failure.error for failure in load_results(tmp_path).failures] == ["not run yet"] * 2
    half_written = tmp_path / ".partial" / f"{sweep.pid}-0"
    half_written.mkdir()
    (tmp_path / "trouble").unlink()
    results = icnsim.sweep(troubled(tmp_path), tmp_path)
    assert (results.by_run["score"].to_list(), results.reused) == ([10, 20, 30], 1)
    assert len(list(tmp_path.glob("runs/*"))) == 3
    assert not half_written.exists()


@pytest.fixture
def scheduler(tmp_path):
    """A real scheduler and two workers, which do not see the test's folder."""
    pytest.importorskip("distributed")
    folder = tmp_path / "cluster"
    folder.mkdir()
    file = folder / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shared += ["--scheduler-file", str(file)]
    worker = ["worker", "--nthreads", "1", "--no-nanny"]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *words, *shared], cwd=folder, env=ENV)
        for words in (["scheduler", "--port", "0"], worker, worker)
    ]
    try:
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        yield json.loads(file.read_text())["address"]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_serial_parallel_and_dask_agree_with_a_users_policy(tmp_path, scheduler):
    import distributed

    for name, text in {"own.py": PLUGIN, "helper.py": "END = 0", "a.toml": STUDY}.items():
        (tmp_path / name).write_text(text)

    def sweep(out, *words):
        command = [sys.executable, "-B", "-m", "icnsim", "sweep", "a.toml", "--plugin", "own.py"]
        command += ["--out", out, "--json", *words]
        printed = json.loads(subprocess.check_output(command, cwd=tmp_path, env=ENV))
        return printed.pop("timing")["reused_runs"], printed

    serial = sweep("serial", "--workers", "1")
    assert len(serial[1]["runs"]) == 6
    assert sweep("parallel", "--workers", "2") == serial
    with distributed.Client(scheduler) as client:
        client.wait_for_workers(2, timeout=120)
    assert sweep("dask", "--scheduler", scheduler) == serial
    for one, other in zip(
        load_results(tmp_path / "serial").runs, load_results(tmp_path / "dask").runs, strict=True
    ):
        assert all(table.equals(other.tables[name]) for name, table in one.tables.items())

    (tmp_path / "helper.py").write_text("END = -1")
    reused, edited = sweep("dask", "--scheduler", scheduler)
    assert reused == 2
    assert edited["runs"][:2] == serial[1]["runs"][:2]
    assert edited["runs"][2]["cache_hits"] != serial[1]["runs"][2]["cache_hits"]


def test_workers_import_from_the_folder_that_a_notebook_has_moved_to(tmp_path, monkeypatch):
    (tmp_path / "moved.py").write_text(Path(toy.__file__).read_text())
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend("")
    results = icnsim.sweep({"scenario": import_module("moved"), "fixed": {"x": 1}}, "out")
    assert [run.summary["score"] for run in results.runs] == [10]


def test_short_memory_means_fewer_workers(tmp_path, monkeypatch):
    memory = psutil.virtual_memory()._replace(available=10**8)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    results = icnsim.sweep({"scenario": toy, "seeds": 6}, tmp_path)
    assert (len(results.runs), results.by_run["pid"].n_unique()) == (6, 1)


def test_a_policy_defined_on_the_spot_reaches_the_workers(tmp_path):
    class Stubborn(CompiledEviction):
        def refuse(self, newcomer):
            return newcomer

        def choose_victim(self, net, newcomer):
            return self.refuse(newcomer)

    fixed = {"topology": "path", "workload": "zipf:requests=500", "cache_size": 5}
    results = icnsim.sweep({"fixed": fixed, "grid": {"eviction": [Stubborn]}}, tmp_path)
    (run,) = results.runs
    assert run.setting == {"eviction": "Stubborn"}
    assert run.summary["mean_delay_ms"] == icnsim.run(**fixed, eviction=Stubborn)["mean_delay_ms"]


@pytest.mark.parametrize("protocol", ["tcp", "http"])
def test_a_scheduler_that_does_not_answer_is_named(tmp_path, monkeypatch, protocol):
    pytest.importorskip("distributed")
    monkeypatch.setattr("icnsim.study.workers.CONNECT_S", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"{protocol}://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(icnsim.InputError, match=f"no Dask scheduler answers at {address}"):
            icnsim.sweep({"scenario": toy}, tmp_path, scheduler=address)
