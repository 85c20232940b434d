"""Trained networks on disk: a NumPy `.npz` archive, read without pickle.

Format 1 has `weights`, a row of parameters per node, and `header`, a JSON text that holds `format`,
`layers`, `encoding` and `neighbours` (for each row's node, in the order of its outputs).
"""

import json
import os
import zipfile
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from icnsim.errors import InputError
from icnsim.learning.features import Encoding

FORMAT = 1


class Saved(NamedTuple):
    layers: tuple[int, ...]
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
    def read(cls, path: Path) -> "Saved":
        try:
            with np.load(path, allow_pickle=False) as archive:
                header, weights = json.loads(archive["header"].item()), archive["weights"]
            version = header["format"]
            if version == FORMAT and np.isfinite(weights).all():
                return cls(
                    tuple(header["layers"]), header["encoding"], header["neighbours"], weights
                )
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
            version = FORMAT
        if version != FORMAT:
            raise InputError(f"{path}: format {version} needs a newer icnsim")
        raise InputError(f"{path}: not a file of saved networks, or a damaged one")

    def weights_for(self, neighbours: dict[str, list[str]], parameters: int) -> np.ndarray:
        same = list(self.neighbours.items()) == list(neighbours.items())
        if not same or self.weights.shape != (len(neighbours), parameters):
            raise InputError("the saved networks were trained on another topology")
        return self.weights
