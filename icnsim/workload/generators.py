"""Synthetic workloads. A longer run begins with the same requests as a shorter one."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from pydantic import create_model

from icnsim.errors import InputError
from icnsim.names import Registry, options_of, parse, validate
from icnsim.workload.churn import churn
from icnsim.workload.shapes import Shape, lasting
from icnsim.workload.stream import Workload
from icnsim.workload.video import video
from icnsim.workload.zipf import flash, pollution, scan, zipf


def generate(spec: str, seed: int) -> Workload:
    """From `name:key=value,...`, with the generator's own options and those of `Shape`."""
    if seed < 0:
        raise InputError(f"the seed {seed} is negative")
    name, given = parse(spec)
    generator = GENERATORS.find(name)
    shape = validate(_all_options(generator), given, name)
    options = {key: getattr(shape, key) for key in options_of(generator).model_fields}

    def sized(requests: int | None = None) -> Workload:
        made = generator(seed, **options | ({"requests": requests} if requests else {}))
        open_ended = "requests" in options and "requests" not in given
        return replace(shape.apply(replace(made, name=spec)), longer=sized if open_ended else None)

    if shape.until_s is None:
        return sized()
    if "requests" in given or "requests" not in options:
        raise InputError(f"{spec}: its length is set already, so it takes no until_s")
    return lasting(sized, shape.until_s)


@cache
def _all_options(generator: Callable[..., Workload]) -> type[Shape]:
    """A generator may have its own default for an option of `Shape`."""
    own = options_of(generator).model_fields
    fields: dict = {name: (field.annotation, field) for name, field in own.items()}
    return create_model("Options", __base__=Shape, **fields)


GENERATORS = Registry[Callable[..., Workload]](
    "workload",
    {
        "zipf": zipf,
        "churn": churn,
        "flash": flash,
        "scan": scan,
        "pollution": pollution,
        "video": video,
    },
)
