import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import icnsim
from icnsim.compiled import Tables, address_of, ask, ask_python, native, number, table


class Counter(Tables):
    total = number(float)
    rows = table(np.int32, per="thing")
    callee = number(int)

    def add(self, row: int) -> int:
        self.total += self.rows[row]
        return self.rows[-1]

    def add_by_address(self, row: int) -> int:
        return ask(self.callee, self, row)

    def call_python(self, value: int) -> int:
        return ask_python(self.callee, value)


def test_python_and_compiled_code_share_fields_as_tables_grow():
    counter, add = Counter(), native(Counter.add, Counter)
    counter.rows = [3, 4]
    assert add(counter, 0) == 4
    counter.resize("thing", 1000)
    assert add(counter, 1) == 0
    assert counter.total == 7


@pytest.mark.parametrize("row", [-1, 2])
def test_an_index_out_of_bounds_is_raised_through_a_call_by_address(row):
    counter = Counter()
    counter.rows, counter.callee = [3, 4], address_of(Counter.add, Counter)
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


def test_the_cache_survives_a_race_and_notices_an_edited_callee(tmp_path, monkeypatch):
    package = tmp_path / "icnsim"
    shutil.copytree(Path(icnsim.__file__).parent / "compiled", package / "compiled")
    (package / "__init__.py").touch()
    callee = "from icnsim.compiled import compiled\n@compiled\ndef value(): return {}\n"
    (package / "callee.py").write_text(callee.format(1))
    (package / "caller.py").write_text(
        "from icnsim.callee import value\ndef call() -> int: return value()\n"
    )
    monkeypatch.setenv("ICNSIM_CACHE_DIR", str(tmp_path / "cache"))
    code = "from icnsim import caller, compiled; print(compiled.native(caller.call)())"

    def start():
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, "-B", "-c", code], cwd=tmp_path, **pipes)

    assert [first.communicate()[0] for first in (start(), start())] == ["1\n", "1\n"]
    assert start().communicate() == ("1\n", "")
    (package / "callee.py").write_text(callee.format(2))
    out, err = start().communicate()
    assert out == "2\n"
    assert "Compiling" in err
