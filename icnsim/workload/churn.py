"""The workload whose contents are born and fade, and whose features tell how."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
import polars as pl
from pydantic import Field, NonNegativeInt

from icnsim.errors import require_memory
from icnsim.settings import stream
from icnsim.workload.shapes import Rate, Requests
from icnsim.workload.stream import CHUNK, Chunk, Workload, first

FEATURES = {"publisher": 8, "genre": 8, "region": 4}
SHARE = 0.6 ** np.arange(FEATURES["publisher"])  # Of the births, in proportion.
VOLUME = np.exp(0.75 * np.arange(FEATURES["publisher"]))  # Of one content, in proportion.
SIGMA = 0.6  # Of the lognormal factor of a content's volume, whose mean is 1.
ALIVE = np.dtype([("id", "i8"), ("left", "i8"), ("since", "f8"), ("genre", "i1"), ("region", "i1")])


def churn(
    seed: int,
    /,
    requests: Requests = 1_000_000,
    rate_per_s: Rate = 100.0,
    births_per_s: Rate = 6.4,
    lifetime_s: Rate = 200.0,
    locality: Annotated[float, Field(ge=0, le=1)] = 0.7,
    world: NonNegativeInt = 0,
) -> Workload:
    """Contents are born at a steady rate, and interest in each fades exponentially.

    The publisher hints at a content's volume, and the genre sets its lifetime, from a fifth of
    `lifetime_s` to five times it. A share `locality` of its requests comes from its region, a
    quarter of the client routers. `world` shuffles the labels, so their meaning must be learned.
    """
    lifetimes = lifetime_s * np.geomspace(0.2, 5, FEATURES["genre"])
    born = births_per_s * (20 * lifetimes.mean() + requests / rate_per_s)
    require_memory(128 * min(requests, born), "this churn workload")
    volumes = VOLUME * rate_per_s / births_per_s / np.average(VOLUME, weights=SHARE)

    def newcomers(
        rng: np.random.Generator, start: float, end: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The contents whose first request falls in this span, and their publishers.

        Draw requests at the full rate, each with a content and an age as a random request would
        find them. One is a content's first with the chance that none came since time 0. So no
        content is drawn that is never requested.
        """
        count = rng.poisson(rate_per_s * (end - start))
        time = np.sort(rng.uniform(start, end, count))
        publisher = rng.choice(len(SHARE), count, p=SHARE * VOLUME / (SHARE @ VOLUME))
        volume = volumes[publisher] * rng.lognormal(SIGMA**2 / 2, SIGMA, count)
        genre, age = rng.integers(len(lifetimes), size=count), rng.standard_exponential(count)
        ahead = volume * np.exp(-age)
        behind = ahead * np.expm1(np.minimum(age, time / lifetimes[genre]))
        kept = rng.standard_exponential(count) > behind
        new = np.zeros(kept.sum(), ALIVE)
        new["since"], new["genre"] = time[kept], genre[kept]
        new["left"] = rng.poisson(np.minimum(ahead[kept], 1e15))
        new["region"] = rng.integers(FEATURES["region"], size=len(new))
        return new, publisher[kept]

    def endless(traits: list[np.ndarray]) -> Iterator[Chunk]:
        rng, alive, total, end = stream(seed, "workload"), np.zeros(0, ALIVE), 0, 0.0
        while True:
            start, end = end, end + max(CHUNK, len(alive)) / rate_per_s
            new, publisher = newcomers(rng, start, end)
            new["id"], total = np.arange(total, total + len(new)), total + len(new)
            traits.append(np.stack([publisher, new["genre"], new["region"]]).astype(np.int8))
            alive = np.concatenate([alive, new])
            # Waits have no memory, so each span takes its share of a content's requests left.
            life = lifetimes[alive["genre"]]
            due = -np.expm1((alive["since"] - end) / life)
            counts = rng.binomial(alive["left"], due)
            require_memory(96 * counts.sum(dtype=float), "this churn workload")
            again = np.repeat(np.arange(len(alive)), counts)
            waits = -life[again] * np.log1p(-due[again] * rng.random(len(again)))
            time = np.append(new["since"], np.minimum(alive["since"][again] + waits, end))
            order = np.argsort(time, kind="stable")
            which = np.append(np.arange(len(alive) - len(new), len(alive)), again)[order]
            origin = rng.integers(2**32, size=len(which))
            local = rng.random(len(which)) < locality
            region = alive["region"][which[local]].astype(np.int64)
            origin[local] = (region << 30) + (origin[local] >> 2)
            if len(which):
                yield Chunk(time[order], alive["id"][which], origin)
            alive["left"], alive["since"] = alive["left"] - counts, end
            alive = alive[alive["left"] > 0]

    traits: list[np.ndarray] = []
    count = 1 + max(chunk.content.max() for chunk in first(endless(traits), requests))
    rng, columns = stream(world, "workload").spawn(1)[0], np.hstack(traits)[:, :count]
    labels = {
        name: pl.Series([f"{name[0]}{i}" for i in rng.permutation(kinds)]).gather(values)
        for (name, kinds), values in zip(FEATURES.items(), columns, strict=True)
    }
    contents = pl.DataFrame({"content": np.arange(count), **labels})
    return Workload(
        "churn",
        requests,
        contents,
        lambda: first(endless([]), requests),
        tuple(FEATURES),
        generated=True,
    )
