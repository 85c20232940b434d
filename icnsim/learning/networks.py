"""The network that routers and control agents share."""

import flax.linen as nn
import jax


class Mlp(nn.Module):
    """Dense ReLU layers of the given widths, then a linear output.

    With `start_at_zero` every output starts at 0, for a network that corrects a prior estimate.
    """

    widths: tuple[int, ...]
    outputs: int
    start_at_zero: bool = False

    @nn.compact
    def __call__(self, inputs: jax.Array) -> jax.Array:
        for width in self.widths:
            inputs = nn.relu(nn.Dense(width)(inputs))
        last = nn.initializers.zeros if self.start_at_zero else nn.initializers.lecun_normal()
        return nn.Dense(self.outputs, kernel_init=last)(inputs)
