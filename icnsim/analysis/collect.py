"""Reads a network's counters into a result. Nothing is divided by zero: such a figure is null."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from icnsim.analysis.result import Result
from icnsim.engine.network import Network
from icnsim.engine.state import CACHE_HIT, EVENTS, FAILED, MESSAGE, OUTCOMES, PACKET_KINDS
from icnsim.units import ratio

PERCENTILES = (50, 90, 95, 99)
MESSAGE_KINDS = ("advert", "message")  # Results name these whether or not any were sent.


def collect(network: Network, extra: dict[str, Any]) -> Result:
    nodes, links, delays = _nodes(network), _links(network), _delays(network)
    return Result(
        _summary(network, nodes, links, delays) | extra,
        nodes,
        links,
        timeline(network, by_time=network.net.bin_s > 0),
        delays,
        _trace(network) if network.net.tracing else None,
        network.graph,
    )


def named(numbers: np.ndarray, names: Iterable[str]) -> pl.Series:
    """The name of each number. NONE, which is -1, becomes null."""
    return pl.Series([*names, None], dtype=pl.String).gather(numbers.astype(np.int64))


def _ratios(part: np.ndarray, whole: Any) -> pl.Series:
    return pl.Series(np.asarray(part / np.where(whole > 0, whole, np.nan)), nan_to_null=True)


def _duration_s(network: Network) -> float:
    net = network.net
    return max(net.measured_until - net.measured_from, 0.0) if net.issued > net.warmup else 0.0


def _summary(
    network: Network, nodes: pl.DataFrame, links: pl.DataFrame, delays: pl.DataFrame
) -> dict[str, Any]:
    net = network.net
    totals = net.totals
    requests = int(totals["requests"].sum())
    served = requests - totals["requests"][FAILED]
    outcomes = dict(zip(OUTCOMES, totals["requests"].tolist(), strict=True))
    by_role = nodes.partition_by("role", as_dict=True)
    percentiles = {
        f"p{p}_delay_ms": delays.filter(pl.col("share") >= p / 100)["delay_ms"].first()
        for p in PERCENTILES
    }
    return {
        "requests": requests,
        **outcomes,
        "hit_ratio": ratio(outcomes["cache_hits"], requests),
        "byte_hit_ratio": ratio(totals["hit_bytes"].sum(), totals["bytes"].sum()),
        "custodian_load": ratio(outcomes["custodian_hits"], requests),
        "custodian_bytes": int(net.custodian_bytes),
        "mean_delay_ms": ratio(1000 * net.tallies["delay_s"].sum(), served),
        **percentiles,
        "mean_hops": ratio(totals["hops"].sum(), served),
        "mean_stretch": ratio(net.stretch, net.stretched),
        "max_link_utilisation": links["utilisation"].max(),
        "mean_pit_entries": ratio(net.tallies["pit_s"].sum(), _duration_s(network)),
        "peak_pit_entries": int(net.tallies["pit_peak"].max()),
        "duration_s": _duration_s(network),
        "packets": {kind: int(counts.sum()) for kind, counts in _crossings(network).items()},
        **_message_bytes(network),
        "dropped_packets": int(net.loads["dropped"].sum()),
        "retransmissions": net.retransmissions,
        "pit_expiries": net.pit_expiries,
        "unsolicited_data": net.unsolicited_data,
        "stale_nacks": net.stale_nacks,
        "cache_hits_by_node": _answered(by_role.get(("router",), nodes.clear())),
        "custodian_hits_by_node": _answered(by_role["custodian",]),
    }


def _crossings(network: Network) -> dict[str, np.ndarray]:
    """For each kind of packet, how many have left by each face."""
    counts = np.asarray(network.net.crossings)
    kinds = np.array(network.packet_kinds)
    names = dict.fromkeys([*PACKET_KINDS, *MESSAGE_KINDS, *network.packet_kinds])
    return {name: counts[:, kinds == name].sum(1) for name in names}


def _message_bytes(network: Network) -> dict[str, int]:
    totals = dict.fromkeys((f"{kind}_bytes" for kind in MESSAGE_KINDS), 0)
    for kind, size in zip(network.packet_kinds[MESSAGE:], network.net.message_bytes, strict=True):
        totals[f"{kind}_bytes"] = totals.get(f"{kind}_bytes", 0) + int(size)
    return totals


def _answered(nodes: pl.DataFrame) -> dict[str, int]:
    return dict(nodes.select("node", "answered").iter_rows())


def _nodes(network: Network) -> pl.DataFrame:
    tallies = network.net.tallies
    return pl.DataFrame(
        {
            "node": list(network.numbers),
            "role": [role for _, role in network.graph.nodes(data="role")],
            "capacity": network.net.nodes["capacity"].copy(),
            "requests": tallies["served"] + tallies["failed"],
            "failed": tallies["failed"].copy(),
            "mean_delay_ms": _ratios(1000 * tallies["delay_s"], tallies["served"]),
            "answered": tallies["answered"].copy(),
            "lookups": tallies["lookups"].copy(),
            "hits": tallies["lookup_hits"].copy(),
            "hit_ratio": _ratios(tallies["lookup_hits"], tallies["lookups"]),
            "insertions": tallies["insertions"].copy(),
            "mean_pit_entries": _ratios(tallies["pit_s"], _duration_s(network)),
            "peak_pit_entries": tallies["pit_peak"].copy(),
        }
    )


def _links(network: Network) -> pl.DataFrame:
    """Utilisation is the share of the measured time spent sending, whosever the packets were."""
    net, names = network.net, pl.Series(list(network.numbers))
    faces, loads, measuring = net.faces, net.loads, net.issued > net.warmup
    end_s = max(net.measured_until, loads["last_s"].max())
    busy_s = loads["busy_s"] - loads["busy_before_s"] - np.maximum(faces["busy_until"] - end_s, 0)
    span_s = faces["shaped"] * measuring * (end_s - net.measured_from)
    capacity_bps = np.where(faces["shaped"], faces["rate_bps"], 0)
    offered_bits = 8 * (loads["bytes"] + loads["refused_bytes"])
    # Requests that wait their turn, viewers, and policies that run on offer load to the end.
    runs_on = net.open_ended and not net.in_flight
    offered_s = end_s if net.sequential or net.play or runs_on else net.last_made
    return pl.DataFrame(
        {
            "node": names.gather(faces["node"].copy()),
            "peer": names.gather(faces["peer"].copy()),
            "delay_ms": 1000 * faces["delay"],
            **_crossings(network),
            "dropped": loads["dropped"].copy(),
            "bytes": loads["bytes"].copy(),
            "utilisation": _ratios(busy_s, span_s).clip(0, 1),  # Against rounding.
            "longest_wait_ms": 1000 * np.asarray(loads["longest_wait_s"]),
            "offered_load": _ratios(offered_bits, capacity_bps * (offered_s - net.measured_from)),
        }
    )


def timeline(network: Network, by_time: bool = False) -> pl.DataFrame:
    """The warm-up is included. Requests count where they were made.

    A row is an equal share of them, with the time of its last, or else the span of time
    that ends then.
    """
    net = network.net
    if by_time:
        windows = np.asarray(net.bins)[: int(net.last_made / net.bin_s) + 1]
        times = net.bin_s * np.arange(1, len(windows) + 1)
    else:
        windows = np.asarray(net.windows)[net.windows["outcomes"].sum(1) > 0]
        times = windows["time_s"].copy()
    outcomes = windows["outcomes"]
    requests = outcomes.sum(1)
    return pl.DataFrame(
        {
            "time_s": times,
            "requests_so_far": requests.cumsum(),
            "warmup": (requests.cumsum() <= net.warmup) & (net.warmup > 0),
            "requests": requests,
            **dict(zip(OUTCOMES, outcomes.T.copy(), strict=True)),
            "hit_ratio": _ratios(outcomes[:, CACHE_HIT], requests),
            "bytes": windows["bytes"].copy(),
            "byte_hit_ratio": _ratios(windows["hit_bytes"], windows["bytes"]),
            "mean_delay_ms": _ratios(1000 * windows["delay_s"], requests - outcomes[:, FAILED]),
            "mean_pit_entries": _ratios(windows["pending"], requests),
        }
    )


def _delays(network: Network) -> pl.DataFrame:
    """The distribution of delay, in bins 0.4% wide, each at the mean of its requests."""
    bins = network.net.histogram
    bins = bins[bins["requests"] > 0]
    return pl.DataFrame(
        {
            "delay_ms": 1000 * bins["delay_s"] / bins["requests"],
            "requests": bins["requests"].copy(),
            "share": bins["requests"].cumsum() / bins["requests"].sum(),
        }
    )


def _trace(network: Network) -> pl.DataFrame:
    rows = network.net.trace[: network.net.traced]
    return pl.DataFrame(
        {
            "time_s": rows["time_s"].copy(),
            "event": named(rows["event"], (*EVENTS, *network.packet_kinds)),
            "node": named(rows["node"], network.numbers),
            "peer": named(rows["peer"], network.numbers),
            "content": named(rows["content"], network.contents.ids),
            "request": rows["request"].copy(),
        }
    )
