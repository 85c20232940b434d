"""The learner as its user meets it."""

import math
import random
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from icnsim.compiled import native
from icnsim.errors import InputError
from icnsim.gol.perception import Hierarchy, Lookup
from icnsim.gol.settings import Settings
from icnsim.gol.values import Values
from icnsim.names import validate

LARGEST_REWARD = 1e100  # Beyond this, sums of Q values could overflow.


@dataclass(slots=True)
class Decision:
    """`decision[output]` is the action chosen for that output."""

    choices: dict[str, Any]
    agent: Agent = field(repr=False)
    state: list[int] | None = field(repr=False)
    actions: list[int] = field(repr=False)

    def __getitem__(self, output: str) -> Any:
        return self.choices[output]


class Agent:
    """`inputs` gives each input channel's width, and `outputs` the actions of each output.

    The agent also perceives its last actions, by default in one channel for each output. With
    `output_channels[channel][output]`, a cell of that channel shows each action as a given number.
    The other options are those of `Settings`.
    """

    def __init__(
        self,
        inputs: Mapping[str, int],
        outputs: Mapping[str, Iterable[Hashable]],
        *,
        output_channels: Mapping[str, Mapping[str, Sequence[float]]] | None = None,
        seed: int | np.random.Generator = 0,
        **options: Any,
    ) -> None:
        self.settings = settings = validate(Settings, options, "gol")
        if not inputs or not all(isinstance(n, int) and n > 0 for n in inputs.values()):
            raise InputError("gol: give one or more inputs, each with a width of at least 1")
        self._inputs = dict(inputs)
        self._actions: list[Hashable] = []  # Of all outputs, in one sequence.
        self._numbers = {name: self._number(name, actions) for name, actions in outputs.items()}
        if not self._numbers:
            raise InputError("gol: give one or more outputs")
        self._order = {name: index for index, name in enumerate(outputs)}
        default = {name: {name: range(len(numbers))} for name, numbers in self._numbers.items()}
        channels = (output_channels or default).values()
        shown = [[self._shown(*cell) for cell in cells.items()] for cells in channels]

        rng = np.random.default_rng(seed)
        self._random = random.Random(int(rng.integers(2**63)))
        widths = list(inputs.values())
        self._perception = (
            Hierarchy(widths, shown, settings, rng)
            if settings.hierarchy
            else Lookup(widths, settings)
        )
        owners = [self._order[output] for cells in channels for output in cells]
        cells = zip(owners, chain.from_iterable(shown), strict=True)
        self._cells = list(cells) if self._perception.sees_actions else []
        self._all = {name: self._costs(name, list(each)) for name, each in self._numbers.items()}
        self._last: list[int] = []
        self._observed: dict[str, Any] = {}
        self._rewards: list[tuple[int, float]] = []
        self._values = Values(self._perception.pools, len(outputs), len(self._actions), settings)
        rule = {"sarsa": Values.sarsa, "regression": Values.regress, "labelled": Values.settle}
        self._learn: Any = native(rule[settings.credit], Values)
        self._evaluate = native(Values.evaluate, Values)
        self._value = native(Values.value, Values)
        self._remember = native(Values.remember, Values)

    @property
    def entities(self) -> dict[str, int]:
        """How many ENs, EMs and EHs there are."""
        return self._perception.entities()

    def observe(self, channels: Mapping[str, Any] | None = None, /, **more: Any) -> None:
        """Give channels their numbers for the next `act`. A channel left out is missing."""
        for name, given in {**(channels or {}), **more}.items():
            if name not in self._inputs:
                raise _unknown("input", name, self._inputs)
            numbers = (given,) if isinstance(given, str) or not hasattr(given, "__len__") else given
            if given is not None and len(numbers) != self._inputs[name]:
                width = self._inputs[name]
                raise InputError(f"gol: input {name!r} takes {width} number(s), not {given!r}")
            self._observed[name] = None if given is None else numbers

    def act(self, /, **allowed: Iterable[Hashable] | dict[Any, float]) -> Decision:
        """Choose an action for each output.

        `output=actions` allows only those. `output={action: cost}` also gives each a cost that is
        known beforehand, which counts against its Q value in this choice and is not learned.
        """
        state, values = self._perceive(), self._values
        if state is not None:
            values.states[0] = state
            self._evaluate(values)
        offered = 0 if state is None else self._perception.offered()
        actions, choices = [], {}
        for name, costs in (self._all | {o: self._costs(o, a) for o, a in allowed.items()}).items():
            candidates = [n for n in costs if offered >> n & 1] if offered else None
            candidates = candidates or list(costs)
            if state is not None and self._random.random() >= self.settings.epsilon:
                totals = values.totals.tolist()
                highest = max([totals[n] - costs[n] for n in candidates])
                candidates = [n for n in candidates if totals[n] - costs[n] == highest]
            actions.append(candidates[int(self._random.random() * len(candidates))])
            choices[name] = self._actions[actions[-1]]
        self._last = actions
        if state is None:
            self._rewards.clear()
        elif self.settings.credit != "labelled":
            self._adapt(actions)
        return Decision(choices, self, state, actions)

    def feedback(
        self, reward: float, decision: Decision | None = None, *, output: str | None = None
    ) -> None:
        """Reward recent decisions, or with `credit="labelled"` give one decision its whole reward.

        It concerns every output unless one is named. A reward that is not finite is dropped.
        """
        if (decision is None) == (self.settings.credit == "labelled"):
            raise InputError("gol: feedback names a decision if, and only if, credit='labelled'")
        if decision is not None and decision.agent is not self:
            raise InputError("gol: that decision is another agent's")
        if output is not None and output not in self._order:
            raise _unknown("output", output, self._order)
        if not abs(reward) < LARGEST_REWARD:
            return
        for index in self._order.values() if output is None else (self._order[output],):
            if decision is None:
                self._rewards.append((index, reward))
            elif decision.state is not None:
                self._values.states[0] = decision.state
                self._learn(self._values, decision.actions[index], reward)

    def value(self, decision: Decision) -> float:
        """The reward that is expected of this decision now: Q, summed over its outputs."""
        if decision.agent is not self:
            raise InputError("gol: that decision is another agent's")
        if decision.state is None:
            return 0.0
        self._values.states[0] = decision.state
        return sum([self._value(self._values, 0, action) for action in decision.actions])

    def _perceive(self) -> list[int] | None:
        observed, self._observed = self._observed, {}
        row: list[float] = []
        for name, width in self._inputs.items():
            given = observed.get(name)
            row.extend([math.nan] * width if given is None else given)
        for output, shown in self._cells:
            row.append(shown[self._last[output]] if self._last else math.nan)
        try:
            return self._perception.state(row)
        except (TypeError, ValueError) as error:
            raise InputError(f"gol: inputs must be numbers ({error})") from None

    def _adapt(self, actions: list[int]) -> None:
        values = self._values
        values.actions[0] = actions
        if self.settings.credit == "regression":
            for output in range(len(actions)):
                self._learn(values, output, sum(r for o, r in self._rewards if o == output))
            self._rewards.clear()
        else:
            for output, reward in self._rewards:
                self._learn(values, output, reward)
            if self._random.random() >= self.settings.reuse:
                self._rewards.clear()
        self._remember(values)

    def _costs(self, output: str, allowed: Any) -> dict[int, float]:
        """The allowed actions, by number, and their known costs."""
        given = allowed if isinstance(allowed, dict) else dict.fromkeys(allowed, 0.0)
        try:
            costs = {self._numbers[output][action]: cost for action, cost in given.items()}
        except KeyError as error:
            raise InputError(f"gol: {error} is not an output, or not one of its actions") from None
        if not costs or not math.isfinite(sum(costs.values())):
            raise InputError(f"gol: allow {output!r} one or more actions, at finite costs")
        return costs

    def _number(self, output: str, actions: Iterable[Hashable]) -> dict[Hashable, int]:
        first = len(self._actions)
        self._actions.extend(dict.fromkeys(actions))
        if len(self._actions) == first:
            raise InputError(f"gol: output {output!r} has no actions")
        return {action: n for n, action in enumerate(self._actions[first:], first)}

    def _shown(self, output: str, values: Sequence[float]) -> dict[int, float]:
        if output not in self._numbers:
            raise _unknown("output", output, self._numbers)
        if len(values) != len(self._numbers[output]):
            raise InputError(f"gol: an output channel needs a number for each action of {output!r}")
        return dict(zip(self._numbers[output].values(), values, strict=True))


def _unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    return InputError(f"gol: unknown {kind} {name!r} (choose from: {', '.join(map(str, known))})")
