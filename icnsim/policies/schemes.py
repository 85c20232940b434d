"""From a scheme's name and options to the policy objects that serve each router."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic_core import to_json

from icnsim.engine.policy import Policy
from icnsim.engine.state import HOOK_NAMES, TRIGGERS
from icnsim.errors import InputError
from icnsim.names import Options, options_of, parse, validate
from icnsim.plugins import is_built_in
from icnsim.policies.catalogue import PARTS, SCHEMES, parts_of, policy_class
from icnsim.policies.methods import check_signatures, check_spelling, names_used, own_methods
from icnsim.policies.python.bases import Strategy
from icnsim.policies.python.bridge import METHODS, Bridge
from icnsim.settings import Settings

if TYPE_CHECKING:
    from icnsim.engine.network import Network


# Of Python policies. A part's class must define the first of its own.
DECISIONS = {
    "forwarding": ("choose_face", "choose_waypoint", "forward_again"),
    "admission": ("admit", "looks_up"),
    "eviction": ("choose_victim",),
}


class Choice(NamedTuple):
    """One part of a scheme, or the Strategy above its parts, with all its options."""

    name: str
    kind: Any
    options: Options
    overruled: frozenset[str] = frozenset()  # The parts that another class was named for.

    def create(self, part: str) -> Policy:
        kind = self.kind
        if issubclass(kind, Policy):
            policy = kind.create(self.options)
            self._require("choose_victim" if part == "eviction" else None, policy.hooks())
            for name in own_methods(kind).keys() & set(HOOK_NAMES) - set(policy.hooks()):
                raise InputError(f"{kind.__name__}.{name} is not a hook of a compiled {part}")
            check_spelling(kind, (*TRIGGERS, "on_message", "on_timer", *kind.hook_names))
            return policy
        methods = python_hooks(kind)
        self._require(DECISIONS[part][0] if part in DECISIONS else None, methods)
        for other in DECISIONS.keys() - parts_of(kind) if part != "scheme" else ():
            for name in methods & set(DECISIONS[other]):
                raise InputError(
                    f"{kind.__name__}.{name} needs the base icnsim.{other.title()} too"
                )
        check_spelling(kind, METHODS, strict=part == "scheme")
        check_signatures(kind, methods, Strategy)
        methods -= {name for other in self.overruled for name in DECISIONS[other]}
        return Bridge(kind, self.options, part, sorted(methods))

    def _require(self, method: str | None, defined: Collection[str]) -> None:
        if method and method not in defined:
            raise InputError(f"{self.kind.__name__} must define {method}")

    def describe(self) -> dict[str, Any]:
        options = json.loads(to_json(dict(self.options), inf_nan_mode="strings", fallback=repr))
        return {"name": self.name, **options}


def python_hooks(kind: type) -> set[str]:
    """A method that the class's bases do not have is a mere helper if the class calls it."""
    theirs = [base for base in kind.__mro__ if is_built_in(base.__module__)]
    helpers = names_used(kind) - {name for base in theirs for name in vars(base)}
    return own_methods(kind).keys() & set(METHODS) - helpers


def resolve(scheme: str | type, overrides: Mapping[str, str | type | None]) -> dict[str, Choice]:
    """The three parts, and any Strategy as "scheme". An option goes to every one that has it."""
    name, found, given = _find_scheme(scheme)
    fixed = getattr(found, "named_parts", {})  # Of a Strategy that `as_scheme` has made.
    named = {part: overrides.get(part) or given.get(part) or fixed.get(part) for part in PARTS}
    given = {key: value for key, value in given.items() if key not in PARTS}
    if isinstance(found, type):
        if not isinstance(base := getattr(found, "base", None), str | type):
            raise InputError(f"{found.__name__}.base must be a scheme's name, not {base!r}")
        base, defaults, base_options = _find_scheme(base)
        if isinstance(defaults, type):
            raise InputError(f"{name}: its base {base} is a Strategy, so subclass that")
        specs = {part: base_options.pop(part, spec) for part, spec in defaults._asdict().items()}
        specs, given = specs | {"scheme": found}, base_options | given
    else:
        specs = found._asdict()
    choices, known = {}, list(PARTS)
    for part, spec in specs.items():
        label, kind, own = _find(part, named.get(part) or spec)
        label, model = name if part == "scheme" else label, options_of(kind)
        shared = {key: value for key, value in given.items() if key in model.model_fields}
        others = frozenset(other for other, spec in named.items() if spec and other != part)
        overruled = others if not issubclass(kind, Policy) else frozenset()
        choices[part] = Choice(label, kind, validate(model, shared | own, label), overruled)
        known += model.model_fields
    for choice in [c for c in choices.values() if not issubclass(c.kind, Policy)]:
        for part in set(parts_of(choice.kind)) - choice.overruled - {"scheme"}:
            if DECISIONS[part][0] in own_methods(choice.kind):  # It has the bases of several.
                choices[part] = choice
    for key in given:
        if key not in known:
            options = ", ".join(dict.fromkeys(known))
            raise InputError(f"{name}: unknown option {key!r} (options: {options})")
    return choices


def _find_scheme(scheme: str | type) -> tuple[str, Any, dict[str, Any]]:
    if isinstance(scheme, type):
        if parts_of(scheme) != ["scheme"]:
            keys = " or ".join(f"{part}=" for part in parts_of(scheme)) or "a part"
            raise InputError(f"{scheme.__name__} is not an icnsim.Strategy: give it as {keys}")
        return scheme.__name__, scheme, {}
    name, given = parse(scheme)
    for part, registry in PARTS.items():
        if name in registry and name not in SCHEMES:
            raise InputError(f"{name!r} is not a whole scheme: write lru:{part}={name}")
    return name, SCHEMES.find(name), given


def _find(part: str, spec: str | type) -> tuple[str, type, dict[str, Any]]:
    if isinstance(spec, str):
        name, options = parse(spec)
        return name, policy_class(part, name), options
    if parts_of(spec) == ["scheme"] != [part]:
        raise InputError(f"{spec.__name__} is a Strategy: give it as the scheme")
    if part not in parts_of(spec):
        raise InputError(f"{spec.__name__} is not a subclass of icnsim.{part.title()}")
    return spec.__name__, spec, {}


def main_scheme(settings: Settings) -> dict[str, Choice]:
    return resolve(settings.scheme, {part: getattr(settings, part) for part in PARTS})


def router_scheme(settings: Settings, spec: str | type | Mapping[str, Any]) -> dict[str, Choice]:
    """A router's own scheme, or the parts in which it differs from the main one or a named one."""
    given = {"scheme": spec} if isinstance(spec, str | type) else dict(spec)
    for key in given.keys() - {"scheme", *PARTS}:
        raise InputError(f"per_router: unknown key {key!r} (keys: scheme, {', '.join(PARTS)})")
    if "scheme" in given:
        return resolve(given["scheme"], given)
    own, main = resolve("lru", given), main_scheme(settings)
    for part, choice in main.items():
        if not issubclass(choice.kind, Policy):
            main[part] = choice._replace(overruled=choice.overruled | given.keys())
    return main | {part: own[part] for part in given}


def assign(network: Network, settings: Settings) -> dict[Policy, list[int]]:
    """One policy object for each distinct choice, with the routers that it serves."""
    schemes = [main_scheme(settings)]
    scheme_of = [0] * len(network.names)
    for name, spec in settings.per_router.items():
        own = router_scheme(settings, spec)
        if own not in schemes:
            schemes.append(own)
        scheme_of[network.node(name)] = schemes.index(own)
    policies: dict[Policy, list[int]] = {}
    in_use = list(map(_in_use, schemes))
    # A later policy takes over the decisions that it defines, so those in Python come last.
    for is_python, part in product((False, True), (*PARTS, "scheme")):
        choices = [scheme.get(part) for scheme in in_use]
        first = [choices.index(choice) for choice in choices]
        nodes = defaultdict(list)
        for node, scheme in enumerate(scheme_of):
            nodes[first[scheme]].append(node)
        for index, served in nodes.items():
            if (choice := choices[index]) and issubclass(choice.kind, Policy) != is_python:
                policies[choice.create(part)] = served
    return policies


def _in_use(scheme: dict[str, Choice]) -> dict[str, Choice]:
    """A Python class that is named for several parts has one instance at a router."""
    kept: dict[str, Choice] = {}
    for part, choice in scheme.items():
        twins = [p for p, c in scheme.items() if c[1:3] == choice[1:3]]
        if twins[0] == part or issubclass(choice.kind, Policy):
            kept[part] = choice._replace(overruled=choice.overruled - set(twins))
    deciders = [c for p, c in kept.items() if p != "eviction" and "eviction" not in c.overruled]
    if any("choose_victim" in python_hooks(choice.kind) for choice in deciders):
        kept.pop("eviction", None)
    return kept
