"""A study's report: a page to explore, and its tables and figures as files of their own."""

from collections.abc import Iterable, Mapping
from numbers import Real

import polars as pl

from icnsim.analysis import tables, typesetting
from icnsim.analysis.report.details import figure_names
from icnsim.analysis.report.figures import Figures
from icnsim.analysis.report.page import render
from icnsim.analysis.results import Results
from icnsim.errors import InputError

PAGE = "report.html"
FORMATS = ("png", "svg", "pdf")


def report_files(
    results: Results,
    figures: str = "png",
    labels: Mapping[str, str] | Iterable[str] | None = None,
    width_in: float = 3.5,
) -> dict[str, bytes]:
    """The contents of each file by its name, the page last."""
    if figures not in FORMATS:
        raise InputError(f"figures are one of {', '.join(FORMATS)}, not {figures!r}")
    if not (isinstance(width_in, Real) and 2.5 <= width_in <= 20):
        raise InputError(f"a figure's width is from 2.5 to 20 inches, not {width_in!r}")
    own = _checked(labels or {}, results)
    made = {name: tables.as_csv(table).encode("utf-8-sig") for name, table in _frames(results)}
    made["table.tex"] = typesetting.as_latex(results, own).encode()
    made["table.md"] = typesetting.as_markdown(results, own).encode()
    drawn = Figures(results, own, width_in).saved({figures, "pdf"})
    pictures = {f"{one.name}.{figures}": one.files[figures] for one in drawn}
    return made | pictures | {PAGE: render(results, own, made, drawn).encode()}


def _frames(results: Results) -> Iterable[tuple[str, pl.DataFrame]]:
    yield "table.csv", results.table
    yield "runs.csv", results.by_run
    groups = [
        {"group": name, **figures} | run.setting | {"seed": run.seed}
        for run in results.runs
        for name, figures in run.summary.get("groups", {}).items()
    ]
    if groups:
        table = pl.DataFrame(groups, infer_schema_length=None, strict=False)
        first = [*results.parameters, "seed"]
        yield "groups.csv", table.select(*map(table.get_column, first), *table.drop(first))


def _checked(given: Mapping[str, str] | Iterable[str], results: Results) -> dict[str, str]:
    """From a mapping, or from texts `NAME=LABEL`, in which a name may have `=` itself."""
    values = [str(row.setting[name]) for name in results.parameters for row in results.rows]
    listed = dict.fromkeys([*values, *results.parameters, *results.metrics])
    curves = (
        run.tables["timeline"].columns for run in results.runs[:1] if "timeline" in run.tables
    )
    known = [*listed, *figure_names(results.runs), *next(curves, ()), "delay_ms", "runs", "title"]
    pairs = list(given.items()) if isinstance(given, Mapping) else []
    for text in () if pairs else [given] if isinstance(given, str) else given:
        if "=" not in text:
            raise InputError(f"write a label as NAME=LABEL, not {text!r}")
        names = [name for name in known if text.startswith(f"{name}=")]
        name = max(names, key=len, default=text.partition("=")[0])
        pairs.append((name, text[len(name) + 1 :]))
    for name, label in pairs:
        if str(name) not in known:
            raise InputError(f"no {name!r} to label (there are: title, {', '.join(listed)})")
        if not (isinstance(label, str) and label.strip()):
            raise InputError(f"the label of {name!r} must be some text, not {label!r}")
    labels = {str(name): label for name, label in pairs}
    return labels | ({results.name: labels["title"]} if "title" in labels else {})
