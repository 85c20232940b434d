"""The options of a table, and which of its columns is the content, the time, and so on."""

import re
from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, field_validator

from icnsim.errors import InputError
from icnsim.names import Options
from icnsim.textfiles.file import shorten
from icnsim.textfiles.layout import SEPARATORS, column_key

PER_SECOND = {
    "d": 1 / 86_400,
    "h": 1 / 3600,
    "min": 1 / 60,
    "s": 1,
    "ms": 1e3,
    "us": 1e6,
    "ns": 1e9,
}
# The usual names of each role's column, in tiers. Two columns of the best tier are ambiguous.
TIMES = {
    "time": (
        "time",
        "time_s time_sec time_seconds time_ms time_us time_ns ts time_stamp timestamp timestamp_s"
        " timestamp_ms timestamp_us timestamp_ns datetime date_time clock_time op_time",
        "msec edge_start_timestamp",
        "time_iso8601",
        "time_local",
        "request_time",
        "date t",
    ),
    "date": ("date",),
}
CLIENTS = (
    "client client_id client_ip user user_id",
    "c_ip remote_addr remote_ip remote_host client_address ip",
)
METHODS = "method cs_method request_method http_method client_request_method"
NAMES = {
    "content": (
        "content",
        "request_uri request_url client_request_uri",
        "content_id content_name object object_id obj obj_id item item_id key url uri lbn lba",
        "cs_uri",
        "path request_path cs_uri_stem",
        "id request",
    ),
    **TIMES,
    "node": ("node", "node_id router router_id"),
    "client": CLIENTS,
    "size_bytes": (
        "size_bytes",
        "size bytes size_b obj_size object_size content_size",
        "body_bytes_sent sc_bytes edge_response_bytes value_size",
        "bytes_sent response_bytes response_size",
    ),
    "custodian": ("custodian",),
    "operation": ("operation", "op op_type", METHODS),
    "count": ("op_count repeat_count repeats",),
}
KNOWN = {name: role for role, tiers in NAMES.items() for name in " ".join(tiers).split()}
KNOWN["date"] = "time"

Column = Annotated[str | None, BeforeValidator(lambda name: None if name is None else str(name))]


class TableOptions(Options):
    """A role takes a column's name, its number from 1, or nothing to go without."""

    ROLES: ClassVar[dict[str, tuple[str, ...]]]
    KEY: ClassVar[str]  # The role without which words are no header.

    time: Column = None
    date: Column = None
    time_unit: str | None = None
    time_format: str | None = None
    simultaneous: bool = False
    bad_lines: Literal["refuse", "skip"] = "refuse"
    format: str | None = None
    separator: str | None = None
    encoding: str = "utf-8"

    @field_validator("time_unit")
    @classmethod
    def _known_unit(cls, unit: str | None) -> str | None:
        if unit is not None:
            per_second(unit)
        return unit

    @field_validator("separator")
    @classmethod
    def _mark(cls, given: str | None) -> str | None:
        """Nothing is left of `separator=,`, since commas part options."""
        names = SEPARATORS | {"": ",", r"\t": "\t"}
        if given is not None and given not in names and not re.fullmatch(r'[^\w"\n]', given, re.A):
            raise ValueError(f"give one character, or one of {', '.join(SEPARATORS)}")
        return None if given is None else names.get(given, given)

    @property
    def key_column(self) -> str | None:
        return getattr(self, self.KEY)

    def header_score(self, keys: list[str]) -> int:
        """How many columns a line names."""
        given = {column_key(name) for role in self.ROLES if (name := getattr(self, role))}
        named = {name for name in given if not name.isdigit()}
        known = named | set(" ".join(map(" ".join, self.ROLES.values())).split())
        enough = named | set(" ".join(self.ROLES[self.KEY]).split())
        if any(key.replace("_", "").isdigit() for key in keys):  # Likely a row.
            enough = named if len(known.intersection(keys)) < 2 else enough
        elif (self.key_column or "").isdigit():
            enough = known
        return sum(key in known for key in keys) if enough.intersection(keys) else 0

    def roles(self, source: str, columns: Sequence[str], log: bool = False) -> dict[str, str]:
        """The column of each role that has one. A request has a node or a client, not both."""
        roles: dict[str, str] = {}
        for role in self.ROLES:
            if name := getattr(self, role):
                roles[role] = require_column(source, name, columns)
        for role, tiers in self.ROLES.items():
            placed = role in ("node", "client") and roles.keys() & {"node", "client"}
            if getattr(self, role) is not None or placed:
                continue
            free = [column for column in columns if column not in roles.values()]
            matches = (named_like(tier, free) for tier in tiers if log or tier != METHODS)
            best = next(filter(None, matches), [])
            if len(best) > 1:
                advice = f"write FILE:{role}=COLUMN"
                raise InputError(f"{source}: each of {listing(best)} could be the {role}: {advice}")
            if best:
                roles[role] = best[0]
        if self.KEY not in roles:
            raise self.missing(source, self.KEY, columns)
        if "node" in roles:
            roles.pop("client", None)
        return roles

    @staticmethod
    def missing(source: str, role: str, columns: Sequence[str]) -> InputError:
        return InputError(
            f"{source}: no column is called {role} (found: {listing(columns)}): write"
            f" FILE:{role}=COLUMN, with the column's name or its number from 1, or give --format"
        )


class TraceOptions(TableOptions):
    ROLES = NAMES
    KEY = "content"

    content: Column = None
    node: Column = None
    client: Column = None
    size_bytes: Column = None
    custodian: Column = None
    operation: Column = None
    reads: Column = None
    count: Column = None
    items: str | None = None


def named_like(tier: str, columns: Sequence[str]) -> list[str]:
    """Of `request.uri`, the last part may be the name."""
    whole = [column for column in columns if column_key(column) in tier.split()]
    return whole or [
        c for c in columns if "." in c and column_key(c.split(".")[-1]) in tier.split()
    ]


def find_column(name: str, columns: Sequence[str]) -> str | None:
    """A column by its name, whatever its case and spacing, or by its number from 1."""
    matches = [column for column in columns if column == name]
    matches += [column for column in columns if column_key(column) == column_key(name)]
    matches += [column for number, column in enumerate(columns, 1) if str(number) == name]
    return matches[0] if matches else None


def require_column(source: str, name: str, columns: Sequence[str]) -> str:
    if (column := find_column(name, columns)) is None:
        raise InputError(f"{source}: no column {name!r} (columns: {listing(columns)})")
    return column


def listing(columns: Sequence[str]) -> str:
    return ", ".join(map(shorten, columns[:20])) + ", ..." * (len(columns) > 20)


def per_second(unit: str) -> float:
    """How many of `ms`, `100ns` and the like make a second."""
    found = re.fullmatch(r"([1-9]\d{0,8})? ?(\w+)", unit.replace("\u00b5", "u"))
    if not found or found[2] not in PER_SECOND:
        raise ValueError(f"choose from {', '.join(PER_SECOND)}, or a multiple such as 100ns")
    return PER_SECOND[found[2]] / int(found[1] or 1)
