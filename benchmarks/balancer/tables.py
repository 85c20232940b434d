"""What the benchmarks here share: runs over seeds, as rows of a Markdown table."""

import argparse
from pathlib import Path

import numpy as np

from icnsim import balancer

TIMES = {"link_ms": 1, "service_ms": 3, "cloud_ms": 40}


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seeds", type=int, default=5, help="seeds from 0; tuning used 100 and up")
    parser.add_argument("--out", type=Path, help="a folder for the pictures")
    given = parser.parse_args()
    if given.out:
        given.out.mkdir(parents=True, exist_ok=True)
    return given


def runs(workload, name, seeds):
    return [balancer.run(workload, name, seed=seed) for seed in range(seeds)]


def mean(results, key):
    return np.mean([result[key] for result in results])


def cost_cells(results):
    """Mismatches, lost updates, updates at risk and imbalance."""
    return (
        f"{100 * mean(results, 'mismatch_ratio'):.0f}",
        f"{mean(results, 'lost_updates'):,.0f}",
        f"{mean(results, 'updates_at_risk'):,.0f}",
        f"{mean(results, 'imbalance'):.2f}",
    )


COST_HEADINGS = ("Mismatch %", "Lost", "At risk", "Imbalance")
