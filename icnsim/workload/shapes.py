"""What can be said of any generator: when its requests are made, where, and under which ids."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Annotated

import networkx as nx
import numpy as np
import polars as pl
from pydantic import BeforeValidator, Field

from icnsim.errors import InputError
from icnsim.names import Options
from icnsim.workload.stream import Chunk, Locator, Workload, client_nodes, named_nodes

Requests = Annotated[int, Field(ge=1, le=10**12)]
Rate = Annotated[float, Field(ge=1e-6, le=1e12)]
Alpha = Annotated[float, Field(ge=0, le=10)]
Time = Annotated[float, Field(ge=0, le=1e11)]
Text = Annotated[str, BeforeValidator(str)]
STEPS_IN_A_DAY = 1440


class Shape(Options):
    from_s: Time = 0
    until_s: Time | None = None
    daily: Annotated[float, Field(ge=0, le=1)] = 0
    day_s: Rate = 86_400
    client_alpha: Alpha = 0
    at: Text = ""
    prefix: Text = ""

    def apply(self, workload: Workload) -> Workload:
        """Everything but `until_s`, which decides the number of requests."""
        if self.daily:
            workload = warped(workload, self._daily_cycle())
        elif self.from_s:
            workload = warped(workload, lambda times: times + self.from_s)
        if self.at or self.client_alpha:
            locate = _uneven(workload.name, self.at, self.client_alpha)
            workload = replace(workload, locate=locate, popularity=None)
        if self.prefix:
            ids = (self.prefix + pl.col("content").cast(pl.String)).alias("content")
            workload = replace(workload, contents=workload.contents.with_columns(ids))
        return workload

    def _daily_cycle(self) -> Callable[[np.ndarray], np.ndarray]:
        """Times at an even rate, moved so that it is in proportion to 1 - daily cos(2 pi t/day)."""
        days = np.linspace(0, 1, STEPS_IN_A_DAY + 1)
        shares = days - self.daily * np.sin(2 * np.pi * days) / (2 * np.pi)
        whole, part = divmod(self.from_s / self.day_s, 1)
        start = whole + np.interp(part, days, shares)

        def warp(times: np.ndarray) -> np.ndarray:
            whole, part = np.divmod(start + times / self.day_s, 1)
            return (whole + np.interp(part, shares, days)) * self.day_s

        return warp


def warped(workload: Workload, warp: Callable[[np.ndarray], np.ndarray]) -> Workload:
    def chunks() -> Iterator[Chunk]:
        return (chunk._replace(time=warp(chunk.time)) for chunk in workload.chunks())

    return replace(workload, chunks=chunks)


def lasting(sized: Callable[[int], Workload], until_s: float) -> Workload:
    """The workload with just the requests that are made by that time."""
    requests = 2**16
    while True:
        workload, made = sized(requests), 0
        for chunk in workload.chunks():
            made += int(np.searchsorted(chunk.time, until_s, "right"))
            if chunk.time.max(initial=0) > until_s:
                break
        if not made:
            raise InputError(f"{workload.name}: it makes no request in the first {until_s:g} s")
        if made < requests:
            return replace(sized(made), longer=None)
        requests *= 4


def _uneven(name: str, at: str, alpha: float) -> Callable[[nx.Graph], Locator]:
    """The k-th of the routers makes requests in proportion to k ** -alpha."""

    def locate(graph: nx.Graph) -> Locator:
        nodes = named_nodes(name, pl.Series(at.split("|")), graph) if at else client_nodes(graph)
        ends = np.cumsum(np.arange(1.0, len(nodes) + 1) ** -alpha)
        return lambda origins: nodes[np.searchsorted(ends / ends[-1] * 2**32, origins, "right")]

    return locate
