"""The repaired GOL as a balancer. Three agents choose the VM, the sync time and the victim.

Each decision has an account, which is charged for what follows from it. When the account closes,
its total is the decision's reward.
"""

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from icnsim import gol
from icnsim.balancer.base import Balancer
from icnsim.balancer.events import USER_TYPES, Event
from icnsim.balancer.settings import SYNC_CHOICES_MS
from icnsim.balancer.vm import VM, Record
from icnsim.settings import option, stream

TOLERATED_LOAD = 1.1  # Times the mean.
MARGIN = 0.5


class GolOptions(gol.Settings):
    horizon_s: float = option(5.0, "How long a placement or an eviction is charged.", gt=0)
    follow_on: float = option(0.5, "An eviction's share of the next one's cost.", ge=0, le=1)
    margin: float | None = option(None, "Misses to save by leaving the least loaded VM.", ge=0)
    load_penalty: float = option(0.0, "Cost in misses of a VM's load over the tolerated.", ge=0)
    risk_price: float = option(0.02, "Cost in uploads of an update unsaved for 1 s.", ge=0)
    loss_price: float = option(10.0, "Cost in uploads of a lost update.", ge=0)


@dataclass(slots=True)
class Account:
    decision: gol.Decision
    opened_s: float
    cost: float = 0.0
    updates: int = 0

    def close(self, cost: float) -> None:
        agent = self.decision.agent
        agent.feedback(-cost, self.decision if agent.settings.credit == "labelled" else None)


class Gol(Balancer):
    """A cached user stays where it is, so the agents decide only what is open."""

    Options = gol.with_defaults({"credit": "labelled", "epsilon": 0.015, "alpha": 0.02}, GolOptions)

    def __init__(self, **options: Any) -> None:
        self._options = GolOptions(**options)

    def on_start(self) -> None:
        rng = stream(self.cluster.settings.seed, "learner")
        learner = self._options.model_dump(include=set(gol.Settings.model_fields))

        def agent(inputs: dict[str, int], **outputs: Any) -> gol.Agent:
            return gol.Agent(inputs, outputs, seed=rng.spawn(1)[0], **learner)

        self._placer = agent({"user": 1}, vm=range(len(self.vms)))
        self._syncer = agent({"user": 2}, sync_ms=SYNC_CHOICES_MS)
        self._evictor = agent(dict.fromkeys(USER_TYPES.values(), 1), queue=USER_TYPES)
        # Sorting users by type makes up for a blind eviction rule, but hampers one that learns.
        margin = MARGIN if self.cluster.eviction is self else 0.0
        self._margin = margin if self._options.margin is None else self._options.margin
        self._open: deque[Account] = deque()
        # Who pays for a user's next miss, and what share.
        self._liable: dict[Hashable, list[tuple[Account, float]]] = {}
        self._last_eviction: dict[int, Account] = {}
        self._sync_accounts: dict[Hashable, Account] = {}

    def place(self, event: Event) -> int:
        while self._open and self._open[0].opened_s + self._options.horizon_s <= event.time_s:
            account = self._open.popleft()
            account.close(account.cost)
        for account, share in self._liable.get(event.user, ()):
            account.cost += share
        self._placer.observe(user=event.user_type)
        self._placement = self._open_account(self._placer.act(vm=self._load_costs()))
        self._liable[event.user] = [(self._placement, 1)]
        return self._placement.decision["vm"]

    def choose_victim(self, vm: VM) -> Record:
        """The eviction before shares the blame, since it decided which tails there are now."""
        tails = vm.tails()
        self._evictor.observe({USER_TYPES[kind]: r.event.attached for kind, r in tails.items()})
        account = self._open_account(self._evictor.act(queue=tails.keys()))
        victim = tails[account.decision["queue"]]
        self._liable[victim.user].append((account, 1))
        if before := self._last_eviction.get(vm.index):
            self._liable[victim.user].append((before, self._options.follow_on))
        self._last_eviction[vm.index] = account
        return victim

    def choose_sync_ms(self, event: Event) -> float:
        """Chosen at a record's first unsaved update, and judged by its cost per update."""
        record = self.records.get(event.user)
        if record is None or not record.unsaved:
            self._close_sync(event.user)
            self._syncer.observe(user=(event.user_type, event.attached))
            self._sync_accounts[event.user] = Account(self._syncer.act(), event.time_s)
        account = self._sync_accounts[event.user]
        account.updates += 1
        account.cost -= self._options.risk_price * (event.time_s - account.opened_s)
        return account.decision["sync_ms"]

    def on_upload(self, record: Record) -> None:
        self._end_risk(record, 1)

    def on_evict(self, record: Record) -> None:
        self._liable[record.user].append((self._placement, 1))
        self._end_risk(record, self._options.loss_price * record.unsaved)
        self._close_sync(record.user)

    def report(self) -> dict[str, float]:
        counts = [agent.entities for agent in (self._placer, self._syncer, self._evictor)]
        return {kind: sum(each[kind] for each in counts) for kind in counts[0]}

    def _load_costs(self) -> dict[int, float]:
        """What is known about each VM beforehand, so that the agent need not learn it."""
        loads = [vm.load for vm in self.vms]
        least, mean = min(loads), sum(loads) / len(loads) or 1
        return {
            vm: self._margin * (load > least)
            + self._options.load_penalty * max(load / mean - TOLERATED_LOAD, 0)
            for vm, load in enumerate(loads)
        }

    def _open_account(self, decision: gol.Decision) -> Account:
        self._open.append(Account(decision, self.cluster.env.now))
        return self._open[-1]

    def _end_risk(self, record: Record, cost: float) -> None:
        """Charge each unsaved update from the opening. Its late start was credited on arrival."""
        if account := self._sync_accounts.get(record.user):
            waited_s = self.cluster.env.now - account.opened_s
            account.cost += cost + self._options.risk_price * record.unsaved * waited_s

    def _close_sync(self, user: Hashable) -> None:
        if account := self._sync_accounts.pop(user, None):
            account.close(account.cost / account.updates)


class Table(Gol):
    """The same decisions and feedback with plain tables of values, and no hierarchy."""

    Options = gol.with_defaults({"hierarchy": False}, Gol.Options)
