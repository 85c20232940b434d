"""An environment for a forked process, as those of a vector environment are on Linux.

The threads of Polars and JAX do not survive a fork, and work that is given to them never ends. So
there an environment lives in a fresh process, which does not import the user's script.
"""

import io
import os
import subprocess
import sys
import weakref
from multiprocessing.connection import Connection, Pipe
from operator import attrgetter, methodcaller
from typing import Any

import gymnasium
import polars as pl

from icnsim.study import own_policies

_IMPORTER = os.getpid()


def is_forked() -> bool:
    return os.getpid() != _IMPORTER


class _Pickler(own_policies.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        """Polars would join a frame's chunks on its threads."""
        if isinstance(obj, pl.DataFrame):
            return pl.DataFrame, (obj.get_columns(),)
        if isinstance(obj, pl.Series) and obj.n_chunks() > 1:
            return pl.concat, (obj.get_chunks(),)
        return super().reducer_override(obj)


class Remote:
    """Stands for the environment `kind(*args, **kwargs)`, whose attributes come as copies."""

    def __init__(self, kind: type, /, *args: Any, **kwargs: Any) -> None:
        self._pipe, theirs = Pipe()
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({theirs.fileno()})"],
            pass_fds=[theirs.fileno()],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # It ends when its pipe closes, and not at Ctrl-C.
        )
        theirs.close()
        weakref.finalize(self, process.kill)
        self._kind = kind
        self._pipe.send_bytes(own_policies.pack_registered())
        self._ask((kind, args, kwargs))

    def step(self, action: Any) -> Any:
        return self._ask(methodcaller("step", action))

    def close(self) -> None:
        self._ask(methodcaller("close"))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") and name != "_cumulative_rewards":  # PettingZoo's wrappers read it.
            raise AttributeError(name)
        if callable(getattr(self._kind, name, None)):
            return lambda *args, **kwargs: self._ask(methodcaller(name, *args, **kwargs))
        return self._ask(attrgetter(name))

    def _ask(self, question: object) -> Any:
        _Pickler(packed := io.BytesIO()).dump(question)
        self._pipe.send_bytes(packed.getvalue())
        answer = self._pipe.recv()
        if isinstance(answer, Exception):
            raise answer
        return answer


class RemoteEnv(Remote, gymnasium.Env[Any, Any]):
    def __init__(self, kind: type, /, *args: Any, **kwargs: Any) -> None:
        super().__init__(kind, *args, **kwargs)
        self.action_space, self.observation_space = self._ask(
            attrgetter("action_space", "observation_space")
        )

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        return self._ask(methodcaller("reset", seed=seed, options=options))


def serve(descriptor: int) -> None:
    """The first question makes the environment, and each later one is a function of it."""
    pipe, env = Connection(descriptor), None
    own_policies.unpack(pipe.recv_bytes())
    while True:
        try:
            question = pipe.recv()
            if env is None:
                kind, args, kwargs = question
                env, question = kind(*args, **kwargs), bool
            pipe.send(question(env))
        except EOFError, ConnectionError:
            return
        except Exception as error:
            pipe.send(error)
