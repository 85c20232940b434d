"""GOL as the paper connects it: its channels (7) and (8), and its feedback (9) to (16)."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Any

from icnsim import gol
from icnsim.balancer.base import Balancer
from icnsim.balancer.events import USER_TYPES, Event, Outcome
from icnsim.balancer.settings import SYNC_CHOICES_MS
from icnsim.balancer.vm import Record
from icnsim.errors import InputError
from icnsim.settings import option, stream

MASKED = -1
LONGEST_DELAY = 5  # Events.


class PaperOptions(gol.Settings):
    sticky: bool = option(False, "Ask the agent only about a user that no VM holds.")
    masking: float = option(0.1, "Share of the VMs' inputs that is hidden.", ge=0, le=1)


class GolPaper(Balancer):
    """Asks the agent for a VM and a sync time at every event. It is not told where a user is."""

    default_eviction = "random-queue"
    Options = gol.with_defaults(gol.PAPER, PaperOptions)

    def __init__(self, sticky: bool, masking: float, **learner: Any) -> None:
        if learner["credit"] == "labelled":
            raise InputError("gol-paper: the paper's feedback has no labels; use the balancer gol")
        self._sticky, self._masking, self._learner = sticky, masking, learner

    def on_start(self) -> None:
        self._rng = stream(self.cluster.settings.seed, "learner")
        self._events = self._known_vms = 0
        self._seen: Counter[Hashable] = Counter()
        self._on_the_way: dict[int, list[tuple[str, float]]] = defaultdict(list)
        self._record_bytes = self.cluster.settings.record_bytes
        self.on_change()

    def on_change(self) -> None:
        """Each VM has channels of its own, so a new one needs a new agent."""
        some_down = len(self.live) < len(self.vms)
        self._allowed = {"vm": [vm.index for vm in self.live]} if some_down else {}
        if len(self.vms) == self._known_vms:
            return
        self._known_vms = len(self.vms)
        vms = range(len(self.vms))
        self._agent = gol.Agent(
            {"event": 5} | {f"vm {vm}": 2 * len(USER_TYPES) for vm in vms},
            {"vm": vms, "sync_ms": SYNC_CHOICES_MS},
            output_channels={
                f"to vm {vm}": {"vm": [n == vm for n in vms], "sync_ms": SYNC_CHOICES_MS}
                for vm in vms
            },
            seed=self._rng,
            **self._learner,
        )

    def choose_vm(self, event: Event) -> int:
        self._events += 1
        self._deliver_feedback()
        frequencies = self._count(event)
        if self._sticky and (record := self.records.get(event.user)):
            self._sync_ms = record.sync_ms
            return record.vm
        channels = {"event": [*frequencies, event.user_type, event.event_type]}
        draw, masking = self.random.random, self._masking
        for vm in self.vms:
            inputs = (*map(len, vm.queues.values()), *map(vm.mean_sync_ms, USER_TYPES))
            channels[f"vm {vm.index}"] = [MASKED if draw() < masking else x for x in inputs]
        self._agent.observe(channels)
        decision = self._agent.act(**self._allowed)
        self._sync_ms = decision["sync_ms"]
        return decision["vm"]

    def choose_sync_ms(self, event: Event) -> float:
        return self._sync_ms

    def on_event(self, record: Record, outcome: Outcome) -> None:
        if outcome == "miss":
            self._punish("vm", 100 - 10 * record.event.user_type)  # (9)
        elif outcome == "mismatch":
            self._punish("vm", 0.1 * self._record_bytes)  # (12)

    def on_upload(self, record: Record) -> None:
        self._punish("sync_ms", 5 * self._record_bytes)  # (10)

    def on_download(self, user: Hashable, size_bytes: int) -> None:
        self._punish("vm", size_bytes)  # (11)

    def report(self) -> dict[str, float]:
        return dict(self._agent.entities)

    def _count(self, event: Event) -> list[float]:
        """How often this user type, this event type and the pair of them have occurred."""
        keys = (event.user_type, None), (None, event.event_type), event[2:]
        for key in keys:
            self._seen[key] += 1
        return [self._seen[key] / self._events for key in keys]

    def _punish(self, output: str, size: float) -> None:
        delay = 1 + int(self.random.random() * LONGEST_DELAY)
        self._on_the_way[self._events + delay].append((output, -size))

    def _deliver_feedback(self) -> None:
        punishments = self._on_the_way.pop(self._events, [])
        uploads = sum(output == "sync_ms" for output, _ in punishments)
        for output, size in punishments:
            self._agent.feedback(size, output=output)
        for output, full in (
            ("vm", 200 - 3 * (len(punishments) - uploads)),  # (13)
            ("sync_ms", 1000 - 10 * uploads),  # (15)
        ):
            self._agent.feedback(full * self.random.uniform(0.5, 1), output=output)  # (14), (16)
