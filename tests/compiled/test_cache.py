"""The compile cache, tried on a package that has little else."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import icnsim

CALLEE = "from icnsim.compiled import compiled\n@compiled\ndef value(): return {}\n"
IMPORTS = {
    "a": ("from icnsim.a import value", "value"),
    "b": ("from icnsim import (\n    b,\n)", "b.value"),
    "c": ("import math, icnsim.c as other", "other.value"),
    "d": ("try:\n    from icnsim import d\nfinally:\n    pass", "d.value"),
}


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts a program that prints what compiled callers of these callees return."""
    package = tmp_path / "icnsim"
    shutil.copytree(Path(icnsim.__file__).parent / "compiled", package / "compiled")
    for name in ("errors.py", "hints.py", "plugins.py"):
        shutil.copy(Path(icnsim.__file__).with_name(name), package)
    (package / "__init__.py").touch()
    for name, (statement, callee) in IMPORTS.items():
        (package / f"{name}.py").write_text(CALLEE.format(1))
        (package / f"to_{name}.py").write_text(f"{statement}\ndef call() -> int: return {callee}()")
    monkeypatch.setenv("ICNSIM_CACHE_DIR", str(tmp_path / "cache"))

    def start(callees="a", before=""):
        code = f"{before}\nfrom icnsim.compiled import native\n" + "".join(
            f"from icnsim import to_{name}; print(native(to_{name}.call)(), end='')\n"
            for name in callees
        )
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, "-B", "-c", code], cwd=tmp_path, **pipes)

    return start


def test_it_survives_a_race(start):
    assert [first.communicate()[0] for first in (start(), start())] == ["1", "1"]
    assert start().communicate()[0] == "1"


def test_an_edited_callee_is_noticed_however_it_is_imported(start, tmp_path):
    assert start(IMPORTS).communicate()[0] == "1111"
    for name in IMPORTS:
        (tmp_path / "icnsim" / f"{name}.py").write_text(CALLEE.format(2))
    assert start(IMPORTS).communicate()[0] == "2222"


def test_damage_heals(start, tmp_path):
    start(IMPORTS).communicate()
    damages = [
        ("*/*.nbc", lambda data: data[:100]),
        ("*/*.nbi", lambda data: b""),
        ("*/*.nbc", lambda data: data[:200] + bytes(500) + data[700:]),
        ("seal", lambda data: b""),
    ]
    for folder, (pattern, damage) in zip((tmp_path / "cache").iterdir(), damages, strict=True):
        (file,) = folder.glob(pattern)
        file.write_bytes(damage(file.read_bytes()))
    out, err = start(IMPORTS).communicate()
    assert (out, err.startswith("Compiling")) == ("1111", True)
    assert start(IMPORTS).communicate() == ("1111", "")


def test_a_full_disk_costs_only_the_keeping(start):
    small = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    out, err = start(before=small).communicate()
    assert (out, "cannot be kept" in err, "Traceback" in err) == ("1", True, False)
    assert start().communicate()[0] == "1"


def test_ctrl_c_in_a_callback_of_the_compiler_stops_it_and_keeps_nothing(start):
    press = """
import signal
from numba.core.codegen import JITCodeLibrary as Library
signal.signal(signal.SIGINT, signal.default_int_handler)
hook = Library._object_compiled_hook
def pressing(module, code):
    if module.name == "call":
        signal.raise_signal(signal.SIGINT)
    hook(module, code)
Library._object_compiled_hook = staticmethod(pressing)
"""
    out, err = start(before=press).communicate()
    assert (out, err.split()[-1], "ignored" in err) == ("", "KeyboardInterrupt", False)
    assert start().communicate()[0] == "1"
