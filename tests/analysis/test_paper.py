"""Figures and tables for a paper."""

import io
import itertools
import shutil
import subprocess

import matplotlib
import numpy as np
import polars as pl
import pytest
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

import icnsim
from icnsim.analysis import drawing, plots, typesetting
from icnsim.analysis.curves import curves
from icnsim.analysis.intervals import estimate
from icnsim.analysis.layout import graph_of
from icnsim.analysis.report import report_files
from icnsim.analysis.report.figures import STYLE, Figures
from icnsim.analysis.results import Results
from icnsim.analysis.runs import Row, Run

AWKWARD = [
    r"\input{x} 50% & #1_a^b~",
    "[a] $x$ --b",
    "*a* | `b` <i>&lt;",
    "\N{GREEK SMALL LETTER ALPHA}=é\n",
]


def awkward():
    runs = [
        Run({"scheme": name}, seed, {"delay_ms": 10.0 - at + seed})
        for at, name in enumerate(AWKWARD)
        for seed in range(2)
    ]
    return Results("a\n\\b", {"delay_ms": False}, ["scheme"], ["scheme"], runs)


def test_latex_has_intervals_and_keeps_text_as_text():
    lines = typesetting.as_latex(awkward(), {"delay_ms": "Delay & more"}).splitlines()
    assert lines[0] == r"% a\n\b"
    first, second, _, best = lines[-6:-2]
    assert first.startswith(r"{{\textbackslash}input{\{}x{\}} 50{\%} {\&} {\#}1{\_}a")
    assert second == r"{[a] {\$}x{\$} -{}-b} & 2 & 9.500 $\pm$ 6.353 & $-$9.5\% $\pm$ 0.0\% \\"
    assert r"\textbf{7.500 $\pm$ 6.353}" in best
    assert any(r"Delay {\&} more" in line for line in lines)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_latex_compiles_with_no_package(tmp_path):
    (tmp_path / "table.tex").write_text(typesetting.as_latex(awkward()), "utf-8")
    paper = r"\documentclass{article}\begin{document}\input{table}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    subprocess.run(["pdflatex", "-interaction=batchmode", "paper"], cwd=tmp_path, check=True)


def test_markdown_keeps_text_as_text():
    tokens = MarkdownIt().enable("table").parse(typesetting.as_markdown(awkward()))
    cells = [after.children for at, after in itertools.pairwise(tokens) if at.type == "td_open"]
    names = [[(one.type, one.content) for one in cell] for cell in cells[::4]]
    assert names == [[("text", name.replace("\n", r"\n"))] for name in AWKWARD]
    assert "7.500 ± 6.353" in [one.content for one in cells[-2]]


def test_labels_reach_tables_and_figures_but_not_the_csv():
    name = AWKWARD[3]
    given = [f"{name}=Ours", "delay_ms=Wait (ms)", "title=My study"]
    files = report_files(awkward(), "svg", given)
    for file in ("table.tex", "table.md", "by-scheme.svg", "report.html"):
        assert b"Ours" in files[file]
        assert b"Wait (ms)" in files[file]
    assert b"<h1>My study" in files["report.html"]
    assert b"Ours" not in files["table.csv"]
    for labels, message in ((["lur=LRU"], "no 'lur' to label"), (["x"], "NAME=LABEL")):
        with pytest.raises(icnsim.InputError, match=message):
            report_files(awkward(), labels=labels)


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("width_in", [3.5, 7])
def test_panels_share_scales_and_no_legend_covers_them(results, width_in):
    with matplotlib.rc_context(STYLE):
        for name, _, figure in itertools.islice(Figures(results, None, width_in).drawn(), 4):
            figure.draw_without_rendering()
            assert figure.get_figwidth() == width_in
            (legend,) = figure.legends or [figure.axes[0].get_legend()]
            box = legend.get_window_extent()
            assert 0 <= box.x0 < box.x1 <= figure.bbox.x1, name
            assert not any(box.overlaps(axis.bbox) for axis in figure.axes), name
            assert len({(axis.get_xlim(), axis.get_ylim()) for axis in figure.axes}) == 1
            in_grey = [(one.get_marker(), one.get_linewidth()) for one in legend.legend_handles]
            assert len(set(in_grey)) == len(in_grey)


def test_the_curves_are_those_of_the_runs(results):
    results = results.where(cache_size=5)
    runs = results.where(scheme="lru").runs
    curve = plots.timeline(results, Figure().add_subplot()).lines[0].get_ydata()
    assert curve == pytest.approx(np.mean([r.tables["timeline"]["mean_delay_ms"] for r in runs], 0))
    delay_ms, share = plots.delay_cdf(results, Figure().add_subplot()).lines[0].get_xydata().T
    assert delay_ms[1:] @ np.diff(share) == pytest.approx(results.table["mean_delay_ms"][0])


def test_a_band_is_the_range_of_few_seeds_and_the_interval_of_more():
    ends = [1.0, 2.0, 4.0, 8.0, 16.0]
    runs = [Run({}, 0, {}, {"timeline": pl.DataFrame({"x": [1, 3], "y": end})}) for end in ends]
    assert [one.row(0) for one in curves(Row({}, runs[:2]), 1)[:3]] == [(2, 1.5), (2, 1), (2, 2)]
    assert curves(Row({}, runs), 9).high["y"][0] == pytest.approx(sum(estimate(ends)))


def test_a_network_with_coordinates_is_drawn_as_a_map(results):
    places = drawing.positions(graph_of(results.runs[0]))
    assert [places[str(node)][1] for node in range(5)] == [0, 10, 20, 10, 0]
    assert places["0"][0] == places["1"][0] < places["3"][0]


def test_markers_leave_their_links_in_sight_and_names_do_not_overprint():
    graph = icnsim.load_topology("topozoo/Geant2012")
    shown = drawing.picture(graph)
    one, other = shown.points[shown.links.T]
    assert np.hypot(*(one - other).T).min() > 4 * shown.radius
    drawing.draw(graph, axis := Figure().add_subplot())
    axis.figure.draw_without_rendering()
    boxes = [text.get_window_extent().shrunk(0.9, 0.8) for text in axis.texts]
    assert len(boxes) >= len(graph) - 2
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize(("format", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_a_plot_saves_in_vector_formats(results, format, start):
    axis = plots.network(results.runs[0], Figure().add_subplot())
    axis.figure.savefig(file := io.BytesIO(), format=format)
    assert file.getvalue().startswith(start)
