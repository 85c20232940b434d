"""Which of a table's columns is the content, the time, and so on."""

from collections.abc import Sequence
from typing import Literal

from icnsim.errors import InputError
from icnsim.names import Options
from icnsim.textfiles.file import shorten
from icnsim.textfiles.layout import column_key

PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
# The usual names of each role's column, in tiers. Two columns of the best tier are ambiguous.
NAMES = {
    "content": (
        "content",
        "content_id content_name object object_id obj obj_id item item_id key url uri lbn lba",
        "id",
    ),
    "time": (
        "time",
        "time_s time_sec time_seconds time_ms time_us time_ns ts time_stamp timestamp timestamp_s"
        " timestamp_ms timestamp_us timestamp_ns datetime date_time request_time clock_time",
        "date t",
    ),
    "node": ("node", "node_id router router_id"),
    "client": ("client", "client_id client_ip user user_id"),
    "size_bytes": ("size_bytes", "size bytes size_b obj_size object_size content_size"),
    "custodian": ("custodian",),
}
KNOWN = {name: role for role, tiers in NAMES.items() for name in " ".join(tiers).split()}


class TraceOptions(Options):
    """A role takes a column's name, its number from 1, or nothing to go without."""

    content: str | None = None
    time: str | None = None
    node: str | None = None
    client: str | None = None
    size_bytes: str | None = None
    custodian: str | None = None
    time_unit: Literal["s", "ms", "us", "ns"] | None = None
    simultaneous: bool = False
    items: str | None = None
    format: str | None = None
    encoding: str = "utf-8"

    def header_score(self, keys: list[str]) -> int:
        """How many columns a line names. Words that name no content are not a header."""
        named = {column_key(name) for role in NAMES if (name := getattr(self, role))}
        named -= {name for name in named if name.isdigit()}
        if not any(key in named or KNOWN.get(key) == "content" for key in keys):
            return 0
        return sum(key in named or key in KNOWN for key in keys)


def find_column(name: str, columns: Sequence[str]) -> str | None:
    """A column by its name, whatever its case and spacing, or by its number from 1."""
    matches = [column for column in columns if column == name]
    matches += [column for column in columns if column_key(column) == column_key(name)]
    matches += [column for number, column in enumerate(columns, 1) if str(number) == name]
    return matches[0] if matches else None


def listing(columns: Sequence[str]) -> str:
    return ", ".join(map(shorten, columns[:20])) + ", ..." * (len(columns) > 20)


def assign_roles(source: str, columns: Sequence[str], options: TraceOptions) -> dict[str, str]:
    """The column of each role that has one. A request comes from a node or a client, not both."""
    roles: dict[str, str] = {}
    for role in NAMES:
        if name := getattr(options, role):
            if (column := find_column(name, columns)) is None:
                raise InputError(f"{source}: no column {name!r} (columns: {listing(columns)})")
            roles[role] = column
    for role, tiers in NAMES.items():
        placed = role in ("node", "client") and roles.keys() & {"node", "client"}
        if getattr(options, role) is not None or placed:
            continue
        free = [column for column in columns if column not in roles.values()]
        matches = ([c for c in free if column_key(c) in tier.split()] for tier in tiers)
        best = next(filter(None, matches), [])
        if len(best) > 1:
            raise InputError(
                f"{source}: each of {listing(best)} could be the {role}: write FILE:{role}=COLUMN"
            )
        if best:
            roles[role] = best[0]
    if "content" not in roles:
        raise InputError(no_content(source, columns))
    if "node" in roles:
        roles.pop("client", None)
    return roles


def no_content(source: str, columns: Sequence[str]) -> str:
    return (
        f"{source}: no column is called content (found: {listing(columns)}):"
        " write FILE:content=COLUMN, with the column's name or its number from 1"
    )


def time_unit(column: str, options: TraceOptions) -> str | None:
    """The unit that the options or the column's name state."""
    ending = column_key(column).rpartition("_")[2]
    return options.time_unit or (ending if ending in PER_SECOND else None)
