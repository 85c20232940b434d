"""Random networks, written in every form, come back the same or are refused."""

import csv
import io
import random
from xml.sax.saxutils import escape, quoteattr

import networkx as nx
import numpy as np
import pytest

from icnsim import InputError

NUMBERS = [str(number) for number in range(12)]
WORDS = ["a", "B", "r1", "007", "7", "São", "東京", "node1", "node2", "u", "v", "source", "target"]
WORDS += ["from", "to", "delay", "NA", "null", "10.0.0.1", "x-y", "1e5x", "-1", "<&>", "it's"]
TEXTS = ["New York", "Node 1", "Node 2", "a,b", "c;d", "e|f", 'say "hi"', "#1", "x # y", "1,5"]


def network(rng, names):
    shape = nx.connected_watts_strogatz_graph(rng.randrange(3, 10), 2, 0.5, seed=rng)
    if rng.random() < 0.5:
        shape = nx.bfs_tree(shape, 0).to_undirected()
    names = rng.sample(names, len(shape))
    links = [(names[u], names[v]) for u, v in shape.edges]
    rng.shuffle(links)
    return nx.Graph([(*ends, {"delay_ms": rng.choice([1, 2, 3, 0.25, 37.5])}) for ends in links])


def links(graph):
    return list(graph.edges(data="delay_ms"))


def delimited(rng, rows):
    separator, out = rng.choice(",;\t| "), io.StringIO()
    if separator in ";\t" and rng.random() < 0.5:
        rows = [[str(x).replace(".", ",") if type(x) is float else x for x in row] for row in rows]
    out.write(rng.choice(["", "", "\ufeff", "# A remark\n", "Our links, as of May\n\n"]))
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    if any("#" in str(field) for row in rows for field in row):
        quoting = csv.QUOTE_ALL
    csv.writer(out, delimiter=separator, quoting=quoting).writerows(rows)
    return rng.choice(["a.txt", {",": "a.csv", "\t": "a.tsv"}.get(separator, "a")]), out.getvalue()


def pairs(rng, graph):
    nx.set_edge_attributes(graph, 2, "delay_ms")
    needed = set(next(iter(graph.edges))) in ({"source", "target"}, {"from", "to"})
    header = ["Source", "Target"] if graph.has_edge("from", "to") else ["from", "to"]
    return delimited(rng, [*[header] * (needed or rng.randrange(2)), *graph.edges])


def triples(rng, graph):
    return delimited(rng, links(graph))


def table(rng, graph):
    order = rng.sample(range(4), 4)
    rows = [("Source", "Target", "Delay [ms]", "Remark")]
    rows += [(*link, rng.choice(TEXTS)) for link in links(graph)]
    return delimited(rng, [[row[at] for at in order] for row in rows])


def matrix(rng, graph):
    entries = nx.to_numpy_array(graph, weight="delay_ms").tolist()
    rows = [[name, *row] for name, row in zip(graph, entries, strict=True)]
    return delimited(rng, [["router", *graph], *rows])


def numpy_matrix(rng, graph):
    nx.relabel_nodes(graph, {name: number for number, name in enumerate(graph)}, copy=False)
    entries = nx.to_numpy_array(graph, sorted(graph), weight="delay_ms")
    np.savetxt(out := io.StringIO(), entries, rng.choice(["%.18e", "%g"]), rng.choice(" ,;\t"))
    return "a.txt", out.getvalue()


def dictionaries(rng, graph):
    return "a.txt", "\n".join(nx.generate_edgelist(graph))


def graphml(rng, graph):
    return rng.choice(["a.graphml", "a"]), "\n".join(nx.generate_graphml(graph))


def gml(rng, graph):
    return rng.choice(["a.gml", "a"]), "\n".join(nx.generate_gml(graph))


def fnss(rng, graph):
    text = "".join(f"<node id={quoteattr(name)}/>" for name in graph) + "".join(
        f"<link><from>{escape(u)}</from><to>{escape(v)}</to>"
        f'<property name="delay" type="float">{ms}</property></link>'
        for u, v, ms in links(graph)
    )
    return "a.xml", f'<topology linkdefault="undirected">{text}</topology>'


def lines(form, graph):
    """`form` has a line for each node, with `{n}`, and one for each link, with `{u}`."""
    found = []
    for line in form.split("\n"):
        if "{n}" in line:
            found += [line.format(n=name) for name in graph]
        elif "{u}" in line:
            found += [line.format(u=u, v=v, ms=ms) for u, v, ms in links(graph)]
        else:
            found.append(line)
    return "\n".join(found)


def ndnsim(rng, graph):
    return "a.txt", lines("router\n{n} NA 1 1\nlink\n{u} {v} 1Mbps 1 {ms}ms", graph)


def minindn(rng, graph):
    return "a.conf", lines("[nodes]\n{n}: _\n[links]\n{u}:{v} delay={ms}ms", graph)


def brite(rng, graph):
    form = f"Nodes: ({len(graph)})\n{{n}} 1 1 1 1 -1 RT_NODE\nEdges: ({graph.size()})\n"
    return "a.brite", lines(form + "0 {u} {v} 1 {ms} 10 -1 -1 E_RT U", graph)


def latencies(rng, graph):
    return "latencies.intra", lines("{u} {v} {ms}\n{v} {u} {ms}", graph)


def cch(rng, graph):
    nx.set_edge_attributes(graph, 2, "delay_ms")
    peers = {name: " ".join(f"<{peer}>" for peer in graph[name]) for name in graph}
    return "a.cch", "\n".join(f"{name} @X (1) -> {peers[name]} =x r0" for name in graph)


def caida(rng, graph):
    nx.set_edge_attributes(graph, 2, "delay_ms")
    return "a.txt", lines("{u}|{v}|" + rng.choice(["-1", "0", "-1|bgp"]), graph)


ANY = [NUMBERS, WORDS, WORDS + TEXTS]
FORMS = dict.fromkeys((pairs, triples, table, matrix, graphml, gml, fnss), ANY)
FORMS |= dict.fromkeys((dictionaries, ndnsim, minindn, latencies), (NUMBERS, WORDS))
FORMS |= dict.fromkeys((brite, cch, caida), (NUMBERS[1:],)) | {numpy_matrix: [WORDS]}
CASES = 60


@pytest.mark.parametrize("write", FORMS, ids=lambda write: write.__name__)
def test_a_network_comes_back_the_same_or_is_refused(write, load):
    refused = []
    for seed in range(CASES):
        rng = random.Random(seed)
        graph = network(rng, rng.choice(FORMS[write]))
        name, text = write(rng, graph)
        try:
            loaded = load(name, text)
        except InputError as error:
            refused.append((text, str(error)))
            continue
        names = {node: str(label or node) for node, label in loaded.nodes(data="label")}
        found = {frozenset((names[u], names[v])): ms for u, v, ms in links(loaded)}
        assert found == {frozenset(map(str, ends)): ms for *ends, ms in links(graph)}, text
        assert len(loaded) == len(graph), text
    assert len(refused) <= CASES // 5, refused  # Most are short lists of bare pairs.
