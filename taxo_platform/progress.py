"""Progress of long work, as log lines: the CLI shows them on standard error, Airflow in the task's log."""

import logging
import time

log = logging.getLogger("taxo_platform")

_QUIET_SECONDS = 5


class Progress:
    """Counts finished items, and says how far the work is every few seconds."""

    def __init__(self, activity: str, total: int) -> None:
        self._activity, self._total, self._done = activity, total, 0
        self._last_report = time.monotonic()

    def advance(self, count: int = 1) -> None:
        self._done += count
        if time.monotonic() - self._last_report >= _QUIET_SECONDS:
            self._last_report = time.monotonic()
            log.info("%s: %s of %s", self._activity, f"{self._done:,}", f"{self._total:,}")
