"""One HTML page that works offline. Its size is bounded, and it says what that leaves out."""

import base64
import hashlib
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from typing import Any

import jinja2

from icnsim.analysis import tables
from icnsim.analysis.report.details import Details, figure_names
from icnsim.analysis.report.figures import Saved
from icnsim.analysis.report.pack import Pack
from icnsim.analysis.report.terms import TERMS
from icnsim.analysis.results import Results
from icnsim.analysis.runs import Row
from icnsim.analysis.tables import Labels, labelled, title

MOST_ROWS = 1000
MOST_LISTED = 50  # Failures, and notes.
MOST_UNFOLDED = 5  # Causes of marks.
DATA_BYTES = 5_000_000  # Compressed. With the table and the scripts, the page stays under 10 MB.
SCRIPTS = ("elements.js", "charts.js", "network.js", "routing.js", "page.js")


def render(
    results: Results, labels: Labels, tabled: Mapping[str, bytes], figures: Sequence[Saved]
) -> str:
    """`tabled` has the table's files, which can be downloaded from it, as can the figures."""
    shown = _first_rows(results)
    downloads = {**tabled, **{f"{one.name}.pdf": one.files["pdf"] for one in figures}}
    pack, left_out = Pack(DATA_BYTES), []
    if len(shown.runs) < len(results.runs):
        left_out.append(
            f"This page has the first {len(shown.rows):,} of the {len(results.rows):,} rows."
            " The files table.csv and runs.csv have them all."
        )
    left_out += _fill(pack, shown, labels, downloads)
    script = "\n".join(map(_asset, SCRIPTS))
    plotly = files("plotly").joinpath("package_data", "plotly.min.js").read_text("utf-8")
    notes, causes = tables.remarks(results), tables.causes(results)
    folded = causes if len(causes) > MOST_UNFOLDED else []
    notes = notes[len(folded) :]
    if len(notes) > MOST_LISTED:
        left_out.append(f"{len(notes) - MOST_LISTED:,} more notes are in table.md.")
    if len(results.failures) > MOST_LISTED:
        left_out.append(f"Only the first {MOST_LISTED} of the runs that failed are listed.")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.from_string(_asset("page.html")).render(
        name=labelled(results.name, labels),
        runs=len(results.runs),
        table=tables.html_table(tables.grid(shown, labels)),
        notes=notes[-MOST_LISTED:],
        folded=folded,
        best=results.best and _best(results.best, labels),
        failures=[(tables.describe_failure(f), f.error) for f in results.failures[:MOST_LISTED]],
        tabled=list(tabled),
        figures=figures,
        terms=_terms(results, labels),
        left_out=left_out,
        data=pack.text(),
        plotly=_base64(zlib.compress(plotly.encode())),
        style=_asset("page.css"),
        script=script,
        hashes=[_base64(hashlib.sha256(text.encode()).digest()) for text in (script, plotly)],
    )


def _fill(
    pack: Pack, results: Results, labels: Labels, files: Mapping[str, bytes]
) -> Iterator[str]:
    """In the order of need. Gives a sentence for each kind that did not fit."""
    details, rows = Details(results, labels), results.rows
    pack.add("study", [("layout", _layout(results, labels))])
    pack.add("rows", enumerate(map(details.row, rows)))
    for name, data in files.items():
        if len(data) > DATA_BYTES / 2 or not pack.add("files", [(name, _base64(data))]):
            yield f"{name} is too large to be carried in this page."
    real = {at: row for at, row in enumerate(rows) if not row.reference}
    pack.add("maps", details.drawn(list(real.values())))
    for kind, words, make, has in details.kinds():
        having = {at: _only(row, has) for at, row in real.items() if has(row.runs[0])}
        taken = pack.add(kind, ((at, make(row)) for at, row in having.items()))
        if taken < len(having):
            yield (
                f"To keep the page small, {words}: only the first {taken:,} of the"
                f" {len(having):,} rows that have them. icnsim.load_results reads them all."
            )


def _only(row: Row, has: Any) -> Row:
    return replace(row, runs=list(filter(has, row.runs)))


def _layout(results: Results, labels: Labels) -> dict[str, Any]:
    known = figure_names(results.runs)
    metrics = dict.fromkeys([*(key for key in results.metrics if key in known), *known])
    return {
        "metrics": [[key, title(key, labels), TERMS["figures"].get(key, "")] for key in metrics],
        "conditions": [[name, title(name, labels)] for name in results.varying(results.conditions)],
        "compared": ", ".join(title(name, labels) for name in results.compared) or "run",
    }


def _first_rows(results: Results) -> Results:
    """References count, since they are rows too."""
    if len(results.rows) <= MOST_ROWS:
        return results
    kept = {id(run) for row in results.rows[:MOST_ROWS] for run in row.runs}
    return replace(results, runs=[run for run in results.runs if id(run) in kept])


def _best(results: Results, labels: Labels) -> dict[str, Any]:
    table = tables.html_table(tables.grid(_first_rows(results), labels))
    return {"table": table, "notes": tables.remarks(results)[-MOST_LISTED:]}


def _terms(results: Results, labels: Labels) -> dict[str, str]:
    meanings = TERMS["figures"]
    terms = {title(key, labels): meanings[key] for key in results.metrics if key in meanings}
    return terms | (TERMS["network"] if any("links" in run.tables for run in results.runs) else {})


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
