"""DQN's training speed on the pendulum, against Stable-Baselines3's.

    python benchmarks/control/speed.py PYTHON_THAT_HAS_STABLE_BASELINES3

Both sides get the same network, batch, exploration and gradient steps after each episode, and
neither uses double Q-learning or n-step returns. Each trains one seed. Figures are environment
steps per CPU second of all threads, without start-up and compiling: medians of alternating rounds.
Ours includes the greedy tests, which the peer does not run.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from statistics import median

from icnsim.control import train

ROUNDS = 3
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


def theirs(peer, **settings):
    settings |= {"widths": [64, 64], "epsilon": EPSILON, "episodes": 20}
    print(json.dumps(settings), file=peer.stdin, flush=True)
    return float(peer.stdout.readline() or sys.exit("Stable-Baselines3 did not run"))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("python", help="an interpreter that has Stable-Baselines3")
    command = [parser.parse_args().python, Path(__file__).with_name("sb3_dqn.py")]
    print(f"{'batch and rate':20}{'batch':>6}{'rate':>6}{'icnsim':>10}{'SB3':>8}{'ratio':>7}")
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:
        for name, (batch, rate) in CASES.items():
            rounds = [
                (ours(batch, rate), theirs(peer, batch=batch, updates_per_step=rate))
                for _ in range(ROUNDS)
            ]
            fast, slow = map(median, zip(*rounds, strict=True))
            print(f"{name:20}{batch:6}{rate:6}{fast:10,.0f}{slow:8,.0f}{fast / slow:7.1f}")


if __name__ == "__main__":
    main()
