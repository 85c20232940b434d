"""Results as people read them. Users' text stays text in each form."""

import html
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import starmap
from math import floor, log10
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from icnsim.analysis.intervals import Estimate
from icnsim.analysis.runs import Failure, Row, grouped, values_of
from icnsim.text import in_narrow_columns, plain

if TYPE_CHECKING:
    from icnsim.analysis.results import Results

# The user's own words for schemes and other swept values, parameters, metrics and the study.
type Labels = Mapping[str, str] | None

UNITS = ("ms", "s", "bps")
MOST_CAUSES = 20


def labelled(value: Any, labels: Labels) -> str:
    return plain((labels or {}).get(str(value), value))


def title(key: str, labels: Labels = None) -> str:
    """`mean_delay_ms` becomes `mean delay (ms)`."""
    if labels and key in labels:
        return plain(labels[key])
    *words, last = plain(key).replace(".", "_").split("_")
    return " ".join([*words, f"({last})" if words and last in UNITS else last])


def describe(setting: Mapping[str, Any]) -> str:
    return plain(", ".join(f"{name}={value}" for name, value in setting.items()))


def describe_failure(failure: Failure) -> str:
    seed = {} if failure.seed is None else {"seed": failure.seed}
    return describe(failure.setting | seed)


def marks(*rows: Row) -> str:
    kinds = [kind for kind in ("reference", "oracle") if getattr(rows[0], kind)]
    counts = Counter(plain(mark) for row in rows for mark in row.marks)
    kinds += [mark if count == len(rows) else f"partly {mark}" for mark, count in counts.items()]
    return f" ({', '.join(kinds)})" if kinds else ""


def name_of(rows: Sequence[Row], parameters: Sequence[str], labels: Labels = None) -> str:
    """What a figure calls these rows. Delay covers served requests only, so failures are named."""
    parts = []
    for name, value in zip(parameters, values_of(rows[0].setting, parameters), strict=True):
        is_name = isinstance(value, str) and ("." not in name or rows[0].reference)
        own = is_name or str(value) in (labels or {})
        parts.append(labelled(value, labels) if own else f"{labelled(name, labels)}={value}")
    ratios = [run.failure_ratio for row in rows for run in row.runs if run.failure_ratio]
    bound = "up to " * (len(ratios) > 1)
    note = f" ({bound}{100 * max(ratios):.3g}% failed)" if ratios else ""
    return (plain(", ".join(parts)) + marks(*rows) + note).strip()


def number(value: Estimate, form: str = "") -> str:
    """Four significant digits, or below 1 at least two, and the interval to as many places."""
    mean, ci95 = value
    if mean is None:
        return "-"
    mean = round(mean, 9)  # Less is rounding error.
    if form:
        return f"{mean:+{form}}" + ("" if ci95 is None else f" ± {ci95:{form}}")
    spread = ci95 if ci95 and ci95 > 1e-9 * abs(mean) else 0
    places = 0
    if spread or mean != int(mean):
        power = floor(log10(max(abs(mean), spread)))
        places = max(3 - power, 0) if power >= 0 else max(3, 1 - power)
    return f"{mean:,.{places}f}" + (f" ± {spread:,.{places}f}" if spread else "")


def rivals(results: Results) -> list[list[Row]]:
    """The rows of each condition."""
    conditions = results.conditions
    return list(grouped(results.rows, lambda row: values_of(row.setting, conditions)).values())


def best(rows: Sequence[Row], metric: str, higher: bool) -> list[Row]:
    """Those with the best mean, among real schemes that can be ranked. None if all are equal."""
    ranked = [row for row in rows if row.comparable and not (row.reference or row.oracle)]
    means = [(row, mean) for row in ranked if (mean := row.estimate(metric).mean) is not None]
    top = (max if higher else min)((mean for _, mean in means), default=0)
    winners = [row for row, mean in means if number(Estimate(mean)) == number(Estimate(top))]
    return winners if len(winners) < len(means) else []


class Cell(NamedTuple):
    text: str
    best: bool = False


class Grid(NamedTuple):
    """A table's text. The first `named` columns tell its rows apart."""

    header: list[str]
    conditions: list[list[list[Cell]]]  # The rows of each.
    named: int


def grid(results: Results, labels: Labels = None) -> Grid:
    """The headline's change follows the first two metrics."""
    names, metrics = [*results.conditions, *results.compared], list(results.metrics)
    header = [title(key, labels) for key in (*(names or ["run"]), "runs", *metrics)]
    has_baseline = any(row.baseline for row in results.rows)
    change_at = len(header) - len(metrics[2:])

    def line(row: Row, winners: dict[str, list[Row]]) -> list[Cell]:
        texts = [labelled(value, labels) for value in values_of(row.setting, names)]
        texts = texts or [labelled(results.name, labels)]
        texts[-1] += marks(row)
        cells = [*map(Cell, texts), Cell("-" if row.reference else str(len(row.runs)))]
        for metric in metrics:
            wins = any(row is winner for winner in winners[metric])
            cells.append(Cell(number(row.estimate(metric)), wins))
        if has_baseline:
            change = number(row.change(results.headline), ".1%") if row.comparable else "not ranked"
            cells.insert(change_at, Cell(change if row.baseline else "baseline"))
        return cells

    conditions = []
    for rows in rivals(results):
        winners = {metric: best(rows, metric, up) for metric, up in results.metrics.items()}
        conditions.append([line(row, winners) for row in rows])
    if has_baseline:
        header.insert(change_at, f"change in {title(results.headline, labels).partition(' (')[0]}")
    return Grid(header, conditions, len(names) or 1)


def remarks(results: Results) -> list[str]:
    """What a reader of the table must know."""
    notes = [*causes(results), *results.notes]
    if any(row.oracle for row in results.rows):
        notes.append("an oracle uses knowledge that no real system has")
    if any(row.reference for row in results.rows):
        notes.append("a reference is computed, not simulated")
    if any(len(row.runs) > 1 for row in results.rows):
        notes.append("± gives the 95% interval over seeds, and changes are paired by seed")
    if results.failures:
        notes.append(f"runs left out because they failed or are missing: {len(results.failures):,}")
    return [plain(note) for note in notes]


def causes(results: Results) -> list[str]:
    """Each mark's cause, with its row unless all rows share it."""
    rows = [row for row in results.rows if not row.reference]
    marked = [(f"{mark}: {cause}", row) for row in rows for mark, cause in row.marks.items()]
    notes = []
    for cause, pairs in grouped(marked, lambda pair: pair[0]).items():
        names = [describe({n: row.setting[n] for n in results.naming}) for _, row in pairs]
        where = names[0] + f" and {len(names) - 1:,} more" * (len(names) > 1)
        notes.append(cause if len(names) == len(rows) else f"with {where}, {cause}")
    if len(notes) > MOST_CAUSES:
        notes[MOST_CAUSES:] = ["the causes of the other marks are in the JSON and CSV tables"]
    if any(row.baseline and not row.comparable for row in results.rows):
        notes.append("no change is given where a row or its baseline has such a mark")
    return [plain(note) for note in notes]


def as_text(results: Results, width: int = 100) -> str:
    """Columns that pass `width` go into a further table, below. The headline's stay together."""
    header, conditions, named = grid(results)
    lines = [[cell.text for cell in line] for lines in conditions for line in lines]

    def block(places: list[int]) -> str:
        top, *rows = ([line[place] for place in places] for line in (header, *lines))
        return in_narrow_columns(top, rows, named)

    together = len(header) - len(list(results.metrics)[2:])
    blocks = [[*range(together)]]
    for place in range(together, len(header)):
        if max(map(len, block([*blocks[-1], place]).splitlines())) > width:
            blocks.append([*range(named)])
        blocks[-1].append(place)
    text = [plain(results.name), "", "\n\n".join(map(block, blocks)), ""]
    text += [f"Note: {note}." for note in remarks(results)]
    if results.best:
        text += ["", as_text(results.best, width)]
    return "\n".join(text).rstrip()


def html_table(table: Grid) -> str:
    """A body for each condition, and its best means in bold."""

    def cell(index: int, one: Cell) -> str:
        text = html.escape(one.text).replace("± ", "±&nbsp;")
        text = f"<strong>{text}</strong>" if one.best else text
        return f'<td class="name">{text}</td>' if index < table.named else f"<td>{text}</td>"

    def body(lines: list[list[Cell]]) -> str:
        return "".join(f"<tr>{''.join(starmap(cell, enumerate(line)))}</tr>\n" for line in lines)

    header = "".join(f"<th>{html.escape(text)}</th>" for text in table.header)
    bodies = "".join(f"<tbody>{body(lines)}</tbody>" for lines in table.conditions)
    return f"<table><thead><tr>{header}</tr></thead>{bodies}</table>"


def as_html(results: Results, captioned: bool = False) -> str:
    notes = "".join(f"<li>{html.escape(note)}</li>" for note in remarks(results))
    caption = f"<p>{html.escape(plain(results.name))}</p>" * captioned
    # Notebooks typeset what stands between dollar signs, except under these classes.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore">{caption}{html_table(grid(results))}'
        f"<ul>{notes}</ul></div>{as_html(results.best, True) if results.best else ''}"
    )


def as_csv(table: pl.DataFrame) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    formula = r"^(\s*[=+\-@]|[\t\r])"
    names = pl.Series(table.columns, dtype=pl.String).str.replace(formula, "'$1")
    safe = table.with_columns(pl.col(pl.String).str.replace(formula, "'$1"))
    return safe.rename(dict(zip(table.columns, names, strict=True))).write_csv(
        quote_style="non_numeric"
    )
