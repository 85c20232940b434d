"""GOL learns how soon each kind of user will send its next event.

A user is described by its state (type, and whether attached), its habit (how many events it has
sent from that state) and its age (events of others since its last). The agent's value for these is
the logarithm of the hazard, the chance that the next event is that user's, over a prior of 1 / age.
Summed pools thus make a proportional-hazards model, and an agent that knows nothing ranks as LRU.

The load balancer sees every user's events, cached or not, so nothing has to be explored.
"""

import math
from array import array
from bisect import bisect
from collections.abc import Hashable

import numpy as np

from icnsim import gol
from icnsim.balancer.events import USER_TYPES, Event

HABITS, AGES = 20, 16  # Habits are a factor of 1.4 apart, and ages a factor of 3.
HABIT_OF_COUNT = [int(2 * math.log2(n)) for n in range(1, 2 ** (HABITS // 2))]
STATES = 2 * len(USER_TYPES)
GROUPS = STATES * HABITS  # A group is a state and a habit. With an age, it is a cell.
EDGES = np.array([0, *(4 * 3**n for n in range(AGES - 1))])
WIDTHS = np.append(np.diff(EDGES), 0)
LOG_AGES = [math.log(4 * 3 ** (n - 0.5)) for n in range(AGES)]  # The middle of each span.
EVIDENCE = 6  # Events, seen or expected, in each feedback. So all are about equally precise.
ALPHA = 0.05
LESSON_EVENTS = 512  # The fewest between two lessons.


class Forecast:
    """`now` counts events. `since[number]` is its value at that user's last one."""

    def __init__(self, hierarchy: bool) -> None:
        self.agent = gol.Agent(
            {"habit": 2, "age": 2, "both": 3},
            {"record": ["keep"]},
            credit="labelled",
            alpha=ALPHA,
            hierarchy=hierarchy,
            pool_size=GROUPS * AGES + 1,
        )
        self.now, self._lesson_at = 0, LESSON_EVENTS
        self.numbers: dict[Hashable, int] = {}
        self.since, self.groups = array("q"), array("q")
        self._habits: dict[int, int] = {}  # By user and state.
        self._decisions: dict[int, gol.Decision] = {}
        self._log_hazards: dict[int, float] = {}  # By cell, until the next lesson.
        self._ended_groups, self._ended_ages = array("q"), array("q")
        # Events and exposure (the time that users have spent there) by cell: of the waits that
        # have ended, and what the agent has been told already.
        self._ended, self._told = np.zeros((2, 2, GROUPS * AGES))
        self._enough_exposure = np.tile(EVIDENCE * np.exp(LOG_AGES), GROUPS)

    def see(self, event: Event) -> tuple[int, int]:
        """Returns the user's number, and its group from now on."""
        since, groups, habits = self.since, self.groups, self._habits
        self.now = now = self.now + 1
        number = self.numbers.get(event.user)
        if number is None:
            number = self.numbers[event.user] = len(since)
            since.append(0)
            groups.append(0)
        else:
            self._ended_groups.append(groups[number])
            self._ended_ages.append(now - since[number])
            left = number * STATES + groups[number] // HABITS
            habits[left] = habits.get(left, 0) + 1
        state = 2 * (event.user_type - 1) + event.attached
        count = habits.get(number * STATES + state, 0)
        group = state * HABITS + HABIT_OF_COUNT[count if count < len(HABIT_OF_COUNT) else -1]
        since[number], groups[number] = now, group
        if now >= self._lesson_at:
            self._teach()
        return number, group

    def worth(self, number: int) -> float:
        """The logarithm of the user's hazard, on a line between the two nearest ages."""
        log_age = math.log(self.now - self.since[number] + 2)
        age = min(max(bisect(LOG_AGES, log_age) - 1, 0), AGES - 2)
        cell = self.groups[number] * AGES + age
        below, above = self._log_hazard(cell), self._log_hazard(cell + 1)
        return below + (above - below) * (log_age - LOG_AGES[age]) / math.log(3)

    def _log_hazard(self, cell: int) -> float:
        if cell not in self._log_hazards:
            self._log_hazards[cell] = self.agent.value(self._decision(cell)) - LOG_AGES[cell % AGES]
        return self._log_hazards[cell]

    def _decision(self, cell: int) -> gol.Decision:
        if cell not in self._decisions:
            group, age = divmod(cell, AGES)
            state, habit = divmod(group, HABITS)
            self.agent.observe(habit=(state, habit), age=(state, age), both=(state, habit, age))
            self._decisions[cell] = self.agent.act()
        return self._decisions[cell]

    def _teach(self) -> None:
        """Correct each cell that has enough evidence by the ratio of seen to expected events."""
        self._lesson_at = self.now + max(LESSON_EVENTS, len(self.since) // 16)
        self._ended += _tally(np.array(self._ended_groups), np.array(self._ended_ages))
        del self._ended_groups[:], self._ended_ages[:]
        events, exposure = fresh = self._ended - self._told
        exposure += _tally(np.array(self.groups), self.now - np.array(self.since))[1]
        ripe = (events >= EVIDENCE) | (exposure >= self._enough_exposure)
        for cell in ripe.nonzero()[0].tolist():
            value = self.agent.value(decision := self._decision(cell))
            hazard = math.exp(value - LOG_AGES[cell % AGES])
            seen, expected = events[cell], hazard * exposure[cell]
            self._enough_exposure[cell] = EVIDENCE / hazard
            if max(seen, expected) >= EVIDENCE:
                self.agent.feedback(value + math.log((seen + 0.5) / (expected + 0.5)), decision)
                self._told[:, cell] += fresh[:, cell]
        self._log_hazards.clear()


def _tally(groups: np.ndarray, ages: np.ndarray) -> np.ndarray:
    """For each cell: how many of these waits have reached no further, and their time in it."""
    spans = np.searchsorted(EDGES, ages, "right") - 1
    count, partial = (
        np.bincount(groups * AGES + spans, weights, GROUPS * AGES).reshape(GROUPS, AGES)
        for weights in (None, ages - EDGES[spans])
    )
    passed = count.sum(axis=1, keepdims=True) - count.cumsum(axis=1)
    return np.array([count.ravel(), (partial + passed * WIDTHS).ravel()])
