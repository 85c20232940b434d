import numpy as np
import pytest

from icnsim.compiled import Tables, ask, ask_python, native, number, resize, table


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


@pytest.mark.parametrize("row", [-1, 2])
def test_an_index_out_of_bounds_is_raised_through_a_call_by_address(row):
    counter = Counter()
    counter.rows, counter.callee = [3, 4], counter.hook("add")
    with pytest.raises(IndexError):
        native(Counter.add_by_address, Counter)(counter, row)


def test_a_python_callee_answers_or_raises():
    def invert(value):
        return 12 // value

    counter, call = Counter(), native(Counter.call_python, Counter)
    counter.callee = id(invert)
    assert call(counter, 4) == 3
    with pytest.raises(ZeroDivisionError):
        call(counter, 0)
