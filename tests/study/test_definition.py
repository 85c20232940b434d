from pathlib import Path

import numpy as np
import pytest

import icnsim
from icnsim.study.definition import Study, label, read_study
from tests.study import toy

ROOT = Path(__file__).parents[2]
FIXED = '[fixed]\ntopology = "path"\nworkload = "zipf:requests=100"\n'


def test_a_dotted_key_sets_an_option_inside_a_name(tmp_path):
    path = tmp_path / "study.toml"
    path.write_text(
        '[fixed]\nworkload = "zipf:requests=1e6,alpha=2"\nscheme.epsilon = 0.1\n'
        '[grid]\nscheme = ["mec"]\nworkload.alpha = [0.6, 0.8]\n'
    )
    study = read_study(path)[0]
    assert [study.params(point, 4) for point in study.points()] == [
        {"workload": f"zipf:requests=1000000.0,alpha={a}", "scheme": "mec:epsilon=0.1", "seed": 4}
        for a in (0.6, 0.8)
    ]


def test_schemes_are_compared_wherever_they_stand_in_the_grid():
    grid = {"cache_size": np.array([1, 2]), "scheme": ["lru", "lcd"]}
    assert Study(grid=grid).compared == ["scheme"]
    assert Study(grid=grid, compare="cache_size").compared == ["cache_size"]
    assert Study(grid={"cache_size": range(3)}).compared == ["cache_size"]


def test_numpy_numbers_stay_numbers(tmp_path, inline):
    results = icnsim.sweep({"scenario": toy, "grid": {"x": list(np.arange(1, 3))}}, tmp_path)
    assert results.table["x"].to_list() == [1, 2]
    grid = Study(grid={"a": {"b": (np.float32(0.5), np.True_)}}).grid
    assert list(map(label, grid["a.b"])) == [0.5, True]


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "a.toml").write_bytes(b"\xef\xbb\xbf" + FIXED.replace("\n", "\r\n").encode())
    assert read_study(tmp_path / "a.toml")[0].fixed["topology"] == "path"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the study is empty"),
        ("seeds = 2\n[grid\n", "line 2"),
        ("seeds = 0", "seeds=0"),
        ("seeds = [1, 2]", "valid integer"),
        ("seed = 3", "unknown option 'seed'"),
        ('scenario = "os"', "unknown scenario 'os'"),
        ('scenario = "Control"\n[grid]\nx = [1]', "toml: unknown scenario 'Control'"),
        ("seeds = 1_000_000", "more than the limit"),
        ("seeds = 2", "give topology"),
        (FIXED + "[grid]\nseed = [1]", "write seeds = N"),
        (FIXED + "[grid]\ncache_size = 5", "valid list"),
        (FIXED + '[grid]\nscheme = "lru"', "valid list"),
        (FIXED + "[grid]\ncache_size = []", "at least one value"),
        (FIXED + "[grid]\ncache_size = [1, 1]", "only once"),
        (FIXED + '[grid]\ntopology = ["ring"]', "both in [fixed] and in [grid]"),
        (FIXED + "[grid]\ncache_sise = [1]", "unknown option 'cache_sise'"),
        (FIXED + '[grid]\nscheme = ["lru", "lur"]', "scheme=lur: unknown scheme"),
        (FIXED + "[grid]\nwarmup = [10, 100]", "warmup=100: a warm-up of 100 leaves none"),
        (FIXED + "[grid]\nworkload.alpha = [1, -1]", "alpha"),
        (FIXED + "[grid]\nscheme.epsilon = [0.1]", "give scheme a name"),
        (FIXED + 'scheme = "deep-q"\n[grid]\nscheme.layers = [[8, 8]]', 'or "64x64"'),
        (FIXED + '[best]\nseeds = 1\nmetric = "joy"', "choose from mean_delay_ms"),
        (FIXED + '[best]\nseeds = 1\nfor_each = "x"', "'x' is not in [grid]"),
    ],
)
def test_a_bad_study_is_refused_before_anything_is_written(tmp_path, cli, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    status, output, errors = cli("sweep", tmp_path / "bad.toml", "--out", tmp_path / "out")
    assert (status, output) == (2, "")
    assert "bad.toml" in errors
    assert cause in errors
    assert not (tmp_path / "out").exists()


def test_a_missing_study_is_named(tmp_path):
    with pytest.raises(icnsim.InputError, match=r"none\.toml: No such file"):
        icnsim.sweep(tmp_path / "none.toml", tmp_path)


@pytest.mark.parametrize(
    "path",
    sorted([*ROOT.glob("examples/study*.toml"), *ROOT.glob("benchmarks/studies/*.toml")]),
    ids=lambda path: path.name,
)
def test_the_studies_in_the_repository_are_well_formed(path):
    study = read_study(path)[0]
    assert all(study.module.inputs(study.params(point, 0)) == [] for point in study.points())


def test_a_scenario_that_lacks_a_name_of_the_protocol_is_refused():
    with pytest.raises(icnsim.InputError, match="the scenario pytest has no METRICS"):
        read_study({"scenario": pytest})
