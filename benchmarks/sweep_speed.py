"""How much faster a sweep is on several cores than on one. Run it on an idle machine.

Each time is that of the whole `icnsim sweep` process: checking, starting workers and storing.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STUDY = """
seeds = {seeds}
[fixed]
topology = "topozoo/Geant2012"
workload = "zipf:requests={requests}"
scheme = "mec"
"""


def sweep(folder: Path, name: str, study: str, workers: int) -> tuple[float, dict, dict]:
    """Wall seconds, the figures, and the runs' own timing."""
    (folder / "speed.toml").write_text(study)
    command = [sys.executable, "-m", "icnsim", "sweep", str(folder / "speed.toml"), "--json"]
    command += ["--out", str(folder / name), "--workers", str(workers)]
    started = time.perf_counter()
    figures = json.loads(subprocess.check_output(command))
    return time.perf_counter() - started, figures, figures.pop("timing")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--runs", type=int, default=8)
    parser.add_argument("--requests", type=float, default=5e6, help="in each run")
    given = parser.parse_args()
    study = STUDY.format(seeds=given.runs, requests=int(given.requests))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sweep(folder, "compiled", STUDY.format(seeds=1, requests=1000), 1)
        serial_s, serial, timing = sweep(folder, "serial", study, 1)
        parallel_s, parallel, _ = sweep(folder, "parallel", study, given.workers)
        again_s, _, _ = sweep(folder, "parallel", study, given.workers)
    simulating_s = sum(run["wall_s"] for run in timing["runs"])
    print(f"{given.runs} runs of mec on GEANT, {given.requests:,.0f} requests each")
    print(f"1 worker:   {serial_s:6.1f} s, of which {simulating_s:.1f} s simulating")
    print(f"{given.workers} workers:  {parallel_s:6.1f} s")
    print(f"speed-up:   {serial_s / parallel_s:6.2f}")
    print(f"run again:  {again_s:6.1f} s")
    print(f"identical figures: {serial == parallel}")
    sys.exit(serial != parallel)


if __name__ == "__main__":
    main()
