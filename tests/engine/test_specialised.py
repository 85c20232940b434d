"""A long run's own loop gives the results of the general one."""

import numba
import pytest

import icnsim
from icnsim.compiled.specialising import Method
from icnsim.engine import drivers
from icnsim.engine.facts import facts_of
from icnsim.engine.state import NONE
from icnsim.policies.eviction.recency import Lru

WORKLOAD = "zipf:catalogue=3000,requests=6000"


@numba.njit
def node_of(net, entry):
    return NONE if net.tracing else net.entries[entry].node


class OwnLru(Lru):
    def choose_victim(self, net, newcomer):
        return self.queues[node_of(net, newcomer), 0].front


def simulation(**options):
    return icnsim.Simulation("topozoo/Geant2012", WORKLOAD, **{"cache_size": 50, **options})


def figures(**options):
    summary = simulation(**options).run().summary
    return {key: value for key, value in summary.items() if key != "timing"}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"outages": [{"node": "4", "from_s": 10, "until_s": 20}]},
        {"per_router": {"4": "lru:eviction=fifo", "0": "lfu"}},
        {"scheme": "best-route", "rate_bps": 1e6, "queue": 3, "loss": 0.02, "ttl_s": 5},
        {"scheme": "mec-coop", "cache_size": None, "cache_bytes": "50kB", "sequential": True},
    ],
    ids=["plain", "failure", "mixed", "lossy", "learned"],
)
def test_results_are_the_same(options, monkeypatch):
    general = figures(**options)
    made = []
    monkeypatch.setattr(drivers, "LONG_RUN", 0)
    monkeypatch.setattr(drivers, "facts_of", lambda n: made.append(facts_of(n)) or made[-1])
    assert figures(**options) == general
    assert made[-1]["fallible"] == bool({"outages", "loss"} & set(options))


def test_a_hook_is_a_fact_only_if_it_has_one_built_in_method():
    assert facts_of(simulation().network)["choose_victim.method"] == Method(Lru, "choose_victim")
    mixed = facts_of(simulation(per_router={"4": "lru:eviction=fifo"}).network)
    assert "choose_victim.method" not in mixed
    assert mixed["on_hit.method"] == Method(Lru, "on_hit")
    own = simulation(eviction=OwnLru)
    assert not [name for name in facts_of(own.network) if name.endswith(".method")]


def test_a_users_policy_and_its_plain_numba_helper_run_in_such_a_loop(monkeypatch):
    monkeypatch.setattr(drivers, "LONG_RUN", 0)
    assert figures(eviction=OwnLru)["cache_hits"] == figures()["cache_hits"]
