"""`icnsim run`."""

import gc
from typing import TYPE_CHECKING, Annotated, Any

import typer

from icnsim.cli.options import Json, Plugins
from icnsim.cli.output import print_json, print_notes, print_table, progress_bar
from icnsim.plugins import load_plugins

if TYPE_CHECKING:
    from icnsim.analysis.result import Result

SHOWN = (
    *("requests", "cache_hits", "custodian_hits", "aggregated", "failed"),
    *("hit_ratio", "byte_hit_ratio", "custodian_load"),
    *("mean_delay_ms", "p50_delay_ms", "p95_delay_ms", "p99_delay_ms"),
    *("mean_hops", "mean_stretch", "mean_pit_entries", "custodian_bytes"),
)
SHOWN_IF_KNOWN = (
    *("max_link_utilisation", "chunks", "goodput_bps"),
    *("sessions", "abandoned", "startup_delay_ms", "stall_ratio", "mean_bitrate_bps"),
)
SHOWN_BY_GROUP = ("requests", "failed", "hit_ratio", "byte_hit_ratio", "mean_delay_ms")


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
    gc.disable()  # Modules are never garbage, and searching them takes a quarter of a small run.
    from icnsim.simulation import Simulation, settle

    gc.freeze()
    gc.enable()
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
    from icnsim.policies.catalogue import PARTS

    summary, trace = result.summary, result.trace
    if json:
        tables = {"trace": trace, "per_request": result.per_request}
        print_json(summary | {name: t.to_dicts() for name, t in tables.items() if t is not None})
        return
    if result.per_request is not None:
        print_table(result.per_request.columns, result.per_request.iter_rows())
        print()
    if trace is not None:
        print_table(trace.columns, ((f"{time:.6f}", *rest) for time, *rest in trace.iter_rows()))
        print()
    parts = ", ".join(summary["config"][part]["name"] for part in PARTS)
    if isinstance(strategy := summary["config"]["scheme"], dict):
        parts = strategy["name"]
    rows = [(key, summary[key]) for key in SHOWN]
    rows += [(key, summary[key]) for key in SHOWN_IF_KNOWN if summary.get(key) is not None]
    rows += [(f"{kind} packets", count) for kind, count in summary["packets"].items() if count]
    rows += [("requests_per_cpu_s", summary["timing"]["requests_per_cpu_s"])]
    marks = ", ".join(["oracle"] * summary["oracle"] + list(summary["marks"]))
    print_table([parts + (f" ({marks})" if marks else ""), ""], rows)
    if groups := summary.get("groups"):
        print()
        lines = ((name, *map(group.get, SHOWN_BY_GROUP)) for name, group in groups.items())
        print_table([summary["config"]["group_by"], *SHOWN_BY_GROUP], lines)
    print_notes([*map(": ".join, summary["marks"].items()), *summary["notes"]])
