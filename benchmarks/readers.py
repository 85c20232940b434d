"""How fast traces and topologies are read, and the memory that a replay takes.

Each case runs in a process of its own. Times are CPU seconds of all threads.
"""

import tempfile
import time
from pathlib import Path

import networkx as nx
import numpy as np
import polars as pl

import icnsim
from benchmarks.common import in_new_process, peak_mb, print_header, print_row
from icnsim.textfiles.file import open_compressed

NODES, REQUESTS = 10_000, 10_000_000
# The file's name, and its columns in terms of those of a Zipf workload.
TIME, CONTENT, NODE = pl.col("time").round(6), pl.col("content"), pl.col("node")
SIZE = (CONTENT % 5000 + 1).alias("size")
DATE = pl.from_epoch(TIME.cast(pl.Int64) + 1_700_000_000)
URL = pl.format("/static/images/{}/thumbnail.jpg", CONTENT).alias("url")
CLIENT = pl.format("10.0.{}.{}", NODE, CONTENT % 251).alias("client")
AGENT = pl.lit("Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120")
TRACES = {
    "plain.csv": [TIME, CONTENT, NODE],
    "plain.csv.zst": [TIME, CONTENT, NODE],
    "shuffled.csv": [TIME.shuffle(0), CONTENT, NODE],
    "half-distinct.csv": [TIME, CONTENT.rank("ordinal") // 2, NODE],
    "features.csv": [TIME, CONTENT, NODE, pl.format("g{}", CONTENT % 8).alias("genre")],
    "weblog.csv": [DATE.dt.strftime("%FT%TZ"), URL, CLIENT, SIZE],
    "plain.parquet": [TIME, CONTENT, NODE],
    "event_list.txt": [CONTENT % 1000, (CONTENT // 1000).alias("second"), NODE],
    "ids.txt": [CONTENT],
    "time-id-size.trace": [TIME, CONTENT, SIZE],
    "access.log": [
        pl.format(
            '{} - - [{}] "GET {} HTTP/1.1" 200 {} "https://example.org/page/{}" "{}"',
            *(CLIENT, DATE.dt.strftime("%d/%b/%Y:%T +0000"), URL, SIZE, CONTENT % 99, AGENT),
        )
    ],
    "access.jsonl": [
        pl.struct(DATE.dt.strftime("%FT%TZ"), URL, CLIENT, SIZE, agent=AGENT).struct.json_encode()
    ],
}
TOPOLOGIES = {
    "network.graphml": nx.write_graphml,
    "network.gml": nx.write_gml,
    "network.edges": lambda graph, path: nx.write_edgelist(graph, path, data=["delay_ms"]),
}


def write(path, requests=REQUESTS, catalogue=10**6):
    if path.name in TOPOLOGIES:
        TOPOLOGIES[path.name](
            nx.Graph(icnsim.load_topology(f"random:routers={NODES}").edges(data=True)), path
        )
        return
    zipf = icnsim.load_workload(f"zipf:requests={requests},catalogue={catalogue}")
    times, contents, origins = (
        np.concatenate(c) for c in zip(*(c[:3] for c in zipf.chunks()), strict=True)
    )
    frame = pl.DataFrame({"time": times, "content": contents, "node": origins % 8 + 7})
    frame = frame.lazy().select(TRACES[path.name])
    if path.suffix == ".parquet":
        frame.sink_parquet(path)
        return
    is_csv = ".csv" in path.name
    with open_compressed(path, "wb") as file:
        for index, part in enumerate(frame.collect_batches()):
            form = {"separator": "," if is_csv else " ", "include_header": is_csv and not index}
            file.write(part.write_csv(quote_style="never", **form).encode())


def replay(path):
    started = time.process_time()
    workload = icnsim.load_workload(path, features=["genre"] if "features" in path.name else None)
    speed = workload.requests / (time.process_time() - started)
    icnsim.run("tree", workload)
    return f"{len(workload.contents):,}", f"{speed / 1e6:.1f}", f"{peak_mb():,.0f}"


def read_topology(path):
    started = time.process_time()
    icnsim.load_topology(path)
    return [f"{time.process_time() - started:.2f}"]


def print_files(names, measure):
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            in_new_process(write, Path(folder, name))
            print_row(f"`{name}`", *in_new_process(measure, Path(folder, name)))


def print_readers(_):
    in_new_process(icnsim.run, "tree", "zipf:requests=10")  # Compiling is not what is measured.
    print_header(
        f"{REQUESTS:,} requests", "Contents", "Million rows per CPU s", "Peak MB, replayed"
    )
    print_files(TRACES, replay)
    print()
    print_header(f"{NODES:,} nodes", "CPU s")
    print_files(TOPOLOGIES, read_topology)
