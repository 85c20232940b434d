"""From a user's options to an agent's view, and to a class that a simulation takes as a part."""

from collections.abc import Mapping
from typing import Any, ClassVar

from icnsim.engine.policy import Policy
from icnsim.errors import InputError
from icnsim.names import validate
from icnsim.policies.agents.base import Player, View
from icnsim.policies.agents.slots import SlotAgent
from icnsim.policies.agents.turns import AdmissionAgent, EvictionAgent, ForwardingAgent

AGENTS: dict[str, Any] = {
    "eviction": EvictionAgent,
    "admission": AdmissionAgent,
    "forwarding": ForwardingAgent,
    "slots": SlotAgent,
}
# Each decision's options, with defaults that give the same shape on any network.
OPTIONS: dict[str, dict[str, Any]] = {
    "eviction": {"candidates": 16, "oldest": 1, "scaled": False},
    "admission": {"scaled": False},
    "forwarding": {"candidates": 16, "scaled": False},
    "slots": {"candidates": 200, "slot_s": 10.0, "scaled": False},
}
KEYS = {key for options in OPTIONS.values() for key in options}


def view_of(decision: Any, given: Mapping[str, Any], owner: str) -> View:
    validate(View, {"decision": decision, "candidates": None}, owner)
    known = OPTIONS[decision]
    for key in sorted(given.keys() - known.keys()):
        raise InputError(f"{owner}: {decision} has no option {key!r} (options: {', '.join(known)})")
    return validate(View, {"decision": decision, "candidates": None, **known, **given}, owner)


class Maker(Policy):
    """Stands for an agent with its view and player. The agents' own classes compile only once."""

    hook_names = ()
    view: ClassVar[View]
    player: ClassVar[Player]

    @classmethod
    def create(cls, options: Any) -> Policy:
        return AGENTS[cls.view.decision](cls.view, cls.player)


def as_part(view: View, player: Player, name: str, **more: Any) -> dict[str, type]:
    """The setting that puts the agent in charge, such as {"eviction": a class}."""
    part = AGENTS[view.decision].part
    members = {"part": part, "view": view, "player": staticmethod(player), "__module__": __name__}
    return {part: type(name, (Maker,), members | more)}
