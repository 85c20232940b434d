"""Compiled policies that act, and built-in ones that share a network's header fields."""

import pytest

import icnsim
from icnsim.compiled import header, native, table
from icnsim.engine.actions import new_message, prefetch_content, push_copy, send_message, set_timer
from icnsim.engine.entries import find
from icnsim.engine.policy import CompiledAdmission
from icnsim.engine.store import evict
from icnsim.errors import InputError
from tests.cases import figures, network, requests

A, B, C = range(3)
X, Y = range(2)
LINE = network(("A", "B", 1), ("B", "C", 2), ("C", "S", 4))


class Busy(CompiledAdmission):
    """B stores x and pushes it to C. At 1 s it drops x and tells A to fetch y."""

    routes_anywhere = True
    routers_seen = header("i8")
    payloads = table("i8", per="packet")
    stored = table("i8", per="content")

    def start(self, network, nodes):
        network.act(network.call, native(set_timer), self.timer_hook, B, 1.0, X)

    def on_interest(self, net, entry, packet):
        self.routers_seen[packet] += 1

    def admit(self, net, packet, pit):
        if net.packets[packet].node != B or net.packets[packet].content != X:
            return 0
        self.stored[X] = self.routers_seen[packet]
        push_copy(net, packet, C)
        return 1

    def on_timer(self, net, node, subject):
        evict(net, find(net, node, subject))
        message = new_message(net, self.message_channel, 100 * self.stored[subject])
        self.payloads[message] = Y
        send_message(net, message, net.nodes[node].first_face)

    def on_message(self, net, packet):
        prefetch_content(net, net.packets[packet].node, self.payloads[packet], 1024)


@pytest.mark.parametrize("engine", ["burst", "processes"])
def test_a_compiled_policy_has_every_action(engine):
    asked = requests((0, "A", "x"), (2000, "A", "y"))
    sim = icnsim.Simulation(LINE, asked, admission=Busy, engine=engine)
    sim.run(0.5)
    assert [sim.router(name).cache for name in "ABC"] == [[], ["x"], ["x"]]
    result = sim.run()
    assert [sim.router(name).cache for name in "ABC"] == [["y"], [], ["x"]]
    assert (result["cache_hits"], result["message_bytes"]) == (1, 300)
    assert (result["packets"]["interest"], result["packets"]["data"]) == (6, 7)


def test_a_table_per_content_grows_with_the_contents():
    class Counting(CompiledAdmission):
        counts = table("i8", per="content")

        def admit(self, net, packet, pit):
            self.counts[net.packets[packet].content] += 1
            return self.counts[net.packets[packet].content] > 3

    def reader(sim):
        for page in [*range(500)] * 3:
            yield sim.request("A", page)

    result = icnsim.run(LINE, None, processes=[reader], admission=Counting, cache_size=500)
    assert (result["custodian_hits"], result["cache_hits"]) == (1000, 500)


def test_a_table_per_anything_else_is_refused():
    class Wrong(CompiledAdmission):
        counts = table("i8", per="router")

    with pytest.raises(InputError, match="per='router' is none of node"):
        icnsim.Simulation("tree", "zipf:requests=10", admission=Wrong)


def test_admissions_with_header_fields_share_a_network_undisturbed():
    """Three lines meet only at the custodian. Chance is shared, so only cl4m repeats exactly."""
    kinds = {"a": "cl4m", "b": "prob-cache", "c": "random-choice"}
    lines = [(f"{k}{n}", f"{k}{n + 1}" if n < 3 else "S", 1) for k in kinds for n in range(4)]
    asked = requests(*((20 * n, f"{k}0", f"{k} {n}") for n in range(600) for k in kinds))

    def insertions(line, **options):
        nodes = icnsim.run(network(*lines), asked, **options).nodes
        counts = dict(nodes.select("node", "insertions").iter_rows())
        return [counts[f"{line}{n}"] for n in range(4)]

    own = {f"{k}{n}": {"admission": kind} for k, kind in kinds.items() for n in range(4)}
    for line, kind in kinds.items():
        alone = insertions(line, admission=kind)
        assert insertions(line, per_router=own) == pytest.approx(alone, abs=45 * (line != "a"))
    assert sum(insertions("c", per_router=own)) == 600


def test_inform_has_phases_in_both_engines():
    def run(scheme, engine="burst"):
        return icnsim.run(
            "grid", "zipf:requests=2000,catalogue=50", scheme=scheme, engine=engine, cache_size=5
        )

    phased = run("inform:phases=true")
    assert figures(phased) == figures(run("inform:phases=true", "processes"))
    assert phased["failed"] == 0
    assert phased["packets"]["interest"] > run("inform")["packets"]["interest"]
