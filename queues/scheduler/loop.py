"""Postroom's rq-scheduler: it times delayed jobs, repairs Redis from the database, and runs the housekeeping.

Any number may run, and they take no lock: every transition is guarded, so doing one twice changes nothing.
"""

import math
import signal
import threading
import time
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

import rq_scheduler
from django.db import transaction

from core import clock, db, log
from core.process.timers import Timers
from core.settings import config_cache
from queues import sweep, transitions
from queues.claims import occupancy, pg_statistics
from queues.db_outage import Outage
from queues.models import UNFINISHED
from queues.registry import QUEUES
from queues.rq import broker
from queues.scheduler import housekeeping

#: Between ticks a scheduler sleeps until the next job is due, within these bounds.
MIN_SLEEP_SECONDS, MAX_SLEEP_SECONDS = 0.02, broker.LONGEST_SLEEP / clock.SECOND
REPAIR_PAGE = 500
#: While Redis is filled again, so much of each tick goes to that, and the sleeps are no longer than so much.
REBUILD_SECONDS, REBUILD_SLEEP_SECONDS = 0.04, 0.1
STALE_SAMPLE = 100


class Scheduler(rq_scheduler.Scheduler):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        # Whether to go on. Not an Event, whose lock could be held by the code that a signal interrupts.
        self._wake_ups: SimpleQueue[bool] = SimpleQueue()
        self._next_due = math.inf
        self._repaired_up_to = ""
        self._rebuilding = False
        self._outage = Outage()
        own = [(clock.SECOND, task) for task in (self.sweep_all, self.repair, self.drop_stale_ids)]
        own += [(5 * clock.SECOND, task) for task in (self.heartbeat, pg_statistics.correct_statistics)]
        run_log = housekeeping.RunLog()
        own.append((housekeeping.RECORD_INTERVAL, run_log.write))
        self._timers = Timers(
            *((task.interval, partial(run_log.run, task)) for task in housekeeping.HOUSEKEEPING.values()),
            *((interval, partial(housekeeping.run_logging_errors, work)) for interval, work in own),
            failed_stay_due=False,
        )

    def run(self, burst: bool = False) -> None:
        if burst:
            self.tick()
            return
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: self._wake_ups.put(False))
        threading.Thread(target=self._listen, name="listener", daemon=True).start()
        log.info("scheduler_started")
        self.tick()
        while self._sleep():
            self.tick()
        broker.attempt(lambda: broker.connection().delete(self.key))

    def _sleep(self) -> bool:
        """Wait for the next tick, and say whether there is to be one."""
        with suppress(Empty):
            return self._wake_ups.get(timeout=self.seconds_to_sleep())
        return True

    def _listen(self) -> None:
        """On a thread of its own: end the sleep when a job has been added that is due sooner."""
        while True:
            if broker.wait_for_earlier_job():
                if self._wake_ups.empty():
                    self._wake_ups.put(True)
                time.sleep(MIN_SLEEP_SECONDS)
            elif broker.is_away():
                time.sleep(MAX_SLEEP_SECONDS)

    def seconds_to_sleep(self) -> float:
        until_due = (self._next_due - clock.now()) / clock.SECOND
        return min(max(until_due, MIN_SLEEP_SECONDS), REBUILD_SLEEP_SECONDS if self._rebuilding else MAX_SLEEP_SECONDS)

    def tick(self) -> None:
        try:
            config_cache.refresh()  # also shows, on every tick, whether the database is there
            self.enqueue_jobs()
            self._timers.run_due()
            stop_at = time.monotonic() + REBUILD_SECONDS
            while self._rebuilding and time.monotonic() < stop_at:
                self._repair_page()
        except db.UNAVAILABLE as error:
            self._outage.begin(error)
        else:
            self._outage.end()

    def enqueue_jobs(self) -> None:
        """Release due jobs. Redis supplies the wake-up time; the database decides which jobs are due."""
        now = clock.now()
        queues, self._next_due = broker.take_due(now)
        for queue in queues.intersection(QUEUES):
            released = transitions.BATCH
            while released >= transitions.BATCH:
                with transaction.atomic():
                    released = transitions.release_due(queue, now)

    def sweep_all(self) -> None:
        for queue in occupancy.queues_with(UNFINISHED):
            while sweep.sweep(queue, rescue=self._outage.allows_rescue):
                pass

    def repair(self) -> None:
        """Check one page of jobs, and restore those that Redis lacks. If many are missing, rebuild on every tick."""
        if broker.was_emptied():
            self._repaired_up_to, self._rebuilding = "", True
        self._repair_page()

    def _repair_page(self) -> None:
        rows = db.query(
            "SELECT id, queue, state, run_at FROM queues_job WHERE id > ? ORDER BY id LIMIT ?",
            [self._repaired_up_to, REPAIR_PAGE],
        )
        places = [(job_id, queue, broker.place_for(state), run_at) for job_id, queue, state, run_at in rows]
        wanted = [place for place in places if place[2] != broker.GONE]
        restored = broker.place(wanted, "repair")
        more = len(rows) == REPAIR_PAGE
        self._repaired_up_to = rows[-1][0] if more else ""
        self._rebuilding = more and not broker.is_away() and (self._rebuilding or restored > REPAIR_PAGE // 2)

    def drop_stale_ids(self) -> None:
        """Remove ids of jobs that ended while Redis was unavailable. Stale queued ids are dropped when popped."""
        if sampled := broker.sample_delayed(STALE_SAMPLE):
            rows = db.query(f"SELECT id, ended FROM queues_job WHERE id IN {db.marks(sampled)}", sampled)
            unfinished = {job_id for job_id, ended in rows if ended is None}
            broker.remove_delayed([job_id for job_id in sampled if job_id not in unfinished])

    def heartbeat(self) -> None:
        def beat() -> None:
            with broker.connection().pipeline() as pipeline:
                pipeline.hsetnx(self.key, "birth", clock.now() / 1000)
                pipeline.expire(self.key, 15)
                pipeline.execute()

        broker.attempt(beat)
