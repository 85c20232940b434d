import numpy as np
import pytest

from icnsim import load_workload


@pytest.fixture
def load(tmp_path):
    """Loads text or bytes as the file `name`, which may have options."""

    def load(name, data, **options):
        path = tmp_path / name.partition(":")[0]
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return load_workload(f"{tmp_path}/{name}", **options)

    return load


@pytest.fixture
def requests_of():
    """A workload as rows of time and content, then origin and size where it has them."""

    def requests_of(workload):
        rows = []
        for chunk in workload.chunks():
            columns = [chunk.time.round(6), np.array(workload.ids)[chunk.content]]
            if workload.origins is not None:
                columns.append(workload.origins.to_series().to_numpy()[chunk.origin])
            if chunk.size is not None:
                columns.append(chunk.size)
            rows += zip(*(column.tolist() for column in columns), strict=True)
        return rows

    return requests_of
