"""The cost of a report of 500 runs on GEANT. It needs Chromium."""

import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import icnsim

STUDY = {
    "fixed": {"topology": "topozoo/Geant2012", "workload": "zipf:requests=6000,catalogue=2000"},
    "grid": {
        "scheme": ["lru", "lcd", "lfu", "mec", "lru:eviction=fifo"],
        "cache_size": [1, 2, 3, 4, 5, 6, 8, 10, 15, 20],
        "workload.alpha": [tenths / 10 for tenths in range(5, 15)],
    },
}


def measure(folder: Path) -> None:
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    icnsim.report(folder)
    wall_s, cpu_s = time.perf_counter() - wall_s, time.process_time() - cpu_s
    path = folder / "report.html"
    print(f"written in {wall_s:.1f} s, {cpu_s:.1f} CPU s: {path.stat().st_size / 1e6:.1f} MB")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable")
        start = time.perf_counter()
        page.goto(path.as_uri())
        for stage, selector in (("tables and map", "#map path"), ("charts", "[aria-busy=false]")):
            page.locator(selector).first.wait_for(state="attached")
            metrics = session.send("Performance.getMetrics")["metrics"]
            cpu_s = next(one["value"] for one in metrics if one["name"] == "ProcessTime")
            print(f"{stage} after {time.perf_counter() - start:.1f} s, {cpu_s:.1f} CPU s")


def print_report(_):
    with tempfile.TemporaryDirectory() as folder:
        icnsim.sweep(STUDY, folder)
        measure(Path(folder))
