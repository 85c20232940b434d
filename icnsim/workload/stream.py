"""A workload: a catalogue of contents, and requests that arrive in chunks."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import networkx as nx
import numpy as np
import polars as pl

from icnsim.errors import InputError
from icnsim.textfiles.file import shorten
from icnsim.textfiles.layout import column_key
from icnsim.textfiles.rows import plain_ids

CHUNK = 2**16
MOST_CONTENTS = 2**31 - 1


class Chunk(NamedTuple):
    """Consecutive requests, in time order."""

    time: np.ndarray  # Seconds, from 0 up.
    content: np.ndarray  # Rows of `Workload.contents`.
    origin: np.ndarray  # Rows of `Workload.origins`; without those, numbers below 2**32.
    size: np.ndarray | None = None  # Bytes.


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
    longer: "Callable[[int], Workload] | None" = None

    def with_features(self, names: Sequence[str] | None) -> "Workload":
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
        grow = self.longer
        longer = grow and (lambda requests: grow(requests).with_features(names))
        return replace(self, features=features, longer=longer)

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
        for name in named.unique(maintain_order=True):
            if name not in numbers:
                known = ", ".join(numbers)
                raise InputError(f"{self.name}: {name!r} is not a custodian (custodians: {known})")
        return named.replace_strict(numbers).to_numpy()

    def placed(self, graph: nx.Graph) -> Iterator[Chunk]:
        """The chunks, with the number of a node of `graph` as each request's origin."""
        clients = np.flatnonzero([has for _, has in graph.nodes(data="clients")])
        if self.origins is None:
            return (c._replace(origin=pick(clients, c.origin)) for c in self.chunks())
        nodes = self._origin_nodes(self.origins, graph, clients)
        return (chunk._replace(origin=nodes[chunk.origin]) for chunk in self.chunks())

    def _origin_nodes(
        self, origins: pl.DataFrame, graph: nx.Graph, clients: np.ndarray
    ) -> np.ndarray:
        strict = "node" in origins.columns
        names = origins["node" if strict else "client"].cast(pl.String)
        numbers = _node_numbers(graph, ["router", "custodian"] if strict else ["router"])
        nodes = names.replace_strict(numbers, default=-1, return_dtype=pl.Int32).to_numpy()
        if strict and nodes.min() < 0:
            row = int(nodes.argmin())
            line = f", line {origins['line'][row]}" if "line" in origins.columns else ""
            known = ", ".join(map(str, islice(graph, 5))) + ", ..." * (len(graph) > 5)
            advice = "; ".join(filter(None, [f"the topology has {known}", self.advice]))
            raise InputError(f"{self.name}{line}: unknown router {shorten(names[row])} ({advice})")
        return np.where(nodes < 0, pick(clients, stable_hash(names)), nodes)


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
