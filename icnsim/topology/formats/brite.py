"""The output of the BRITE topology generator."""

import re

import networkx as nx

from icnsim.textfiles.file import File
from icnsim.topology.attributes import measured
from icnsim.topology.formats.lines import add_link, add_node, at, limited, number

HEADING = re.compile(r"(Nodes|Edges):\s*\(\s*(\d{1,12})\s*\):?")


def read_brite(file: File) -> nx.Graph:
    """A node is `id x y ...`, and an edge is `id from to length delay_ms rate_mbps ...`.

    Links between autonomous systems have the delay -1, which means none.
    """
    graph = nx.MultiGraph()
    counts: dict[str, int] = {}
    for line in limited(file):
        words = line.text.split()
        with at(file, line):
            if heading := HEADING.fullmatch(line.text.strip()):
                counts[heading[1]] = int(heading[2])
            elif counts and len(words) < 7:
                raise ValueError(f"{len(words)} fields, where at least 7 are expected")
            elif "Edges" in counts:
                link = {"rate_bps": measured("rate_bps", words[5], "Mbps")}
                if number(words[4], "delay") != -1:
                    link["delay_ms"] = measured("delay_ms", words[4])
                add_link(graph, words[1:3], **link)
            elif counts:
                add_node(graph, words[0], pos=(number(words[1], "x"), number(words[2], "y")))
    if counts != {"Nodes": len(graph), "Edges": graph.number_of_edges()}:
        raise file.error("it does not hold the nodes and edges that its headings announce")
    return graph
