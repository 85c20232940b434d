"""Cloud storage."""

from collections.abc import Callable, Hashable

import simpy

from icnsim.balancer.mailbox import Mailbox
from icnsim.balancer.settings import Settings


class Cloud:
    """Holds the last upload of each record. `saved` is the number of updates in it, by user."""

    def __init__(
        self,
        env: simpy.Environment,
        settings: Settings,
        on_download: Callable[[Hashable, int], None],
    ) -> None:
        self.saved: dict[Hashable, int] = {}
        self.uploads = self.uploaded_bytes = self.downloaded_bytes = 0
        self._settings, self._on_download = settings, on_download
        self._inbox = Mailbox(env, lambda serve, *request: serve(*request))

    def upload(self, user: Hashable, updates: int) -> None:
        self._inbox.put(self._store, user, updates)

    def fetch(self, user: Hashable) -> None:
        self._inbox.put(self._send, user)

    def _store(self, user: Hashable, updates: int) -> None:
        self.saved[user] = self.saved.get(user, 0) + updates
        self.uploads += 1
        self.uploaded_bytes += self._settings.record_bytes

    def _send(self, user: Hashable) -> None:
        size = self._settings.record_bytes if user in self.saved else self._settings.empty_bytes
        self.downloaded_bytes += size
        self._on_download(user, size)
