"""Synthetic workloads. A longer run begins with the same requests as a shorter one."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Annotated

import numpy as np
import polars as pl
from pydantic import Field

from icnsim.errors import require_memory
from icnsim.names import Registry
from icnsim.settings import stream
from icnsim.workload.stream import CHUNK, MOST_CONTENTS, Chunk, Workload

Requests = Annotated[int, Field(ge=1, le=10**12)]
Rate = Annotated[float, Field(ge=1e-6, le=1e12)]


def zipf(
    seed: int,
    /,
    requests: Requests = 1_000_000,
    catalogue: Annotated[int, Field(ge=1, le=MOST_CONTENTS)] = 10_000,
    alpha: Annotated[float, Field(ge=0, le=10)] = 0.8,
    rate_per_s: Rate = 100.0,
    mean_bytes: Annotated[int, Field(ge=1, le=2**40)] | None = None,
) -> Workload:
    """Poisson arrivals; the content of rank k is asked for in proportion to k ** -alpha.

    Ids are shuffled, so they hide the rank. With `mean_bytes`, sizes are lognormal (sigma 1).
    """
    require_memory(32 * catalogue, f"a catalogue of {catalogue:,}")
    contents_rng, sizes_rng = stream(seed, "workload").spawn(2)
    by_rank = contents_rng.permutation(np.arange(catalogue, dtype=np.int32))
    sizes = None
    if mean_bytes:
        sizes = np.ceil(mean_bytes * sizes_rng.lognormal(-0.5, 1, catalogue)).astype(np.int64)

    def endless() -> Iterator[Chunk]:
        rng, now = stream(seed, "workload"), 0.0
        while True:
            content = by_rank[_zipf_ranks(rng, catalogue, alpha) - 1]
            time = now + np.cumsum(rng.exponential(1 / rate_per_s, len(content)))
            now = time[-1]
            origin = rng.integers(2**32, size=len(content), dtype=np.uint32)
            yield Chunk(time, content, origin, None if sizes is None else sizes[content])

    def popularity() -> np.ndarray:
        weights = np.empty(catalogue)
        weights[by_rank] = np.arange(1.0, catalogue + 1) ** -alpha
        return weights / weights.sum()

    contents = pl.DataFrame({"content": np.arange(catalogue, dtype=np.int32)})
    return Workload(
        "zipf",
        requests,
        contents,
        lambda: _first(endless(), requests),
        generated=True,
        popularity=popularity,
    )


def _zipf_ranks(rng: np.random.Generator, catalogue: int, alpha: float) -> np.ndarray:
    """Exact draws without a table, by rejection-inversion (Hormann and Derflinger, 1996)."""
    power = 1 - alpha

    def area(x: np.ndarray | float) -> np.ndarray:
        return np.expm1(power * np.log(x)) / power if power else np.log(x)

    drawn = rng.uniform(area(1.5) - 1, area(catalogue + 0.5), CHUNK)
    x = np.exp(np.log1p(power * drawn) / power if power else drawn)
    rank = np.clip(np.rint(x), 1, catalogue)
    kept = x >= rank  # The rejected part of a rank's area lies at its lower end.
    doubtful = np.flatnonzero(~kept)
    kept[doubtful] = drawn[doubtful] >= area(rank[doubtful] + 0.5) - rank[doubtful] ** -alpha
    return rank[kept].astype(np.int64)


FEATURES = {"publisher": 8, "genre": 8, "region": 4}


def churn(
    seed: int,
    /,
    requests: Requests = 1_000_000,
    rate_per_s: Rate = 100.0,
    births_per_s: Rate = 6.4,
    lifetime_s: Rate = 200.0,
    locality: Annotated[float, Field(ge=0, le=1)] = 0.7,
) -> Workload:
    """Contents are born at a steady rate, and interest in each fades exponentially.

    The publisher hints at a content's volume, and the genre sets its lifetime, from a fifth of
    `lifetime_s` to five times it. A share `locality` of its requests comes from its region, a
    quarter of the client routers. The seed shuffles the labels, so their meaning must be learned.
    """
    lifetimes = lifetime_s * np.geomspace(0.2, 5, FEATURES["genre"])
    lead_s = 6 * lifetimes[-1]  # Births start early, so the first request meets a steady state.
    contents_in_all = births_per_s * (lead_s + requests / rate_per_s)
    require_memory(
        64 * (contents_in_all + rate_per_s * lifetimes.mean() * 4), "this churn workload"
    )
    share = 0.6 ** np.arange(FEATURES["publisher"])
    share /= share.sum()
    volumes = np.exp(0.75 * np.arange(len(share)))
    volumes *= rate_per_s / births_per_s / (share @ volumes)
    step_s = CHUNK / max(rate_per_s, births_per_s)

    def endless(born: list[np.ndarray]) -> Iterator[Chunk]:
        rng, total = stream(seed, "workload"), 0
        due = [np.empty(0), np.empty(0, np.int64), np.empty(0, np.int64)]
        for step in count(-int(lead_s // step_s) - 1):
            births = rng.poisson(births_per_s * step_s)
            publisher = rng.choice(len(share), births, p=share)
            genre, region = (rng.integers(FEATURES[f], size=births) for f in ("genre", "region"))
            born.append(np.stack([publisher, genre, region], axis=1).astype(np.int8))
            volume = volumes[publisher] * rng.lognormal(-0.18, 0.6, births)
            which = np.repeat(np.arange(births), rng.poisson(volume))
            birth = (step + rng.random(births)) * step_s
            time = birth[which] + rng.exponential(lifetimes[genre[which]])
            origin = rng.integers(2**32, size=len(which))
            local = rng.random(len(which)) < locality
            origin[local] = (region[which[local]] << 30) + (origin[local] >> 2)
            due = [
                np.append(*pair) for pair in zip(due, (time, which + total, origin), strict=True)
            ]
            total += births
            now = due[0] < (step + 1) * step_s
            if step >= 0:
                order = np.flatnonzero(now)[np.argsort(due[0][now], kind="stable")]
                yield Chunk(due[0][order], due[1][order], due[2][order])
            due = [column[~now] for column in due]

    born: list[np.ndarray] = []
    asked = [np.unique(chunk.content) for chunk in _first(endless(born), requests)]
    ids = np.unique(np.concatenate(asked))
    rng = stream(seed, "workload").spawn(1)[0]
    labels = {
        name: pl.Series([f"{name[0]}{i}" for i in rng.permutation(kinds)]).gather(values)
        for (name, kinds), values in zip(FEATURES.items(), np.concatenate(born)[ids].T, strict=True)
    }

    def chunks() -> Iterator[Chunk]:
        for chunk in _first(endless([]), requests):
            yield chunk._replace(content=np.searchsorted(ids, chunk.content))

    contents = pl.DataFrame({"content": ids, **labels})
    return Workload("churn", requests, contents, chunks, tuple(FEATURES), generated=True)


def _first(chunks: Iterator[Chunk], requests: int) -> Iterator[Chunk]:
    while requests > 0:
        time, content, origin, size = next(chunks)
        part = slice(requests)
        yield Chunk(time[part], content[part], origin[part], None if size is None else size[part])
        requests -= len(time)


GENERATORS = Registry[Callable[..., Workload]]("workload", {"zipf": zipf, "churn": churn})
