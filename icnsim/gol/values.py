"""Q values, and the three rules by which feedback moves them."""

import numpy as np

from icnsim.compiled import Tables, number, table
from icnsim.gol.settings import Settings

MEAN_RATE = 0.01


class Values(Tables):
    """Q of a state and an action is the sum over the state's EHs, which share each update.

    The actions of all outputs are numbered in one sequence. Row 0 of `states` and `actions` is
    the decision at hand, and row k + 1 the one made k decisions before the latest remembered.
    """

    q = table(np.float64, 3)  # By pool, EH and action.
    visits = table(np.int64, 3)
    totals = table(np.float64)
    states = table(np.int64, 2)
    actions = table(np.int64, 2)
    mean_reward = table(np.float64)
    remembered = number(int)
    alpha = number(float)
    gamma = number(float)

    def __init__(self, pools: int, outputs: int, actions: int, settings: Settings) -> None:
        super().__init__()
        self.q = np.zeros((pools, settings.pool_size, actions))
        self.visits = np.zeros(self.q.shape, np.int64)
        self.totals, self.mean_reward = np.zeros(actions), np.zeros(outputs)
        self.states = np.zeros((settings.memory + 1, pools))
        self.actions = np.zeros((settings.memory + 1, outputs))
        self.alpha, self.gamma = settings.alpha, settings.gamma

    def value(self, row: int, action: int) -> float:
        total = 0.0
        for pool in range(len(self.q)):
            total += self.q[pool, self.states[row, pool], action]
        return total

    def move(self, row: int, action: int, change: float) -> None:
        for pool in range(len(self.q)):
            self.q[pool, self.states[row, pool], action] += change / len(self.q)

    def evaluate(self) -> None:
        for action in range(len(self.totals)):
            self.totals[action] = self.value(0, action)

    def remember(self) -> None:
        self.remembered = min(self.remembered + 1, len(self.states) - 1)
        for row in range(self.remembered, 0, -1):
            for pool in range(self.states.shape[1]):
                self.states[row, pool] = self.states[row - 1, pool]
            for output in range(self.actions.shape[1]):
                self.actions[row, output] = self.actions[row - 1, output]

    def effect(self, row: int) -> float:
        """The paper's effect ratio, e_k = 1 - k / L."""
        return 1 - (row - 1) / (len(self.states) - 1)

    def sarsa(self, output: int, reward: float) -> None:
        """Q_k += alpha (e_k r + gamma Q_now - Q_k), for one feedback r."""
        ahead = self.gamma * self.value(0, self.actions[0, output])
        for row in range(1, self.remembered + 1):
            action = self.actions[row, output]
            error = self.effect(row) * reward + ahead - self.value(row, action)
            self.move(row, action, self.alpha * error)

    def regress(self, output: int, reward: float) -> None:
        """Q_k += alpha e_k (r - sum e_j Q_j) / sum e_j^2, for a step's feedback less its mean."""
        error, norm = reward - self.mean_reward[output], 0.0
        self.mean_reward[output] += MEAN_RATE * error
        for row in range(1, self.remembered + 1):
            error -= self.effect(row) * self.value(row, self.actions[row, output])
            norm += self.effect(row) ** 2
        for row in range(1, self.remembered + 1):
            self.move(row, self.actions[row, output], self.alpha * self.effect(row) * error / norm)

    def settle(self, action: int, reward: float) -> None:
        """Move Q towards the reward of one known decision: its mean at first, then at alpha."""
        error = (reward - self.value(0, action)) / len(self.q)
        for pool in range(len(self.q)):
            entity = self.states[0, pool]
            self.visits[pool, entity, action] += 1
            rate = max(self.alpha, 1 / self.visits[pool, entity, action])
            self.q[pool, entity, action] += rate * error
