"""End performance of every agent over 10 seeds, and a picture of each task.

python -m benchmarks.control.returns [--pictures FOLDER]
"""

import argparse
from pathlib import Path

from icnsim.control import train
from icnsim.control.plots import save_picture

PICTURED = ("dqn", "sarsa", "q-learning")
AGENTS = {
    "pendulum": (*PICTURED, "dqn:imitation=0"),
    "cart-pole": PICTURED,
    "cart-pole:dynamics=legacy": ("dqn",),
}


def measure(task, agent):
    result = train(task, agent)
    tests = result.timeline["test_return"]
    print(
        f"{task:26}{agent:16}{result['config']['episodes']:9}"
        f"{result['end_return']:9.1f} ± {result['end_return_ci95']:5.1f}"
        f"{min(result['end_returns']):8.0f}{tests[-60:-50].mean():12.0f}"
        f"{result['timing']['cpu_s'] / result['config']['seeds']:12.1f}",
        flush=True,
    )
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--pictures", type=Path, help="an existing folder")
    pictures = parser.parse_args().pictures
    print(f"{'task':26}{'agent':16} episodes       end return   worst 500 earlier  CPU s/seed")
    for task, agents in AGENTS.items():
        results = {agent: measure(task, agent) for agent in agents}
        if pictures and results.keys() >= set(PICTURED):
            save_picture(pictures / f"control-{task}.png", *map(results.get, PICTURED))


if __name__ == "__main__":
    main()
