"""Which of the caches that Data passes may store it."""

from icnsim.engine.policy import CompiledAdmission
from icnsim.engine.state import State


class Lce(CompiledAdmission):
    """Leave a copy everywhere."""


class Lcd(CompiledAdmission):
    """Leave a copy down: only the first cache after the one that answered stores."""

    def admit(self, net: State, packet: int, pit: int) -> int:
        return net.packets[packet].caches == 0
