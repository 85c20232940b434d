"""A base for policies that score the newcomer too, and may decline it."""

from icnsim.compiled import number
from icnsim.engine.state import State
from icnsim.engine.store import room_for
from icnsim.policies.heap import Scored


class Selective(Scored):
    """A subclass sets `declines` in `on_offer`, so that nothing leaves for a newcomer in vain."""

    measures = False
    declines = number(bool)

    def choose_victim(self, net: State, newcomer: int) -> int:
        return newcomer if self.declines else self.lowest(net, newcomer).entry

    def can_make_room(self, net: State, newcomer: int, most: float) -> bool:
        """Whether the newcomer fits once the contents that score at most `most` have left."""
        router = net.nodes[net.entries[newcomer].node]
        lacking = router.used + room_for(net, newcomer) - router.capacity
        place = 1  # Counted from 1, so that its children are at 2 * place and the next.
        while lacking > 0:
            slot = router.first_slot + place - 1
            if place <= router.residents and self.heap[slot].score <= most:
                lacking -= room_for(net, self.heap[slot].entry)
                place *= 2
            else:  # Nothing below scores less: on to the next branch on the right.
                while place & 1:
                    place >>= 1
                if place == 0:
                    return False
                place += 1
        return True
