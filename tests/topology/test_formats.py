"""Small files with each format's quirks."""

import random
import re

import networkx as nx
import numpy as np
import pytest

import icnsim
from icnsim import InputError

MATRIX_LINKS = [(0, 1, 2), (0, 2, 1.5), (1, 2, 4)]
MATRICES = {
    "clean": "0 2 1.5\n2 0 4\n1.5 4 0\n",
    "windows": "\ufeff0\t2\t1.5\r\n\r\n2\t0\t4\r\n1.5\t4\t0",
    "commas and floats": "0.0, 2.0, 1.5,\n2.0, 0.0, 4.0,\n1.5, 4.0, 0.0,\n,,,\n",
    "decimal commas": "0;2;1,500\n2;0;4\n1,500;4;0\n",
    "tabs and decimal commas": "0\t2\t1,5\n2\t0\t4\n1,5\t4\t0\n",
    "title and comments": "Delays in ms, 2024\n# note\n0 2 1.5\n# note\n2 0 4\n1.5 4 0\n",
    "remarks after rows": "0 2 1.5  # core\n2 0 4\n1.5 4 0 # edge, west\n",
    "count": "3\n0 2 1.5\n2 0 4\n1.5 4 0\n",
    "brackets": "[[0, 2, 1.5],\n [2, 0, 4],\n [1.5, 4, 0]]\n",
    "labels": "router,A,B,C\nA,0,2,1.5\nB,2,0,4\nC,1.5,4,0\n",
    "row labels": "R0: 0 2 1.5\nR1: 2 0 4\nR2: 1.5 4 0\n",
    "numbered names": ",Node 1,Node 2,Node 3\nNode 1,0,2,1.5\nNode 2,2,0,4\nNode 3,1.5,4,0",
    "numbered column labels": "router0,router1,router2\n0,2,1.5\n2,0,4\n1.5,4,0\n",
    "labels like a header": "source,target,w\n0,2,1.5\n2,0,4\n1.5,4,0\n",
    "labels with spaces": "\tNew York\tB\tC\nNew York\t0\t2\t1.5\nB\t2\t0\t4\nC\t1.5\t4\t0\n",
    "column labels": "A,B,C\n0,2,1.5\n2,0,4\n1.5,4,0\n",
    "pandas": ",0,1,2\n0,0,2,1.5\n1,2,0,4\n2,1.5,4,0\n",
    "pandas without index": "0,1,2\n0,2,1.5\n2,0,4\n1.5,4,0\n",
    "pandas without header": "0,0,2,1.5\n1,2,0,4\n2,1.5,4,0\n",
    "printed": "   0  1  2\n0  0  2  1.5\n1  2  0  4\n2  1.5  4  0\n",
    "all at once": "\ufeffNet;;;\r\n;A;B;C\r\nA;0;2,0;1,5\r\n;;;\r\nB;2;0;4\r\nC;1,5;4;0\r\n",
}
EDGE_LISTS = {
    "a.txt": "a b 2\nb c 1.5\n",
    "a.edges": "# from to ms\na  b  2ms\nb\tc\t1500us\nb a 2\n",
    "a.csv": "Links\nTarget;Delay (s);Source\nb;0,002;a\nc;0,0015;b\n",
    "b.csv": "here,there,latency\na,b,2\nb,c,1.5\n",
    "a.edgelist": "a b {'delay_ms': 2}\nb c {'delay_ms': np.float64(1.5), 'name': 'x y'}\n",
    "c.csv:delay_ms=cost": "from,to,cost\na,b,2\nb,c,1.5\n",
}
GML = """Creator "someone"
graph [
  Creator "Topology Zoo Toolset"
  node [ id 0 label "Hub" Longitude 0 Latitude 0 ]
  node [ id 1 label "Hub" Longitude 0.0 Latitude 0.0 ]
  node [ id 2 label "São [1e5]" Longitude 9 Latitude 0 ]
  node [ id 3 label "None" ]
  node [ id 4 label "Island" ]
  edge [ source 0 target 1 LinkSpeedRaw 1e+09 ]
  edge [ source 1 target 0 LinkSpeedRaw 10000000000.0 ]
  edge [ source 1 target 2 ]
  edge [ source 2 target 2 ]
  edge [ source 2 target 3 ]
]
"""
GRAPHML = """<?xml version="1.0" encoding="utf-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="d" for="edge" attr.name="delay_ms" attr.type="string"><default>5</default></key>
<key id="c" for="node" attr.name="cache_size" attr.type="double"><default>9</default></key>
<key id="r" for="node" attr.name="role" attr.type="string"/>
<graph edgedefault="undirected">
<node id="007"/><node id="7"><data key="c">0.0</data></node>
<node id="s"><data key="r">Custodian</data></node>
<edge source="007" target="7"/><edge source="7" target="s"><data key="d">1.5</data></edge>
</graph></graphml>
"""
CCH = """1 @Aton,+AA + bb\t(2) &1 -> <2> <3> {-9}  =r1.example r0
2 @Bville \t(1) -> <1> <2> \t=192.0.2.2! r1
3 @Cbury + \t(1) -> <1> =r3.example r1
4 @? \t(0) ->   =r4.example r0
-9 =192.0.2.9 r1
#in 1, saw 3 links
"""
LATENCIES = "Aton,+AA1 Bville2 7\nBville2 Aton,+AA1 7\nBville2 007 1\n007 Bville2 1\n"
NDNSIM = """# A sketch
router
a NA 1 2
b NA 3 4
c

link
a b 1Mbps 1 10ms 20 ns3::RateErrorModel,ErrorUnit=ERROR_UNIT_PACKET,ErrorRate=0.1
b c 8KB/s 5 0.002 ns3::DropTailQueue,MaxSize=7p
a c
"""
MININDN = (
    "[nodes]\na: _\nb: _ cache=0\n[switches]\ns: _\n[links]\na:s delay=3ms bw=10 loss=2\nb:s\n"
)
BRITE = """Topology: ( 3 Nodes, 2 Edges )
Model (1 - RTWaxman): 3 10 10

Nodes: ( 3 )
0 1 1 1 1 -1 RT_NODE
1 2 5 2 2 -1 RT_NODE
2 9 9 1 1 -1 RT_NODE

Edges: ( 2 )
0 0 1 4.1 0.5 10.0 -1 -1 E_RT U
1 1 2 8.1 -1.0 20.0 -1 -1 E_AS U
"""
FNSS = """<topology linkdefault="undirected">
<property name="delay_unit" type="string">s</property>
<property name="capacity_unit" type="string">MB</property>
<property name="buffer_unit" type="string">packets</property>
<node id="0" id.type="int"><stack name="receiver" name.type="string"/></node>
<node id="1" id.type="int"><stack name="router" name.type="string">
<property name="cache_size" type="int">10</property></stack></node>
<node id="s" id.type="string"><stack name="source" name.type="string"/></node>
<link><from type="int">0</from><to type="int">1</to>
<property name="delay" type="float">0.004</property>
<property name="capacity" type="int">10</property>
<property name="buffer" type="int">5</property></link>
<link><from type="int">1</from><to type="string">s</to></link>
</topology>
"""
SAMPLES = {
    "a.xml": FNSS,
    "as-rel.txt": "# source:topology|BGP\n1|20|-1|bgp\n20|3|0|mlp\n",
    "network_topology.txt": MATRICES["labels"],
    "m.txt": MATRICES["printed"],
    **EDGE_LISTS,
    "a.gml": GML,
    "a.graphml": GRAPHML,
    "a.cch": CCH,
    "latencies.intra": LATENCIES,
    "topo.txt": NDNSIM,
    "a.conf": MININDN,
    "a.brite": BRITE,
}


def delays(graph):
    return list(graph.edges(data="delay_ms"))


@pytest.mark.parametrize("name", ["network_topology.txt", "other.csv"])
@pytest.mark.parametrize("form", MATRICES)
def test_a_matrix_as_people_save_it(form, name, load):
    assert delays(load(name, MATRICES[form])) == MATRIX_LINKS


def test_labels_of_a_matrix_are_kept(load):
    assert load("m.csv", MATRICES["labels"]).nodes[2]["label"] == "C"
    assert delays(load("m.csv", ",1,2\n1,0,5\n2,5,0\n")) == [("1", "2", 5)]


def test_a_matrix_of_one_router(load):
    assert list(load("m.txt", "0\n")) == [0]


@pytest.mark.parametrize("name", EDGE_LISTS)
def test_edge_lists(name, load):
    assert delays(load(name, EDGE_LISTS[name])) == [("a", "b", 2), ("b", "c", 1.5)]


@pytest.mark.parametrize(
    "text", ["0 1", "0 1 5", "0 1\n1 2", "0 1 2\n1 2 3\n2 0 4", "0 1\n1 0\n" * 3]
)
def test_a_short_edge_list_is_not_a_matrix(text, load):
    assert "edge list" in load("a.txt", text).graph["notes"][0]


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
@pytest.mark.parametrize("delay", [(), ("5",)])
@pytest.mark.parametrize("names", ["router1 router2 router3", "src dst x", "u v w", "a b 1"])
@pytest.mark.parametrize("order", [1, -1])
def test_routers_may_be_named_like_columns(order, names, delay, separator, load):
    a, b, c = names.split()
    links = [(a, b), (c, a), (c, "9")][::order]
    graph = load("a.txt", "\n".join(separator.join(link + delay) for link in links))
    assert set(map(frozenset, graph.edges)) == set(map(frozenset, links))


@pytest.mark.parametrize("end", ["\n", "\t2\n"])
def test_names_between_tabs_may_hold_spaces(end, load):
    graph = load("a.tsv", f"Boston\tNew York{end}Boston\tSalem{end}Salem\tTroy{end}")
    assert list(graph) == ["Boston", "New York", "Salem", "Troy"]


def test_the_header_of_a_list_of_names(load):
    assert list(load("a.csv", "u,v\na,b\nb,c\n")) == list("abc")
    for text in ("source,target\nsource,a\n", "from,to,cost\nfrom,a,1\n"):
        assert len(load("a.csv", text)) == 2
    assert len(load("a.txt", "node1 node2 {}\nnode3 node4 {}\n")) == 4


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("x,y\na,b\nb,c\n", {"skip=0": "xyabc", "skip=1": "abc"}),
        ("# net\n3 2\n0 1\n1 2\n", {"skip=1": "3201", "skip=2": "012"}),
        ("a,b 1\n", {"separator=comma": ["a", "b 1"], "separator=space": ["a,b", "1"]}),
    ],
)
def test_a_file_with_two_readings_is_refused_with_the_option_for_each(text, readings, load):
    for option, names in readings.items():
        with pytest.raises(InputError, match=f"FILE:{option}"):
            load("a.txt", text)
        assert list(load(f"a.txt:{option}", text)) == list(names)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "3 2\na b 2\nb c 1.5\n"),
        ("a.txt", "My small network\na b 2\nb c 1.5\n"),
        ("a.txt", "# Delays in us\na b 2000\nb c 1500\n"),
        ("a.txt", "# a b latency (s)\na b 0.002\nb c 0.0015\n"),
        ("a.txt", "a|b|2\nb|c|1,5\n"),
        ("a.csv:delay_ms=OWD [us]", "u,v,OWD [us],delay\na,b,2000,9\nb,c,1500,9\n"),
        ("a.csv", 'from,to,remark,delay\na,b,"two\nlines",2\nb,c,no. # 2,1.5\n'),
        ("a.tsv", "from\tto\tremark\tdelay\na\tb\tx;y,z\t2\nb\tc\tx;y,z\t1.5\n"),
    ],
)
def test_counts_titles_and_units_above_an_edge_list(name, text, load):
    assert delays(load(name, text)) == [("a", "b", 2), ("b", "c", 1.5)]


@pytest.mark.parametrize(
    "name", ["a.gml", "a.graphml", "a.xml", "a.cch", "a.conf", "a.brite", "as-rel.txt"]
)
def test_a_format_is_known_by_its_signature_under_any_name(name, load):
    assert delays(load("net.dat", SAMPLES[name])) == delays(load(name, SAMPLES[name]))


def test_an_icarus_topology_that_fnss_wrote(load):
    graph = load("a.xml", FNSS)
    assert dict(graph.nodes(data=True)) == {
        "0": {"stack": "receiver", "clients": True, "cache_size": 0},
        "1": {"stack": "router", "cache_size": 10},
        "s": {"stack": "source", "role": "custodian"},
    }
    assert graph.edges["0", "1"] == {"delay_ms": 4, "rate_bps": 8e7, "queue": 5}


def test_each_edge_of_graphml_and_brite_may_have_its_own_direction(load):
    back = '<edge source="s" target="7" directed="true"><data key="d">1</data></edge></graph>'
    link = load("a.graphml", GRAPHML.replace("</graph>", back)).edges["7", "s"]
    assert link["directions"] == {"7": {"delay_ms": 1.5}, "s": {"delay_ms": 1}}
    text = BRITE.replace("1 1 2 8.1", "1 1 0 8.1").replace(" U", " D")
    link = load("a.brite", text).edges["0", "1"]
    assert link["directions"] == {"0": {"rate_bps": 1e7}, "1": {"rate_bps": 2e7}}


def test_a_first_link_without_a_delay_is_not_a_title(load):
    with pytest.raises(InputError, match="line 2: 3 fields"):
        load("a.edges", "a b\nb c 1\nc d 2\n")
    assert len(load("a.edges", "My network\nb c 1\nc d 2\n")) == 3


def test_an_edge_list_with_rates_queues_and_loss(load):
    graph = load("a.csv", "src,dst,delay,rate_mbps,queue,loss\n007,7.0,1,10,5,2%\n")
    link = graph.edges["007", "7"]
    assert [link[key] for key in ("delay_ms", "rate_bps", "queue", "loss")] == [1, 1e7, 5, 0.02]


def test_the_quirks_of_the_topology_zoo(load):
    graph = load("a.gml", GML)
    assert list(graph) == list("01234")
    assert graph.nodes["2"]["label"] == "São [1e5]"
    assert [ms for *_, ms in delays(graph)] == pytest.approx([0.1, 5.004, 2.552], abs=1e-3)
    assert graph.edges["0", "1"]["rate_bps"] == 1e10
    notes = " ".join(icnsim.run(graph, "zipf:requests=10")["notes"])
    assert all(word in notes for word in ("parallel", "self-loops", "median", "largest component"))


def test_gml_from_networkx_keeps_its_names_and_exponents(load):
    text = "\n".join(nx.generate_gml(nx.Graph([(5, 0, {"delay_ms": 7})])))
    assert delays(load("a.gml", text.replace("7", "25e-2"))) == [("5", "0", 0.25)]


def test_graphml_defaults_apply(load):
    graph = load("a.graphml", GRAPHML)
    assert delays(graph) == [("007", "7", 5), ("7", "s", 1.5)]
    assert dict(graph.nodes(data="cache_size")) == {"007": 9, "7": 0, "s": 9}
    assert graph.nodes["s"]["role"] == "custodian"


def test_rocketfuel(load):
    graph = load("a.cch", CCH)
    assert (list(graph), list(graph.edges)) == (list("1234"), [("1", "2"), ("1", "3")])
    graph = load("latencies.intra", LATENCIES)
    assert delays(graph) == [("Aton,+AA1", "Bville2", 7), ("Bville2", "007", 1)]
    assert graph.graph["notes"] == []


def test_ndnsim_in_the_units_of_ns3(load):
    graph = load("topo.txt", NDNSIM)
    assert graph.edges["a", "b"] == {"delay_ms": 10, "rate_bps": 1e6, "queue": 20, "loss": 0.1}
    assert graph.edges["b", "c"] == {"delay_ms": 2, "rate_bps": 64_000, "queue": 7}
    assert graph.edges["a", "c"] == {"delay_ms": 2, "queue": 7}
    assert graph.nodes["a"]["pos"] == (2, 1)


def test_ndnsim_cities_give_a_missing_delay(load):
    graph = load("topo.txt", "router\na Quito 0 0\nb East 0 9\nlink\na b\n")
    assert graph.edges["a", "b"]["delay_ms"] == pytest.approx(5.004, abs=1e-3)


def test_minindn_and_brite(load):
    graph = load("a.conf", MININDN)
    assert graph.edges["a", "s"] == {"delay_ms": 3, "rate_bps": 1e7, "loss": 0.02}
    assert graph.nodes["s"] == {"cache_size": 0, "clients": False}
    assert delays(load("a.conf", MININDN.replace("a:s", "A:S"))) == delays(graph)
    assert load("a.brite", BRITE).edges["1", "2"] == {"delay_ms": 0.5, "rate_bps": 2e7}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.txt", "", "the file is empty"),
        ("m.txt", "0 1 1\n1 0\n1 1 0\n", "line 2: the matrix is ragged"),
        ("m.txt", "0 1\n2 0\n", "line 1: the matrix is asymmetric: 1 from router 0 to 1, but 2"),
        ("m.txt", "0 -1\n-1 0\n", "line 1: delay_ms -1 is negative"),
        ("m.txt", "0 1 1 1\n1 0 1 x\n1 1 0 1\n1 1 1 0\n", "line 2: delay_ms 'x' is not a number"),
        ("m.txt", "0 1 1 1\n1 0 1 1\n1 1 0 1\nx 1 1 0\n", "line 4: delay_ms 'x' is not a number"),
        ("m.csv", "NaN,2,1,0\n2,0,4,7\n1,4,0,0\n0,7,0,0", "line 1: delay_ms 'NaN' is not"),
        ("m.csv", "0,,1\n,0,1\n1,1,0\n", "line 1: an entry is empty"),
        ("m.csv", ",B,A\nA,1,0\nB,0,1\n", "line 1: the columns are not in the order of the rows"),
        ("a.edges", "a b 1\nb c -1\n", "line 2: delay_ms -1 is negative"),
        ("a.csv", "delay,x,y\n5,a,b\n1,b,c\n", "line 1: call the columns .* source and target"),
        ("a.edges", "a b 1\nb\n", "line 2: target is missing"),
        ("a.edges", "a b {'x': open('f')}\n", "line 1: expected two routers and a dictionary"),
        ("a.csv", "source;target;rate_mbps\na;b;1.000\n", "line 2: '1.000' is ambiguous"),
        ("t.csv", "time,content,node,size\n" + "1,a,2,3\n" * 9, "line 1: call the columns"),
        ("t.txt", "1 a 2 3\n" * 9, "line 1: this is neither a row"),
        ("t.csv", "link,a,b,delay\n1,x,y,3\n", "line 1: call the columns"),
        ("a.txt", "a b\n#c d\nb c\n", "line 2: this could be a comment or a link"),
        ("a.csv", "source;target;delay\na;b;2,5\nb;c;1.200\n", "line 3: '1.200' is ambiguous"),
        ("t.txt", NDNSIM + "c c 1Mbps 1 1ms 5 ns3::BurstErrorModel\n", "only a loss per packet"),
        ("a.cch", CCH.replace("<3>", "<8>"), "line 1: unknown router '8'"),
        ("weights.intra", LATENCIES, "routing weights"),
        ("t.txt", NDNSIM + "a z\n", "line 11: unknown router 'z'"),
        ("t.txt", NDNSIM + "a b 1furlong\n", "line 11: rate_bps '1furlong'"),
        ("t.txt", "router\na\n", "the section 'link' is missing"),
        ("a.graphml", GRAPHML[:300], "not valid GraphML or XML: .*line 5"),
        ("a.gml", GML[:-3], "not valid GML"),
        ("a.brite", BRITE[:-35], "headings announce"),
        ("a.txt:format=dot", "0", "unknown topology format 'dot'"),
    ],
    ids=lambda value: re.sub(r"\W+", " ", value)[:20],
)
def test_a_bad_file_is_refused_with_its_cause(name, text, message, load):
    with pytest.raises(InputError, match=message):
        load(name, text)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gives_a_sound_graph_or_an_input_error(name, tmp_path):
    rng, data, refused = random.Random(name), SAMPLES[name].encode(), 0
    for _ in range(80):
        at = rng.randrange(len(data))
        junk = bytes(rng.choices(b'\0\xff\n \t,;"#-.e09[]<>{}', k=rng.randrange(3)))
        damaged = data[:at] + rng.choice([b"", junk + data[at + rng.randrange(6) :]])
        (tmp_path / name.partition(":")[0]).write_bytes(damaged)
        try:
            graph = icnsim.load_topology(f"{tmp_path}/{name}")
        except InputError as error:
            assert str(tmp_path) in str(error)
            refused += 1
        else:
            assert all(u != v and 0 <= ms < np.inf for u, v, ms in delays(graph))
    assert refused
