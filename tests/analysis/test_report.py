import io
import os
import shutil

import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure

import icnsim
from icnsim.analysis import plots
from icnsim.analysis.layout import graph_of
from icnsim.analysis.report import report_files
from icnsim.analysis.results import Results
from icnsim.analysis.runs import Failure

NAMES = ["<script>alert(1)</script>", "=1+1", "</script><img src=x>", r"$\nonsense$", "東京\x01"]
SCHEME = "<b>{{ 7*7 }}</b>"
QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("report")


@pytest.fixture(scope="module")
def results(folder):
    graph = nx.cycle_graph(NAMES)
    graph.name = "<i>ring</i>"
    nx.set_edge_attributes(graph, 5, "delay_ms")
    nx.set_node_attributes(graph, dict(zip(NAMES, (0, 10, 20, 10, 0), strict=True)), "latitude")
    nx.set_node_attributes(graph, dict(zip(NAMES, (0, 0, 10, 20, 20), strict=True)), "longitude")
    schemes = {"lru": {}, SCHEME: {"scheme": "mec"}, "inform": {"scheme": "inform"}}
    workload = "zipf:requests=5000,catalogue=300"
    return icnsim.compare(graph, workload, schemes, seeds=2, cache_size=20, out=folder)


@pytest.fixture(scope="module")
def page(results, folder):
    """The report in Chromium. Any complaint, dialog or request fails the test."""
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    address, heard = (folder / "report.html").as_uri(), []
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{feature}" for feature in QUIET)]
        page = playwright.chromium.launch(executable_path=chromium, args=flags).new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: heard.append(what))
        page.on("request", lambda request: heard.append(request.url))
        page.goto(address)
        yield page
    assert heard == [address]


def test_every_picture_loads_and_names_stay_text(page):
    widths = page.locator("img").evaluate_all("all => all.map(image => image.naturalWidth)")
    assert len(widths) == 6
    assert all(widths)
    assert page.locator("h1").inner_text().startswith("<i>ring</i>")
    assert SCHEME in page.locator(".results td").all_inner_texts()
    assert page.locator("#run option").all_inner_texts() == [SCHEME, "inform"]
    assert page.locator("#routers td:first-child").all_inner_texts()[:4] == NAMES[:4]
    assert page.locator("b, i").count() == 0


@pytest.mark.parametrize(("run", "content", "step"), [(0, 0, 0), (0, 1, 25), (1, 0, 30)])
def test_the_slider_shows_what_the_routers_had_learned(page, results, run, content, step):
    page.locator("#run").select_option(index=run)
    page.locator("#content").select_option(index=content)
    page.locator("#time").fill(str(step))
    routing = results.runs[1 + run].tables["routing"]
    frame = routing.partition_by("rank")[content].partition_by("requests_so_far")[step]
    costs = page.locator("#routers td:nth-child(2)").all_inner_texts()
    assert list(map(float, costs)) == pytest.approx(
        list(frame["q_ms"] * ~frame["cached"]), abs=0.06
    )
    chosen = page.locator("#routers td:nth-child(3)").all_inner_texts()
    for shown, (peer, cached) in zip(chosen, frame.select("peer", "cached").rows(), strict=True):
        assert shown == ("(its own cache)" if cached else peer.replace("\x01", r"\x01"))
    assert page.locator("#map .arrow").count() == (~frame["cached"]).sum()
    assert f"{frame['requests_so_far'][0]:,}" in page.locator("#when").inner_text()


def test_play_runs_to_the_end_and_stops(page):
    last = page.locator("#time").get_attribute("max")
    page.locator("#time").fill(str(int(last) - 2))
    page.locator("#play").click()
    page.locator("#when", has_text="5,000").wait_for()
    assert page.locator("#play").inner_text() == "Play"


def test_a_network_with_coordinates_is_drawn_as_a_map(results):
    places = graph_of(results.runs[0]).nodes(data="pos")
    assert [places[name][1] for name in NAMES] == [0, 10, 20, 10, 0]
    assert places[NAMES[0]][0] == places[NAMES[1]][0] < places[NAMES[3]][0]


def test_the_curves_are_those_of_the_runs(results):
    runs = results.where(scheme="lru").runs
    curve = plots.timeline(results, Figure().add_subplot()).lines[0].get_ydata()
    assert curve == pytest.approx(np.mean([r.tables["timeline"]["mean_delay_ms"] for r in runs], 0))
    delay_ms, share = plots.delay_cdf(results, Figure().add_subplot()).lines[0].get_xydata().T
    assert delay_ms[1:] @ np.diff(share) == pytest.approx(results.table["mean_delay_ms"][0])


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize(("format", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_a_plot_saves_in_vector_formats(results, format, start):
    axis = plots.network(results.runs[0], Figure().add_subplot())
    axis.figure.savefig(file := io.BytesIO(), format=format)
    assert file.getvalue().startswith(start)


def test_a_study_whose_runs_all_failed_has_a_report_that_says_why():
    failed = Results("x", {"score": True}, ["a"], ["a"], [], [Failure({"a": 1}, 0, "<oops>")])
    assert "&lt;oops&gt;" in report_files(failed)["report.html"].decode()
