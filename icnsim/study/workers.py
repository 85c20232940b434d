"""Runs jobs in long-lived processes of their own, on this machine or under Dask workers.

A process takes one job at a time, so a crash costs one run, and it loads the engine once. It ends
as soon as its parent does. Unlike those of `multiprocessing`, it does not import the user's script.
"""

import logging
import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache
from numbers import Integral
from typing import IO, Any, TypeAlias

import cloudpickle
import psutil

from icnsim.errors import InputError, PolicyError
from icnsim.study import own_policies
from icnsim.study.jobs import Job
from icnsim.study.scenario import Output

Outcome: TypeAlias = Output | str  # Text says why the run failed.
Runner: TypeAlias = Callable[[Collection[Job]], Iterator[tuple[Job, Outcome]]]

CONNECT_S = 10
WORKER_BYTES = 300_000_000  # Before it has read anything.
# There is a process per core already, and they may share one GPU.
MODEST = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1"),
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}

log = logging.getLogger("icnsim")


class Worker:
    """A child process. `policies` are the user's own, packed."""

    def __init__(self, policies: bytes) -> None:
        self.policies = policies
        self.process: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**MODEST, **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the parent.
        )

    def perform(self, job: bytes) -> Outcome:
        try:
            _send((self.policies, job), self.process.stdin)
            return pickle.load(self.process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self.stop()
            status = self.process.returncode
            cause = f"signal {-status}" if status < 0 else f"exit status {status}"
            return f"its worker process ended with {cause}"

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in (self.process.stdin, self.process.stdout):
            with suppress(OSError):
                pipe.close()


class Pool:
    """Gives each thread that calls it a worker of its own."""

    def __init__(self) -> None:
        self.workers: dict[int, Worker] = {}
        self.lock, self.closed = threading.Lock(), False

    def perform(self, policies: bytes, job: bytes) -> Outcome:
        with self.lock:
            if self.closed:
                return "the sweep was stopped"
            worker = self.workers.get(threading.get_ident())
            if not worker or worker.policies != policies or worker.process.poll() is not None:
                if worker:
                    worker.stop()
                worker = self.workers[threading.get_ident()] = Worker(policies)
        return worker.perform(job)

    def close(self) -> None:
        with self.lock:
            self.closed = True
            for worker in self.workers.values():
                worker.stop()


def runner(workers: int | None, scheduler: Any) -> AbstractContextManager[Runner]:
    """Yields a function that runs jobs, and gives each with its outcome as it finishes."""
    if workers is not None and (scheduler is not None or not _is_count(workers)):
        raise InputError("workers is a whole number from 1, and a scheduler has workers of its own")
    return _local(workers) if scheduler is None else _on_dask(scheduler)


def _is_count(value: Any) -> bool:
    return isinstance(value, Integral) and int(value) >= 1


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def _local(workers: int | None) -> Iterator[Runner]:
    pool, before = Pool(), psutil.Process().memory_info().rss

    @cache
    def threads() -> ThreadPoolExecutor:
        """Checking the jobs has read their inputs by now, as each worker will."""
        inputs = max(psutil.Process().memory_info().rss - before, 0)
        fitting = psutil.virtual_memory().available // (WORKER_BYTES + inputs)
        return ThreadPoolExecutor(workers or max(min(_cores(), fitting), 1))

    def run(jobs: Collection[Job]) -> Iterator[tuple[Job, Outcome]]:
        policies = own_policies.pack(jobs)
        futures = {threads().submit(pool.perform, policies, cloudpickle.dumps(j)): j for j in jobs}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()

    try:
        yield run
    finally:
        pool.close()
        threads().shutdown(cancel_futures=True)


_UNDER_DASK = Pool()


def _perform_under_dask(policies: bytes, job: bytes) -> Outcome:
    return _UNDER_DASK.perform(policies, job)


@contextmanager
def _on_dask(scheduler: Any) -> Iterator[Runner]:
    try:
        import distributed
    except ImportError:
        raise InputError('a scheduler needs Dask: pip install "icnsim[dask]"') from None
    theirs = isinstance(scheduler, distributed.Client)
    if theirs and scheduler.status != "running":
        raise InputError("the scheduler's client is closed")
    if not (theirs or isinstance(scheduler, str) or hasattr(scheduler, "scheduler_address")):
        raise InputError(f"a scheduler is an address, a cluster or a client, not {scheduler!r}")
    try:
        if isinstance(scheduler, str):  # A client that is given a malformed one hangs as it closes.
            distributed.comm.get_address_host_port(scheduler)
        own = {"timeout": CONNECT_S, "set_as_default": False}
        client = scheduler if theirs else distributed.Client(scheduler, **own)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from None

    def run(jobs: Collection[Job]) -> Iterator[tuple[Job, Outcome]]:
        policies = own_policies.pack(jobs)
        futures = {
            client.submit(_perform_under_dask, policies, cloudpickle.dumps(job), pure=False): job
            for job in jobs
        }
        if futures and not client.nthreads():
            log.warning("Waiting for workers to join the scheduler")
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                outcome = future.result()
            except Exception as error:
                # Without the task's own name, runs that were lost together are reported together.
                outcome = f"Dask: {error}".replace(str(future.key), "task")
            yield futures.pop(future), outcome
            future.release()

    with nullcontext() if theirs else client:
        yield run


def serve() -> None:
    """The child's side. Whatever a policy prints goes to standard error."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    requests = queue.SimpleQueue[tuple[bytes, bytes]]()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        policies, job = requests.get()
        try:
            own_policies.unpack(policies)
            outcome = pickle.loads(job).execute()
        except (InputError, PolicyError) as error:
            outcome = str(error)
        except Exception:
            outcome = traceback.format_exc().strip()
        _send(outcome, replies)


def _send(message: Any, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()
