"""Reads a network's counters into a result. Nothing is divided by zero: such a figure is null."""

from typing import Any

import numpy as np
import polars as pl

from icnsim.analysis.result import Result
from icnsim.engine.network import Network
from icnsim.engine.state import CACHE_HIT, EVENTS, FAILED, OUTCOMES, PACKET_KINDS

PERCENTILES = (50, 90, 95, 99)


def collect(network: Network, extra: dict[str, Any]) -> Result:
    nodes, delays = _nodes(network), _delays(network)
    return Result(
        _summary(network, nodes, delays) | extra,
        nodes,
        _links(network),
        _timeline(network),
        delays,
        _trace(network) if network.net.tracing else None,
        network.graph,
    )


def _ratio(part: Any, whole: Any) -> float | None:
    return float(part / whole) if whole > 0 else None


def _ratios(part: np.ndarray, whole: Any) -> pl.Series:
    return pl.Series(part / np.where(whole > 0, whole, np.nan), nan_to_null=True)


def _duration_s(network: Network) -> float:
    net = network.net
    return max(net.measured_until - net.measured_from, 0.0) if net.issued > net.warmup else 0.0


def _summary(network: Network, nodes: pl.DataFrame, delays: pl.DataFrame) -> dict[str, Any]:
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
        "hit_ratio": _ratio(outcomes["cache_hits"], requests),
        "byte_hit_ratio": _ratio(totals["bytes"][CACHE_HIT], totals["bytes"].sum()),
        "custodian_load": _ratio(outcomes["custodian_hits"], requests),
        "mean_delay_ms": _ratio(1000 * net.tallies["delay_s"].sum(), served),
        **percentiles,
        "mean_hops": _ratio(totals["hops"].sum(), served),
        "mean_pit_entries": _ratio(net.tallies["pit_s"].sum(), _duration_s(network)),
        "peak_pit_entries": int(net.tallies["pit_peak"].max()),
        "duration_s": _duration_s(network),
        "packets": dict(zip(PACKET_KINDS, net.loads["packets"].sum(0).tolist(), strict=True)),
        "advert_bytes": net.advert_bytes,
        "dropped_packets": int(net.loads["dropped"].sum()),
        "retransmissions": net.retransmissions,
        "pit_expiries": net.pit_expiries,
        "unsolicited_data": net.unsolicited_data,
        "stale_nacks": net.stale_nacks,
        "cache_hits_by_node": _answered(by_role.get(("router",), nodes.clear())),
        "custodian_hits_by_node": _answered(by_role["custodian",]),
    }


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
    faces, loads, names = network.net.faces, network.net.loads, pl.Series(list(network.numbers))
    capacity_bits = np.where(np.isfinite(faces["rate_bps"]), faces["rate_bps"], 0)
    return pl.DataFrame(
        {
            "node": names.gather(faces["node"].copy()),
            "peer": names.gather(faces["peer"].copy()),
            "delay_ms": 1000 * faces["delay"],
            **dict(zip(PACKET_KINDS, loads["packets"].T.copy(), strict=True)),
            "dropped": loads["dropped"].copy(),
            "bytes": loads["bytes"].copy(),
            "utilisation": _ratios(8 * loads["bytes"], capacity_bits * _duration_s(network)),
        }
    )


def _timeline(network: Network) -> pl.DataFrame:
    """Equal shares of the requests, the warm-up included, each with the time of its last."""
    windows = network.net.windows
    windows = windows[windows["outcomes"].sum(1) > 0]
    outcomes = windows["outcomes"]
    requests = outcomes.sum(1)
    return pl.DataFrame(
        {
            "time_s": windows["time_s"].copy(),
            "requests_so_far": requests.cumsum(),
            "warmup": requests.cumsum() <= network.net.warmup,
            "requests": requests,
            **dict(zip(OUTCOMES, outcomes.T.copy(), strict=True)),
            "hit_ratio": outcomes[:, CACHE_HIT] / requests,
            "mean_delay_ms": _ratios(1000 * windows["delay_s"], requests - outcomes[:, FAILED]),
            "mean_pit_entries": windows["pending"] / requests,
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

    def named(column: str, names: Any) -> pl.Series:
        return pl.Series([*names, None], dtype=pl.String).gather(rows[column].astype(np.int64))

    return pl.DataFrame(
        {
            "time_s": rows["time_s"].copy(),
            "event": named("event", EVENTS),
            "node": named("node", network.numbers),
            "peer": named("peer", network.numbers),
            "content": named("content", network.workload.ids),
            "request": rows["request"].copy(),
        }
    )
