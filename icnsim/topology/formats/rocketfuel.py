"""Rocketfuel's router maps. Both formats list each link once from each end."""

import re

import networkx as nx

from icnsim.textfiles.file import File
from icnsim.topology.attributes import measured
from icnsim.topology.formats.lines import add_node, at, limited

# uid @location [+] [bb] (neighbours) [&external] -> <uid>... {-external uid}... =name[!] rN
ROUTER = re.compile(r"(\d+)\s.*?->((?:\s*(?:<\d+>|\{-?\d+\}))*)\s*=.*\sr\d+")
EXTERNAL = re.compile(r"-\d+\s.*")


def read_cch(file: File) -> nx.Graph:
    """Routers of other networks, which have negative ids, are left out."""
    graph, links, external = nx.MultiDiGraph(), [], 0
    for line in limited(file):
        with at(file, line.number):
            if router := ROUTER.fullmatch(line.text.strip()):
                add_node(graph, router[1], {})
                links += [(line, router[1], peer) for peer in re.findall(r"<(\d+)>", router[2])]
            elif EXTERNAL.fullmatch(line.text.strip()):
                external += 1
            else:
                raise ValueError("expected 'ID @PLACE (N) -> <ID> ... =NAME rN'")
    for line, name, peer in links:
        if peer not in graph:
            raise file.error(f"unknown router {peer!r}: is the file cut short?", line.number)
        graph.add_edge(name, peer)
    graph.graph["notes"] = [f"external routers left out: {external:,}"] if external else []
    return graph


def read_latencies(file: File) -> nx.Graph:
    """Names are opaque: they may hold commas."""
    if "weights" in file.name:
        raise file.error("this holds routing weights, not delays: use the map's latencies.intra")
    graph = nx.MultiDiGraph()
    for line in limited(file):
        with at(file, line.number):
            if len(words := line.text.split()) != 3:
                raise ValueError("expected two routers and a latency in ms")
            graph.add_edge(words[0], words[1], delay_ms=measured("delay_ms", words[2]))
    return graph
