"""What holds throughout a run, so that its loop can do without the rest."""

from typing import TYPE_CHECKING

import numpy as np

from icnsim.compiled.specialising import Method
from icnsim.compiled.tables import ENTRY_BLOCK
from icnsim.engine.state import HOOK_NAMES, State
from icnsim.plugins import is_built_in

if TYPE_CHECKING:
    from icnsim.engine.network import Network


def facts_of(network: Network) -> dict[str, int | Method]:
    """They hold until a link or node fails, or the tables of entries are laid out anew."""
    return {**_settings(network.net), **_sole_methods(network), **_entry_bytes(network)}


def _settings(net: State) -> dict[str, int]:
    """Of all that is `fixed`: each flag, and whatever is zero or empty."""
    facts: dict[str, int] = {}
    for name, field in net.fields.items():
        value = getattr(net, name)
        if isinstance(field.fixed, tuple):
            facts |= {column: 0 for column in field.fixed if not value[column].any()}
        elif field.fixed:
            value = len(value) if isinstance(value, np.ndarray) else value
            if value is True or not value:
                facts[name] = int(value)
    return facts


def _sole_methods(network: Network) -> dict[str, Method]:
    """Of icnsim's own policies. With a user's code in it, the loop could not be kept on disk."""
    methods = {
        tables.hook(name): Method(type(tables), name)
        for tables in network.tables
        if is_built_in(type(tables).__module__)
        for name in tables.hooked()
    }
    facts = {}
    for name in HOOK_NAMES:
        found = {methods.get(hook) for hook in np.unique(network.net.hooks[name]).tolist() if hook}
        if len(found) == 1 and (method := found.pop()):
            facts[f"{name}.method"] = method
    return facts


def _entry_bytes(network: Network) -> dict[str, int]:
    arrays = (
        getattr(tables, name)
        for tables in network.tables
        for name, field in tables.fields.items()
        if getattr(field, "block", None) == ENTRY_BLOCK
    )
    strides = {array.strides[0] for array in arrays if len(array)}
    return {ENTRY_BLOCK.name: strides.pop()} if len(strides) == 1 else {}
