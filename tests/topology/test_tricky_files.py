"""Small files that invite a misreading."""

import re
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

from icnsim import InputError, load_topology
from icnsim.analysis.inspection import describe_topology

FOLDER = Path(__file__).parent / "files"
FIGURES = {
    "as-relationships.txt": {"nodes": 4, "links": 4, "delay_ms.min": 2},
    "brite-with-nul.brite": {"components": 1, "rate_bps.max": 1e7},
    "count-line-as-link.txt:skip=1": {"nodes": 5, "links": 4},
    "graphml-default-for-all.graphml": {"loss.max": 0.1, "delay_ms.max": 50},
    "graphml-empty-default.graphml": {"nodes": 3, "custodians": ["a"]},
    "link-columns-dropped.csv": {"rate_bps.max": 1e7, "loss.max": 0.01, "queue.max": 10},
    "loss-in-percent.csv": {"loss.max": 0.005},
    "minindn-bare-delay.conf": {"delay_ms.min": 0.0016},
    "minindn-is-ini.conf": {"nodes": 2, "links": 1},
    "ndnsim-first-link-counts.txt": {"delay_ms.max": 50, "rate_bps.max": 1e6},
    "ndnsim-inherits-queue.txt": {"queue.links": 2},
    "rate-in-bytes.csv": {"rate_bps.max": 8e7},
    "rate-unit-in-comment.txt": {"nodes": 3, "links": 2, "rate_bps.max": 5e9},
}
REFUSALS = {
    "count-line-as-link.txt": "or the counts of nodes and links (FILE:skip=1)",
    "pair-then-numbers.txt": "the separator is ambiguous",
    "sndlib-xml.xml": "such as sndlib/polska",
    "thousands-in-matrix.csv": "line 1: '1.200' is ambiguous",
}


@pytest.mark.parametrize("name", FIGURES)
def test_it_gives_the_right_figures(name):
    found = describe_topology(load_topology(f"{FOLDER}/{name}"))
    assert {key: reduce(getitem, key.split("."), found) for key in FIGURES[name]} == FIGURES[name]


@pytest.mark.parametrize("name", REFUSALS)
def test_it_is_refused_with_the_cause(name):
    with pytest.raises(InputError, match=re.escape(REFUSALS[name])):
        load_topology(FOLDER / name)


def test_a_surprising_unit_is_named():
    assert "microseconds" in load_topology(FOLDER / "minindn-bare-delay.conf").graph["notes"][0]
