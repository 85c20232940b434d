"""From what a user asks for to every option of one run."""

from importlib.metadata import version
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from icnsim.balancer.base import Balancer
from icnsim.balancer.catalogue import BALANCERS, DETERMINISTIC, EVICTIONS, checked
from icnsim.balancer.events import Workload
from icnsim.balancer.settings import PRESETS, Settings
from icnsim.balancer.workloads import WorkloadSource, is_generated, load_workload
from icnsim.errors import InputError
from icnsim.names import options_of, parse, validate

MOST_SWEEPS = 10**7


class Plan(NamedTuple):
    workload: Workload
    name: str
    balancer: type[Balancer]
    options: dict[str, Any]
    settings: Settings
    stochastic: bool  # Whether another seed can change the result.

    def notes(self) -> list[str]:
        settings, end_s = self.settings, self.workload.duration_s
        starts = [*(o.from_s for o in settings.outages), *(s.at_s for s in settings.scaling)]
        late = [
            f"the change at {start_s:g} s has no effect, since the run ends at {end_s:g} s"
            for start_s in starts
            if start_s > end_s
        ]
        return [
            *self.workload.notes,
            settings.describe(),
            f"eviction is {settings.eviction}",
            *late,
        ]

    def config(self) -> dict[str, Any]:
        return {
            "workload": self.workload.name,
            "balancer": {"name": self.name, **to_jsonable_python(self.options, fallback=str)},
            **self.settings.model_dump(mode="json"),
            "version": version("icnsim"),
        }


def follows_paper(source: WorkloadSource) -> bool:
    name = source.name if isinstance(source, Workload) else source
    return isinstance(name, str) and name.partition(":")[0] == "paper"


def plan(source: WorkloadSource, balancer: str | type[Balancer], given: dict[str, Any]) -> Plan:
    """An option may be the balancer's or the cluster's, and one in the balancer's name wins."""
    name, inline = (
        parse(balancer) if isinstance(balancer, str) else (checked(balancer).__name__, {})
    )
    kind: Any = BALANCERS.find(name) if isinstance(balancer, str) else balancer
    given, model = given | inline, options_of(kind)
    if "seed" in inline:
        raise InputError(f"{name}: all balancers share one seed, so give it outside the name")
    for key in sorted(model.model_fields.keys() & Settings.model_fields.keys()):
        raise InputError(
            f"{name}: {key} is an option of the cluster: rename yours, or read"
            f" self.cluster.settings.{key}"
        )
    known = [*model.model_fields, *Settings.model_fields]
    for key in sorted(given.keys() - set(known)):
        raise InputError(f"{name}: unknown option {key!r} (options: {', '.join(known)})")
    options = validate(
        model, {key: given.pop(key) for key in model.model_fields if key in given}, name
    )

    rules = str(given.get("rules", "paper" if follows_paper(source) else "safe"))
    evicts = kind.choose_victim is not Balancer.choose_victim
    defaults = {
        "rules": rules,
        **PRESETS.get(rules, {}),
        "eviction": "own" if evicts else kind.default_eviction,
    }
    if kind.oracle and evicts:
        given.pop("eviction", None)  # A bound stays a bound when a table's rivals get a rule.
    settings = validate(Settings, defaults | given, name)
    if EVICTIONS.find(settings.eviction) is None and not evicts:
        raise InputError(f"{name}: eviction=own needs a balancer that chooses victims")

    workload = load_workload(source, settings.seed)
    if not settings.dirty_only and workload.duration_s / settings.sweep_s > MOST_SWEEPS:
        raise InputError(
            f"{workload.name}: {workload.duration_s:,.0f} s is more than {MOST_SWEEPS:,} sweeps;"
            " check that times are in seconds, or raise sweep_s"
        )
    fixed = {kind, EVICTIONS[settings.eviction] or kind} <= DETERMINISTIC
    return Plan(workload, name, kind, dict(options), settings, is_generated(source) or not fixed)
