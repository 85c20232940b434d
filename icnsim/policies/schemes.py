"""From a scheme's name and options to the policy objects that serve each router."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic_core import to_json

from icnsim.engine.policy import Policy
from icnsim.errors import InputError
from icnsim.names import Options, options_of, parse, validate
from icnsim.policies.catalogue import PARTS, SCHEMES, policy_class
from icnsim.settings import Settings

if TYPE_CHECKING:
    from icnsim.engine.network import Network


class Choice(NamedTuple):
    """One part of a scheme, with all its options."""

    name: str
    kind: Any
    options: Options

    def create(self) -> Policy:
        if issubclass(self.kind, Policy):
            return self.kind(self.options)
        return self.kind.adapter(self.kind, self.options)

    def describe(self) -> dict[str, Any]:
        options = json.loads(to_json(dict(self.options), inf_nan_mode="strings", fallback=repr))
        return {"name": self.name, **options}


def resolve(scheme: str, overrides: Mapping[str, str | type | None]) -> dict[str, Choice]:
    """The three parts. Each of the scheme's options goes to every part that has it."""
    name, given = parse(scheme)
    for part, registry in PARTS.items():
        if name in registry and name not in SCHEMES:
            raise InputError(f"{name!r} is not a whole scheme: write lru:{part}={name}")
    defaults = SCHEMES.find(name)._asdict()
    specs = {part: given.pop(part, default) for part, default in defaults.items()}
    choices, known = {}, list(PARTS)
    for part, spec in specs.items():
        label, kind, own = _find(part, overrides.get(part) or spec)
        model = options_of(kind)
        shared = {key: value for key, value in given.items() if key in model.model_fields}
        choices[part] = Choice(label, kind, validate(model, shared | own, label))
        known += model.model_fields
    for key in given:
        if key not in known:
            options = ", ".join(dict.fromkeys(known))
            raise InputError(f"{name}: unknown option {key!r} (options: {options})")
    return choices


def _find(part: str, spec: str | type) -> tuple[str, type, dict[str, Any]]:
    if isinstance(spec, str):
        name, options = parse(spec)
        return name, policy_class(part, name), options
    if getattr(spec, "part", None) != part:
        raise InputError(f"{spec.__name__} is not a subclass of icnsim.{part.title()}")
    return spec.__name__, spec, {}


def main_scheme(settings: Settings) -> dict[str, Choice]:
    return resolve(settings.scheme, {part: getattr(settings, part) for part in PARTS})


def router_scheme(settings: Settings, spec: str | Mapping[str, Any]) -> dict[str, Choice]:
    """A router's own scheme, or the parts in which it differs from the main one or a named one."""
    given = {"scheme": spec} if isinstance(spec, str) else dict(spec)
    for key in given.keys() - {"scheme", *PARTS}:
        raise InputError(f"per_router: unknown key {key!r} (keys: scheme, {', '.join(PARTS)})")
    if "scheme" in given:
        return resolve(str(given["scheme"]), given)
    own = resolve("lru", given)
    return main_scheme(settings) | {part: own[part] for part in given}


def assign(network: "Network", settings: Settings) -> dict[Policy, list[int]]:
    """One policy object for each distinct choice, with the routers that it serves."""
    schemes = [main_scheme(settings)]
    scheme_of = [0] * len(network.names)
    for name, spec in settings.per_router.items():
        own = router_scheme(settings, spec)
        if own not in schemes:
            schemes.append(own)
        scheme_of[network.node(name)] = schemes.index(own)
    policies: dict[Policy, list[int]] = {}
    for part in PARTS:
        choices = [scheme[part] for scheme in schemes]
        first = [choices.index(choice) for choice in choices]
        nodes = defaultdict(list)
        for node, scheme in enumerate(scheme_of):
            nodes[first[scheme]].append(node)
        policies |= {choices[index].create(): served for index, served in nodes.items()}
    return policies
