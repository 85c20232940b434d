"""Connects policies to the routers' hooks, mailboxes and header fields."""

import inspect
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from icnsim.compiled import Tables, number, tell
from icnsim.engine.policy import Policy
from icnsim.engine.state import HOOK_NAMES, PACKET_KINDS, State
from icnsim.errors import InputError
from icnsim.hints import settled

if TYPE_CHECKING:
    from icnsim.engine.network import Network

MOST_CHANNELS = 100


class Both(Tables):
    """A hook that passes a notice on to two others. There is a method for each signature."""

    first, second = number(int), number(int)

    def one(self, net: State, a: int) -> None:
        tell(self.first, net, a)
        tell(self.second, net, a)

    def two(self, net: State, a: int, b: int) -> None:
        tell(self.first, net, a, b)
        tell(self.second, net, a, b)

    def three(self, net: State, a: int, b: int, delay: float) -> None:
        tell(self.first, net, a, b, delay)
        tell(self.second, net, a, b, delay)


def wire(network: Network, policy: Policy, nodes: list[int]) -> None:
    """A later policy takes a decision over from an earlier one, but both get every notice."""
    net = network.net
    for name in set(policy.hooks()) & set(HOOK_NAMES):
        own, column = policy.hook(name), net.hooks[name]
        earlier = np.asarray(column)[nodes]
        column[nodes] = own
        if name.startswith(("on_", "prepare")) and name != "on_offer":
            count = len(inspect.signature(settled(getattr(policy, name))).parameters) - 1
            for hook in set(earlier.tolist()) - {0}:
                both = network.adopt(Both())
                both.first, both.second = hook, own
                joint = both.hook(("one", "two", "three")[count - 1])
                column[np.array(nodes)[earlier == hook]] = joint
    for need in ("learns", "guards_loops"):
        net.nodes[need][nodes] |= getattr(policy, need)
    if policy.guards_loops and not net.timed:
        net.timed = net.fallible = True
        net.on_links = np.zeros(max(len(network.contents), 1))


def open_channels(network: Network, policies: Mapping[Policy, list[int]]) -> None:
    """Policies of one class hear each other's messages."""
    net, talkers = network.net, [policy for policy in policies if "on_message" in policy.hooks()]
    kinds: list[type[Policy]] = list(dict.fromkeys(map(type, talkers)))
    if len(kinds) > MOST_CHANNELS:
        raise InputError(f"at most {MOST_CHANNELS} classes of policy can send messages")
    network.packet_kinds = (*PACKET_KINDS, *(kind.message_kind for kind in kinds))
    net.mailboxes = np.zeros((len(net.nodes), len(kinds)))
    net.message_bytes, net.messages_lost = np.zeros(len(kinds)), np.zeros(len(kinds))
    net.crossings = np.zeros((len(net.faces), len(network.packet_kinds)))
    for policy in talkers:
        policy.message_channel = channel = kinds.index(type(policy))
        net.mailboxes[policies[policy], channel] = policy.hook("on_message")
    for policy in policies:
        if "on_timer" in policy.hooks():
            policy.timer_hook = policy.hook("on_timer")


def lay_headers(network: Network) -> None:
    """Each declared field is a row of `net.headers`, which all objects of its class share."""
    net = network.net
    wanted = {  # Of the engine's own.
        "fresh_until": net.ttl > 0 and network.settings.ttl_from == "origin",
        "lacking_bytes": not net.sized and (network.contents.has_sizes or network.has_own_clients),
    }
    users = [
        (tables, field)
        for tables in network.tables
        for field in tables.tables_per("header")
        if tables is not net or wanted[field.name]
    ]
    fields, old = list(dict.fromkeys(field for _, field in users)), net.headers
    net.headers = np.zeros((len(fields), len(net.packets)), np.int64)
    net.headers[: old.shape[0], : old.shape[1]] = old
    for tables, field in users:
        setattr(tables, field.name, net.headers[fields.index(field)].view(field.dtype))
