import json
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from icnsim.control import CartPole, Pendulum

REFERENCE = Path(__file__).parents[3] / "shared" / "control-reference.json"
LEGACY = CartPole(dynamics="legacy")


@pytest.fixture(autouse=True)
def float64():
    with jax.enable_x64():
        yield


@pytest.fixture
def reference():
    if not REFERENCE.exists():
        pytest.skip("the reference trajectories are absent")
    return json.loads(REFERENCE.read_text())


def follow(task, start, pushes):
    actions = np.sign(pushes).astype(int) + 1
    end, rewards = jax.lax.scan(task.step, jnp.array(start, float), actions)
    return np.array(end), float(rewards.sum())


@pytest.mark.parametrize(
    ("task", "name", "variant"),
    [
        (Pendulum(), "pendulum", None),
        (CartPole(), "cart_pole", "corrected"),
        (LEGACY, "cart_pole", "legacy"),
    ],
)
def test_trajectories_match_the_reference(reference, task, name, variant):
    for case in reference[name]["trajectories"]:
        end, total = follow(task, case["start_state"], case["actions"])
        wanted = case[variant] if variant else case
        assert [*end, total] == pytest.approx([*wanted["end_state"], wanted["return"]], abs=1e-8)


def test_the_best_known_pendulum_episode_has_its_return(reference):
    case = reference["pendulum"]["best_known_episode"]
    _, total = follow(Pendulum(), case["start_state"], case["actions"])
    assert total == pytest.approx(case["return"], abs=1e-2)


@pytest.mark.parametrize(("task", "weight"), [(Pendulum(), 5), (CartPole(), 1)])
def test_doing_nothing_costs_the_hanging_angle_at_every_step(task, weight):
    _, total = follow(task, task.start(), np.zeros(task.steps))
    assert total == pytest.approx(-weight * np.pi**2 * task.steps)
    assert np.cos(task.observe(task.start())[task.angle]) == pytest.approx(1)


def test_only_the_corrected_cart_pole_keeps_its_energy():
    def energy(state):
        _, angle, speed, spin = state
        moving = 1.1 * speed**2 / 2 + 0.05 * speed * spin * np.cos(angle) + spin**2 / 60
        return moving + 0.05 * 9.8 * np.cos(angle)

    start = [0, 1, 0, 2]
    corrected, legacy = (follow(task, start, np.zeros(20))[0] for task in (CartPole(), LEGACY))
    assert energy(corrected) == pytest.approx(energy(start), abs=1e-6)
    assert energy(legacy) != pytest.approx(energy(start), abs=1e-3)


def test_the_end_stop_holds_the_cart():
    end, _ = follow(CartPole(), CartPole().start(), np.ones(20))
    assert 2.4 < end[0] < 2.5
