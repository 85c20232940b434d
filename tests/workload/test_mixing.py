"""Mixes, users' generators, groups, and the input's rows."""

import numpy as np
import polars as pl
import pytest

import icnsim
from icnsim import InputError, load_workload, mix

USERS = "zipf:requests=1e5,catalogue=100"


def groups_of(workload):
    return [workload.groups[number] for chunk in workload.chunks() for number in chunk.group]


def test_a_mix_has_each_parts_requests_in_time_order():
    both = mix(users=USERS, attackers="scan:from_s=400,rate_per_s=200,at=9|10")
    workload = load_workload(both, seed=3, group_by="class")
    rows = workload.input_rows()
    assert rows["time"].is_sorted() and len(rows) == workload.requests
    assert rows["class"].to_list() == groups_of(workload)
    users, attackers = (rows.filter(pl.col("class") == name) for name in workload.groups)
    alone = load_workload(USERS, seed=3).input_rows()
    assert users["time"].equals(alone["time"])
    assert users["content"].equals(alone["content"].cast(pl.String))
    assert attackers["content"].to_list() == [f"scan-{n}" for n in range(len(attackers))]
    assert attackers["time"][[0, -1]].to_list() == pytest.approx([400, alone["time"][-1]], abs=0.1)
    graph = icnsim.Simulation("tree", workload).graph
    nodes = np.concatenate([chunk.origin for chunk in workload.placed(graph)])
    assert set(nodes[attackers["request"]]) == {9, 10}
    assert set(nodes[users["request"]]) == set(range(7, 15))


def test_each_seed_draws_a_mix_afresh_until_it_is_loaded():
    both = mix(a="zipf:requests=300,catalogue=9", b="zipf:requests=300,catalogue=9")
    assert (both.requests, len(both.contents)) == (600, 9)
    assert both.input_rows()["time"].n_unique() == 600

    def delays(workload):
        return {icnsim.run("ring", workload, seed=seed)["mean_delay_ms"] for seed in (1, 2)}

    assert (len(delays(both)), len(delays(load_workload(both, seed=1)))) == (2, 1)


def test_tables_keep_their_times_features_and_routers_in_a_mix():
    early = {"time": [0, 9000], "content": ["a", "b"], "node": [1, 2], "kind": ["x", "y"]}
    late = {"time": [6000, 6001], "content": ["b", "c"], "node": [3, 3]}
    both = mix(early=load_workload(early, features="kind"), late=late)
    assert not both.generated
    assert both.input_rows().rows() == [
        (0, "a", "x", "early", 0),
        (6000, "b", "y", "late", 1),
        (6001, "c", None, "late", 2),
        (9000, "b", "y", "early", 3),
    ]
    assert groups_of(load_workload(both, group_by="kind")) == ["x", "y", "", "y"]
    assert groups_of(load_workload(both, group_by="node")) == ["1", "3", "3", "2"]
    days = mix(**{f"day{n}": {"time": [f"2024-01-0{n}"], "content": ["a"]} for n in (2, 1)})
    assert days.input_rows()["time"].to_list() == [0, 86_400]


def test_a_mix_can_be_written_as_text():
    workload = load_workload(f"{USERS} + crowd=flash:from_s=700,fade_s=1", group_by="class")
    assert workload.groups == ("zipf", "crowd")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("zipf:mean_bytes=1kB + scan", "have sizes, but not scan"),
        ("zipf + zipf", "two parts are called 'zipf'"),
        ("zipf:requests=10 + scan:from_s=50", "no request in the first"),
    ],
)
def test_a_bad_mix_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        load_workload(source)


def test_a_function_of_the_seed_is_a_generator():
    def mine(seed):
        return {"content": np.random.default_rng(seed).integers(50, size=400), "tier": "gold"}

    workload = load_workload(load_workload(mine, seed=4), group_by="tier")
    assert (workload.name, workload.generated, workload.groups) == ("mine", True, ("gold",))
    assert workload.input_rows()["content"].to_list() == mine(4)["content"].tolist()
    runs = icnsim.compare("ring", mine, schemes=["lru"], seeds=3, cache_size=5).runs
    assert len({run.summary["mean_delay_ms"] for run in runs}) == 3


def test_any_column_gives_groups_and_rows_keep_the_inputs_order(load, tmp_path):
    (tmp_path / "items.csv").write_text("content,kind\na,news\n007,film\n")
    text = "time,url,status,request\n3,a,200,x\n1.5,007,,y\n2,a,404,z\n"
    workload = load("t.csv:items=items.csv", text, group_by="Status", keep_rows=True)
    assert groups_of(workload) == ["", "404", "200"]
    assert workload.input_rows().rows() == [
        (3, "a", 200, "x", 2),
        (1.5, "007", None, "y", 0),
        (2, "a", 404, "z", 1),
    ]
    assert groups_of(load_workload(workload, group_by="kind")) == ["film", "news", "news"]
    assert groups_of(load_workload(workload, group_by="content")) == ["007", "a", "a"]
    with pytest.raises(InputError, match="no column 'colour'"):
        load_workload(workload, group_by="colour")
    assert next(load("t.csv", text).chunks()).group is None


def test_a_generators_feature_gives_groups_at_any_length():
    workload = load_workload("churn:rate_per_s=1e3", group_by="genre").longer(500)
    assert groups_of(workload) == workload.input_rows()["genre"].to_list()
