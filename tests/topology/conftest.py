import pytest

from icnsim import load_topology


@pytest.fixture
def load(tmp_path):
    """Loads text as the file `name`, which may have options."""

    def load(name, text):
        (tmp_path / name.partition(":")[0]).write_bytes(text.encode())
        return load_topology(f"{tmp_path}/{name}")

    return load
