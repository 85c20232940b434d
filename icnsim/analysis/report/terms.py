"""What the page says of a study's figures and settings."""

import inspect
import json
import tomllib
from collections.abc import Iterator, Mapping
from importlib.resources import files
from typing import Any

from icnsim.names import options_of
from icnsim.settings import Settings
from icnsim.text import plain
from icnsim.workload.generators import GENERATORS

TERMS = tomllib.loads(files(__package__).joinpath("terms.toml").read_text("utf-8"))


def settings(config: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    """Each that has a value, with its meaning. A generated workload's options follow it."""
    fields, generators = Settings.model_fields, GENERATORS
    if "balancer" in config:
        from icnsim.balancer import settings as cluster
        from icnsim.balancer import workloads

        fields, generators = cluster.Settings.model_fields, workloads.GENERATORS  # type: ignore[assignment]
    lines = []
    for key, value in config.items():
        if key == "workload" and isinstance(value, str):
            lines += [line for part in value.split(" + ") for line in _workload(part, generators)]
        elif value not in (None, [], {}):
            lines.append(
                (plain(key), _text(value), (key in fields and fields[key].description) or "")
            )
    return lines


def _workload(source: str, generators: Mapping[str, Any]) -> Iterator[tuple[str, str, str]]:
    name, _, rest = source.partition(":")
    if not (generator := generators.get(name.rpartition("=")[2])):
        yield "workload", plain(source), ""
        return
    given = dict(item.partition("=")[::2] for item in rest.split(",") if item)
    yield "workload", plain(source), (inspect.getdoc(generator) or "").partition("\n\n")[0]
    usual = {key: field.default for key, field in options_of(generator).model_fields.items()}
    usual.pop("requests", None)  # A run may choose its own length.
    for key, value in (usual | given).items():
        if value is not None:
            yield f"workload.{plain(key)}", _text(value), TERMS["workload"].get(key, "")


def _text(value: Any) -> str:
    if isinstance(value, dict) and "name" in value:
        options = [f"{key}={_text(own)}" for key, own in value.items() if key != "name"]
        return plain(", ".join([str(value["name"]), *options]))
    return plain(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
