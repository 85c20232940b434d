"""Any workload as a CSV file."""

import os
import tempfile
from pathlib import Path

import polars as pl

from icnsim.errors import InputError
from icnsim.settings import Settings
from icnsim.textfiles.file import OPENERS, open_compressed
from icnsim.textfiles.rows import as_text_cells
from icnsim.topology import TopologySource, load_topology
from icnsim.topology.prepare import prepare
from icnsim.workload.load import WorkloadSource, load_workload


def write_workload(
    workload: WorkloadSource,
    topology: TopologySource,
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
) -> None:
    """Write the requests as they arrive at `topology`'s routers, with sizes and features.

    A replay on that topology with the same warm-up and features gives the same result.
    """
    path = Path(path)
    if not path.name.lower().endswith(tuple(f".csv{ending}" for ending in ("", *OPENERS))):
        raise InputError(f"{path}: the name must end in .csv, .csv.gz, .csv.xz or .csv.zst")
    if os.path.lexists(path) and not overwrite:
        raise InputError(f"{path}: it exists already: choose another name, or ask to overwrite it")
    graph, loaded = prepare(load_topology(topology), Settings()), load_workload(workload)
    if loaded.player:
        raise InputError(f"{loaded.name}: its rows are viewing sessions, not requests to write")
    nodes = as_text_cells(pl.Series("node", list(map(str, graph))))
    kept = ["content", *{"custodian"} & set(loaded.contents.columns), *loaded.features]
    contents = loaded.contents.select(kept)
    contents = contents.with_columns(as_text_cells(c) for c in contents if c.dtype == pl.String)
    contents.columns = as_text_cells(pl.Series(kept)).to_list()
    try:
        # The file appears whole or not at all.
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            with open_compressed(Path(folder) / path.name, "wb") as file:
                for index, chunk in enumerate(loaded.placed(graph)):
                    content, *described = contents[chunk.content]
                    columns = [pl.Series("time", chunk.time), content, nodes.gather(chunk.origin)]
                    if chunk.size is not None:
                        columns.append(pl.Series("size_bytes", chunk.size))
                    columns += [c for c in described if c.name not in [x.name for x in columns]]
                    file.write(pl.DataFrame(columns).write_csv(include_header=not index).encode())
            (Path(folder) / path.name).replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
