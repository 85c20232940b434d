"""Misses when the clients of real traces are the users. Each file has `time` and `client`."""

import argparse
from pathlib import Path

import polars as pl

from benchmarks.common import print_header, print_row
from icnsim import balancer

BALANCERS = ("least-loaded", "mb:eviction=lru", "gol", "table", "belady")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="in Parquet")
    print_header("Trace", "Records per VM", *(f"`{name}`" for name in BALANCERS))
    for path in parser.parse_args().files:
        workload = balancer.load_workload(pl.read_parquet(path).select("time", user="client"))
        for size in (20, 100, 700):
            results = balancer.compare(workload, BALANCERS, cache_size=size)
            print_row(path.stem, size, *(f"{100 * r['miss_ratio']:.2f}" for r in results.values()))
