"""The options of one simulation. The command line's options are made from these."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, ValidationError, field_validator, model_validator

from icnsim.errors import InputError
from icnsim.names import Options
from icnsim.units import Bytes, Rate

if TYPE_CHECKING:
    from numpy.random import Generator

    from icnsim.workload.stream import Workload

Size = Annotated[int, Field(ge=0, le=2**60)]
Packet = Annotated[Bytes, Field(le=2**50)]
Payload = Annotated[Packet, Field(ge=1)]
STREAMS = ("workload", "policy", "learner", "processes")


def stream(seed: int, purpose: str) -> Generator:
    """One of a seed's independent random streams, so all schemes meet the same requests."""
    from numpy.random import default_rng  # Not for `--help`, which reads this module.

    return default_rng([seed, STREAMS.index(purpose)])


def ends_after_it_starts(outage: Any) -> Any:
    if outage.until_s is not None and outage.until_s <= outage.from_s:
        raise ValueError("until_s must be later than from_s")
    return outage


class Outage(Options):
    """The link from `node` to `peer`, or without `peer` the node itself, is down for a time."""

    node: Hashable
    peer: Hashable | None = None
    from_s: NonNegativeFloat
    until_s: NonNegativeFloat | None = None

    _takes_time = model_validator(mode="after")(ends_after_it_starts)


def option(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


class Settings(Options):
    scheme: str | type = option("lru", "Forwarding, admission and eviction together, with options.")
    forwarding: str | type | None = option(None, "Replaces the scheme's forwarding.")
    admission: str | type | None = option(None, "Replaces the scheme's admission.")
    eviction: str | type | None = option(None, "Replaces the scheme's eviction.")
    per_router: dict[Hashable, str | type | dict[str, str | type]] = option(
        {}, "ROUTER=SCHEME: one router's own scheme."
    )

    cache_size: Size | None = option(None, "Objects per router (default: the topology's, or 100).")
    cache_bytes: Bytes | None = option(None, "Bytes per router, such as 100GB.")
    cache_budget: Size | None = option(None, "Objects in all, spread by the placement.")
    cache_budget_bytes: Bytes | None = option(None, "Bytes in all, spread by the placement.")
    cache_share: float | None = option(
        None, "A budget as a share of the catalogue: of its bytes, if it has sizes.", ge=0, le=1e6
    )
    placement: Literal["uniform", "degree", "betweenness", "edge"] = option(
        "uniform", "How a cache budget is spread."
    )
    preload: dict[Hashable, list[Hashable]] = option({}, "ROUTER=ID,ID: cached at the start.")
    ttl_s: float | None = option(None, "How long a copy stays fresh.", gt=0)
    ttl_from: Literal["cache", "origin"] = option(
        "cache", "Whether the TTL starts again at each cache, or counts from the origin as in HTTP."
    )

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

    processes: tuple[Callable[..., Any], ...] = option((), "Generator functions of the simulation.")
    chunk_bytes: Payload | None = option(None, "Fetch and cache contents in chunks of this size.")
    window: Annotated[int, Field(ge=1, lt=2**31)] | Literal["aimd"] = option(
        "aimd", "Chunks of one download that may be asked for at a time: a number, or aimd."
    )

    group_by: str | None = option(None, "A column of the workload: figures for each of its values.")
    per_request: bool = option(False, "Give the input's rows, each with its outcome and delay.")
    bin_s: float | None = option(
        None, "The timeline's step in time (default: a hundredth of the requests).", ge=1e-9
    )

    rate_bps: Annotated[Rate, Field(ge=1)] | None = option(
        None, "Rate of links that have none, such as 1Gbps."
    )
    queue: int | None = option(None, "Queue of links that have none, in packets.", ge=0, lt=2**31)
    loss: float | None = option(None, "Packet loss ratio of links that have none.", ge=0, le=1)
    content_bytes: Payload = option(1024, "Size of a content, where the workload gives none.")
    header_bytes: Packet = option(50, "Size of an Interest, Ack or Nack.")
    lifetime_s: float | None = option(
        None,
        "Interest lifetime (default: 4 s, and only once a packet is lost).",
        ge=1e-6,
        le=1e9,
    )
    retries: int = option(3, "Retransmissions before a request fails.", ge=0, le=100)
    outages: tuple[Outage, ...] = option((), "node=A[,peer=B],from_s=T[,until_s=T]: a failure.")

    engine: Literal["burst", "processes"] | type = option("burst", "burst or processes.")
    trace: bool = option(False, "Record every packet. For small runs.")

    @field_validator("window", mode="wrap")
    @classmethod
    def _names_both_windows(cls, value: Any, check: Callable[[Any], Any]) -> Any:
        try:
            return check(value)
        except ValidationError:
            raise ValueError("give a number of chunks, 1 or more, or aimd") from None

    @model_validator(mode="after")
    def _one_cache_option(self) -> Self:
        keys = ("cache_size", "cache_bytes", "cache_budget", "cache_budget_bytes", "cache_share")
        given = [key for key in keys if getattr(self, key) is not None]
        if len(given) > 1:
            raise ValueError(f"give only one of {' and '.join(given)}")
        if self.placement != "uniform" and not set(given) & set(keys[2:]):
            raise ValueError("placement needs cache_budget, cache_budget_bytes or cache_share")
        if self.window != "aimd" and not self.chunk_bytes:
            raise ValueError("a window needs chunk_bytes")
        if self.ttl_from != "cache" and not self.ttl_s:
            raise ValueError("ttl_from needs ttl_s")
        return self

    def stream(self, purpose: str) -> Generator:
        return stream(self.seed, purpose)

    @property
    def reading(self) -> dict[str, Any]:
        """The keywords of `load_workload` that these settings give, but for the seed."""
        given = {key: getattr(self, key) for key in ("features", "format", "group_by")}
        return given | {"keep_rows": self.per_request}

    def warmup_for(self, workload: Workload) -> int:
        if self.warmup is None:
            return workload.requests // 2 if workload.generated else 0
        if self.warmup >= workload.requests > 0:
            raise InputError(
                f"a warm-up of {self.warmup:,} leaves none of the {workload.requests:,} requests"
            )
        return self.warmup
