"""Environments in which agents make routers' decisions, and trained agents as schemes."""

import gymnasium

from icnsim.gym.rewards import Figures
from icnsim.gym.single import AdmissionEnv, EvictionEnv, ForwardingEnv
from icnsim.gym.trained import as_scheme
from icnsim.gym.zoo import aec_env, parallel_env

__all__ = [
    "AdmissionEnv",
    "EvictionEnv",
    "Figures",
    "ForwardingEnv",
    "aec_env",
    "as_scheme",
    "parallel_env",
]

for name in ("Eviction", "Admission", "Forwarding"):
    gymnasium.register(f"icnsim/{name}-v0", f"icnsim.gym:{name}Env")
