"""A workload: a catalogue of contents, and requests that arrive in chunks."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import polars as pl

from icnsim.errors import InputError
from icnsim.textfiles.file import shorten
from icnsim.textfiles.layout import column_key
from icnsim.textfiles.rows import plain_ids
from icnsim.workload.columns import require_column

CHUNK = 2**16
MOST_CONTENTS = 2**31 - 1
EPOCH_S = 1e8  # From here on, times are dates, and a float of seconds holds only microseconds.

type Locator = Callable[[np.ndarray], np.ndarray]  # From origins to the numbers of nodes.


class Chunk(NamedTuple):
    """Consecutive requests, in time order."""

    time: np.ndarray  # Seconds, from 0 up.
    content: np.ndarray  # Rows of `Workload.contents`.
    origin: np.ndarray  # Rows of `Workload.origins`; without those, numbers below 2**32.
    size: np.ndarray | None = None  # Bytes.
    group: np.ndarray | None = None  # Places in `Workload.groups`.

    def take(self, rows: slice | np.ndarray) -> Chunk:
        return Chunk._make(None if column is None else column[rows] for column in self)


class Player(NamedTuple):
    """How viewers play videos, whose contents lie in the order of video, segment and bitrate."""

    ladder: tuple[float, ...]
    segments: int
    segment_s: float
    buffer_s: float
    startup_s: float
    patience_s: float

    @property
    def sizes(self) -> np.ndarray:
        """Of a segment, at each bitrate."""
        return np.ceil(np.array(self.ladder) * self.segment_s / 8).astype(np.int64)


def first(chunks: Iterator[Chunk], requests: int) -> Iterator[Chunk]:
    while requests > 0:
        chunk = next(chunks)
        yield chunk.take(slice(requests))
        requests -= len(chunk.time)


def stable_hash(texts: pl.Series) -> np.ndarray:
    """Evenly spread numbers below 2**32, the same on every machine and in every version."""
    parts = (texts.slice(at, CHUNK).cast(pl.String).to_list() for at in range(0, len(texts), CHUNK))
    sums = np.fromiter(
        (zlib.crc32(t.encode()) for part in parts for t in part), np.uint64, len(texts)
    )
    return (sums * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)


def pick(choices: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Map numbers below 2**32 evenly, and in order, onto `choices`."""
    return choices[(numbers.astype(np.int64) * len(choices)) >> 32]


@dataclass(frozen=True)
class Workload:
    """Requests that can be played on any topology, any number of times.

    `contents` has a row per content: its id in `content`, each of `features`, and perhaps
    `custodian`. `origins` has a row per name from which requests come, in `node` (which must be
    a router) or in `client` (which may be), and perhaps the `line` on which it first appears.
    """

    name: str
    requests: int
    contents: pl.DataFrame
    chunks: Callable[[], Iterator[Chunk]]
    features: tuple[str, ...] = ()
    origins: pl.DataFrame | None = None
    generated: bool = False
    notes: Sequence[str] = field(default_factory=tuple)
    # Each content's probability, where requests are independent draws at evenly chosen clients.
    popularity: Callable[[], np.ndarray] | None = None
    advice: str = ""  # For the message about an unknown router.
    # The same workload with that many requests, where it is generated and was given no length.
    longer: Callable[[int], Workload] | None = None
    draw: Callable[[int], Workload] | None = None  # The one to run under a seed, if not this.
    reload: Callable[[str | None, bool], Workload] | None = None  # See `showing`.
    locate: Callable[[nx.Graph], Locator] | None = (
        None  # Where origins have a meaning of their own.
    )
    group_by: str | None = None
    groups: tuple[str, ...] = ()  # The values of that column. A missing one is "".
    inputs: Callable[[], pl.DataFrame] | None = None  # A table's rows, if they were kept.
    start_s: float = 0.0  # The table's own time at time 0.
    tick_s: float | None = None  # Of a coarse clock, over whose ticks the requests are spread.
    # If set, each row is a viewing session, and its content the last segment that it will watch.
    player: Player | None = None

    def changed(self, change: Callable[[Workload], Workload]) -> Workload:
        """With a change that also holds when it is made longer, drawn or read again."""

        def then_change(make: Any) -> Any:
            return make and (lambda *given: make(*given).changed(change))

        makers = {name: then_change(getattr(self, name)) for name in ("longer", "draw", "reload")}
        return replace(change(self), **makers)

    def showing(self, group_by: str | None, keep_rows: bool = False) -> Workload:
        """With groups by that column, and ready for `input_rows`. A table is read again for it."""
        regroup = group_by not in (None, self.group_by)
        if self.reload and (regroup or (keep_rows and not self.inputs)):
            return self.reload(group_by or self.group_by, keep_rows or bool(self.inputs))
        return self.changed(partial(_by_content, group_by)) if group_by and regroup else self

    def input_rows(self) -> pl.DataFrame:
        """The input's requests in its own order, with each one's place in the replay, `request`."""
        if inputs := self.showing(None, keep_rows=True).inputs:
            return inputs()
        time, content, _, size, group = (
            None if parts[0] is None else np.concatenate(parts)
            for parts in zip(*self.chunks(), strict=True)
        )
        ids, *described = self.contents.select(pl.all().gather(content))
        columns = {"time": time, "content": ids, "size_bytes": size}
        columns |= {column.name: column for column in described}
        if self.group_by and group is not None:
            columns.setdefault(self.group_by, pl.Series(self.groups).gather(group))
        frame = pl.DataFrame({name: c for name, c in columns.items() if c is not None})
        return frame.with_columns(request=pl.int_range(pl.len()))

    def with_features(self, names: Sequence[str] | None) -> Workload:
        """With only these features. `genres` stands for all of `genres=Action` and the like."""
        if names is None:
            return self
        chosen = []
        for name in names:
            key = column_key(name)
            matches = [f for f in self.features if f == name]
            matches = matches or [f for f in self.features if column_key(f.split("=")[0]) == key]
            if not matches:
                known = ", ".join(self.features) or "none"
                raise InputError(f"{self.name}: unknown feature {name!r} (features: {known})")
            chosen += matches
        features = tuple(dict.fromkeys(chosen))
        if features == self.features:
            return self
        return self.changed(partial(replace, features=features))

    @cached_property
    def repeats(self) -> bool:
        """Whether any content is requested twice."""
        if self.requests > len(self.contents):
            return True
        seen = np.zeros(len(self.contents), bool)
        for chunk in self.chunks():
            if seen[chunk.content].any() or pl.Series(chunk.content).is_duplicated().any():
                return True
            seen[chunk.content] = True
        return False

    @cached_property
    def ids(self) -> list[str]:
        return self.contents["content"].cast(pl.String).to_list()

    @cached_property
    def rows(self) -> dict[str, int]:
        return {content: row for row, content in enumerate(self.ids)}

    def row(self, content: object) -> int:
        if str(content) not in self.rows:
            raise InputError(f"{self.name} has no content {str(content)!r}")
        return self.rows[str(content)]

    def hashes(self) -> np.ndarray:
        """A stable hash of each content's id."""
        return stable_hash(self.contents["content"])

    def sizes(self, default_bytes: int) -> np.ndarray:
        """Each content's smallest size."""
        sizes = np.full(len(self.contents), 2**62 // len(self.contents))
        for chunk in self.chunks():
            if chunk.size is None:
                return np.full(len(self.contents), default_bytes)
            np.minimum.at(sizes, chunk.content, chunk.size.astype(np.int64))
        return sizes

    def custodians(self, graph: nx.Graph) -> np.ndarray:
        """The number of each content's custodian, or one number if all have the same."""
        choices = np.flatnonzero([role == "custodian" for _, role in graph.nodes(data="role")])
        if "custodian" not in self.contents.columns:
            return choices if len(choices) == 1 else pick(choices, self.hashes())
        numbers = _node_numbers(graph, ["custodian"])
        named = self.contents["custodian"].cast(pl.String)
        for name in named.drop_nulls().unique(maintain_order=True):
            if name not in numbers:
                known = ", ".join(numbers)
                raise InputError(f"{self.name}: {name!r} is not a custodian (custodians: {known})")
        nodes = _numbers_of(named, graph, ["custodian"])
        return (
            np.where(nodes < 0, pick(choices, self.hashes()), nodes) if nodes.min() < 0 else nodes
        )

    def placed(self, graph: nx.Graph) -> Iterator[Chunk]:
        """The chunks, with the number of a node of `graph` as each request's origin."""
        nodes = self.locator(graph)
        return (chunk._replace(origin=nodes(chunk.origin)) for chunk in self.chunks())

    def locator(self, graph: nx.Graph) -> Locator:
        if self.locate:
            return self.locate(graph)
        if self.origins is None:
            return partial(pick, client_nodes(graph))
        names = self.origins.to_series().cast(pl.String)
        if names.name == "node":
            lines = self.origins.get_column("line", default=None)
            return named_nodes(self.name, names, graph, lines, self.advice).take
        nodes = _numbers_of(names, graph, ["router"])
        return np.where(nodes < 0, pick(client_nodes(graph), stable_hash(names)), nodes).take


def _by_content(name: str, workload: Workload) -> Workload:
    """Grouped by a column of its contents."""
    column = require_column(workload.name, name, workload.contents.columns)
    labels, numbers = labelled(workload.contents[column])

    def chunks() -> Iterator[Chunk]:
        return (chunk._replace(group=numbers[chunk.content]) for chunk in workload.chunks())

    return replace(workload, chunks=chunks, group_by=name, groups=labels)


def labelled(values: pl.Series) -> tuple[tuple[str, ...], np.ndarray]:
    """The distinct values as sorted text, and each value's place among them."""
    texts = plain_ids(values.cast(pl.String).fill_null(""))
    return tuple(texts.unique().sort()), texts.rank("dense").to_numpy().astype(np.int32) - 1


def client_nodes(graph: nx.Graph) -> np.ndarray:
    return np.flatnonzero([has for _, has in graph.nodes(data="clients")])


def named_nodes(
    source: str, names: pl.Series, graph: nx.Graph, lines: pl.Series | None = None, advice: str = ""
) -> np.ndarray:
    """The numbers of nodes that must be in the graph."""
    nodes = _numbers_of(names, graph, ["router", "custodian"])
    if nodes.min() < 0:
        row = int(nodes.argmin())
        line = "" if lines is None else f", line {lines[row]}"
        known = ", ".join(map(str, islice(graph, 5))) + ", ..." * (len(graph) > 5)
        advice = "; ".join(filter(None, [f"the topology has {known}", advice]))
        raise InputError(f"{source}{line}: unknown router {shorten(names[row])} ({advice})")
    return nodes


def _numbers_of(names: pl.Series, graph: nx.Graph, roles: Sequence[str]) -> np.ndarray:
    numbers = _node_numbers(graph, roles)
    return names.replace_strict(numbers, default=-1, return_dtype=pl.Int32).to_numpy()


def _node_numbers(graph: nx.Graph, roles: Sequence[str]) -> dict[str, int]:
    """Nodes with these roles by name, by that name as a file would give it, or by unique label."""
    names = pl.Series(list(map(str, graph)))
    labels = [None if label is None else str(label) for _, label in graph.nodes(data="label")]
    uses = Counter(labels)
    unique = [label if uses[label] == 1 else None for label in labels]
    numbers: dict[str, int] = {}
    for texts in (
        unique,
        plain_ids(names.str.strip_chars().str.normalize()),
        names,
    ):  # The last has the last word.
        numbers |= {text: number for number, text in enumerate(texts) if text is not None}
    wanted = [role in roles for _, role in graph.nodes(data="role")]
    return {text: number for text, number in numbers.items() if wanted[number]}
