"""The command that repeats a stored run, from its resolved configuration."""

import os
import shlex
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from icnsim.analysis.runs import Row
from icnsim.errors import InputError
from icnsim.names import options_of
from icnsim.policies.catalogue import PARTS, policy_class
from icnsim.policies.schemes import resolve
from icnsim.settings import Settings
from icnsim.study.own_policies import is_own
from icnsim.topology import topology_files
from icnsim.workload import workload_files

PLUGIN = "YOUR_FILE.py"
Config = Mapping[str, Any]


class Command(NamedTuple):
    text: str  # For a POSIX shell. It is empty where no command can repeat the run.
    remark: str


class Line:
    """A command as it is put together."""

    def __init__(self, *words: str) -> None:
        self.words = ["icnsim", *(f"./{word}" if word[:1] == "-" else word for word in words)]
        self.own: list[str] = []  # The user's classes.
        self.remarks: list[str] = []
        self.objects: list[str] = []  # What only Python can give.

    def add(self, option: str, *value: Any) -> None:
        self.words += ["--" + option.replace("_", "-"), *map(_spelled, value)]

    def named(self, described: Config, kind: Any = None, **more: Any) -> str:
        """`name:key=value,...`, without the options that are at `kind`'s defaults."""
        name, usual = described["name"], dict(_defaults(kind)) if kind else {}
        options = {key: v for key, v in described.items() if key != "name" and v != usual.get(key)}
        if gone := kind and ", ".join(key for key in options if key not in usual):
            self.remarks.append(f"It needs the icnsim that made the run: {name} now has no {gone}.")
        return f"{name}:{_pairs(options | more)}".removesuffix(":")

    def changed(self, config: Config, kind: Any, *skipped: str) -> dict[str, Any]:
        """The settings that are not at their defaults."""
        usual = {key: default for key, default in _defaults(kind) if key not in skipped}
        if not usual.keys() <= config.keys():
            self.remarks.append("An earlier icnsim made this run, so its figures may differ now.")
        return {key: config[key] for key in usual if config.get(key) not in (usual[key], None)}


def command(row: Row) -> Command:
    config = row.runs[0].summary.get("config") or {}
    scenario = next((make for keys, make in SCENARIOS if keys <= config.keys()), None)
    if not scenario:
        return Command("", "Only the study itself repeats a scenario of your own.")
    line = scenario(config)
    if line.objects:
        objects = " and ".join(line.objects)
        return Command("", f"No command repeats this row: its {objects} came from Python or moved.")
    if line.own:
        line.add("plugin", PLUGIN)
    line.add("seed", config["seed"])
    seeds = ", ".join(str(run.seed) for run in row.runs)
    remarks = [f"The row is the mean over seeds {seeds}."] * (len(row.runs) > 1)
    remarks += line.remarks
    remarks += [f"{PLUGIN} must register your class under the name {name}." for name in line.own]
    return Command(shlex.join(line.words), " ".join(remarks))


def _network(config: Config) -> Line:
    line = Line("run", config["topology"], config["workload"])
    for key, files in (("topology", topology_files), ("workload", workload_files)):
        if key in config.get("from_python", ()):
            line.objects.append(key)
            continue
        try:
            files(config[key])
        except InputError:
            if not os.path.splitext(config[key])[1] and "/" not in config[key]:  # noqa: PTH122
                line.objects.append(key)
    _scheme(config, line)
    for key, value in line.changed(config, Settings, "scheme", *PARTS, "seed", "features").items():
        if key == "per_router" and all(isinstance(scheme, str) for scheme in value.values()):
            for router, scheme in value.items():
                line.add("router", f"{router}={scheme}")
        elif key == "preload":
            for router, ids in value.items():
                line.add(key, f"{router}={','.join(map(str, ids))}")
        elif key == "outages":
            for outage in value:
                line.add("outage", _pairs(outage))
        elif key in ("per_router", "processes") or (key == "engine" and value != "processes"):
            line.objects.append(key)
        else:
            line.add(key, *[value] * (value is not True))
    if config["features"] or "churn" in config["workload"]:  # It brings its own.
        line.add("features", ",".join(config["features"]))
    return line


def _scheme(config: Config, line: Line) -> None:
    """The scheme, and each part that is not as the scheme alone would have it."""
    scheme = config["scheme"]
    if isinstance(scheme, dict):
        line.own.append(scheme["name"])
        scheme = line.named(scheme)
    try:
        usual, unknown = resolve(scheme, {}), False
    except InputError:  # It names a class that this process does not know.
        usual, unknown = resolve("lru", {}), isinstance(config["scheme"], dict)
    line.add("scheme", scheme)
    for part, registry in PARTS.items():
        name = config[part]["name"]
        kind = policy_class(part, name) if name in registry else None
        if kind is None or is_own(kind):
            line.own.append(name)
        if config[part] != usual[part].describe():
            line.add(part, line.named(config[part], kind))
            line.remarks += [f"Leave out --{part} if it comes from your class's base."] * unknown


def _balancer(config: Config) -> Line:
    from icnsim.balancer.catalogue import BALANCERS
    from icnsim.balancer.settings import PRESETS, Settings

    name, line = config["balancer"]["name"], Line("balance", config["workload"])
    kind = BALANCERS.get(name)
    line.own += [name] * (kind is None or is_own(kind))
    implied = [key for key, value in PRESETS[config["rules"]].items() if config[key] == value]
    settings = line.changed(config, Settings, "seed", *implied)
    for key, flag in (("outages", "outage"), ("scaling", "scale")):
        for step in settings.pop(key, ()):
            line.add(flag, _pairs(step))
    line.add("balancer", line.named(config["balancer"], kind, **settings))
    return line


def _control(config: Config) -> Line:
    from icnsim.control.experiment import AGENTS, TASKS

    line = Line("control")
    line.words.append(line.named(config["task"], TASKS.get(config["task"]["name"])))
    line.add("agent", line.named(config["agent"], AGENTS.get(config["agent"]["name"])))
    line.add("episodes", config["episodes"])
    line.add("seeds", 1)
    return line


SCENARIOS = (
    ({"topology", "workload", "scheme", "features", *PARTS, "seed"}, _network),
    ({"balancer", "workload", "rules", "seed"}, _balancer),
    ({"task", "agent", "episodes", "seed"}, _control),
)


def _defaults(kind: Any) -> Iterator[tuple[str, Any]]:
    model = kind if hasattr(kind, "model_fields") else options_of(kind)
    for key, field in model.model_fields.items():
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        yield key, to_jsonable_python(default, fallback=repr)


def _pairs(options: Config) -> str:
    return ",".join(f"{key}={_spelled(v)}" for key, v in options.items() if v is not None)


def _spelled(value: Any) -> str:
    if isinstance(value, list):
        return "x".join(map(_spelled, value))
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value).lower() if isinstance(value, bool) else str(value)
