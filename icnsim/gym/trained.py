"""A trained agent as a scheme. It decides through the very policy that it was trained on."""

import sys
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

from icnsim.errors import InputError
from icnsim.gym.views import as_part, view_of
from icnsim.policies.agents.base import Observation
from icnsim.policies.python.bases import Strategy

type Function = Callable[[Observation], Any]


def as_scheme(
    agent: Function | Mapping[Hashable, Function],
    env: Any = None,
    *,
    name: str = "agent",
    **options: Any,
) -> type[Strategy]:
    """A scheme in which a function from observation to action decides, or one for each router.

    It sees what it would in `env`, and the other decisions are those of that environment's scheme.
    Without `env`, give `decision` (as for `aec_env`, or "slots") and the options of its view.
    """
    functions = list(agent.values()) if isinstance(agent, Mapping) else [agent]
    if not (functions and all(map(callable, functions))):
        raise InputError("as_scheme: give a function of the observation, or one for each router")
    if "routers" in options:
        raise InputError("as_scheme: to run it at some routers only, give it in per_router")
    if env is None:
        view, parts = view_of(options.pop("decision", "eviction"), options, "as_scheme"), {}
    elif options:
        raise InputError(
            f"as_scheme: the environment sets {min(options)}, so give only one of them"
        )
    elif trained_on := getattr(getattr(env, "unwrapped", None), "trained_on", None):
        view, parts = trained_on
    else:
        raise InputError(f"as_scheme: {env!r} is not one of icnsim's environments")
    if isinstance(agent, Mapping):
        agent = {str(router): function for router, function in agent.items()}
    # As classes of the caller's, they travel to a sweep's workers with the code that they use.
    module = sys._getframe(1).f_globals.get("__name__", "__main__")
    home = {"__module__": module, "__qualname__": f"as_scheme.<locals>.{name}"}
    player = partial(_play_slot if view.decision == "slots" else _play_turn, agent)
    base = parts.pop("scheme", None) or "lru"
    members = home | {"named_parts": parts | as_part(view, player, name, **home)}
    if isinstance(base, type):
        members["named_parts"] = getattr(base, "named_parts", {}) | members["named_parts"]
        return type(name, (base,), members)
    return type(name, (Strategy,), members | {"base": base})


def _play_turn(functions: Any, agent: Any) -> int:
    return _act(functions, agent, agent.node, agent.observation())


def _play_slot(functions: Any, agent: Any) -> dict[int, Any]:
    return {node: _act(functions, agent, node, shown[0]) for node, shown in agent.shown.items()}


def _act(functions: Any, agent: Any, node: int, observation: Observation) -> Any:
    function = functions
    if isinstance(functions, dict):
        router = str(agent.network.names[node])
        if (function := functions.get(router)) is None:
            raise InputError(f"as_scheme: router {router} has no agent (see per_router)")
    return agent.checked(function(observation), node)
