"""Poisson arrivals: Zipf popularity, and the flash crowds and attacks that are mixed with it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Annotated

import numpy as np
import polars as pl
from pydantic import BeforeValidator, Field

from icnsim.errors import InputError, require_memory
from icnsim.settings import stream
from icnsim.units import size_bytes
from icnsim.workload.shapes import Alpha, Rate, Requests, lasting, warped
from icnsim.workload.stream import CHUNK, MOST_CONTENTS, Chunk, Workload, first

Catalogue = Annotated[int, Field(ge=1, le=MOST_CONTENTS)]
Size = Annotated[int, Field(ge=1, le=2**40), BeforeValidator(lambda value: size_bytes(value))]


def zipf(
    seed: int,
    /,
    requests: Requests = 1_000_000,
    catalogue: Catalogue = 10_000,
    alpha: Alpha = 0.8,
    q: Annotated[float, Field(ge=0, le=1e9)] = 0.0,
    rate_per_s: Rate = 100.0,
    mean_bytes: Size | None = None,
) -> Workload:
    """Poisson arrivals; the content of rank k is asked for in proportion to (k + q) ** -alpha.

    Ids are shuffled, so they hide the rank. With `mean_bytes`, sizes are lognormal (sigma 1).
    """
    require_memory(32 * catalogue, f"a catalogue of {catalogue:,}")
    by_rank = stream(seed, "workload").spawn(1)[0].permutation(np.arange(catalogue, dtype=np.int32))

    def draw(rng: np.random.Generator, done: int) -> np.ndarray:
        return by_rank[_zipf_ranks(rng, catalogue, alpha, q) - 1]

    def popularity() -> np.ndarray:
        weights = np.empty(catalogue)
        weights[by_rank] = (np.arange(1.0, catalogue + 1) + q) ** -alpha
        return weights / weights.sum()

    workload = _poisson(seed, draw, requests, catalogue, rate_per_s, mean_bytes)
    return replace(workload, popularity=popularity)


def flash(
    seed: int,
    /,
    from_s: Annotated[float, Field(ge=0, le=1e11)],
    peak_per_s: Rate = 1000.0,
    rise_s: Rate = 10.0,
    fade_s: Rate = 60.0,
    catalogue: Catalogue = 10,
    alpha: Alpha = 0.8,
    mean_bytes: Size | None = None,
    prefix: str = "flash-",
) -> Workload:
    """A crowd for a few new contents, whose rate rises linearly, and then fades exponentially."""
    rising, fading = peak_per_s * rise_s / 2, peak_per_s * fade_s

    def warp(made: np.ndarray) -> np.ndarray:
        late = rise_s - fade_s * np.log1p(-(made - rising) / fading)
        return np.where(made < rising, rise_s * np.sqrt(made / rising), late)

    def steady(requests: int) -> Workload:
        return zipf(seed, requests, catalogue, alpha, rate_per_s=1, mean_bytes=mean_bytes)

    if not 10 <= rising + fading <= 1e10:
        raise InputError(f"flash: a crowd has 10 to 1e10 requests, not {rising + fading:.3g}")
    return warped(lasting(steady, rising + fading), warp)


def scan(
    seed: int,
    /,
    requests: Requests = 1_000_000,
    catalogue: Catalogue | None = None,
    rate_per_s: Rate = 100.0,
    mean_bytes: Size | None = None,
    prefix: str = "scan-",
) -> Workload:
    """Each request is for the next content. At the end of a `catalogue` it starts again."""
    contents = min(catalogue or requests, requests)
    require_memory(48 * contents, f"a catalogue of {contents:,}")

    def draw(rng: np.random.Generator, done: int) -> np.ndarray:
        return np.arange(done, done + CHUNK) % contents

    return _poisson(seed, draw, requests, contents, rate_per_s, mean_bytes)


def pollution(
    seed: int,
    /,
    requests: Requests = 1_000_000,
    catalogue: Catalogue = 500,
    rate_per_s: Rate = 100.0,
    mean_bytes: Size | None = None,
    prefix: str = "junk-",
) -> Workload:
    """False locality: contents that nobody else wants are asked for evenly, to seem popular."""
    return zipf(seed, requests, catalogue, 0, rate_per_s=rate_per_s, mean_bytes=mean_bytes)


def _poisson(
    seed: int,
    draw: Callable[[np.random.Generator, int], np.ndarray],
    requests: int,
    catalogue: int,
    rate_per_s: float,
    mean_bytes: int | None,
) -> Workload:
    """`draw` gives the next contents, after so many requests. No seed changes a content's size."""
    sizes = None
    if mean_bytes:
        factors = stream(0, "workload").spawn(2)[1].lognormal(-0.5, 1, catalogue)
        sizes = np.ceil(mean_bytes * factors).astype(np.int64)

    def endless() -> Iterator[Chunk]:
        rng, now, done = stream(seed, "workload"), 0.0, 0
        while True:
            content = draw(rng, done)
            time = now + np.cumsum(rng.exponential(1 / rate_per_s, len(content)))
            now, done = time[-1], done + len(content)
            origin = rng.integers(2**32, size=len(content), dtype=np.uint32)
            yield Chunk(time, content, origin, None if sizes is None else sizes[content])

    contents = pl.DataFrame({"content": np.arange(catalogue, dtype=np.int32)})
    return Workload("", requests, contents, lambda: first(endless(), requests), generated=True)


def _zipf_ranks(rng: np.random.Generator, catalogue: int, alpha: float, q: float) -> np.ndarray:
    """Exact draws without a table, by rejection-inversion (Hormann and Derflinger, 1996).

    Ranks are scaled so that the first has a weight of 1, which keeps a large `q` precise.
    """
    power, scale = 1 - alpha, 1 + q

    def area(rank: np.ndarray | float) -> np.ndarray:
        log = np.log((rank + q) / scale)
        return scale * (np.expm1(power * log) / power if power else log)

    drawn = rng.uniform(area(1.5) - 1, area(catalogue + 0.5), CHUNK)
    x = scale * np.exp(np.log1p(power / scale * drawn) / power if power else drawn / scale) - q
    rank = np.clip(np.rint(x), 1, catalogue)
    kept = x >= rank  # The rejected part of a rank's area lies at its lower end.
    doubtful = np.flatnonzero(~kept)
    weight = ((rank[doubtful] + q) / scale) ** -alpha
    kept[doubtful] = drawn[doubtful] >= area(rank[doubtful] + 0.5) - weight
    return rank[kept].astype(np.int64)
