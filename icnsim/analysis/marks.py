"""Why a run's figures cannot be set against another's. Each mark is a word, with its cause."""

from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np
import polars as pl

from icnsim.analysis.collect import timeline
from icnsim.analysis.result import Result
from icnsim.engine.network import Network
from icnsim.length import REQUESTS_PER_SLOT, slots
from icnsim.settings import Outage
from icnsim.topology.nodes import called

MOST_FAILED = 0.1  # Of all requests.
LEAST_DRIFT = 0.02  # Of the figure itself.
DRIFT_ERRORS = 4  # Standard errors.
LEAST_GROWTH = 0.1  # Of the copies held.
LEAST_WINDOW = 10  # Requests.
LEAST_OFFERED = 100  # Requests. Fewer have no rate to speak of.
MOST_BACKLOG = 200  # Packets of a link's largest size.


class Inspector:
    """Watches a network from before its first request."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.calm_until_s, self.most_copies = inf, 0  # Up to any failure, which may lose some.
        self._count_copies()
        if network.warmup and network.workload.popularity:
            network.source.after_requests(network.warmup).callbacks.append(self._count_copies)

    def note_outage(self) -> None:
        """A link or node is about to fail or recover."""
        self.calm_until_s = min(self.calm_until_s, self.network.env.now)
        self.most_copies = self._copies()

    def mark(self, result: Result, done: bool) -> None:
        """Add `marks` to the summary."""
        net = self.network.net
        found = {"overloaded": overloaded(result, self.network), "failing": failing(result)}
        if done:
            span = net.measured_from, net.measured_until
            found["missed outage"] = missed_outage(self.network.settings.outages, *span)
            if net.issued == net.requests > 0 and not self.network.workload.repeats:
                found["no repeats"] = "no content is requested twice, as when ids are misread"
        if result["requests"] and not found["overloaded"]:
            cause = self._unsettled(result)
            found["unsettled"] = cause and f"{cause}, so it needs more requests or a longer warm-up"
        result.summary["marks"] = {mark: cause for mark, cause in found.items() if cause}

    def _unsettled(self, result: Result) -> str | None:
        network, workload = self.network, self.network.workload
        calm = timeline(network).filter(pl.col("time_s") < self.calm_until_s)
        if workload.popularity:  # Demand is steady, so whatever changes is the network.
            growth = filling(self.warmed_copies, self._copies(), result["requests"])
            return drift(calm, either_way=True) or growth
        if not (cause := drift(calm, either_way=False)):
            return None
        misses = network.net.issued * (1 - result["hit_ratio"])
        if misses < REQUESTS_PER_SLOT * slots(workload, network.graph, network.settings):
            return cause
        result["notes"].append("figures improve during the run, by learning or with demand")
        return None

    def _copies(self) -> int:
        return max(int(self.network.net.nodes["residents"].sum()), self.most_copies)

    def _count_copies(self, _: object = None) -> None:
        self.warmed_copies = self._copies()


def drift(timeline: pl.DataFrame, either_way: bool) -> str | None:
    """Any improvement, or change `either_way`, from the first measured quarter to the last.

    Settling is quickest at first, so a good part of the change must have come by the middle. The
    noise is taken from the second half, about its trend, and widened for correlated windows.
    """
    measured = timeline.filter(~pl.col("warmup"), pl.col("requests") >= LEAST_WINDOW)
    for column, name, better in (("hit_ratio", "hit ratio", 1), ("mean_delay_ms", "delay", -1)):
        values = measured[column].drop_nulls().to_numpy()
        if (quarter := len(values) // 4) < 4:
            continue
        first, middle, last = map(np.mean, np.split(values, [quarter, -quarter]))
        error = _noise(values[-2 * quarter :]) * (2 / quarter) ** 0.5
        way = np.sign(last - first) if either_way else better
        change = way * (last - first)
        least = max(LEAST_DRIFT * last, DRIFT_ERRORS * error, 1e-9)
        if change > least and way * (middle - first) > change / 4:
            return f"{name} went from {first:.4g} to {last:.4g} while it was measured"
    return None


def filling(before: int, after: int, requests: int) -> str | None:
    """From the copies held before and after the measured requests. Short runs hide a drift."""
    if after - before <= max(LEAST_GROWTH * after, LEAST_DRIFT * requests):
        return None
    return f"the caches grew from {before:,} to {after:,} copies while it was measured"


def _noise(values: np.ndarray) -> float:
    steps = np.arange(len(values))
    rest = values - np.polyval(np.polyfit(steps, values, 1), steps)
    correlation = np.clip(rest[1:] @ rest[:-1] / (rest @ rest or 1), 0, 0.9)
    return float(rest.std(ddof=2) * ((1 + correlation) / (1 - correlation)) ** 0.5)


def overloaded(result: Result, network: Network) -> str | None:
    """Over the whole run, or in a peak. Downloads fill any queue, so theirs do not count."""
    links, net = result.links, network.net
    over = links.filter(pl.col("offered_load") > 1, net.issued - net.warmup >= LEAST_OFFERED)
    for link in over.top_k(1, by="offered_load").to_dicts():
        return (
            f"{_link(link, network)} is offered"
            f" {link['offered_load']:.0%} of its rate, so its queue grows or overflows"
        )
    peaks = net.loads["longest_wait_s"] > MOST_BACKLOG * net.loads["longest_sending_s"]
    over = links.filter(pl.Series(np.asarray(peaks)), not net.download)
    for link in over.top_k(1, by="longest_wait_ms").to_dicts():
        return (
            f"{_link(link, network)} is offered more than its rate for a"
            f" time, and packets wait up to {link['longest_wait_ms']:,.4g} ms"
        )
    return None


def _link(link: dict[str, Any], network: Network) -> str:
    ends = (network.names[network.numbers[link[end]]] for end in ("node", "peer"))
    return "the link from {} to {}".format(*(called(network.graph, end) for end in ends))


def failing(result: Result) -> str | None:
    if result.summary.get("abandoned", 0) > MOST_FAILED * result.summary.get("sessions", 0):
        share = result["abandoned"] / result["sessions"]
        return f"{share:.1%} of viewers abandoned, and start-up delay omits those who never started"
    if result["failed"] <= MOST_FAILED * result["requests"]:
        return None
    return f"{result['failed'] / result['requests']:.1%} of requests failed, and delay omits them"


def missed_outage(outages: Sequence[Outage], from_s: float, until_s: float) -> str | None:
    """Given the span in which requests were measured."""
    for outage in outages:
        early = outage.until_s is not None and outage.until_s <= from_s
        if early or outage.from_s > until_s:
            return (
                f"the outage from {outage.from_s:g} s"
                f" {'ends within the warm-up' if early else 'begins after the run'}:"
                f" the figures cover {from_s:,.6g} to {until_s:,.6g} s"
            )
    return None
