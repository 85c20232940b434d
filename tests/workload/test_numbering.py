import numpy as np
import polars as pl

from icnsim.workload.numbering import FREE, Numbering, keys_of


def test_ids_are_numbered_as_a_dictionary_would():
    rng, numbering, known = np.random.default_rng(0), Numbering(), {}
    for size in (1, 0, 5, 3000, 40, 50_000, 50_000):
        ids = pl.Series(rng.integers(60_000, size=size)).cast(pl.String)
        assert numbering.find(keys_of(ids)).tolist() == [known.get(each, FREE) for each in ids]
        before = len(known)
        numbers, first = numbering.number(keys_of(ids))
        assert numbers.tolist() == [known.setdefault(each, len(known)) for each in ids]
        assert ids.gather(first).to_list() == list(known)[before:]
