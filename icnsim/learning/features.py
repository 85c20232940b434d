"""Features as network inputs: a feature sets one of its inputs to 1, a flag perhaps none."""

from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl

from icnsim.errors import InputError

MOST_LABELS = 48
BINS = 16
WORD_BITS = 32
MOST_INPUTS = 256  # Beyond this, values share inputs, which bounds the cost of a network.

type Code = dict[str, list[Any]]  # {"labels": [...]}, {"edges": [...]}, or {} for a flag.
type Encoding = dict[str, Code]  # By feature. It is saved with the networks.


def choose_encoding(features: pl.DataFrame) -> Encoding:
    """Numbers with many values fall in bins of equal shares; the commonest labels stand alone."""
    encoding: Encoding = {}
    for column in features.iter_columns():
        values = column.drop_nulls()
        if column.dtype.is_numeric() and ((values == 0) | (values == 1)).all():
            encoding[column.name] = {}
        elif column.dtype.is_numeric() and values.n_unique() > BINS:
            numbers = values.cast(pl.Float64).to_numpy()
            edges = np.quantile(numbers[np.isfinite(numbers)], np.arange(1, BINS) / BINS)
            encoding[column.name] = {"edges": np.unique(edges).tolist()}
        else:
            counts = values.cast(pl.String).rename("label").value_counts()
            commonest = counts.sort(["count", "label"], descending=[True, False])["label"]
            encoding[column.name] = {"labels": sorted(commonest.head(MOST_LABELS))}
    return encoding


def count_inputs(encoding: Encoding) -> int:
    return sum(map(_size, encoding.values()))


def encode(features: pl.DataFrame, contents: int, encoding: Encoding, width: int) -> np.ndarray:
    """A row of words for each content, with a bit for each of `width` inputs."""
    sizes = [_size(code) for code in encoding.values()]
    words = np.zeros((contents, -(-width // WORD_BITS)), np.uint32)
    for first, (name, code) in zip(accumulate([0, *sizes]), encoding.items(), strict=False):
        if name not in features.columns:
            raise InputError(f"the saved networks need the feature {name!r}")
        places = _places(features[name], code)
        rows = np.flatnonzero(places < _size(code))
        word, bit = np.divmod((first + places[rows]) % width, WORD_BITS)
        words[rows, word] |= (1 << bit).astype(np.uint32)
    return words


def random_inputs(
    encoding: Encoding, contents: int, width: int, rng: np.random.Generator
) -> np.ndarray:
    """Rows of 0 and 1, for contents that have a few flags, and each feature's values by chance."""
    inputs, first = np.zeros((contents, width)), 0
    for size in map(_size, encoding.values()):
        rows = np.flatnonzero(rng.random(contents) < (1 if size > 1 else 2 / (3 + len(encoding))))
        inputs[rows, (first + rng.integers(max(size - 1, 1), size=len(rows))) % width] = 1
        first += size
    return inputs


def _size(code: Code) -> int:
    """A flag has one input. Another feature's last stands for a missing or unknown value."""
    if "edges" in code:
        return len(code["edges"]) + 2
    return len(code["labels"]) + 1 if "labels" in code else 1


def _places(column: pl.Series, code: Code) -> np.ndarray:
    """Which of its feature's inputs each value sets."""
    other = _size(code) - 1
    if "labels" in code:
        places = dict(zip(code["labels"], range(other), strict=True))
        labels = column.cast(pl.String)
        return labels.replace_strict(places, default=other, return_dtype=pl.Int64).to_numpy()
    numbers = column.cast(pl.Float64, strict=False).to_numpy()
    if "edges" in code:
        return np.where(np.isnan(numbers), other, np.searchsorted(code["edges"], numbers))
    return np.where(numbers == 1, 0, 1)
