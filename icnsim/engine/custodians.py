"""Which custodians serve a content: as the workload says, or else by prefix or by hash."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import networkx as nx
import numpy as np
import polars as pl

from icnsim.engine.contents import Batch
from icnsim.engine.state import NONE
from icnsim.errors import InputError
from icnsim.textfiles.file import shorten
from icnsim.workload.stream import Workload, pick, stable_hash


class Custodians:
    """`members` lists the sets of custodians, each a target that is numbered after the nodes.

    A prefix's set has those that announce it and, in later tiers, those with a shorter one.
    """

    def __init__(self, graph: nx.Graph, workload: Workload) -> None:
        self.graph, self.workload = graph, workload
        nodes = [node for _, node in graph.nodes(data=True)]
        self.nodes = np.flatnonzero([node["role"] == "custodian" for node in nodes])
        self.holders = {
            content: number
            for number in self.nodes.tolist()
            for content in _listed(
                nodes[number].get("contents", ()) if "stack" in nodes[number] else ()
            )
        }
        announcers = defaultdict(list)
        if any("prefixes" in node for node in nodes):
            for number in self.nodes.tolist():
                for prefix in nodes[number].get("prefixes", ("/",)):
                    announcers[prefix.rstrip("/")].append(number)
        self.members: list[tuple[int, int, int]] = []
        self.targets: dict[str, int] = {}  # By prefix, the longest first.
        self.target_count = len(nodes)
        longest_first = sorted(announcers, key=len, reverse=True)
        for prefix in longest_first:
            tiers = [announcers[other] for other in longest_first if _covers(other, prefix)]
            self.targets[prefix] = self._target(tiers)

    @property
    def are_several(self) -> bool:
        return len(self.nodes) > 1 or bool(self.targets)

    def of(self, batch: Batch) -> np.ndarray:
        """Each content's target."""
        if batch.is_workload and "custodian" in self.workload.contents.columns:
            return self.workload.custodians(self.graph)
        if not self.targets:
            found = pick(self.nodes, stable_hash(batch.series))
            if self.holders:
                named = batch.series.replace_strict(self.holders, default=NONE).to_numpy()
                found = np.where(named == NONE, found, named)
            return found
        found, names = np.full(len(batch.series), NONE), batch.series
        for prefix, target in reversed(self.targets.items()):
            covered = names.str.starts_with(f"{prefix}/") | (names == prefix)
            found[covered.to_numpy() if prefix else ...] = target
        for name in names.filter(pl.Series(found == NONE)).head(1):
            self.check(name)
        return found

    def check(self, name: str) -> None:
        if self.targets and not any(_covers(prefix, name) for prefix in self.targets):
            known = ", ".join(sorted(self.targets))
            raise InputError(f"no custodian's prefix covers {shorten(name)} (prefixes: {known})")

    def _target(self, tiers: list[list[int]]) -> int:
        if len({node for tier in tiers for node in tier}) == 1:
            return tiers[0][0]
        self.members += [(self.target_count, n, t) for t, tier in enumerate(tiers) for n in tier]
        self.target_count += 1
        return self.target_count - 1


def _listed(contents: Any) -> Iterable[str]:
    """The `contents` of a source of Icarus's. In a file, the set is text."""
    texts = contents.split(",") if isinstance(contents, str) else map(str, contents)
    return (text.strip("{}[]()'\" ") for text in texts)


def _covers(prefix: str, name: str) -> bool:
    """By whole components, as in NDN: `/video` covers `/video/1` and not `/videos`."""
    return not prefix or f"{name}/".startswith(f"{prefix}/")
