"""Users' files: opened and decompressed (`file`), laid out (`layout`), split (`split`) and
converted (`rows`). Every fault is an InputError that names the file, the line and the cause."""

import os
from collections.abc import Collection, Iterator

from icnsim.textfiles.file import File
from icnsim.textfiles.layout import column_key, find_header
from icnsim.textfiles.rows import Rows
from icnsim.textfiles.split import read_rows


def read_table(
    path: str | os.PathLike[str], required: Collection[str], encoding: str = "utf-8"
) -> Iterator[Rows]:
    """Batches of a table whose header has the `required` columns, named as by `column_key`."""
    file = File(path, encoding)
    layout = find_header(file, lambda keys: len(set(required) & set(keys)))
    found = [column_key(name) for name in layout.columns] if layout else []
    missing = ", ".join(name for name in required if name not in found)
    if layout is None or missing:
        raise file.error(
            f"the header needs these columns too: {missing}", layout.line if layout else 1
        )
    for rows in read_rows(file, layout):
        rows.frame.columns = found
        yield rows
