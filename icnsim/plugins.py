"""Imports the modules that a user names. Nothing else ever causes an import."""

import importlib
import importlib.util
import sys
from collections.abc import Iterable
from pathlib import Path

from icnsim.errors import InputError


def is_built_in(module: str) -> bool:
    """Whether the module of this name is icnsim's own, and not a user's."""
    return module.startswith("icnsim.")


def load_plugins(plugins: Iterable[str]) -> None:
    """Each is a `.py` file, or a module that is installed or lies in the working directory."""
    for plugin in plugins:
        path = Path(plugin)
        is_file = path.suffix == ".py"
        folder, module = (path.parent, path.stem) if is_file else (Path(), plugin)
        if str(folder.resolve()) not in sys.path:
            sys.path.append(str(folder.resolve()))
        top = module.partition(".")[0]
        found = importlib.util.find_spec(top) if top else None
        if found is None or (is_file and not path.is_file()):
            raise InputError(f"plugin {plugin!r} was not found")
        if is_file and Path(found.origin or "").resolve() != path.resolve():
            raise InputError(f"plugin {plugin!r} has the name of another module: rename it")
        try:
            importlib.import_module(module)
        except ModuleNotFoundError as error:
            if not f"{module}.".startswith(f"{error.name}."):
                raise
            raise InputError(f"plugin {plugin!r} was not found") from None
