"""The report's page, in Chromium. Any complaint, dialog or request fails a test."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import icnsim
from icnsim.analysis.report import page as pages
from icnsim.analysis.report import report_files
from icnsim.analysis.results import Results
from icnsim.analysis.runs import Failure, Run
from tests.analysis.conftest import NAMES, SCHEME, sweep

QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")
SHOWN = [f"{name} ({at})".replace("\x01", r"\x01") for at, name in enumerate(NAMES)]
CUT = """selector => [...document.querySelectorAll(selector)].filter(one => one.checkVisibility()
    && (one.getBoundingClientRect().right > innerWidth || one.scrollWidth > one.clientWidth + 1)
).map(one => one.textContent)"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{feature}" for feature in QUIET)]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def visit(browser):
    page, heard = browser.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: heard.append(what))
    page.on("request", lambda asked: asked.is_navigation_request() or heard.append(asked.url))

    def go(folder, address=""):
        page.goto(f"{(folder / 'report.html').as_uri()}#{address}")
        return ready(page)

    yield go
    page.close()
    assert heard == []


@pytest.fixture(scope="module")
def written(results, folder):
    icnsim.report(folder)
    return folder


@pytest.fixture
def page(visit, written):
    return visit(written)


def ready(page):
    page.locator("body[aria-busy=false]").wait_for()
    return page


def choose(page, **choices):
    for name, label in choices.items():
        page.locator("#choices").get_by_label(name.replace("_", " ")).select_option(label=label)
    return ready(page)


def column(page, box, number):
    return page.locator(f"{box} td:nth-child({number})").all_text_contents()


def numbers(texts):
    return [float(text.partition(" ")[0].replace(",", "")) for text in texts]


def traces(page, section):
    return page.locator(f"#{section} .chart").evaluate("chart => chart.data")


def write(folder, results):
    (folder / "report.html").write_bytes(report_files(results)["report.html"])
    return folder


def test_names_stay_text(page):
    assert page.locator("h1").inner_text() == "<i>ring</i>"
    assert column(page, "#results", 2)[1].startswith(SCHEME)
    assert set(SHOWN) <= set(column(page, "#routers", 1))
    assert page.locator("#timeline .legendtext").all_text_contents()[1].startswith(SCHEME)
    assert NAMES[2] in page.locator("#map .wide text").all_text_contents()
    assert page.locator("b, i, img").count() == 0
    assert f"behind router {SHOWN[0]}" in page.locator("#results .notes").first.inner_text()


def test_the_charts_and_tables_follow_the_choices(page, results):
    choose(page, cache_size="20", metric="hit ratio").locator("#results tr").last.click()
    own = results.where(cache_size=20)
    (points,) = traces(ready(page), "rivals")
    assert points["x"] == pytest.approx(own.table["hit_ratio"].to_list())
    assert points["error_x"]["array"] == pytest.approx(own.table["hit_ratio_ci95"].to_list())
    lru = results.where(scheme="lru")
    assert traces(page, "sweep")[0]["y"] == pytest.approx(lru.table["hit_ratio"].to_list())
    first, second = (run.tables["timeline"]["hit_ratio"] for run in own.rows[0].runs)
    low, _, mean = (trace["y"] for trace in traces(page, "timeline")[:3])
    assert mean == pytest.approx(list((first + second) / 2), abs=1e-4)
    assert low == pytest.approx(list(map(min, first, second, strict=True)), abs=1e-4)
    assert "range of the seeds" in page.locator("#timeline p").inner_text()
    assert "inform, cache size 20" in page.locator("#chosen h2").inner_text()
    ratios = [run.summary["groups"]["a"]["hit_ratio"] for run in own.rows[0].runs]
    assert numbers(column(page, "#groups", 5))[0] == pytest.approx(sum(ratios) / 2, abs=1e-3)
    assert numbers(column(page, "#bytes", 3)) == pytest.approx(
        [row.estimate("byte_hit_ratio").mean for row in own.rows], abs=1e-3
    )
    assert "the Zipf exponent" in page.locator("#settings").text_content()


def test_the_best_router_and_the_busiest_link_are_named_and_can_be_pointed_at(page, results):
    tables = results.where(cache_size=20, scheme="lru").runs[0].tables
    choose(page, cache_size="20")
    best = tables["nodes"].drop_nulls("hit_ratio").top_k(1, by="hit_ratio").row(0, named=True)
    outer = tables["links"].filter(
        (pl.col("node") == "custodian") | (pl.col("peer") == "custodian")
    )
    leaders = page.locator("#leaders").inner_text()
    assert f"Highest hit ratio: {SHOWN[int(best['node'])]}" in leaders
    assert f"custodian, with {outer['data'].sum():,}." in leaders
    assert numbers(column(page, "#links", 3))[0] == outer["bytes"].sum()

    busiest = page.locator("#map .reach", has_text="custodian")
    busiest.scroll_into_view_if_needed()
    box = busiest.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    assert f"Data packets {outer['data'].sum():,}" in page.locator("#pointed").inner_text()
    page.locator("#map circle").nth(2).hover()
    assert page.locator("#routers tr.pointed td").first.inner_text() == SHOWN[2]
    assert f"hits {tables['nodes']['hits'][2]:,}," in page.locator("#pointed").inner_text()

    for descending in (True, False):
        page.locator("#routers").get_by_role("button", name="look-ups").click()
        lookups = tables["nodes"]["lookups"].sort(descending=descending)
        assert numbers(column(page, "#routers", 4)) == lookups.to_list()


def check_slider(page, run, content, step):
    frame = run.tables["routing"].partition_by("rank")[content]
    frame = frame.partition_by("requests_so_far")[step]
    costs = numbers(column(ready(page), "#costs", 2))
    assert costs == pytest.approx(list(frame["q_ms"] * ~frame["cached"]), abs=0.06)
    peers = [SHOWN[int(peer)] if peer.isdigit() else peer for peer in frame["peer"]]
    held = zip(peers, frame["cached"], strict=True)
    assert column(page, "#costs", 3) == ["(its own cache)" if own else peer for peer, own in held]
    assert page.locator("#film-map .arrow").count() == (~frame["cached"]).sum()
    assert f"{frame['requests_so_far'][0]:,}" in page.locator("#when").inner_text()
    assert page.locator("#film :checked").inner_text().startswith(run.setting["scheme"])
    assert page.locator("#content").input_value() == str(content)
    assert page.locator("#time").input_value() == str(step)


def test_the_slider_shows_what_was_learned_also_after_back(page, results):
    mec, inform = (row.runs[0] for row in results.rows[1:3])
    check_slider(page, mec, 0, 0)
    assert page.locator("#routing h2").inner_text().endswith("on seed 0")
    assert [trace["name"] for trace in traces(page, "routing")][1] == NAMES[1]
    page.locator("#content").select_option(index=1)
    page.locator("#time").fill("25")
    check_slider(page, mec, 1, 25)
    page.locator("#film").select_option(index=1)
    check_slider(page, inform, 1, 25)
    page.goto("about:blank")
    page.go_back()
    check_slider(page, inform, 1, 25)
    page.go_back()
    page.locator("#routing h2", has_text=SCHEME).wait_for()
    check_slider(page, mec, 1, 25)

    page.locator("#time").fill(str(int(page.locator("#time").get_attribute("max")) - 2))
    page.locator("#play").click()
    page.locator("#when", has_text="5,000").wait_for()
    page.locator("#play", has_text="Play").wait_for()


def test_files_download_from_the_page_alone(visit, written, tmp_path):
    shutil.copy(written / "report.html", tmp_path)
    page = visit(tmp_path, "row=nonsense&metric=<x>&step=1e9")
    for name in ("table.csv", "groups.csv", "table.tex", "over-time.pdf"):
        with page.expect_download() as download:
            page.get_by_role("link", name=name).click()
        data = Path(download.value.path()).read_bytes()
        assert data[:4] == b"%PDF" if "pdf" in name else data == (written / name).read_bytes()


def test_a_narrow_screen_has_labels_beside_numbers_and_text_that_can_be_read(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.reload()
    assert ready(page).evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate(CUT, "#results td, #groups td, #command") == []
    cell = page.locator("#results td").nth(3)
    assert cell.evaluate("one => getComputedStyle(one, ':before').content") == '"mean delay (ms)"'
    heights = "all => all.map(one => one.getBoundingClientRect().height).filter(Boolean)"
    assert min(page.locator("#map text, .xtitle, .legendtext").evaluate_all(heights)) >= 10


@pytest.mark.parametrize("metrics", [5, 30])
def test_printing_cuts_nothing(visit, results, tmp_path, metrics):
    names = results.by_run.columns[4:][:metrics]
    page = visit(write(tmp_path, replace(results.where(cache_size=5).with_metrics(names))))
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 1000})  # A4, within its margins.
    page.locator("#results .tight").wait_for()
    assert page.evaluate(CUT, "td, th, .box, #command, .map, .chart") == []
    assert page.locator(".box").evaluate_all(
        "all => all.every(box => box.scrollHeight <= box.clientHeight)"
    )


def test_a_long_table_keeps_its_header_and_says_what_it_leaves_out(visit, tmp_path, monkeypatch):
    curve = {"timeline": pl.DataFrame({"step": range(100), "score": range(100)})}
    runs = [
        Run({"size": size, "kind": kind}, 0, {"score": size + more, "marks": marks}, curve)
        for size in range(40)
        for kind, more, marks in (("a", 0, {}), ("b", 1, {}), ("c", 2, {"odd": "why"}))
    ]
    monkeypatch.setattr(pages, "MOST_ROWS", 90)
    results = Results("toy", {"score": True}, ["size", "kind"], ["kind"], runs)
    page = visit(write(tmp_path, results), "row=89")
    assert "first 90 of the 120 rows" in page.locator("#left-out").inner_text()
    assert page.locator("#results tbody").count() == 30
    assert page.locator("#results tr:has(strong) td:nth-child(2)").all_inner_texts() == ["b"] * 30
    assert page.locator("#marks").inner_text() == "Odd: why"
    assert page.locator("#results .box").evaluate("box => box.scrollTop") > 1000
    box, header = (page.locator(f"#results {s}").first.bounding_box() for s in (".box", "th"))
    assert header["y"] == pytest.approx(box["y"], abs=1)
    assert page.locator("#timeline p").inner_text() == "Each line is one run."


def test_data_past_the_budget_is_left_out_in_the_open(visit, results, tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "DATA_BYTES", 30_000)
    page = visit(write(tmp_path, results), "row=5")
    said = page.locator("#left-out").inner_text()
    assert re.search(r"routing as it is learned: only the first \d of the 4 rows", said)
    assert page.locator("#routing").is_hidden()


@pytest.mark.parametrize(
    ("study", "verb", "section"),
    [
        (("balancer", {"workload": "paper:events=500"}, "balancer", "mb", "mb-f"), "balance", ""),
        (("control", {"task": "pendulum", "episodes": 20}, "agent", "sarsa"), "control", ""),
        (
            ("network", {"topology": "path", "workload": "video:requests=10"}, "scheme", "lru"),
            "run",
            "video",
        ),
    ],
)
def test_each_scenario_has_its_page(visit, tmp_path, study, verb, section):
    scenario, fixed, rival, *names = study
    results = sweep({"scenario": scenario, "fixed": fixed, "grid": {rival: names}}, tmp_path)
    icnsim.report(tmp_path)
    page = visit(tmp_path)
    assert traces(page, "rivals")[0]["x"][0] == pytest.approx(results.table[results.headline][0])
    assert page.locator("#command").inner_text().startswith(f"icnsim {verb} ")
    assert page.locator("#video").is_visible() == (section == "video")


def test_a_study_of_format_1_has_its_page(visit, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "study" / "format-1", tmp_path / "old")
    icnsim.report(folder)
    assert "Busiest link" in visit(folder).locator("#leaders").inner_text()


def test_a_study_whose_runs_all_failed_has_a_page_that_says_why(visit, tmp_path):
    failed = Results("x", {"score": True}, ["a"], ["a"], [], [Failure({"a": 1}, 0, "<oops>")])
    assert visit(write(tmp_path, failed)).locator("dd pre").inner_text() == "<oops>"
