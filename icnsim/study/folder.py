"""A study's folder. Whatever appears in it under its final name is whole.

study.json   which runs make up the study
runs/KEY/    run.json and a Parquet file per table; never changed or removed
.partial/    files that are being written
.written/    a mark for each file that icnsim wrote, named after its contents
"""

import io
import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import polars as pl
import psutil
from pydantic import Field

from icnsim.analysis.results import Results
from icnsim.analysis.runs import Failure, Run
from icnsim.errors import InputError
from icnsim.names import Options, validate
from icnsim.study.jobs import FORMAT, as_json, digest, file_hash
from icnsim.study.scenario import Output

INDEX = "study.json"
Word = Annotated[str, Field(pattern=r"^[\w-]+$")]


class Entry(Options):
    key: Word
    setting: dict[str, bool | int | float | str | None]
    seed: int | None
    error: str | None = None


class Index(Options):
    format: int = FORMAT
    made_by: str
    name: str
    metrics: dict[str, bool] = Field(min_length=1)
    parameters: list[str]
    compared: list[str]
    runs: list[Entry]
    remarks: tuple[str, ...] = ()
    best: Index | None = None


class Record(Options, extra="ignore"):
    summary: dict[str, Any]
    tables: dict[Word, int]  # The size of each in bytes.
    checksums: dict[Word, str] = Field(default_factory=dict)


class StoredTables(Mapping[str, pl.DataFrame]):
    """Reads a table when it is asked for."""

    def __init__(self, folder: Path, names: Iterable[str]) -> None:
        self.paths = {name: folder.absolute() / f"{name}.parquet" for name in names}

    def __getitem__(self, name: str) -> pl.DataFrame:
        try:
            return pl.read_parquet(self.paths[name], glob=False)
        except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise InputError(f"{self.paths[name]}: {error}") from None

    def __contains__(self, name: object) -> bool:
        return name in self.paths

    def __iter__(self) -> Iterator[str]:
        return iter(self.paths)

    def __len__(self) -> int:
        return len(self.paths)


class Folder:
    """Without `overwrite`, it replaces only files that are still as icnsim wrote them."""

    def __init__(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"give a folder's path, not {path!r}")
        self.path, self.overwrite = Path(path), overwrite

    def claim(self, made_by: str, resume: bool) -> None:
        """Refuse now, before anything runs, what could not be written later."""
        if (self.path / INDEX).exists() and not self.overwrite:
            try:
                same = resume and self.index().made_by == made_by
            except InputError:
                same = False
            if not same:
                raise InputError(f"{self.path} holds other results: {_ADVICE}")
        with self._writing(), self._scratch():
            for scratch in (self.path / ".partial").glob("[0-9]*-*"):
                if not psutil.pid_exists(int(scratch.name.partition("-")[0])):
                    shutil.rmtree(scratch, ignore_errors=True)

    def require_free(self, names: Iterable[str]) -> None:
        for path in (self.path / name for name in names if not self.overwrite):
            if path.exists() and not (self.path / ".written" / file_hash(path)).exists():
                raise InputError(f"{path} was not written by icnsim, or was edited: {_ADVICE}")

    def publish(self, files: Mapping[str, bytes]) -> None:
        self.require_free(files)
        with self._writing():
            (self.path / ".written").mkdir(exist_ok=True)
            for name, data in files.items():
                _write(self.path / ".written" / digest(data), b"")
                self._replace(name, data)

    def write_index(self, index: Index) -> None:
        with self._writing():
            self._replace(INDEX, index.model_dump_json(indent=1).encode())

    def store(self, key: str, record: Mapping[str, Any], output: Output) -> None:
        summary, tables = output
        target = self.path / "runs" / key
        with self._writing(), self._scratch() as scratch:
            sizes, checksums = {}, {}
            for name, table in tables.items():
                table.write_parquet(buffer := io.BytesIO())
                sizes[name] = _write(scratch / f"{name}.parquet", buffer.getvalue())
                checksums[name] = digest(buffer.getvalue())
            whole = as_json({**record, "summary": summary, "tables": sizes, "checksums": checksums})
            _write(scratch / "run.json", json.dumps(whole, indent=1).encode())
            if self.has(key):
                return
            if target.exists():
                target.rename(target.with_name(f"{key}.damaged-{scratch.name}"))
            target.parent.mkdir(exist_ok=True)
            scratch.rename(target)

    def has(self, key: str) -> bool:
        try:
            self.fetch(key)
        except InputError:
            return False
        return True

    def fetch(self, key: str) -> tuple[dict[str, Any], StoredTables]:
        path = self.path / "runs" / key / "run.json"
        record = validate(Record, _read_json(path), str(path))
        tables = StoredTables(path.parent, record.tables)
        for name, table in tables.paths.items():
            if name not in record.checksums:
                tables[name]  # Without one, only reading it shows whether it is whole.
            elif not table.is_file() or file_hash(table) != record.checksums[name]:
                raise InputError(f"{table} is missing or damaged")
        return record.summary, tables

    def index(self) -> Index:
        if not (self.path / INDEX).exists():
            raise InputError(f"{self.path} has no {INDEX}: give the --out of a sweep or compare")
        return validate(Index, _read_json(self.path / INDEX), str(self.path / INDEX))

    def results(self, index: Index) -> Results:
        runs, failures = [], []
        for entry in index.runs:
            try:
                runs.append(Run(entry.setting, entry.seed, *self.fetch(entry.key)))
            except InputError as error:
                absence = str(error) if (self.path / "runs" / entry.key).exists() else "not run yet"
                failures.append(Failure(entry.setting, entry.seed, entry.error or absence))
        best = self.results(index.best) if index.best else None
        layout = index.name, index.metrics, index.parameters, index.compared
        return Results(*layout, runs, failures, best, index.remarks)

    def _replace(self, name: str, data: bytes) -> None:
        with self._scratch() as scratch:
            _write(scratch / name, data)
            (scratch / name).replace(self.path / name)

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        scratch = self.path / ".partial" / f"{os.getpid()}-{uuid.uuid4().hex}"
        scratch.mkdir(parents=True)
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"cannot write to {self.path}: {error.strerror}") from None


_ADVICE = "choose another folder, or give --overwrite"


def _write(path: Path, data: bytes) -> int:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    return len(data)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    found = value.get("format") if isinstance(value, dict) else None
    if found != FORMAT:
        raise InputError(f"{path}: the format is {found}, and this icnsim reads format {FORMAT}")
    return value


def load_results(folder: str | os.PathLike[str]) -> Results:
    """The results that a sweep or a comparison has stored, finished or not."""
    stored = Folder(folder)
    return stored.results(stored.index())
