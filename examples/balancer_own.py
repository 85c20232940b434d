"""A balancer of one's own. Run this file, or:

icnsim balance city --plugin examples/balancer_own.py --balancer premium-apart:reserved=2
"""

from icnsim import balancer


@balancer.register("premium-apart")
class PremiumApart(balancer.Balancer):
    """Keeps the first VMs for premium users, and syncs their records sooner."""

    def __init__(self, reserved: int = 1):
        self.reserved = reserved

    def place(self, event):
        vms = self.vms[: self.reserved] if event.user_type <= 2 else self.vms[self.reserved :]
        return min(vms or self.vms, key=lambda vm: vm.load).index

    def choose_sync_ms(self, event):
        return 1000 if event.user_type <= 2 else 15_000


if __name__ == "__main__":
    results = balancer.compare("city:users=1200", ["mb", "premium-apart"], cache_size=70)
    for name, result in results.items():
        print(f"{name}: misses {result['miss_ratio']:.1%}, imbalance {result['imbalance']:.2f}")
