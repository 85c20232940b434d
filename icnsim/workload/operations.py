"""From the rows of a log to requests: only reads count, and a row may stand for several."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from icnsim.errors import InputError
from icnsim.textfiles.file import shorten
from icnsim.textfiles.rows import BATCH, BadLines, Rows

MOST_REQUESTS = 10**10
READS = r"(?i)^([hm]?get\w*|gats?|head|read\w*|r)$"
WRITES = (
    r"(?i)^([hm]?set\w*|add|replace|cas|append|prepend|incr|decr|touch|del\w*|remove|insert|update"
    r"|write\w*|w|trim|flush|put|post|patch|purge|options|connect|trace)$"
)
REQUEST_LINE = r"^[A-Z]+ .+ HTTP/[0-9.]+$"


def _request_parts(lines: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The methods and URLs of lines such as `GET /a HTTP/1.1`."""
    method, rest = lines.str.splitn(" ", 2).struct.unnest()
    url = rest.str.replace(r" HTTP/[0-9.]+$", "").str.strip_chars(" ")
    return method.set(url.is_null(), "-").alias("method"), url.alias(lines.name)


class Reads:
    """Leaves out the other operations, and counts them.

    A column that the user did not name is used only if it holds an operation that is known.
    """

    def __init__(self, roles: dict[str, str], reads: str | None, sure: bool, bad: BadLines) -> None:
        self.roles, self.sure, self.bad = roles, sure or reads is not None, bad
        self.reads = reads and reads.lower().split("|")
        self.others: Counter[str] = Counter()
        self.in_lines: bool | None = None  # Whether contents are written as HTTP's request lines.

    def of(self, rows: Rows) -> Rows:
        if self.in_lines is None:
            content = rows.text(self.roles["content"]).head(101)
            self.in_lines = 2 * content.str.contains(REQUEST_LINE).sum() > len(content)
            self._consider(rows)
        if self.in_lines:
            methods, urls = _request_parts(rows.text(self.roles["content"]))
            rows = replace(rows, frame=rows.frame.with_columns(urls))
            if "operation" not in self.roles:
                return self._without_others(rows, methods)
        if "operation" not in self.roles:
            return rows
        if not self.sure:
            self._check(rows := self.bad.sift(rows, self._check))
        return self._without_others(rows, rows.text(self.roles["operation"]))

    def _consider(self, rows: Rows) -> None:
        if "operation" in self.roles and not self.sure:
            known = rows.text(self.roles["operation"]).str.contains(f"{READS}|{WRITES}")
            if not known.any():
                del self.roles["operation"]

    def _check(self, rows: Rows) -> None:
        operations = rows.text(self.roles["operation"])
        known = operations.unique().str.extract(f"{READS}|{WRITES}", 0).drop_nulls()
        cause = "may be a read or not: list the reads, as in FILE:reads=GET|FETCH"
        rows.refuse(~operations.is_in(known.implode()).fill_null(False), operations.name, cause)

    def _without_others(self, rows: Rows, operations: pl.Series) -> Rows:
        operations = operations.fill_null("-")
        words = operations.unique()
        is_read = words.str.contains(READS)
        if self.reads:
            is_read = words.str.to_lowercase().is_in(self.reads)
        if is_read.all():
            return rows
        other = operations.is_in(words.filter(~is_read).implode())
        for word, count in operations.filter(other).alias("word").value_counts().iter_rows():
            self.others[word if word in self.others or len(self.others) < 99 else "..."] += count
        return rows.without(other)

    def notes(self) -> list[str]:
        most = sorted(self.others.items(), key=lambda item: (-item[1], item[0]))[:5]
        kinds = ", ".join(f"{count:,} {shorten(word)}" for word, count in most)
        total = self.others.total()
        return [f"rows that are not reads left out: {total:,} ({kinds})"] * bool(total)


def repeated(rows: Rows, counts: np.ndarray) -> Iterator[tuple[Rows, np.ndarray]]:
    """Each row so many times, in batches, with each copy's place among those of its row."""
    if counts.sum(dtype=float) > MOST_REQUESTS:
        raise InputError(f"{rows.source}: more than the limit of {MOST_REQUESTS:,} requests")
    ends = np.cumsum(counts)
    for start in range(0, total := int(counts.sum()), BATCH):
        places = np.arange(start, min(start + BATCH, total))
        which = np.searchsorted(ends, places, "right")
        yield rows.at(which), places - (ends - counts)[which]
