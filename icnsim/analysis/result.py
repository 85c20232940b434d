"""What one run gives, in any scenario."""

from dataclasses import dataclass, field
from typing import Any

import networkx as nx
import polars as pl


@dataclass(frozen=True, repr=False)
class Result:
    """`summary` is what `--json` prints; its keys can also be read as `result["hit_ratio"]`.

    The tables are Polars frames, and `to_pandas()` converts one. Every scenario has a `timeline`.
    `tests` and `swing_up` are control's, and the others a network's: elsewhere they are empty.
    """

    summary: dict[str, Any]
    nodes: pl.DataFrame = field(default_factory=pl.DataFrame)
    links: pl.DataFrame = field(default_factory=pl.DataFrame)
    timeline: pl.DataFrame = field(default_factory=pl.DataFrame)
    delays: pl.DataFrame = field(default_factory=pl.DataFrame)
    trace: pl.DataFrame | None = None
    graph: nx.Graph = field(default_factory=nx.Graph)
    per_request: pl.DataFrame | None = None
    tests: pl.DataFrame = field(default_factory=pl.DataFrame)
    swing_up: pl.DataFrame = field(default_factory=pl.DataFrame)

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """Those that this run has."""
        return {k: v for k, v in vars(self).items() if isinstance(v, pl.DataFrame) and v.width}

    def __getitem__(self, key: str) -> Any:
        return self.summary[key]

    def __repr__(self) -> str:
        return f"Result(summary={self.summary!r})"
