"""Viewing sessions. Each row is one, and its viewer asks for segments as the run goes on."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil
from typing import Annotated, Any

import numpy as np
import polars as pl
from pydantic import BeforeValidator, Field

from icnsim.errors import InputError, require_memory
from icnsim.settings import stream
from icnsim.units import Rate as Bitrate
from icnsim.workload.shapes import Alpha, Rate, Requests
from icnsim.workload.stream import Chunk, Player, Workload
from icnsim.workload.zipf import zipf

Seconds = Annotated[float, Field(ge=1e-3, le=1e9)]
Ladder = Annotated[
    tuple[Bitrate, ...],
    Field(min_length=1),
    BeforeValidator(lambda value: value if isinstance(value, tuple) else str(value).split("/")),
]


def video(
    seed: int,
    /,
    requests: Requests = 2000,
    catalogue: Annotated[int, Field(ge=1, le=10**7)] = 100,
    alpha: Alpha = 0.8,
    rate_per_s: Rate = 1.0,
    duration_s: Seconds = 120.0,
    segment_s: Seconds = 4.0,
    ladder: Ladder = (4e5, 1e6, 2.5e6, 5e6),
    buffer_s: Seconds = 30.0,
    startup_s: Seconds | None = None,
    patience_s: Seconds = 30.0,
    watch_s: Seconds | None = None,
) -> Workload:
    """Poisson arrivals of `requests` viewers, for videos numbered by their Zipf rank.

    With `watch_s`, a viewer loses interest after an exponential time of that mean.
    """
    rungs, segments = tuple(sorted(set(ladder))), ceil(round(duration_s / segment_s, 9))
    start = startup_s or segment_s
    if buffer_s < max(start, segment_s):
        raise InputError("video: buffer_s must hold a segment, and startup_s")
    player = Player(rungs, segments, segment_s, buffer_s, start, patience_s)
    require_memory(100 * catalogue * segments * len(rungs), "the segments of all videos")
    arrivals: Any = zipf(seed, requests, catalogue, alpha, rate_per_s=rate_per_s)
    ranks = np.argsort(np.argsort(-arrivals.popularity(), kind="stable"))

    def chunks() -> Iterator[Chunk]:
        rng = stream(seed, "workload").spawn(3)[2]
        for chunk in arrivals.chunks():
            count = len(chunk.time)
            last = np.full(count, segments - 1)
            if watch_s:
                last = np.minimum(rng.exponential(watch_s / segment_s, count), last).astype(int)
            content = (ranks[chunk.content] * segments + last) * len(rungs)
            yield chunk._replace(content=content, size=np.full(count, int(player.sizes.mean())))

    row = pl.int_range(catalogue * segments * len(rungs))
    parts = pl.select(
        video=row // (segments * len(rungs)),
        bitrate_bps=pl.lit(pl.Series(rungs).cast(pl.Int64)).gather(row % len(rungs)),
        segment=row // len(rungs) % segments,
    )
    ids = pl.format("/video/{}/{}/{}", "video", "bitrate_bps", "segment")
    contents = parts.select(ids.alias("content"), pl.all())
    features = ("bitrate_bps", "segment")
    own = {"contents": contents, "features": features, "chunks": chunks, "player": player}
    return replace(arrivals, popularity=None, **own)
