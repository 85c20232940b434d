"""Everything that touches Numba: options, cache, objects made of arrays, and calls by address."""

from icnsim.compiled.calls import ask, ask_python, tell, tell_python
from icnsim.compiled.growth import resize
from icnsim.compiled.jit import compiled, native, seldom, summing
from icnsim.compiled.rows import prefetch, prefetch_row
from icnsim.compiled.tables import Record, Tables, header, number, part, record, table

__all__ = [
    "Record",
    "Tables",
    "ask",
    "ask_python",
    "compiled",
    "header",
    "native",
    "number",
    "part",
    "prefetch",
    "prefetch_row",
    "record",
    "resize",
    "seldom",
    "summing",
    "table",
    "tell",
    "tell_python",
]
