"""What one run gives."""

from dataclasses import dataclass, field
from typing import Any

import networkx as nx
import polars as pl


@dataclass(frozen=True)
class Result:
    """`summary` is what `--json` prints; its keys can also be read as `result["hit_ratio"]`.

    The tables are Polars frames, and `to_pandas()` converts one.
    """

    summary: dict[str, Any]
    nodes: pl.DataFrame = field(repr=False)
    links: pl.DataFrame = field(repr=False)
    timeline: pl.DataFrame = field(repr=False)
    delays: pl.DataFrame = field(repr=False)
    trace: pl.DataFrame | None = field(repr=False)
    graph: nx.Graph = field(repr=False)
    per_request: pl.DataFrame | None = field(default=None, repr=False)

    def __getitem__(self, key: str) -> Any:
        return self.summary[key]
