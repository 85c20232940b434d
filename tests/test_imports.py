import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

import icnsim
from icnsim.compiled.cache import _imports

ROOT = Path(icnsim.__file__).parent


def imported_by(*words):
    command = [sys.executable, "-X", "importtime", "-m", "icnsim", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT.parent)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    found = imported_by("balance", "--help")
    assert "typer" in found and not found & {"numpy", "polars", "networkx", "numba", "jax"}


def test_listing_the_verbs_needs_no_settings():
    assert "pydantic" not in imported_by("--help")


def test_a_run_imports_nothing_of_studies():
    found = imported_by("run", "thesis", "zipf:requests=9")
    assert "numba" in found and not found & {"icnsim.study", "scipy.sparse", "scipy.special"}


@pytest.mark.parametrize("package", [icnsim, icnsim.balancer, icnsim.control])
def test_the_names_that_type_checkers_see_are_those_that_a_package_gives(package):
    tree = ast.parse(Path(package.__file__).read_text())
    typed = _imports(next(node for node in tree.body if isinstance(node, ast.If)).body)
    assert sorted(name.rpartition(".")[2] for name in typed) == package.__all__
    assert all(callable(vars(package)[name]) for name in package.__all__)
    assert not hasattr(package, "absent")


def test_imports_form_no_circle():
    paths = {
        ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in ROOT.rglob("*.py")
    }
    needs = {
        module: {
            name if name in paths else name.rpartition(".")[0]
            for scope in ast.walk(ast.parse(path.read_bytes()))
            if isinstance(scope, ast.Module | ast.FunctionDef)
            for name in _imports(scope.body)
        }
        for module, path in paths.items()
    }
    assert set(graphlib.TopologicalSorter(needs).static_order()) >= paths.keys()
