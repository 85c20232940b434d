"""Several workloads as one, in which each request has the `class` of its part."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import networkx as nx
import numpy as np
import polars as pl

from icnsim.errors import InputError
from icnsim.textfiles.layout import column_key
from icnsim.workload.shapes import lasting, warped
from icnsim.workload.stream import EPOCH_S, Chunk, Locator, Workload


def mixed(parts: Mapping[str, Workload]) -> Workload:
    """The first part sets how long the generators without a length last."""
    sized = {name: next(part.chunks()).size is not None for name, part in parts.items()}
    if len(set(sized.values())) > 1:
        bare = ", ".join(name for name in parts if not sized[name])
        raise InputError(
            f"mix: some parts have sizes, but not {bare}: give mean_bytes, or a column size_bytes"
        )
    if len({part.player for part in parts.values()}) > 1:
        raise InputError("mix: video mixes only with video of the same length, ladder and buffer")
    parts = {name: _aligned(part, parts) for name, part in parts.items()}
    leader, *others = parts
    if open_ended := {name: longer for name in others if (longer := parts[name].longer)}:
        end_s = max(chunk.time.max(initial=0) for chunk in parts[leader].chunks())
        parts |= {name: lasting(longer, end_s) for name, longer in open_ended.items()}
    return _merged(parts)


def _aligned(part: Workload, parts: Mapping[str, Workload]) -> Workload:
    """Tables count from their own first request. Dates stay apart as they were, as do numbers."""
    dated = part.start_s > EPOCH_S
    start_s = min(p.start_s for p in parts.values() if (p.start_s > EPOCH_S) == dated)
    late_s = part.start_s - start_s
    return warped(part, lambda times: times + late_s) if late_s else part


def _merged(
    parts: Mapping[str, Workload], group_by: str | None = None, keep_rows: bool = False
) -> Workload:
    members = list(parts.values())
    contents, rows = _union([part.contents for part in members])
    by_class = group_by is not None and column_key(group_by) == "class"
    if group_by and not by_class and group_by not in contents.columns:
        members = [part.showing(group_by) for part in members]
        labels = [part.groups for part in members]
    else:
        labels = [(name,) if by_class else () for name in parts]
    groups = tuple(dict.fromkeys(label for own in labels for label in own))
    places = {label: number for number, label in enumerate(groups)}

    def own_chunks(index: int) -> Iterator[Chunk]:
        numbers = np.array([places[label] for label in labels[index]], np.int32)
        for chunk in members[index].chunks():
            own = np.zeros(len(chunk.time), np.int32) if by_class else chunk.group
            yield chunk._replace(
                content=rows[index][chunk.content],
                origin=chunk.origin.astype(np.int64) * len(members) + index,
                group=numbers[own] if groups else None,
            )

    def locate(graph: nx.Graph) -> Locator:
        locators = [part.locator(graph) for part in members]

        def nodes(origins: np.ndarray) -> np.ndarray:
            found, indices = np.divmod(origins, len(members))
            for index, locator in enumerate(locators):
                found[indices == index] = locator(found[indices == index])
            return found

        return nodes

    workload = Workload(
        " + ".join(parts),
        sum(part.requests for part in members),
        contents,
        lambda: _in_time_order([own_chunks(index) for index in range(len(members))]),
        tuple(dict.fromkeys(name for part in members for name in part.features)),
        generated=any(part.generated for part in members),
        notes=[f"{name}: {note}" for name, part in parts.items() for note in part.notes],
        locate=locate,
        player=members[0].player,
        groups=groups,
        group_by=group_by if groups else None,
    )
    if group_by and not groups:
        workload = workload.showing(group_by)
    inputs = None
    if keep_rows:
        inputs = workload.input_rows if by_class else _merged(parts, "class").input_rows
    return replace(workload, inputs=inputs, reload=partial(_merged, parts))


def _union(frames: Sequence[pl.DataFrame]) -> tuple[pl.DataFrame, list[np.ndarray]]:
    """Contents with the same id are the same. Also gives the new rows of each frame's."""
    listed = pl.concat(frames, how="diagonal_relaxed")
    contents = listed.group_by("content", maintain_order=True).first(ignore_nulls=True)
    numbered = contents.select("content").with_row_index()
    rows = listed.select("content").join(numbered, "content", maintain_order="left")["index"]
    ends = np.cumsum([len(frame) for frame in frames])
    return contents, np.split(rows.to_numpy().astype(np.int32), ends[:-1])


def _in_time_order(streams: Sequence[Iterator[Chunk]]) -> Iterator[Chunk]:
    waiting: dict[Iterator[Chunk], Chunk | None] = dict.fromkeys(streams)
    while True:
        for stream, chunk in waiting.items():
            if chunk is None or not len(chunk.time):
                waiting[stream] = next((each for each in stream if len(each.time)), None)
        ready = {stream: chunk for stream, chunk in waiting.items() if chunk is not None}
        if not ready:
            return
        known_s, due = min(chunk.time[-1] for chunk in ready.values()), []
        for stream, chunk in ready.items():
            cut = np.searchsorted(chunk.time, known_s, "right")
            due.append(chunk.take(slice(cut)))
            waiting[stream] = chunk.take(slice(cut, None))
        columns = (None if c[0] is None else np.concatenate(c) for c in zip(*due, strict=True))
        joined = Chunk._make(columns)
        yield joined.take(np.argsort(joined.time, kind="stable"))
