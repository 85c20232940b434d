"""The repaired GOL as a balancer. Its agents choose the VM, the sync time and the victim.

A placement or a sync time has an account, which is charged for what follows from it. When the
account closes, its total is the decision's reward.
"""

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from icnsim import gol
from icnsim.balancer.base import Balancer
from icnsim.balancer.events import Event, Outcome
from icnsim.balancer.forecast import Forecast
from icnsim.balancer.settings import SYNC_CHOICES_MS
from icnsim.balancer.victims import Victims
from icnsim.balancer.vm import VM, Record
from icnsim.settings import option, stream

TOLERATED_LOAD = 1.1  # Times the mean.
EVEN_LOAD, CHANCE_LOAD = 1.02, 8  # A VM is busy above this factor of the mean, plus these events.


class GolOptions(gol.Settings):
    horizon_s: float = option(5.0, "How long a placement is charged.", gt=0)
    margin: float | None = option(None, "Misses to save by leaving the least loaded VM.", ge=0)
    load_penalty: float = option(0.0, "Cost in misses of a VM's load over the tolerated.", ge=0)
    risk_price: float = option(0.025, "Cost in uploads of an update unsaved for 1 s.", ge=0)
    loss_price: float = option(10.0, "Cost in uploads of a lost update.", ge=0)


@dataclass(slots=True)
class Account:
    decision: gol.Decision
    opened_s: float
    cost: float = 0.0
    updates: int = 0
    saved: bool = False

    def close(self, cost: float) -> None:
        agent = self.decision.agent
        agent.feedback(-cost, self.decision if agent.settings.credit == "labelled" else None)


class Gol(Balancer):
    """A cached user stays where it is, so the agents decide only what is open."""

    Options = gol.with_defaults({"credit": "labelled", "epsilon": 0.015, "alpha": 0.02}, GolOptions)

    def __init__(self, **options: Any) -> None:
        self._options = GolOptions(**options)

    def on_start(self) -> None:
        settings = self.cluster.settings
        self._rng = stream(settings.seed, "learner")
        self._victims: Victims | None = None
        self._placer: gol.Agent | None = None
        if self.cluster.eviction is self:
            forecast = Forecast(self._options.hierarchy)
            self._victims = Victims(forecast, settings.vms * settings.cache_size)
        self.on_change()
        self._syncer = self._agent({"user": 2}, sync_ms=SYNC_CHOICES_MS)
        self._open: deque[Account] = deque()
        self._liable: dict[Hashable, list[Account]] = {}  # Who pays for a user's next miss.
        self._sync_accounts: dict[Hashable, Account] = {}

    def on_change(self) -> None:
        """What users do stays true, but which VM suits them must be learned anew.

        Sorting them by type makes up for another rule's eviction, and would hamper one that learns.
        """
        self._dropped: Record | None = None
        if not self._victims or self._options.margin is not None or self._options.load_penalty:
            self._placer = self._agent({"user": 1}, vm=[vm.index for vm in self.live])

    def place(self, event: Event) -> int:
        if self._victims and not self._placer:
            return self._cheapest(self._victims).index
        assert self._placer
        while self._open and self._open[0].opened_s + self._options.horizon_s <= event.time_s:
            account = self._open.popleft()
            account.close(account.cost)
        for account in self._liable.get(event.user, ()):
            account.cost += 1
        self._placer.observe(user=event.user_type)
        placement = Account(self._placer.act(vm=self._load_costs()), event.time_s)
        self._open.append(placement)
        self._liable[event.user] = [placement]
        return placement.decision["vm"]

    def choose_victim(self, vm: VM) -> Record:
        assert self._victims
        return self._victims.choose(vm)

    def choose_sync_ms(self, event: Event) -> float:
        """Chosen at a record's first unsaved update, and judged by its cost per update."""
        account = self._sync_accounts.get(event.user)
        if account is None or account.saved:
            self._close_sync(event.user)
            self._syncer.observe(user=(event.user_type, event.attached))
            account = self._sync_accounts[event.user] = Account(self._syncer.act(), event.time_s)
        account.updates += 1
        account.cost -= self._options.risk_price * (event.time_s - account.opened_s)
        return account.decision["sync_ms"]

    def on_event(self, record: Record, outcome: Outcome) -> None:
        if self._victims:
            self._victims.see(record)
        dropped, self._dropped = self._dropped, None
        if self._placer and dropped and dropped.vm == record.vm:
            self._liable[dropped.user] += self._liable[record.user][:1]

    def on_upload(self, record: Record) -> None:
        self._end_risk(record, 1)

    def on_evict(self, record: Record) -> None:
        if self._victims:
            self._victims.forget(record)
        self._dropped = record
        self._end_risk(record, self._options.loss_price * record.unsaved)
        self._close_sync(record.user)

    def report(self) -> dict[str, float]:
        agents = self._placer, self._syncer, self._victims.forecast.agent if self._victims else None
        counts = [agent.entities for agent in agents if agent]
        return {kind: sum(each[kind] for each in counts) for kind in counts[0]}

    def _agent(self, inputs: dict[str, int], **outputs: Any) -> gol.Agent:
        learner = self._options.model_dump(include=set(gol.Settings.model_fields))
        return gol.Agent(inputs, outputs, seed=self._rng.spawn(1)[0], **learner)

    def _cheapest(self, victims: Victims) -> VM:
        """Of the VMs that are not busy, that with most room or else the least valuable victim."""
        loads = {vm: vm.load for vm in self.live}
        limit = EVEN_LOAD * sum(loads.values()) / len(loads) + CHANCE_LOAD
        vms = [vm for vm, load in loads.items() if load <= limit]
        emptiest = max(vms, key=lambda vm: vm.room)
        return emptiest if emptiest.room else min(vms, key=victims.cost)

    def _load_costs(self) -> dict[int, float]:
        """What is known about each VM beforehand, so that the agent need not learn it."""
        loads = {vm.index: vm.load for vm in self.live}
        least, mean = min(loads.values()), sum(loads.values()) / len(loads) or 1
        return {
            vm: (self._options.margin or 0) * (load > least)
            + self._options.load_penalty * max(load / mean - TOLERATED_LOAD, 0)
            for vm, load in loads.items()
        }

    def _end_risk(self, record: Record, cost: float) -> None:
        """Charge each unsaved update from the opening. Its late start was credited on arrival."""
        if account := self._sync_accounts.get(record.user):
            waited_s = self.cluster.env.now - account.opened_s
            account.cost += cost + self._options.risk_price * record.unsaved * waited_s
            account.saved = True

    def _close_sync(self, user: Hashable) -> None:
        if account := self._sync_accounts.pop(user, None):
            account.close(account.cost / account.updates)


class Table(Gol):
    """The same decisions and feedback with plain tables of values, and no hierarchy."""

    Options = gol.with_defaults({"hierarchy": False}, Gol.Options)
