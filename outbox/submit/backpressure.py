"""Refusing new mail while the backlog is too long or the disk nearly full, so that what was accepted can go out.

Each process checks at most once a second, and submits read the cached result. So both limits may be overshot.
"""

import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from django.db import connection

from core import clock, db
from core.errors import ApiError
from core.monitoring import doctor, health
from core.monitoring.doctor import Check, Finding
from core.settings.env import MEGABYTE, env
from outbox.models import QUEUE
from queues.models import UNFINISHED
from queues.monitoring import notices
from queues.monitoring.notices import Notice

RETRY_SECONDS = 30
#: Mails a millisecond: more than any installation takes in. A backlog far from its limit need not be counted soon.
_FASTEST_GROWTH = 10
#: The pause after a count is at least this many times what the count took.
_PAUSE_FACTOR = 50
#: After a count that took this many milliseconds, the next is made in the background.
_SLOW_COUNT = 20
_CODES = {"backlog-full": "BacklogFull", "disk-full": "DiskFull"}


class Limits:
    def __init__(self) -> None:
        self._reasons: list[Notice] = []
        self._refreshing = threading.Lock()
        self._refreshed_at = self._counted_at = self._count_valid_for = self._count_took = self._backlog = 0
        #: Counts a long backlog, so that no submit waits for that.
        self.counter = threading.Thread()

    def reasons(self) -> list[Notice]:
        """Why mail is refused now. One thread refreshes the result, while the others use the previous one."""
        now = clock.now()
        if abs(now - self._refreshed_at) >= clock.SECOND and self._refreshing.acquire(blocking=False):
            try:
                self._refresh(now)
            finally:
                self._refreshing.release()
        return self._reasons

    def has_room_for(self, mails: int) -> bool:
        """Whether the backlog stays within its limit with so many more. It is counted again if it may not."""
        now = clock.now()
        if self._backlog + abs(now - self._counted_at) * _FASTEST_GROWTH + mails > env.max_backlog:
            self._count(now)
        return self._backlog + mails <= env.max_backlog

    def note_added(self, mails: int) -> None:
        """A merge adds mail faster than the pause between two counts allows for."""
        self._backlog += mails
        self._count_valid_for -= mails // _FASTEST_GROWTH

    def _refresh(self, now: int) -> None:
        if abs(now - self._counted_at) >= self._count_valid_for and not self.counter.is_alive():
            if self._count_took < _SLOW_COUNT or self._backlog >= env.max_backlog:  # no refusal by an old count
                self._count(now)
            else:
                self.counter = threading.Thread(target=self._count_aside, args=[now], name="backlog", daemon=True)
                self.counter.start()
        self._reasons, self._refreshed_at = [*_of_backlog(self._backlog), *_of_disk()], now

    def _count_aside(self, now: int) -> None:
        """The next refresh uses the result, or tries again."""
        with suppress(*db.UNAVAILABLE), db.brief_connection():
            self._count(now)

    def _count(self, now: int) -> None:
        began = time.monotonic()
        sql = f"SELECT count(*) FROM queues_job WHERE state IN {db.marks(UNFINISHED)} AND queue = ?"
        [(self._backlog,)] = db.query(sql, [*UNFINISHED, QUEUE])
        took = int((time.monotonic() - began) * clock.SECOND)
        self._counted_at, self._count_took = now, took
        self._count_valid_for = max((env.max_backlog - self._backlog) // _FASTEST_GROWTH, took * _PAUSE_FACTOR)


def _of_backlog(backlog: int) -> Iterator[Notice]:
    if backlog >= env.max_backlog:
        yield Notice(
            "backlog-full",
            f"New mail is refused, since the backlog has reached its limit of {env.max_backlog:,} mails.",
            "Delivery goes on. Resume what is paused, add workers, or raise POSTROOM_MAX_BACKLOG.",
            QUEUE,
        )


def _of_disk() -> Iterator[Notice]:
    """PostgreSQL's disk cannot be seen from here."""
    if db.is_postgres():
        return
    free = shutil.disk_usage(Path(connection.settings_dict["NAME"]).resolve().parent).free
    if free >= env.min_free_disk:
        return
    # SQLite's file never shrinks, but its free pages are reused. The write-ahead log still needs real free space.
    [(reusable,)] = db.query("SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size")
    if free + reusable < env.min_free_disk or free < env.min_free_disk // 4:
        yield Notice(
            "disk-full",
            "New mail is refused, since the database's disk is nearly full.",
            f"Delivery goes on. Make room: {free // MEGABYTE:,} MB are free, "
            f"and POSTROOM_MIN_FREE_DISK asks for {env.min_free_disk // MEGABYTE:,}.",
        )


limits = Limits()


def check() -> None:
    """Raises ApiError while new mail is refused."""
    for reason in limits.reasons():
        message = f"{reason.what} Try again later"
        raise ApiError(503, message, code=_CODES[reason.kind], headers={"Retry-After": str(RETRY_SECONDS)})


def check_merge(mails: int) -> None:
    """As `check`, and the whole merge must fit."""
    check()
    limit = f"the backlog's limit of {env.max_backlog:,} mails (POSTROOM_MAX_BACKLOG)"
    if mails > env.max_backlog:
        raise ApiError(413, f"The merge has more entries than {limit}", code="BacklogFull")
    if not limits.has_room_for(mails):
        message = f"The merge's {mails:,} mails would go past {limit}. Try again later"
        raise ApiError(503, message, code="BacklogFull", headers={"Retry-After": str(RETRY_SECONDS)})


def register() -> None:
    health.CHECKS.register(lambda: [reason.what for reason in limits.reasons()], "backpressure")
    notices.SOURCES.register(lambda: limits.reasons(), "backpressure")
    doctor.CHECKS.register(Check("intake", _check_intake, needs="migrations"))


def _check_intake() -> list[Finding]:
    return [Finding("fail", reason.what, reason.remedy) for reason in limits.reasons()]
