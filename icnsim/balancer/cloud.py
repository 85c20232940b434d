"""Cloud storage."""

from collections.abc import Hashable

from icnsim.balancer.settings import Settings


class Cloud:
    """Holds the last upload of each record. `saved` is the number of updates in it, by user.

    An upload counts from when it is sent: no crash stops it then, and no fetch overtakes it.
    """

    def __init__(self, settings: Settings) -> None:
        self.saved: dict[Hashable, int] = {}
        self.stale: set[Hashable] = set()  # Users who have lost updates since their last fetch.
        self.uploaded_bytes = self.downloaded_bytes = self.stale_reads = 0
        self._settings = settings

    def upload(self, user: Hashable, updates: int) -> None:
        self.saved[user] = self.saved.get(user, 0) + updates
        self.uploaded_bytes += self._settings.record_bytes

    def fetch(self, user: Hashable) -> int:
        """The size of the answer."""
        size = self._settings.record_bytes if user in self.saved else self._settings.empty_bytes
        self.downloaded_bytes += size
        if user in self.stale:
            self.stale.remove(user)
            self.stale_reads += 1
        return size
