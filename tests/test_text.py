import pytest

from icnsim.text import in_columns, in_narrow_columns, plain

TEXTS = ["1e5", "007", " 1.50", "True", "[b]x[/b]", plain("\x01"), plain("\x1b[31m\n")]


@pytest.mark.parametrize("lay_out", [in_columns, in_narrow_columns])
@pytest.mark.parametrize("text", TEXTS)
def test_a_cell_stays_as_it_is_written(lay_out, text):
    _, _, row = lay_out(["a", "b"], [[text, text]], 1).splitlines()
    assert row.startswith(text) and row.endswith(text) and row.count(text) == 2


def test_a_table_may_have_no_rows():
    assert in_columns(["a", "b"], []).split()[:2] == ["a", "b"]
