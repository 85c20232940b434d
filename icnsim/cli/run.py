"""`icnsim run`."""

from typing import Annotated, Any

import typer

from icnsim.analysis.result import Result
from icnsim.cli.options import Json, Plugins, with_settings
from icnsim.cli.output import print_json, print_notes, print_table, progress_bar
from icnsim.plugins import load_plugins
from icnsim.policies.catalogue import PARTS
from icnsim.simulation import Simulation, settle

SHOWN = (
    *("requests", "cache_hits", "custodian_hits", "aggregated", "failed"),
    *("hit_ratio", "byte_hit_ratio", "custodian_load"),
    *("mean_delay_ms", "p50_delay_ms", "p95_delay_ms", "p99_delay_ms"),
    *("mean_hops", "mean_pit_entries"),
)


@with_settings
def run(
    topology: Annotated[str, typer.Argument(help="A file, or a name such as topozoo/Geant2012.")],
    workload: Annotated[str, typer.Argument(help="A file, or a name such as zipf:alpha=0.9.")],
    save_networks: Annotated[
        str | None, typer.Option(metavar="FILE", help="Save a deep-q scheme's trained networks.")
    ] = None,
    plugin: Plugins = None,
    json: Json = False,
    **settings: Any,
) -> None:
    """Simulate one scheme."""
    with progress_bar("Simulating") as progress:
        load_plugins(plugin or ())
        simulation = Simulation(topology, workload, **settings)
        if save_networks:
            simulation.check_saving(save_networks)
        simulation, result = settle(simulation, progress)
    try:
        _print(result, json)
    finally:  # Neither a closed pipe nor a full disk may cost the other half.
        if save_networks:
            simulation.save_networks(save_networks)


def _print(result: Result, json: bool) -> None:
    summary, trace = result.summary, result.trace
    if json:
        print_json(summary if trace is None else summary | {"trace": trace.to_dicts()})
        return
    if trace is not None:
        print_table(trace.columns, ((f"{time:.6f}", *rest) for time, *rest in trace.iter_rows()))
        print()
    parts = ", ".join(summary["config"][part]["name"] for part in PARTS)
    rows = [(key, summary[key]) for key in SHOWN]
    rows += [(f"{kind} packets", count) for kind, count in summary["packets"].items() if count]
    rows += [("requests_per_cpu_s", summary["timing"]["requests_per_cpu_s"])]
    marks = ", ".join(["oracle"] * summary["oracle"] + list(summary["marks"]))
    print_table([parts + (f" ({marks})" if marks else ""), ""], rows)
    print_notes([*map(": ".join, summary["marks"].items()), *summary["notes"]])
