"""Contents' features as network inputs: each feature sets one of a few inputs to 1."""

from typing import Any, TypeAlias

import numpy as np
import polars as pl

from icnsim.errors import InputError

MOST_LABELS = 48
BINS = 16

# For each feature, {"labels": [...]} or {"edges": [...]}. It is saved with the networks.
Encoding: TypeAlias = dict[str, dict[str, list[Any]]]


def choose_encoding(features: pl.DataFrame) -> Encoding:
    """Numbers with many values fall in bins of equal shares; the commonest labels stand alone."""
    encoding: Encoding = {}
    for column in features.iter_columns():
        values = column.drop_nulls()
        if column.dtype.is_numeric() and values.n_unique() > BINS:
            numbers = values.cast(pl.Float64).to_numpy()
            edges = np.quantile(numbers[np.isfinite(numbers)], np.arange(1, BINS) / BINS)
            encoding[column.name] = {"edges": np.unique(edges).tolist()}
        else:
            counts = values.cast(pl.String).rename("label").value_counts()
            commonest = counts.sort(["count", "label"], descending=[True, False])["label"]
            encoding[column.name] = {"labels": sorted(commonest.head(MOST_LABELS))}
    return encoding


def encode(features: pl.DataFrame, contents: int, encoding: Encoding) -> tuple[np.ndarray, int]:
    """The input that each feature of each content sets, and the number of such inputs.

    A feature's last input stands for a missing value or an unknown label.
    """
    inputs, width = np.empty((contents, len(encoding)), np.int32), 0
    for index, (name, code) in enumerate(encoding.items()):
        if name not in features.columns:
            raise InputError(f"the saved networks need the feature {name!r}")
        if "edges" in code:
            other = len(code["edges"]) + 1
            numbers = features[name].cast(pl.Float64, strict=False).to_numpy()
            own = np.where(np.isnan(numbers), other, np.searchsorted(code["edges"], numbers))
        else:
            other = len(code["labels"])
            places = dict(zip(code["labels"], range(other), strict=True))
            labels = features[name].cast(pl.String)
            own = labels.replace_strict(places, default=other, return_dtype=pl.Int32).to_numpy()
        inputs[:, index] = width + own
        width += other + 1
    return inputs, width
