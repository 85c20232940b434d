"""Links and nodes that go down and come up. Routes are repaired everywhere at once."""

from typing import TYPE_CHECKING

import numpy as np

from icnsim.compiled import native, tell
from icnsim.engine.pit import UNSENT
from icnsim.engine.recovery import repair
from icnsim.engine.routes import find_routes
from icnsim.engine.state import State
from icnsim.engine.store import evict

if TYPE_CHECKING:
    from icnsim.engine.network import Network


def set_link(network: Network, face: int, up: bool) -> None:
    faces = network.net.faces
    faces["link_up"][[face, faces["reverse"][face]]] = up
    _reroute(network)


def set_node(network: Network, node: int, up: bool) -> None:
    """A router that fails loses its cache and its pending requests."""
    net = network.net
    net.nodes["up"][node] = up
    _reroute(network)
    if not up:
        for entry in np.flatnonzero(net.entries["cached"] & (net.entries["node"] == node)):
            network.call(native(evict), int(entry))


def _reroute(network: Network) -> None:
    net, faces, up = network.net, network.net.faces, network.net.nodes["up"]
    net.fallible, net.epoch, before = True, net.epoch + 1, faces["up"].copy()
    faces["up"] = faces["link_up"] & up[faces["node"]] & up[faces["peer"]]
    if native(find_routes)(net):
        for callback in network.on_reroute:
            network.call(lambda net, callback=callback: callback())
    turned = [pit for pit in network.open_pits().tolist() if network.call(native(repair), pit)]
    # To wait behind an Interest that is going the wrong way could close a circle of waits.
    pits = network.open_pits()
    contents = net.entries["content"][net.pits["entry"][pits]]
    net.pits["budget"][pits[np.isin(contents, contents[np.isin(pits, turned)])]] = UNSENT
    if net.hooks["on_link"].any():
        for face in np.flatnonzero(faces["up"] != before).tolist():
            network.call(native(tell_of_link), face)


def tell_of_link(net: State, face: int) -> None:
    if net.hooks[net.faces[face].node].on_link:
        tell(net.hooks[net.faces[face].node].on_link, net, face)
