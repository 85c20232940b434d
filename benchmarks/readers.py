"""How fast traces and topologies are read, and the memory that a replay takes.

python benchmarks/readers.py [--requests N] [CASE ...]

Each case runs in a process of its own. Times are CPU seconds of all threads.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import polars as pl

import icnsim
from icnsim.textfiles.file import open_compressed

NODES = 10_000
# The file's name, and its columns in terms of those of a Zipf workload.
TIME, CONTENT, NODE = pl.col("time").round(6), pl.col("content"), pl.col("node")
SIZE = (CONTENT % 5000 + 1).alias("size")
TRACES = {
    "plain.csv": [TIME, CONTENT, NODE],
    "plain.csv.zst": [TIME, CONTENT, NODE],
    "shuffled.csv": [TIME.shuffle(0), CONTENT, NODE],
    "half-distinct.csv": [TIME, CONTENT.rank("ordinal") // 2, NODE],
    "features.csv": [TIME, CONTENT, NODE, pl.format("g{}", CONTENT % 8).alias("genre")],
    "weblog.csv": [
        pl.from_epoch(TIME.cast(pl.Int64) + 1_700_000_000).dt.strftime("%FT%TZ"),
        pl.format("/static/images/{}/thumbnail.jpg", CONTENT).alias("url"),
        pl.format("10.0.{}.{}", NODE, CONTENT % 251).alias("client"),
        SIZE,
    ],
    "plain.parquet": [TIME, CONTENT, NODE],
    "event_list.txt": [CONTENT % 1000, (CONTENT // 1000).alias("second"), NODE],
    "ids.txt": [CONTENT],
    "time-id-size.trace": [TIME, CONTENT, SIZE],
}
TOPOLOGIES: dict[str, Callable[[nx.Graph, Path], Any]] = {
    "network.graphml": nx.write_graphml,
    "network.gml": nx.write_gml,
    "network.edges": lambda graph, path: nx.write_edgelist(graph, path, data=["delay_ms"]),
}


def write(path: Path, requests: int) -> None:
    if path.name in TOPOLOGIES:
        TOPOLOGIES[path.name](
            nx.Graph(icnsim.load_topology(f"random:routers={NODES}").edges(data=True)), path
        )
        return
    zipf = icnsim.load_workload(f"zipf:requests={requests},catalogue=1e6")
    times, contents, origins = (
        np.concatenate(c) for c in zip(*(c[:3] for c in zipf.chunks()), strict=True)
    )
    frame = pl.DataFrame({"time": times, "content": contents, "node": origins % 8 + 7})
    frame = frame.select(TRACES[path.name])
    if path.suffix == ".parquet":
        frame.write_parquet(path)
        return
    is_csv = ".csv" in path.name
    with open_compressed(path, "wb") as file:
        file.write(
            frame.write_csv(separator="," if is_csv else " ", include_header=is_csv).encode()
        )


def measure(path: Path) -> str:
    started = time.process_time()
    if path.name in TOPOLOGIES:
        icnsim.load_topology(path)
        return f"{time.process_time() - started:6.2f} s for {NODES:,} nodes"
    workload = icnsim.load_workload(path, features=["genre"] if "features" in path.name else None)
    speed = workload.requests / (time.process_time() - started)
    icnsim.run("tree", workload)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    return f"{speed / 1e6:6.2f} M rows/s {peak / 1e6:6.0f} MB {len(workload.contents):12,} contents"


def in_new_process(function: Callable[..., Any], *args: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help=", ".join([*TRACES, *TOPOLOGIES]))
    parser.add_argument("--requests", type=int, default=10_000_000)
    args = parser.parse_args()
    in_new_process(icnsim.run, "tree", "zipf:requests=10")  # Compiling is not what is measured.
    for name in args.cases or [*TRACES, *TOPOLOGIES]:
        with tempfile.TemporaryDirectory() as folder:
            in_new_process(write, Path(folder) / name, args.requests)
            print(f"{name:20}", in_new_process(measure, Path(folder) / name), flush=True)


if __name__ == "__main__":
    main()
