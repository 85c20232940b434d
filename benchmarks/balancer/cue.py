"""GOL on the cue task: each repair undone in turn, and a plain table in place of the hierarchy."""

import numpy as np

from benchmarks.balancer.tables import arguments
from benchmarks.common import print_header, print_row
from icnsim.gol import PAPER
from icnsim.gol.cue import play

SPANS = (2000, 12_000, 18_000)
REPAIRS = ("newest_only", "pool_per_channel", "exact_matching", "create_on_novelty", "credit")
VARIANTS = {
    "repaired": {},
    **{f"`{key}={PAPER[key]!r}`": {key: PAPER[key]} for key in REPAIRS},
    "`**PAPER`": PAPER,
    "plain table": {"hierarchy": False},
    **{
        f"{name}, {count} distractors": {"distractors": count, "hierarchy": name == "repaired"}
        for count in (0, 2)
        for name in ("repaired", "plain table")
    },
}

if __name__ == "__main__":
    seeds = arguments(__doc__).seeds
    print_header("Agent", *(f"Steps {start:,}-{start + 2000:,}" for start in SPANS))
    for name, options in VARIANTS.items():
        right = np.mean([play(seed, **options) for seed in range(seeds)], axis=0)
        print_row(name, *(f"{right[start : start + 2000].mean():.1%}" for start in SPANS))
