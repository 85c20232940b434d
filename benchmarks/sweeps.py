"""How much faster a sweep is on two cores than on one, as a whole process."""

import json
import tempfile
from pathlib import Path

from benchmarks.common import command, print_header, print_row
from icnsim.engine.drivers import LONG_RUN

STUDY = """
seeds = {seeds}
[fixed]
topology = "topozoo/Geant2012"
workload = "zipf:requests={requests}"
scheme = "mec"
"""


def sweep(out, workers, seeds=6, requests=1e7):
    """Wall seconds, and the figures."""
    study = out.with_suffix(".toml")
    study.write_text(STUDY.format(seeds=seeds, requests=int(requests)))
    wall_s, printed = command("sweep", study, "--json", "--out", out, "--workers", workers)
    return wall_s, json.loads(printed)["table"]


def print_sweeps(_):
    with tempfile.TemporaryDirectory() as folder:
        sweep(Path(folder, "compiled"), 1, seeds=1, requests=LONG_RUN)
        serial_s, serial = sweep(Path(folder, "serial"), 1)
        parallel_s, parallel = sweep(Path(folder, "parallel"), 2)
        again_s, _ = sweep(Path(folder, "parallel"), 2)
    assert serial == parallel
    print_header("Study", "One worker, s", "Two, s", "x", "Run again, s")
    figures = (
        f"{serial_s:.1f}",
        f"{parallel_s:.1f}",
        f"{serial_s / parallel_s:.2f}",
        f"{again_s:.1f}",
    )
    print_row("6 runs of `mec` on GEANT, 10 million requests each", *figures)
