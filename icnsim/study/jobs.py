"""One run of a sweep: checked, named after all that decides its result, and carried out."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from icnsim.errors import InputError
from icnsim.study.scenario import Output, Scenario
from icnsim.textfiles.file import split_source

FORMAT = 1
VERSION = version("icnsim")


def source_hash(package: Path) -> str:
    texts = (path.read_text("utf-8") for path in sorted(package.rglob("[!.]*.py")))
    return hashlib.sha256("".join(texts).encode()).hexdigest()


# Taken at import, so that it names the code that runs. An edit does not change the version.
CODE = source_hash(Path(__file__).parents[1])


@dataclass(frozen=True)
class Job:
    """`seed` is None where the scenario says, with a null seed, that no seed changes the result."""

    scenario: str
    params: dict[str, Any]
    config: dict[str, Any]
    inputs: dict[str, str]
    seed: int | None
    version: str = VERSION
    code: str = field(default_factory=lambda: CODE)
    cwd: Path = field(default_factory=Path.cwd)

    def record(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": self.version,
            "code": self.code,
            "scenario": self.scenario,
            "seed": self.seed,
            "config": self.config,
            "inputs": self.inputs,
        }

    @property
    def key(self) -> str:
        """Files count by their contents, so a study can move."""
        text = json.dumps(self.record() | {"inputs": list(self.inputs.values())}, sort_keys=True)
        for path, content in self.inputs.items():
            text = text.replace(json.dumps(path)[:-1], content + Path(path).name)
        return digest(text.encode())[:20]

    def execute(self) -> Output:
        """For a worker process. Refuses to give a result that its record would not describe."""
        if self.version != VERSION:
            raise InputError(f"the worker has icnsim {VERSION}, and the study {self.version}")
        if self.code != CODE:
            raise InputError("icnsim's source differs in the worker: restart after editing it")
        with suppress(OSError):  # Another machine may not have it, nor need it.
            os.chdir(self.cwd)
        self._verify_inputs()
        output = import_module(self.scenario).execute(self.params)
        self._verify_inputs()
        return output

    def _verify_inputs(self) -> None:
        for path, content in self.inputs.items():
            if file_hash(Path(path)) != content:
                raise InputError(f"{path} differs from the file that was checked")


def checked_job(scenario: Scenario, params: dict[str, Any], base: Path) -> Job:
    params = {key: _located(value, base) for key, value in params.items()}
    config = as_json(scenario.check(params))
    inputs = hashes(scenario.inputs(params))
    return Job(scenario.__name__, params, config, inputs, config.get("seed", params["seed"]))


def _located(value: Any, base: Path) -> Any:
    """A file beside the study, or else under the working directory, gets its whole path.

    A bare word is never taken for one: it may be a name, such as `zipf`, that a file has too.
    """
    if not isinstance(value, str | os.PathLike):
        return value
    text = os.fspath(value)
    if {".", "/"} & set(text.partition(":")[0]):
        for source in (base / text, Path(text)):
            if os.path.isfile(split_source(source)[0]):  # noqa: PTH113
                return str(source.expanduser().absolute())
    return text


def as_json(value: Any) -> Any:
    """As it will be read back. A figure that is not finite becomes null."""
    return json.loads(to_json(value, inf_nan_mode="null", fallback=lambda array: array.tolist()))


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def hashes(paths: Iterable[Path]) -> dict[str, str]:
    return {str(path): file_hash(path) for path in paths}


def file_hash(path: Path) -> str:
    """SHA-256. A file is read again only when it has been touched."""
    try:
        status = path.stat()
        return _file_hash(path.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


@cache
def _file_hash(path: Path, *stamp: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
