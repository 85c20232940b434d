"""The network that routers and control agents share."""

import flax.linen as nn
import jax
import jax.numpy as jnp


class Mlp(nn.Module):
    """Dense ReLU layers of the given widths, then a linear output.

    With `start_at_zero` every output starts at 0, for a network that corrects a prior estimate.
    The output also sees the first `skip` inputs, after the last of those layers.
    """

    widths: tuple[int, ...]
    outputs: int
    start_at_zero: bool = False
    skip: int = 0

    @nn.compact
    def __call__(self, inputs: jax.Array) -> jax.Array:
        values = inputs
        for width in self.widths:
            values = nn.relu(nn.Dense(width)(values))
        if self.skip:
            values = jnp.concatenate([values, inputs[..., : self.skip]], -1)
        last = nn.initializers.zeros if self.start_at_zero else nn.initializers.lecun_normal()
        return nn.Dense(self.outputs, kernel_init=last)(values)
