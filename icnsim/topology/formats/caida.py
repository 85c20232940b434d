"""CAIDA's relationships between autonomous systems: `AS|AS|RELATION`, and perhaps `|SOURCE`."""

import re

import networkx as nx

from icnsim.textfiles.file import File
from icnsim.topology.formats.lines import limited

RELATION = re.compile(r"([1-9]\d*)[|\s]+([1-9]\d*)[|\s]+(-1|[012])(\|[a-z,]+)?")


def is_caida(name: str, start: str) -> bool:
    """By the file's name or comments, or by a third column that can hardly be delays."""
    lines = [line.strip() for line in start.splitlines() if line.strip()[:1] not in ("", "#")]
    found = [match for line in lines[:100] if (match := RELATION.fullmatch(line))]
    if not found or len(found) < len(lines[:100]):
        return False
    relations = {match[3] for match in found}
    said = re.search("as-?rel|provider|caida", name + start[:5000].lower())
    if "|" in lines[0]:
        return bool(said or found[0][4] or "-1" in relations or relations == {"0"})
    return "-1" in relations and bool(said or relations <= {"-1", "0"})


def read_caida(file: File) -> nx.Graph:
    graph = nx.Graph(notes=["read as AS relationships; routes ignore who is whose customer"])
    for line in limited(file):
        if not (link := RELATION.fullmatch(line.text.strip())):
            raise file.error("expected 'AS|AS|RELATION', with a relation of -1 or 0", line.number)
        graph.add_edge(link[1], link[2])
    return graph
