"""The workloads `paper` and `city`, drawn a chunk at a time."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
import polars as pl
from pydantic import Field

from icnsim.balancer import replay
from icnsim.balancer.events import (
    ATTACH,
    CHUNK,
    DETACH,
    EVENT_TYPES,
    HANDOVER,
    SERVICE,
    TRACKING,
    Event,
    Workload,
)
from icnsim.errors import InputError, require_memory
from icnsim.names import Registry, build
from icnsim.settings import stream
from icnsim.textfiles.file import split_source

type WorkloadSource = str | os.PathLike[str] | pl.DataFrame | Workload
Count = Annotated[int, Field(ge=1, le=10**12)]
BYTES_PER_USER = 2500  # At most, with what the cloud and a balancer keep.

# The city's users, by type.
SHARE = np.array([400, 600, 3000, 8000]) / 12_000
EVENTS_WHILE_ATTACHED = np.array([30, 20, 10, 1])
GAP_S = np.array([4, 6, 6, 0.5])
IDLE_S = np.array([30, 60, 400, 150])
MOBILE = np.array([True, False, True, False])
SURGE = np.array([[1, 1, 1, 1], [1, 1, 3, 1], [1, 1, 1, 2]])  # Of attaches, by third of the run.
MIX = (TRACKING, HANDOVER, SERVICE)
MOBILE_MIX, STATIONARY_MIX = (0.3, 0.2, 0.5), (0.05, 0, 0.95)
LEAD_IN_S = 300.0
SLICE_S = 20.0


def paper(
    seed: int,
    /,
    events: Count = 50_000,
    users: Count = 3000,
    rate: Annotated[float, Field(ge=1e-6)] = 108.0,
) -> Workload:
    """Equally active users, a fifth of them premium, and five equally likely event types."""
    require_memory(users * BYTES_PER_USER, f"{users:,} users")

    def draw() -> Iterator[Event]:
        rng, types = stream(seed, "workload"), _types(users, np.array([0.1, 0.1, 0.4, 0.4]))
        for start in range(0, events, CHUNK):
            times = np.arange(start + 1, min(start + CHUNK, events) + 1) / rate
            who = rng.integers(users, size=len(times))
            yield from _events(times, who, types[who], rng.choice(list(EVENT_TYPES), len(times)))

    return Workload("paper", events / rate, draw, lambda event, time_s: rate / users)


def city(
    seed: int,
    /,
    duration_s: Annotated[float, Field(gt=0, le=1e8)] = 900.0,
    users: Count = 12_000,
    pace: Annotated[float, Field(gt=0, le=100)] = 1.0,
    spread: Annotated[float, Field(ge=0, le=3)] = 0.7,
) -> Workload:
    """Users cycle through idle, attach, a geometric number of events, and detach.

    Waits are exponential, and `pace` multiplies every rate. Each user's attach rate has its own
    lognormal factor, with mean 1 and sigma `spread`.
    """
    require_memory(users * BYTES_PER_USER, f"{users:,} users")
    types = _types(users, SHARE)
    factors = stream(seed, "workload").spawn(1)[0].lognormal(-(spread**2) / 2, spread, users)
    attach_rate, event_rate = pace * factors / IDLE_S[types], pace / GAP_S[types]

    def surge(time_s: float) -> np.ndarray:
        return SURGE[min(max(int(3 * time_s / duration_s), 0), 2)]

    def true_rate(event: Event, time_s: float) -> float:
        user: Any = event.user
        if event.attached:
            return float(event_rate[user])
        return float(attach_rate[user] * surge(time_s)[event.user_type - 1])

    def draw() -> Iterator[Event]:
        rng, attached = stream(seed, "workload"), np.zeros(users, bool)
        for start, end in _slices(duration_s, pace):
            idle_rate = attach_rate * surge((start + end) / 2)[types]
            # Waits have no memory, so every user's can be drawn afresh at the start of a slice.
            who, times, rounds = np.arange(users), np.full(users, start), []
            while len(who):
                rates = np.where(attached[who], event_rate[who], idle_rate[who])
                times = times + rng.exponential(1 / rates)
                who, times = who[times < end], times[times < end]
                kinds = _next_kinds(rng, types[who], attached[who])
                attached[who] = kinds != DETACH
                rounds.append((times, who, types[who], kinds))
            if start >= 0:
                columns = [np.concatenate(column) for column in zip(*rounds, strict=True)]
                order = np.argsort(columns[0], kind="stable")
                yield from _events(*(column[order] for column in columns))

    return Workload("city", duration_s, draw, true_rate)


def _slices(duration_s: float, pace: float) -> Iterator[tuple[float, float]]:
    """Short spans from the lead-in to the end, none across a change of rates."""
    for start, end in pairwise([-LEAD_IN_S / pace, *np.linspace(0, duration_s, 4)]):
        count = int(np.ceil((end - start) * pace / SLICE_S))
        yield from pairwise(start + (end - start) * n / count for n in range(count + 1))


def _next_kinds(rng: np.random.Generator, types: np.ndarray, attached: np.ndarray) -> np.ndarray:
    mobile, stationary = (rng.choice(MIX, len(types), p=p) for p in (MOBILE_MIX, STATIONARY_MIX))
    leaves = rng.random(len(types)) < 1 / (1 + EVENTS_WHILE_ATTACHED[types])
    return np.select([~attached, leaves, MOBILE[types]], [ATTACH, DETACH, mobile], stationary)


def _types(users: int, shares: np.ndarray) -> np.ndarray:
    """Each user's type, counted from 0."""
    return np.searchsorted(np.cumsum(shares), (np.arange(users) + 0.5) / users)


def _events(*columns: np.ndarray) -> Iterator[Event]:
    times, users, types, kinds = columns
    return map(
        Event, times.tolist(), users.tolist(), (types + 1).tolist(), kinds.tolist(), strict=True
    )


GENERATORS = Registry[Callable[..., Workload]]("workload", {"paper": paper, "city": city})


def is_generated(source: WorkloadSource) -> bool:
    return GENERATORS.is_named_by(source)


def load_workload(source: WorkloadSource, seed: int = 0, **options: Any) -> Workload:
    """A workload from a generator's name, a file or a frame. Only a name uses the seed.

    Other keywords are the options of a file, which a frame takes too.
    """
    if options and (isinstance(source, Workload) or is_generated(source)):
        raise InputError(f"only a file or a frame takes {', '.join(options)}")
    if isinstance(source, Workload):
        return source
    if not isinstance(source, str | os.PathLike):
        return replay.from_frame(source, options)
    if is_generated(source):
        return replace(build(GENERATORS, str(source), seed), name=str(source))
    path, given = split_source(source)
    if not os.path.exists(path):  # noqa: PTH110 (the other raises on a long name)
        known = ", ".join(GENERATORS)
        raise InputError(f"{source}: no such file, and unknown workload (choose from: {known})")
    return replace(replay.from_file(path, given | options), name=str(source))
