"""Results as people read them. Users' text stays text in each form."""

import html
import textwrap
from collections.abc import Mapping, Sequence
from math import floor, log10
from typing import TYPE_CHECKING, Any

import polars as pl

from icnsim.analysis.intervals import Estimate
from icnsim.analysis.runs import Failure, Row, grouped

if TYPE_CHECKING:
    from icnsim.analysis.results import Results

UNITS = ("ms", "s", "bps")
MOST_CAUSES = 20


def plain(value: Any) -> str:
    """Control characters are spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value))


def title(key: str) -> str:
    """`mean_delay_ms` becomes `mean delay (ms)`."""
    *words, last = plain(key).replace(".", "_").split("_")
    return " ".join([*words, f"({last})" if words and last in UNITS else last])


def describe(setting: Mapping[str, Any]) -> str:
    return plain(", ".join(f"{name}={value}" for name, value in setting.items()))


def describe_failure(failure: Failure) -> str:
    seed = {} if failure.seed is None else {"seed": failure.seed}
    return describe(failure.setting | seed)


def marks(*rows: Row) -> str:
    kinds = [kind for kind in ("reference", "oracle") if getattr(rows[0], kind)]
    kinds += dict.fromkeys(plain(mark) for row in rows for mark in row.marks)
    return f" ({', '.join(kinds)})" if kinds else ""


def name_of(rows: Sequence[Row], parameters: Sequence[str]) -> str:
    """What a figure calls these rows. Delay covers served requests only, so failures are named."""
    setting = {name: rows[0].setting[name] for name in parameters}
    parts = [v if isinstance(v, str) else f"{name}={v}" for name, v in setting.items()]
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


def cells(results: "Results") -> tuple[list[str], list[list[str]]]:
    """The header and the rows. The headline's change follows the first two metrics."""
    names, metrics = [*results.conditions, *results.compared], list(results.metrics)
    header = [*map(title, names or ["run"]), "runs", *map(title, metrics)]
    has_baseline = any(row.baseline for row in results.rows)
    change_at = len(header) - len(metrics[2:])
    lines = []
    for row in results.rows:
        line = [plain(row.setting[name]) for name in names] or [plain(results.name)]
        line[-1] += marks(row)
        line += ["-" if row.reference else str(len(row.runs))]
        line += [number(row.estimate(metric)) for metric in metrics]
        if has_baseline:
            change = number(row.change(results.headline), ".1%") if row.comparable else "not ranked"
            line.insert(change_at, change if row.baseline else "baseline")
        lines.append(line)
    if has_baseline:
        header.insert(change_at, f"change in {title(results.headline).partition(' (')[0]}")
    return header, lines


def remarks(results: "Results") -> list[str]:
    """What a reader of the table must know."""
    notes = [*_causes(results), *results.notes]
    if any(row.oracle for row in results.rows):
        notes.append("an oracle uses knowledge that no real system has")
    if any(row.reference for row in results.rows):
        notes.append("a reference is computed, not simulated")
    if any(len(row.runs) > 1 for row in results.rows):
        notes.append("± gives the 95% interval over seeds, and changes are paired by seed")
    if results.failures:
        notes.append(f"runs left out because they failed or are missing: {len(results.failures):,}")
    return [plain(note) for note in notes]


def _causes(results: "Results") -> list[str]:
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
    return notes


def as_text(results: "Results", width: int = 100) -> str:
    """Columns that pass `width` go into a further table, below. The headline's stay together."""
    header, lines = cells(results)
    columns = [_column(*texts) for texts in zip(header, *lines, strict=True)]
    named = len(results.parameters) or 1
    together = len(columns) - len(list(results.metrics)[2:])
    blocks = [columns[:together]]
    for column in columns[together:]:
        if sum(_width(one) + 2 for one in blocks[-1]) + _width(column) > width:
            blocks.append(columns[:named])
        blocks[-1].append(column)
    text = [plain(results.name), "", "\n\n".join(_block(block, named) for block in blocks), ""]
    text += [f"Note: {note}." for note in remarks(results)]
    if results.best:
        text += ["", as_text(results.best, width)]
    return "\n".join(text).rstrip()


def _column(heading: str, *texts: str) -> list[str]:
    """The heading, folded to the width of the cells, a rule, and the cells."""
    width = max(map(len, [*heading.split(), *texts, "-"]))
    return [*textwrap.wrap(heading, width), "-" * width, *texts]


def _width(column: list[str]) -> int:
    return max(map(len, column))


def _block(columns: list[list[str]], named: int) -> str:
    height = max(map(len, columns))
    aligned = []
    for index, column in enumerate(columns):
        width, justify = _width(column), str.ljust if index < named else str.rjust
        aligned.append([justify(text, width) for text in [""] * (height - len(column)) + column])
    return "\n".join("  ".join(line).rstrip() for line in zip(*aligned, strict=True))


def as_html(results: "Results", captioned: bool = False) -> str:
    def line(tag: str, texts: list[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(text)}</{tag}>' for text in texts)}</tr>\n"

    header, lines = cells(results)
    body = "".join(line("td", texts) for texts in lines)
    notes = "".join(f"<li>{html.escape(note)}</li>" for note in remarks(results))
    caption = f"<caption>{html.escape(plain(results.name))}</caption>" * captioned
    # Notebooks typeset what stands between dollar signs, except under these classes.
    return (
        '<div class="results tex2jax_ignore mathjax_ignore">'
        f"<table>{caption}<thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"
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
