import jax
import numpy as np
import pytest

from icnsim import InputError

gymnasium = pytest.importorskip("gymnasium")
IDS = ("icnsim.control.gym:icnsim/Pendulum-v0", "icnsim.control.gym:icnsim/CartPoleSwingUp-v0")


@pytest.mark.filterwarnings("ignore:.*infinity")
@pytest.mark.parametrize("name", IDS)
def test_environments_pass_gymnasiums_checks(name):
    from gymnasium.utils.env_checker import check_env

    check_env(gymnasium.make(name).unwrapped)
    assert not jax.config.jax_enable_x64


def test_an_episode_is_truncated_and_never_terminates():
    env = gymnasium.make(IDS[1], dynamics="legacy")
    env.reset()
    _, rewards, terminated, truncated, _ = zip(*(env.step(1) for _ in range(200)), strict=True)
    assert sum(rewards) == pytest.approx(-200 * np.pi**2, abs=1e-6)
    assert not any(terminated)
    assert truncated.index(True) == 199


def test_bad_actions_and_options_are_refused():
    env = gymnasium.make(IDS[0]).unwrapped
    env.reset()
    with pytest.raises(InputError, match="0, 1 or 2"):
        env.step(3)
    with pytest.raises(InputError, match="unknown option 'dynamics'"):
        gymnasium.make(IDS[0], dynamics="legacy")
