"""Packets as a Python policy sees them, and the fields and payloads that they carry."""

import pickle
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import cloudpickle
import numpy as np

from icnsim.compiled import Tables, header, number
from icnsim.engine.state import NONE
from icnsim.errors import PolicyError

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


class Journey:
    """Where Data is on its way back, and its `fields`. It unpacks as the other four."""

    __slots__ = ("caches_ahead", "caches_behind", "fields", "from_custodian", "hops")
    hops: int  # Links crossed since the node that answered.
    caches_behind: int  # Caches passed since then.
    caches_ahead: int  # Caches between here and the router that asked first.
    from_custodian: bool
    fields: dict[Any, Any]

    def __iter__(self) -> Iterator[int]:
        return iter((self.hops, self.caches_behind, self.caches_ahead, self.from_custodian))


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
    passing = number(int)  # The Data in hand, or NONE.
    leaving = number(int)  # The entry that `on_remove` is being told of, or NONE.
    storing = number(int)  # How many calls about a cache's contents are under way.

    def __init__(self) -> None:
        super().__init__()
        self.passing = self.leaving = NONE
        self.kept: list[Any] = [{}]  # Never changed once kept, since many packets may carry one.
        self.free: list[int] = []
        self.payloads: dict[int, Any] = {}  # By packet.

    def keeper(self) -> Callable[[dict[Any, Any]], int]:
        """A function that keeps a copy of some fields, and returns its place."""
        kept, free = self.kept, self.free

        def keep(fields: dict[Any, Any]) -> int:
            if type(fields) is not dict:
                raise PolicyError(f"fields must stay a dictionary, not {fields!r}")
            if not free:
                self._sweep()
            place = free.pop()
            for value in fields.values():
                if type(value) not in ATOMS:
                    kept[place] = Sealed(fields)
                    return place
            kept[place] = fields.copy()
            return place

        return keep

    def _sweep(self) -> None:
        self.kept += [None] * (2 * len(self.place) - len(self.kept))
        unused = np.ones(len(self.kept), bool)
        unused[0] = unused[self.place] = False
        self.free += np.flatnonzero(unused).tolist()
