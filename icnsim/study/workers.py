"""Runs jobs in long-lived processes of their own, on this machine or under Dask workers.

A process takes one job at a time, so a crash costs one run, and it loads the engine once. They are
loky's, which unlike those of `multiprocessing` do not import the user's script.
"""

import logging
import multiprocessing
import os
import re
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache
from multiprocessing.util import Finalize
from numbers import Integral
from typing import Any

import cloudpickle
import loky
import psutil

from icnsim.errors import InputError
from icnsim.study import own_policies, serving
from icnsim.study.jobs import Job
from icnsim.study.scenario import Output

type Outcome = Output | str  # Text says why the run failed.
type Runner = Callable[[Collection[Job]], Iterator[tuple[Job, Outcome]]]

CONNECT_S = 10
WORKER_BYTES = 300_000_000  # Before it has read anything.
ENVIRONMENT = {
    # There is a process per core already, and they may share one GPU.
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1"),
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",  # A run that is larger than the first is no leak.
    "PYTHONSAFEPATH": "1",  # A file in the working directory hides no module.
}

log = logging.getLogger("icnsim")


class Pool:
    """Gives each thread that calls it a worker of its own: an executor with one process."""

    def __init__(self) -> None:
        self.workers: dict[int, tuple[bytes, loky.ProcessPoolExecutor]] = {}
        self.lock, self.closed = threading.Lock(), False

    def perform(self, policies: bytes, job: bytes) -> Outcome:
        with self.lock:
            if self.closed:
                return "the sweep was stopped"
            future = self._submit(policies, job)
        try:
            return future.result()
        except loky.BrokenProcessPool as error:
            return f"its worker process ended with {_cause(error)}"

    def _submit(self, policies: bytes, job: bytes) -> Future[Outcome]:
        """A worker is replaced when it has died, or has imported other policies."""
        known, worker = self.workers.get(threading.get_ident(), (None, None))
        if worker and known == policies:
            with suppress(loky.BrokenProcessPool):
                return worker.submit(serving.perform, policies, job)
        if worker:
            worker.shutdown(kill_workers=True)
        # Dask's workers are daemons, which may have no child lest it outlive them. These do not.
        multiprocessing.current_process().daemon = False
        inherited, env = (os.getpid(), sys.path), {**ENVIRONMENT, **os.environ}
        worker = loky.ProcessPoolExecutor(
            1, initializer=serving.attach, initargs=inherited, env=env
        )
        self.workers[threading.get_ident()] = policies, worker
        return worker.submit(serving.perform, policies, job)

    def close(self) -> None:
        with self.lock:
            self.closed = True
            for _, worker in self.workers.values():
                worker.shutdown(kill_workers=True)


def _cause(error: Exception) -> str:
    """loky has the exit status only in its message, as `{SIGKILL(-9)}`."""
    found = re.search(r"\((-?)(\d+)\)}", str(error))
    return f"{'signal' if found[1] else 'exit status'} {found[2]}" if found else repr(error)


def runner(workers: int | None, scheduler: Any) -> AbstractContextManager[Runner]:
    """Yields a function that runs jobs, and gives each with its outcome as it finishes."""
    if workers is not None and (scheduler is not None or not _is_count(workers)):
        raise InputError("workers is a whole number from 1, and a scheduler has workers of its own")
    return _local(workers) if scheduler is None else _on_dask(scheduler)


def _is_count(value: Any) -> bool:
    return isinstance(value, Integral) and int(value) >= 1


@contextmanager
def _local(workers: int | None) -> Iterator[Runner]:
    pool, before = Pool(), psutil.Process().memory_info().rss

    @cache
    def threads() -> ThreadPoolExecutor:
        """Checking the jobs has read their inputs by now, as each worker will."""
        inputs = max(psutil.Process().memory_info().rss - before, 0)
        fitting = psutil.virtual_memory().available // (WORKER_BYTES + inputs)
        return ThreadPoolExecutor(workers or max(min(loky.cpu_count(), fitting), 1))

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


@cache
def _under_dask() -> Pool:
    pool = Pool()
    Finalize(pool, pool.close, exitpriority=20)  # Or the Dask worker waits for them as it exits.
    return pool


def _perform_under_dask(policies: bytes, job: bytes) -> Outcome:
    return _under_dask().perform(policies, job)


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
