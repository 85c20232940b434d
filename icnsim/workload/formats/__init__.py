"""Trace files and frames, each opened as a table of requests."""

import re
from functools import partial

from icnsim.names import Registry
from icnsim.textfiles.file import File
from icnsim.workload.columns import TableOptions, TraceOptions
from icnsim.workload.formats import binary, delimited, logs
from icnsim.workload.formats.base import Reader, Table
from icnsim.workload.formats.binary import read_frame

__all__ = ["FORMATS", "Table", "open_items", "open_trace", "read_frame"]

FORMATS = Registry[Reader](
    "format",
    {
        "csv": delimited.read_csv,
        "tsv": delimited.read_tsv,
        "parquet": binary.read_parquet,
        "jsonl": logs.read_json_lines,
        "access-log": logs.read_access_log,
        "w3c": logs.read_w3c,
        "squid": logs.read_squid,
        "event-list": delimited.read_event_list,
        "id-per-line": delimited.read_id_per_line,
        "time-id-size": delimited.read_time_id_size,
        "twitter": delimited.read_twitter,
        "arc": delimited.read_arc,
        "oracleGeneral": binary.read_oracle_general,
        **{name: partial(binary.read_ids, code) for name, code in binary.IDS.items()},
    },
)


def open_trace(file: File, options: TableOptions) -> Table:
    name = options.format or _by_signature(file) or delimited.text_format(file, options)
    return FORMATS.find(name)(file, options)


def open_items(file: File, options: TableOptions) -> Table:
    """The options are the trace's, of which only the name of the content's column holds here."""
    named = None if (options.key_column or "").isdigit() else options.key_column
    return FORMATS[_by_signature(file) or "csv"](file, TraceOptions(content=named))


def _by_signature(file: File) -> str | None:
    with file.binary() as stream:
        start = stream.read(512)
    if name := logs.log_format(file):
        return name
    if "oraclegeneral" in file.name:
        return "oracleGeneral"
    if start.startswith(b"PAR1\x15") or file.suffix in (".parquet", ".pq"):
        return "parquet"
    if re.match(rb'\s*(\[\s*\{|\{\s*\n)\s*"', start):
        raise file.error("JSON is read with one object on each line, as `jq -c '.[]'` writes it")
    return "jsonl" if file.suffix in (".jsonl", ".ndjson") else binary.counting_format(start)
