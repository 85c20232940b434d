"""The options of one experiment."""

from icnsim.names import Options
from icnsim.settings import option

TEST_EVERY = 10  # Learning episodes.


class Settings(Options):
    task: str
    agent: str = option("dqn", "dqn, dqn-thesis, sarsa or q-learning, with options: dqn:batch=128.")
    episodes: int | None = option(
        None,
        "Learning episodes (default: the agent's).",
        ge=TEST_EVERY,
        le=10**6,
        multiple_of=TEST_EVERY,
    )
    seeds: int = option(10, "Independent runs.", ge=1, le=100)
    seed: int = option(0, "The first run's seed.", ge=0, le=2**62)
