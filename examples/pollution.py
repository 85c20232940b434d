"""Cache pollution: what do users lose to a scan, and how much does a defence win back?"""

import matplotlib.pyplot as plt

import icnsim


class Doorkeeper(icnsim.Strategy):
    """Stores only a content that this router was asked for a short while before."""

    def __init__(self, memory_s=5.0):
        self.recent, self.older = set(), set()
        self.router.every(memory_s, self.forget)

    def forget(self):
        self.recent, self.older = set(), self.recent

    def on_interest(self, interest):
        if interest.content in self.recent or interest.content in self.older:
            interest.fields[self.router.name] = True
        self.recent.add(interest.content)

    def admit(self, content, journey):
        return self.router.name in journey.fields


rates, axis = [10, 100, 300], plt.figure(layout="constrained").add_subplot()
ratios = {"lru": [], "Doorkeeper": []}
for rate in rates:
    both = icnsim.mix(
        users="zipf:requests=2e4,catalogue=2000,alpha=0.9", attackers=f"scan:rate_per_s={rate}"
    )
    columns = ["users.hit_ratio", "users.mean_delay_ms", "attackers.hit_ratio"]
    results = icnsim.compare("tree", both, ["lru", Doorkeeper], group_by="class", metrics=columns)
    print(results, end="\n\n")
    for run in results.runs:
        ratios[run.setting["scheme"]].append(run.summary["users.hit_ratio"])
for scheme, own in ratios.items():
    axis.plot(rates, own, "o-", label=scheme)
axis.set(xlabel="attackers' requests a second (users make 100)", ylabel="users' hit ratio", ylim=0)
axis.legend()
axis.figure.savefig("pollution.png")
