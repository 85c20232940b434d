"""A worker process's side of a sweep. It imports little, so that it is attached at once."""

import os
import pickle
import signal
import sys
import threading
import time
import traceback
from typing import TYPE_CHECKING

from icnsim.errors import InputError, PolicyError
from icnsim.memory import collect_seldom

if TYPE_CHECKING:
    from icnsim.study.scenario import Output


def attach(parent: int, path: list[str]) -> None:
    """Leave Ctrl-C and standard output to the parent, and end as soon as it does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    sys.path[:] = path  # loky would take "" for the folder in which the parent started.
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    collect_seldom()


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(0)


def perform(policies: bytes, job: bytes) -> Output | str:
    """The job may refer to the policies, so it is unpickled after them."""
    from icnsim.study import own_policies

    try:
        own_policies.unpack(policies)
        return pickle.loads(job).execute()
    except (InputError, PolicyError) as error:
        return str(error)
    except Exception, SystemExit:
        return traceback.format_exc().strip()
