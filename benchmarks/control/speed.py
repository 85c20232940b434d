"""DQN's training speed on the pendulum, against Stable-Baselines3's.

Both sides get the same network, batch, exploration and gradient steps after each episode, and
neither uses double Q-learning or n-step returns. Each trains one seed. Figures are environment
steps per CPU second of all threads, without start-up and compiling: the best of alternating rounds.
Ours includes the greedy tests, which the peer does not run.
"""

from benchmarks import peers
from benchmarks.common import print_header, print_row, times
from icnsim.control import train

ROUNDS = 2
EPSILON = 0.05
PLAIN = "inputs=linear,compress=false,double=false,n_step=1,imitation=0,learning_rate_decay=1"
CASES = {  # Batch, and gradient steps per environment step.
    "the peer's defaults": (32, 0.25),
    "our defaults": (64, 0.5),
    "the thesis's": (128, 0.5),
}


def ours(batch, updates_per_step):
    options = f"{batch=},{updates_per_step=},epsilon={EPSILON},widths=64x64,{PLAIN}"
    return train("pendulum", f"dqn:{options}", episodes=300, seeds=1)["timing"]["steps_per_cpu_s"]


def print_control(given):
    print_header("DQN", "Batch", "Updates per step", "Steps per CPU s", "Stable-Baselines3", "x")
    for name, (batch, rate) in CASES.items():
        settings = {
            "batch": batch,
            "updates_per_step": rate,
            "widths": [64, 64],
            "epsilon": EPSILON,
        }
        rounds = [
            (ours(batch, rate), given.peers and peers.stable_baselines(given.peers, settings))
            for _ in range(ROUNDS)
        ]
        fast, slow = (max(speeds) if all(speeds) else None for speeds in zip(*rounds, strict=True))
        print_row(
            name, batch, rate, f"{fast:,.0f}", f"{slow:,.0f}" if slow else "", times(fast, slow)
        )
