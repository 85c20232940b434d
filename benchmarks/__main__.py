"""Times every feature, and prints the tables of docs/performance.md. Use an idle machine."""

import argparse

from benchmarks.agents import print_agents
from benchmarks.balancer.speed import print_balancer
from benchmarks.clients import print_clients
from benchmarks.control.speed import print_control
from benchmarks.growth import print_growth
from benchmarks.interfaces import print_commands, print_features, print_gymnasium
from benchmarks.readers import print_readers
from benchmarks.report import print_report
from benchmarks.scale import print_scale
from benchmarks.speed import print_headline, print_schemes, print_shapes
from benchmarks.sweeps import print_sweeps

TABLES = {
    "headline": print_headline,
    "schemes": print_schemes,
    "shapes": print_shapes,
    "scale": print_scale,
    "clients": print_clients,
    "commands": print_commands,
    "features": print_features,
    "growth": print_growth,
    "gymnasium": print_gymnasium,
    "agents": print_agents,
    "report": print_report,
    "sweeps": print_sweeps,
    "readers": print_readers,
    "balancer": print_balancer,
    "control": print_control,
}

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("tables", nargs="*", help=f"some of: {', '.join(TABLES)}")
parser.add_argument(
    "--peers",
    metavar="PYTHON",
    help="an interpreter with Icarus, libcachesim and Stable-Baselines3, for the ratios",
)
parser.add_argument("--map", metavar="FILE", help="one more topology, such as a Rocketfuel map")
given = parser.parse_args()
if unknown := set(given.tables) - set(TABLES):
    parser.error(f"no table {min(unknown)!r}")
for table in given.tables or TABLES:
    TABLES[table](given)
    print()
