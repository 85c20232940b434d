import numpy as np
import pytest

from icnsim.compiled import Tables, ask, ask_python, native, number, resize, table
from icnsim.compiled.vectors import above_log2, scramble, without_lowest_bit


class Counter(Tables):
    total = number(float)
    rows = table(np.int32, per="thing")
    callee = number(int)

    def add(self, row: int) -> int:
        self.total += self.rows[row]
        return self.rows[-1]

    def add_by_address(self, row: int) -> int:
        return ask(self.callee, row)

    def call_python(self, value: int) -> int:
        return ask_python(self.callee, value)


def test_python_and_compiled_code_share_fields_as_tables_grow():
    counter, add = Counter(), native(Counter.add, Counter)
    counter.rows = [3, 4]
    assert add(counter, 0) == 4
    resize([counter], 1000, "thing")
    assert add(counter, 1) == 0
    assert counter.total == 7


def test_a_table_refuses_an_array_of_other_dimensions():
    for owner, name in ((Counter(), "rows"), (Notes(), "sums")):
        with pytest.raises(ValueError, match=f"{name} is declared with ndim=1"):
            setattr(owner, name, np.zeros((4, 3)))


class Notes(Tables):
    flags = table(np.bool_, per="entry")
    sums = table(np.float64, per="entry")

    def mark(self, row: int) -> None:
        self.flags[row] = True
        self.sums[row] += row


def test_tables_of_several_owners_share_a_block_and_keep_their_rows_as_it_grows():
    owners, mark, lengths = [Notes()], native(Notes.mark, Notes), (3, 10, 500, 100_000)
    for rows in lengths:
        resize(owners, rows, "entry")
        mark(owners[0], rows - 1)
        if len(owners) == 1:
            owners.append(Notes())
    first, second = owners
    assert (
        np.flatnonzero(first.flags).tolist()
        == first.sums[first.flags].tolist()
        == [2, 9, 499, 99_999]
    )
    assert not second.flags.any() and not second.sums.any()
    addresses = [array.ctypes.data for one in owners for array in (one.flags, one.sums)]
    assert max(addresses) - min(addresses) < first.sums.strides[0] == 24


@pytest.mark.parametrize("row", [-1, 2])
def test_an_index_out_of_bounds_is_raised_through_a_call_by_address(row):
    counter = Counter()
    counter.rows, counter.callee = [3, 4], counter.hook("add")
    with pytest.raises(IndexError):
        native(Counter.add_by_address, Counter)(counter, row)


def scrambled(key: int) -> int:
    return scramble(key)


def rest(word: int) -> int:
    return without_lowest_bit(word)


def test_hashes_and_bits_hold_where_signed_arithmetic_would_wrap():
    for key in (0, 7, 2**31 - 1, 2**62):
        assert native(scrambled)(key) == (key * 0x2545F4914F6CDD1D) % 2**64 >> 30
    assert [native(rest)(word) for word in (12, -(2**63), 1 - 2**63)] == [8, 0, -(2**63)]


def above(x: float) -> float:
    return above_log2(x)


def test_the_bound_on_a_logarithm_is_above_it_and_near():
    numbers = 10 ** np.random.default_rng(0).uniform(-37, 37, 5000)
    excess = np.array([*map(native(above), numbers)]) - np.log2(numbers)
    assert 0.01 < excess.min() < excess.max() < 0.11


def test_a_python_callee_answers_or_raises():
    def invert(value):
        return 12 // value

    counter, call = Counter(), native(Counter.call_python, Counter)
    counter.callee = id(invert)
    assert call(counter, 4) == 3
    with pytest.raises(ZeroDivisionError):
        call(counter, 0)
