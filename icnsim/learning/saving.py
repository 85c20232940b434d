"""Trained networks on disk: a NumPy `.npz` archive, read without pickle.

Format 2 has `weights`, a row of parameters per node as `layout.py` describes them, and `header`, a
JSON text that holds `format`, `shape` (labels, layers, ways), `encoding` and `neighbours` (for each
row's node, in the order of its outputs). `migration.py` describes format 1.
"""

import json
import os
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from icnsim.errors import InputError
from icnsim.learning.features import Encoding, count_inputs
from icnsim.learning.fitting import consensus
from icnsim.learning.layout import BINS, Shape, matrices
from icnsim.learning.migration import from_format_1

FORMAT = 2
DAMAGE = (ValueError, LookupError, TypeError, AttributeError, EOFError, BadZipFile, zlib.error)


class Saved(NamedTuple):
    shape: Shape
    encoding: Encoding
    neighbours: dict[str, list[str]]
    weights: np.ndarray

    def write(self, path: Path) -> None:
        """The file appears whole or not at all, and an existing one is never replaced."""
        header = {"format": FORMAT, **self._asdict()}
        weights = header.pop("weights")
        try:
            with TemporaryDirectory(prefix=".partial-", dir=path.parent) as scratch:
                with (whole := Path(scratch, path.name)).open("wb") as file:
                    np.savez_compressed(file, header=json.dumps(header), weights=weights)
                    file.flush()
                    os.fsync(file.fileno())
                path.touch(exist_ok=False)
                whole.replace(path)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None

    @classmethod
    def read(cls, path: Path) -> Saved:
        try:
            with np.load(path, allow_pickle=False) as archive:
                header, weights = json.loads(archive["header"].item()), archive["weights"]
            if (version := header["format"]) <= FORMAT:
                return cls._checked(header, weights.astype(np.float32))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except DAMAGE:
            raise InputError(f"{path}: not a file of saved networks, or a damaged one") from None
        raise InputError(f"{path}: format {version} needs a newer icnsim")

    @classmethod
    def _checked(cls, header: dict[str, Any], weights: np.ndarray) -> Saved:
        encoding, neighbours = header["encoding"], header["neighbours"]
        if not np.isfinite(weights).all():
            raise ValueError
        if header["format"] == 1:
            ways = max(map(len, neighbours.values()))
            shape = Shape(count_inputs(encoding), tuple(header["layers"]), ways)
            weights = from_format_1(shape, encoding, weights)
        else:
            labels, layers, ways = header["shape"]
            shape = Shape(labels, tuple(layers), ways)
        fits = min(count_inputs(encoding), 1) <= shape.labels and min(ways, *shape.layers) > 0
        if not fits or weights.shape != (len(neighbours), shape.parameters):
            raise ValueError
        return cls(shape, encoding, neighbours, weights)

    def ways_for(self, neighbours: dict[str, list[str]]) -> int:
        """Outputs for interfaces that keep all that the file has learned of this topology."""
        return self.shape.ways if self._is_of(neighbours) else 0

    def _is_of(self, neighbours: dict[str, list[str]]) -> bool:
        own, other = ({n: set(links[n]) for n in links} for links in (self.neighbours, neighbours))
        return own == other

    def weights_for(self, neighbours: dict[str, list[str]], shape: Shape) -> np.ndarray:
        """On the same topology each router has its own.

        On another, all predict the mean of the saved hazards, and Q starts from shortest paths.
        """
        weights = np.zeros((len(neighbours), shape.parameters), np.float32)
        same, rows = self._is_of(neighbours), dict(zip(self.neighbours, self.weights, strict=True))
        mean = self.weights[0] if same else consensus(self.shape, self.encoding, self.weights)
        for row, (name, peers) in zip(weights, neighbours.items(), strict=True):
            *below, last = matrices(self.shape.sizes, rows[name] if same else mean)
            row[: sum(layer.size for layer in below)] = np.concatenate(below, axis=None)
            own = matrices(shape.sizes, row)[-1]
            own[:, :BINS] = last[:, :BINS]
            for way, peer in enumerate(peers[: shape.ways] if same else ()):
                old = min(self.neighbours[name].index(peer), self.shape.ways - 1)
                own[:, BINS + way] = last[:, BINS + old]
        return weights
