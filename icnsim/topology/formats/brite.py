"""The output of the BRITE topology generator."""

import re

import networkx as nx

from icnsim.textfiles.file import File
from icnsim.topology.attributes import measured
from icnsim.topology.formats.lines import add_link, add_node, at, number
from icnsim.topology.prepare import check_size

HEADING = re.compile(r"(Nodes|Edges):\s*\(\s*(\d{1,12})\s*\):?")


def read_brite(file: File) -> nx.Graph:
    """A node is `id x y ...`, and an edge is `id from to length delay_ms rate_mbps ... [U|D]`.

    Links between autonomous systems have the delay -1, which means none. The file is not quite
    text: BRITE's C++ version ends the line of its model with a NUL.
    """
    lines = file.read_bytes().decode(file.encoding, "replace").splitlines()
    directed = any(text.split()[-1:] == ["D"] for text in lines)
    graph = nx.MultiDiGraph() if directed else nx.MultiGraph()
    counts: dict[str, int] = {}
    edges = 0
    for line, text in enumerate(lines, 1):
        if not (words := text.replace("\0", "").partition("#")[0].split()):
            continue
        with at(file, line):
            if heading := HEADING.fullmatch(" ".join(words)):
                counts[heading[1]] = int(heading[2])
                check_size(file.path, counts.get("Nodes", 0), counts.get("Edges", 0))
            elif counts and len(words) < 7:
                raise ValueError(f"{len(words)} fields, where at least 7 are expected")
            elif "Edges" in counts:
                link = {"rate_bps": measured("rate_bps", words[5], "Mbps")}
                if number(words[4], "delay") != -1:
                    link["delay_ms"] = measured("delay_ms", words[4])
                add_link(graph, words[1:3], link)
                if directed and words[-1] != "D":
                    add_link(graph, words[2:0:-1], link)
                edges += 1
            elif counts:
                add_node(graph, words[0], {"pos": (number(words[1], "x"), number(words[2], "y"))})
    if counts != {"Nodes": len(graph), "Edges": edges}:
        raise file.error("it does not hold the nodes and edges that its headings announce")
    return graph
