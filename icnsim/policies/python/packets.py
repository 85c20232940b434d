"""Packets as a Python policy sees them, and the fields and payloads that they carry."""

import pickle
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

import cloudpickle
import numpy as np

from icnsim.compiled import Tables, header, number
from icnsim.errors import PolicyError

if TYPE_CHECKING:
    from icnsim.engine.network import Network

ATOMS = frozenset({int, float, str, bytes, bool, type(None), np.float64, np.int64})


class Interest:
    """`face` is the neighbour that it came from, or None for a client, and `hops` its links so far.

    `prefetch` says that a policy asked, not a client. Changes to `fields` travel on with it.
    """

    __slots__ = ("content", "face", "fields", "hops", "prefetch", "size_bytes")
    content: str
    face: Hashable | None
    fields: dict[Any, Any]
    hops: int
    prefetch: bool
    size_bytes: int


class Data:
    """It came from the neighbour `face`, `delay_ms` after this router asked or it was pushed.

    `source` is the node that answered, `hops` links away. `prefetch` says that no client asked.
    """

    __slots__ = ("content", "delay_ms", "face", "fields", "hops", "prefetch", "source")
    content: str
    delay_ms: float
    face: Hashable | None
    fields: dict[Any, Any]
    hops: int
    prefetch: bool
    source: Hashable


class _Journey(NamedTuple):
    hops: int  # Links crossed since the node that answered.
    caches_behind: int  # Caches passed since then.
    caches_ahead: int  # Caches between here and the router that asked first.
    from_custodian: bool


class Journey(_Journey):
    """Where Data is on its way back, and its `fields`."""

    fields: dict[Any, Any]


class Sealed:
    """A value as it was when sent. Each `copy` is a new one."""

    def __init__(self, value: Any) -> None:
        try:
            self.pickled = cloudpickle.dumps(value)
        except (TypeError, pickle.PicklingError) as error:
            raise PolicyError(f"a packet can carry only what can be pickled: {error}") from None

    def copy(self) -> Any:
        return pickle.loads(self.pickled)


class Cargo(Tables):
    """What all Python policies share. A packet's header holds the place of its fields in `kept`."""

    place = header(int)
    storing = number(int)  # How many calls about a cache's contents are under way.

    def __init__(self, network: "Network") -> None:
        super().__init__()
        self.net = network.net
        self.kept: list[Any] = [{}]  # Never changed once kept, since many packets may carry one.
        self.free: list[int] = []
        self.payloads: dict[int, Any] = {}  # By packet.
        self.passing: tuple[int, int] | None = None  # The content and row of the Data in hand.

    def keep(self, fields: dict[Any, Any]) -> int:
        if type(fields) is not dict:
            raise PolicyError(f"fields must stay a dictionary, not {fields!r}")
        if not self.free:
            self._sweep()
        place = self.free.pop()
        is_flat = ATOMS.issuperset(map(type, fields.values()))
        self.kept[place] = fields.copy() if is_flat else Sealed(fields)
        return place

    def _sweep(self) -> None:
        self.kept += [None] * (2 * len(self.place) - len(self.kept))
        unused = np.ones(len(self.kept), bool)
        unused[0] = unused[self.place] = False
        self.free = np.flatnonzero(unused).tolist()
