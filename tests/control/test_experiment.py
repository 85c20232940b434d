import json

import jax
import numpy as np
import pytest
from typer.testing import CliRunner

from icnsim import InputError
from icnsim.cli import app
from icnsim.control import scenario, train, training
from icnsim.control.experiment import prepare

SHORT = {"episodes": 300, "seeds": 2}


@pytest.fixture(scope="module")
def result():
    return train("pendulum", **SHORT)


def test_dqn_learns_to_swing_up_and_balance(result):
    assert min(result["end_returns"]) > -1200  # Doing nothing gets -4935.
    assert (result.swing_up.filter(time_s=3.0)["angle_rad"].cos() > 0.9).to_list() == [True] * 2


def test_end_performance_is_the_mean_of_the_last_ten_tests(result):
    assert result.timeline["episode"].to_list() == list(range(10, 301, 10))
    ends = [result.tests.filter(seed=seed)["test_return"].tail(10).mean() for seed in (0, 1)]
    assert result["end_returns"] == pytest.approx(ends)
    assert result["end_return"] == pytest.approx(np.mean(ends))
    assert result["end_return_ci95"] == pytest.approx(12.706 * np.ptp(ends) / 2, rel=1e-3)
    last = result.swing_up.filter(seed=1)["reward"].sum()
    assert last == pytest.approx(result.tests["test_return"][-1])


def test_the_command_gives_the_same_result_however_the_run_is_sliced(result, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "SLICE_S", 0)
    picture = tmp_path / "swing.png"
    words = "control pendulum --episodes 3e2 --seeds 2 --json --plot"
    summary = json.loads(CliRunner().invoke(app, [*words.split(), str(picture)]).stdout)
    assert summary.pop("timing")["steps_per_cpu_s"] > 0
    assert summary == {key: value for key, value in result.summary.items() if key != "timing"}
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert not jax.config.jax_enable_x64


def test_a_sweep_runs_one_seed_with_the_configuration_that_it_checked():
    params = {"task": "cart-pole:dynamics=legacy", "agent": "dqn-thesis", "episodes": 10, "seed": 3}
    summary, tables = scenario.execute(params)
    assert summary["config"] == scenario.check(params)
    assert summary["config"]["agent"]["form"] == "state-action"
    assert summary.keys() >= scenario.METRICS.keys()
    assert summary["end_return_ci95"] is None
    assert tables["timeline"].rows() == [(10, summary["end_return"])]


def test_options_override_the_thesis_values():
    agent = prepare({"task": "pendulum", "agent": "dqn-thesis:batch=16,widths=8x4"}).agent
    assert (agent.batch, agent.widths, agent.gamma) == (16, (8, 4), 0.97)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"task": "acrobot"}, "choose from: pendulum, cart-pole"),
        ({"task": "cart-pole:dynamics=new"}, "'corrected' or 'legacy'"),
        ({"agent": "ppo"}, "unknown agent 'ppo'"),
        ({"agent": "dqn:alpha=1"}, "unknown option 'alpha'"),
        ({"agent": "dqn:epsilon=2"}, "epsilon='2': give a number from 0 to 1, or 'decay'"),
        ({"agent": "dqn:widths=64x0"}, "widths"),
        ({"agent": "dqn-thesis:batch=0"}, "batch='0'"),
        ({"agent": "sarsa:gamma=nan"}, "gamma='nan'"),
        ({"episodes": 15}, "multiple of 10"),
        ({"seeds": 0}, "seeds=0"),
        ({"epochs": 1}, "unknown option 'epochs'"),
        ({"episodes": 10**6, "seeds": 100}, "GB of memory"),
    ],
)
def test_bad_options_are_refused_with_their_cause(given, message):
    with pytest.raises(InputError, match=message):
        train(**{"task": "pendulum"} | given)


@pytest.mark.parametrize(
    ("name", "message"),
    [("kept.png", "exists"), ("new.txt", "ends in"), ("absent/new.png", "cannot write")],
)
def test_a_picture_that_cannot_be_saved_is_refused(tmp_path, name, message):
    (tmp_path / "kept.png").write_text("mine")
    outcome = CliRunner().invoke(app, ["control", "pendulum", "--plot", str(tmp_path / name)])
    assert isinstance(outcome.exception, InputError)
    assert message in str(outcome.exception)
    assert (tmp_path / "kept.png").read_text() == "mine"
