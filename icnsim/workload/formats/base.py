"""What every format is opened as."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import polars as pl

from icnsim.textfiles.file import File
from icnsim.textfiles.rows import BadLines, Rows
from icnsim.workload.columns import TableOptions


@dataclass
class Table:
    """Its batches can be read once, and may add to its notes."""

    source: str
    columns: list[str]
    batches: Iterator[Rows]
    bad: BadLines
    notes: list[str] = field(default_factory=list)
    log: bool = False  # A server wrote it, of all that it was asked and with a clock that ticks.
    features: tuple[str, ...] = ()  # The columns that are features unless others are asked for.
    advice: str = "to spread such names over the routers, write FILE:client=COLUMN"
    unwanted: set[str] = field(default_factory=set)  # Columns that the batches may go without.


Reader = Callable[[File, TableOptions], Table]


def leaving_out(table: Table, unwanted: pl.Expr, what: str) -> Table:
    def batches() -> Iterator[Rows]:
        count = 0
        for rows in table.batches:
            kept = rows.without(rows.frame.select(unwanted).to_series())
            count += len(rows.frame) - len(kept.frame)
            yield kept
        if count:
            table.notes.append(f"{what} left out: {count:,}")

    return replace(table, batches=batches())
