"""A scenario that takes no time, and misbehaves on request."""

import os
import signal
import time
from pathlib import Path

import numpy as np
import polars as pl

from icnsim.errors import InputError

METRICS = {"score": True, "pid": False}
executed = []


def check(params):
    if params.get("x", 0) < 0:
        raise InputError("x must not be negative")
    return params | ({"seed": None} if params.get("replay") else {})


def inputs(params):
    return [Path(params["file"])] if "file" in params else []


def execute(params):
    """While the file `trouble` exists, the run with x=2 does what that file says."""
    executed.append(params)
    x, trouble = params.get("x", 0), Path(params.get("trouble", ""))
    action = trouble.read_text() if x == 2 and trouble.is_file() else None
    if action == "raise":
        raise ZeroDivisionError("as asked")
    if action == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if action == "hang":
        trouble.with_name("hanging").touch()
        time.sleep(60)
    print("chatter from a run")
    luck = np.random.default_rng([params["seed"], x]).normal() * params.get("noise", 0)
    summary = {"score": 10.0 * x + params["seed"] + luck, "pid": os.getpid()}
    return summary, {"timeline": pl.DataFrame({"step": [1, 2], "score": [0.0, summary["score"]]})}
