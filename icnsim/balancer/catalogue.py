"""The names of balancers and eviction rules."""

from icnsim.balancer import baselines, eviction, oracles
from icnsim.balancer.base import Balancer, Eviction
from icnsim.balancer.gol_paper import GolPaper
from icnsim.balancer.learned import Gol, Table
from icnsim.errors import InputError
from icnsim.names import Registry

BALANCERS = Registry[type[Balancer]](
    "balancer",
    {
        "mb": baselines.Mb,
        "mb-f": baselines.MbFixed,
        "round-robin": baselines.RoundRobin,
        "least-loaded": baselines.LeastLoaded,
        "two-choices": baselines.TwoChoices,
        "consistent-hashing": baselines.ConsistentHashing,
        "gol-paper": GolPaper,
        "gol": Gol,
        "table": Table,
        "online-bound": oracles.OnlineBound,
        "belady": oracles.Belady,
    },
)
EVICTIONS = Registry[type[Eviction] | None](
    "eviction",
    {
        "random-queue": eviction.RandomQueue,
        "lru": eviction.Lru,
        "lfu": eviction.Lfu,
        "least-active": eviction.LeastActive,
        "least-active-user": eviction.LeastActiveUser,
        "own": None,  # The balancer's `choose_victim`.
    },
)
# Those that draw no random numbers. A user's class may, even if it derives from one of these.
DETERMINISTIC = {
    *(baselines.MbFixed, baselines.RoundRobin, baselines.LeastLoaded, baselines.ConsistentHashing),
    *(oracles.OnlineBound, oracles.Belady),
    *(eviction.Lru, eviction.Lfu, eviction.LeastActive, eviction.LeastActiveUser),
}


def checked(balancer: object) -> type[Balancer]:
    if not (isinstance(balancer, type) and issubclass(balancer, Balancer)):
        raise InputError(f"a balancer is a name or a subclass of Balancer, not {balancer!r}")
    return balancer
