"""The options of one simulation. The command line's options are made from these."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, model_validator

from icnsim.errors import InputError
from icnsim.names import Options

if TYPE_CHECKING:
    from icnsim.workload.stream import Workload

Size = Annotated[int, Field(ge=0, le=2**60)]
Bytes = Annotated[int, Field(ge=1, le=2**50)]
STREAMS = ("workload", "policy", "learner")


def stream(seed: int, purpose: str) -> np.random.Generator:
    """One of a seed's independent random streams, so all schemes meet the same requests."""
    return np.random.default_rng([seed, STREAMS.index(purpose)])


class Outage(Options):
    """The link from `node` to `peer`, or without `peer` the node itself, is down for a time."""

    node: Hashable
    peer: Hashable | None = None
    from_s: NonNegativeFloat
    until_s: NonNegativeFloat | None = None

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.until_s is not None and self.until_s <= self.from_s:
            raise ValueError("until_s must be later than from_s")
        return self


def option(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


class Settings(Options):
    scheme: str = option("lru", "Forwarding, admission and eviction together, with options.")
    forwarding: str | type | None = option(None, "Replaces the scheme's forwarding.")
    admission: str | type | None = option(None, "Replaces the scheme's admission.")
    eviction: str | type | None = option(None, "Replaces the scheme's eviction.")
    per_router: dict[Hashable, str | dict[str, str | type]] = option(
        {}, "ROUTER=SCHEME: one router's own scheme."
    )

    cache_size: Size | None = option(None, "Objects per router (default: the topology's, or 100).")
    cache_bytes: Size | None = option(None, "Bytes per router.")
    cache_budget: Size | None = option(None, "Objects in all, spread by the placement.")
    cache_budget_bytes: Size | None = option(None, "Bytes in all, spread by the placement.")
    placement: Literal["uniform", "degree", "betweenness", "edge"] = option(
        "uniform", "How a cache budget is spread."
    )
    preload: dict[Hashable, list[Hashable]] = option({}, "ROUTER=ID,ID: cached at the start.")
    ttl_s: float | None = option(None, "How long a copy stays fresh after it is stored.", gt=0)

    requests: int | None = option(
        None, "Of a generated workload (default: enough for the caches to settle).", ge=1, le=10**12
    )
    warmup: Size | None = option(
        None, "Requests left out of the figures (default: half if generated, else none)."
    )
    seed: int = option(0, "Fixes the result.", ge=0)
    sequential: bool = option(False, "Each request ends before the next starts.")
    features: tuple[str, ...] | None = option(None, "Columns that describe a content: A,B.")
    format: str | None = option(None, "The workload file's format (default: from its name).")

    rate_bps: float | None = option(None, "Rate of links that have none.", ge=1)
    queue: int | None = option(None, "Queue of links that have none, in packets.", ge=0, lt=2**31)
    loss: float | None = option(None, "Packet loss ratio of links that have none.", ge=0, le=1)
    content_bytes: Bytes = option(1024, "Size of a content, where the workload gives none.")
    header_bytes: int = option(50, "Size of an Interest, Ack or Nack.", ge=0, le=2**50)
    lifetime_s: float | None = option(
        None,
        "Interest lifetime (default: 4 s if packets can be lost, else unlimited).",
        ge=1e-6,
        le=1e9,
    )
    retries: int = option(3, "Retransmissions before a request fails.", ge=0, le=100)
    outages: tuple[Outage, ...] = option((), "node=A[,peer=B],from_s=T[,until_s=T]: a failure.")

    engine: Literal["burst", "processes"] | type = option("burst", "burst or processes.")
    trace: bool = option(False, "Record every packet. For small runs.")

    @model_validator(mode="after")
    def _one_cache_option(self) -> Self:
        keys = ("cache_size", "cache_bytes", "cache_budget", "cache_budget_bytes")
        given = [key for key in keys if getattr(self, key) is not None]
        if len(given) > 1:
            raise ValueError(f"give only one of {' and '.join(given)}")
        if self.placement != "uniform" and not any("budget" in key for key in given):
            raise ValueError("placement needs cache_budget or cache_budget_bytes")
        return self

    def stream(self, purpose: str) -> np.random.Generator:
        return stream(self.seed, purpose)

    def warmup_for(self, workload: "Workload") -> int:
        if self.warmup is None:
            return workload.requests // 2 if workload.generated else 0
        if self.warmup >= workload.requests:
            raise InputError(
                f"a warm-up of {self.warmup:,} leaves none of the {workload.requests:,} requests"
            )
        return self.warmup
