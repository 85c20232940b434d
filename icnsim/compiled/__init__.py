"""Everything that touches Numba: options, cache, objects made of arrays, and calls by address."""

from icnsim.compiled.calls import ask, ask_python, tell, tell_python
from icnsim.compiled.jit import address_of, compiled, native, summing
from icnsim.compiled.rows import prefetch, prefetch_at
from icnsim.compiled.tables import Record, Tables, number, part, record, table

__all__ = [
    "Record",
    "Tables",
    "address_of",
    "ask",
    "ask_python",
    "compiled",
    "native",
    "number",
    "part",
    "prefetch",
    "prefetch_at",
    "record",
    "summing",
    "table",
    "tell",
    "tell_python",
]
