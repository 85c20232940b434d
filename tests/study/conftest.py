from contextlib import nullcontext

import pytest

from icnsim.study import sweeping
from tests.study import toy


@pytest.fixture
def inline(monkeypatch):
    """Sweeps run in this process. Gives the list of the toy runs that were made."""

    def run(jobs):
        return ((job, job.execute()) for job in jobs)

    monkeypatch.setattr(sweeping, "runner", lambda workers, scheduler: nullcontext(run))
    toy.executed.clear()
    return toy.executed


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command line, and gives its status, output and errors."""
    from icnsim.cli import main

    def call(*words):
        monkeypatch.setattr("sys.argv", ["icnsim", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return call
