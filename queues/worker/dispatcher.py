"""A worker's main thread, which talks to Redis and the database on behalf of the handler threads.

In each cycle, one transaction records the outcomes that have come in, adds what follows from them, and claims the next
jobs. Once those have started, one call tells Redis. The claim in the database alone decides the order; Redis only wakes
the worker, and a job that is missing from it is claimed all the same.

After a claim that found nothing, and otherwise now and then, a cycle first pops ids from Redis. Those that it does not
claim are dropped if they are stale, and are put back if not.
"""

from collections import Counter
from functools import partial
from itertools import count

from django.db import transaction

from core import clock, db, log
from core.settings import config_cache
from queues import after_commit, destinations, groups, sweep, transitions
from queues.claims.claim_order import Rotation, lanes_of
from queues.claims.pacing import ClosedDestinations, Pacer
from queues.jobs import LEASE, Claim, Outcome, Snooze
from queues.models import WHOLE_QUEUE
from queues.registry import Queue
from queues.rq import broker
from queues.worker import runners
from queues.worker.slots import Slots

#: The pause after Redis offered only jobs that could not be claimed, most likely because another worker has them.
RECHECK_DELAY = 25
MOST_POPPED = 500
_CYCLES_BETWEEN_POPS = 16


class Dispatcher:
    def __init__(self, name: str, queues: list[Queue], threads: runners.Runners) -> None:
        self.name = name
        self.queues = queues
        self.slots = Slots(queues)
        #: When another cycle would find work although nothing else has happened.
        self.next_cycle_at: int | None = None
        self._threads = threads
        self._outcomes: list[Outcome] = []
        #: Claimed, but the database was lost before their content was read.
        self._unloaded: list[Claim] = []
        self._stored_progress: dict[int, object] = {}
        self._rotations = {queue.name: Rotation(queue.name) for queue in queues}
        self._closed = {queue.name: ClosedDestinations() for queue in queues}
        #: By queue. While the ids in Redis are those of blocked destinations, ever more are popped at a time.
        self._extra_pops = Counter[str]()
        self._revision: int | None = None
        #: Queues for which the last cycle popped ids from Redis but could claim no job. Listening would wake it at
        #: once.
        self._unclaimable: set[str] = set()
        #: Queues whose last claim found no job.
        self._found_nothing = {queue.name for queue in queues}
        self._cycles = count()

    @property
    def idle(self) -> bool:
        return not self.slots and not self._outcomes

    def receive(self, outcome: Outcome) -> None:
        self.slots.vacate(outcome.job, attempted=not isinstance(outcome.error, Snooze))
        self._stored_progress.pop(id(outcome.job), None)
        self._rotations[outcome.job.queue].reopen(outcome.job.diverted_from or outcome.job.destination)
        self._outcomes.append(outcome)

    def wanted(self) -> dict[str, int]:
        """Free slots, by queue."""
        free = {queue.name: self.slots.free(queue.name) for queue in self.queues}
        return {name: slots for name, slots in free.items() if slots > 0}

    def is_held_back(self, queue: str) -> bool:
        """Whether the queue as a whole is paused or paced, so that ids in Redis are no reason to look."""
        return self._closed[queue].is_closed(WHOLE_QUEUE) or destinations.is_paused(queue)

    def should_listen(self, queue: str) -> bool:
        """Whether a job in Redis is a reason to wake. If not, `next_cycle_at` or the worker's poll looks again."""
        return queue not in self._unclaimable and not self.is_held_back(queue)

    def cycle(self, wanted: dict[str, int]) -> list[Claim]:
        """Record outcomes, then claim and start up to `wanted` jobs. If the database is down, nothing is lost."""
        self.next_cycle_at = None
        self._unclaimable = set()
        popped = self._pop(wanted)
        claimed: list[Claim] = []
        try:
            with after_commit.batched() as updates:
                claimed = self._commit(wanted)
            self._start(claimed)
        finally:
            self._update_redis(popped, claimed, updates)
        return claimed

    def _pop(self, wanted: dict[str, int]) -> dict[str, list[str]]:
        due = wanted if next(self._cycles) % _CYCLES_BETWEEN_POPS == 0 else {*self._found_nothing, *self._extra_pops}
        names = [name for name in wanted if name in due and not self.is_held_back(name)]
        return broker.take({name: wanted[name] + self._extra_pops[name] for name in names})

    def _commit(self, wanted: dict[str, int]) -> list[Claim]:
        db.reuse_plans()
        try:
            claimed = self._transact(wanted, one_by_one=False)
        except db.UNAVAILABLE:
            raise
        except Exception:
            log.exception("worker_turn_failed")
            claimed = self._transact(wanted, one_by_one=True)
        self._outcomes = []
        return claimed

    @transaction.atomic
    def _transact(self, wanted: dict[str, int], *, one_by_one: bool) -> list[Claim]:
        revision = config_cache.pin()
        if revision != self._revision:
            self._revision = revision
            self._closed = {name: ClosedDestinations() for name in self._closed}
        if self._outcomes:
            ended = sweep.record(self._outcomes) if one_by_one else transitions.finish(self._outcomes)
            self._extend_reservations(ended)
        return [job for queue in self.queues if queue.name in wanted for job in self._claim(queue, wanted[queue.name])]

    def _extend_reservations(self, ended: list[Outcome]) -> None:
        for queue in self.queues:
            if destinations.rules(queue.name):
                pacer = Pacer(queue, self.name)
                keys = Counter(o.job.destination for o in ended if o.job.queue == queue.name)
                if keys:
                    keys[WHOLE_QUEUE] = keys.total()
                for key, jobs in keys.items():
                    pacer.record_ends(key, jobs)

    def _claim(self, queue: Queue, limit: int) -> list[Claim]:
        pacer, now = Pacer(queue, self.name), clock.now()
        rotation, closed = self._rotations[queue.name], self._closed[queue.name]
        for destination in closed.pop_due(now):
            rotation.reopen(destination)
        picks = transitions.claim(queue, self.name, limit, partial(self._room, queue.name), pacer, rotation)
        self.slots.end_trial(queue.name)
        if picks.jobs:
            self._found_nothing.discard(queue.name)
        else:
            self._found_nothing.add(queue.name)
        for destination, moment in pacer.opens_at.items():
            closed.add(destination, moment)
        if closed.first_opens_at:
            self._cycle_again_by(closed.first_opens_at)
        any_slow = any(self.slots.is_slow(job) for job in picks.jobs)
        if picks.more or any_slow or (picks.jobs and queue.interval):
            self._cycle_again_by(now)  # slots stay free, and there may be more jobs behind these
        return picks.jobs

    def _cycle_again_by(self, moment: int) -> None:
        self.next_cycle_at = min(moment, self.next_cycle_at or moment)

    def _room(self, queue: str, destination: str) -> int:
        return 0 if self._closed[queue].is_closed(destination) else max(self.slots.room(queue, destination), 0)

    def _start(self, claimed: list[Claim]) -> None:
        for job in claimed:
            self.slots.occupy(job)
        self._unloaded += claimed
        for queue in self.queues:
            if jobs := [job for job in self._unloaded if job.queue == queue.name]:
                self._threads.start(self._load(queue, jobs), running=len(self.slots))
                self._unloaded = [job for job in self._unloaded if job.queue != queue.name]

    def _load(self, queue: Queue, jobs: list[Claim]) -> list[Claim]:
        """The jobs that are ready to run. One that cannot be loaded spends an attempt; the others do not."""
        try:
            queue.load(jobs)
        except db.UNAVAILABLE:
            raise
        except Exception as error:
            if len(jobs) > 1:
                return [ready for job in jobs for ready in self._load(queue, [job])]
            self._unloaded = [job for job in self._unloaded if job is not jobs[0]]
            self.receive(runners.crashed(jobs[0], error))
            self._cycle_again_by(clock.now())
            return []
        return jobs

    def _update_redis(self, popped: dict[str, list[str]], claimed: list[Claim], updates: after_commit.Updates) -> None:
        """Publish the cycle's updates, and push back the popped ids whose jobs are still waiting."""
        taken = {job_id: queue for queue, job_ids in popped.items() for job_id in job_ids}
        for job in claimed:
            # No need to remove a job that was just popped, or that was added in this cycle and never pushed.
            if taken.pop(job.id, None) or job.id in updates.added:
                del updates.places[job.id]
        updates.publish()
        self._extra_pops.clear()
        if taken:
            self._put_back(taken, {job.queue for job in claimed})

    def _put_back(self, unclaimed: dict[str, str], queues_with_claims: set[str]) -> None:
        """Ids of a blocked destination or a paused group go to RQ's deferred registry, or they would wake a worker."""
        places: list[broker.Place] = []
        for queue in sorted(set(unclaimed.values())):
            rotation = self._rotations[queue]
            found = lanes_of(queue, [job_id for job_id in unclaimed if unclaimed[job_id] == queue])
            paused = groups.paused_among(lane.group for lane, _ in found)
            for lane, is_held in reversed(found):
                if is_held or lane.group in paused or rotation.is_blocked(lane.destination):
                    places.append((lane.job_id, queue, broker.DEFERRED, 0))
                    self._extra_pops[queue] = min(self._extra_pops[queue] + 2, MOST_POPPED)
                else:
                    places.append((lane.job_id, queue, broker.QUEUED, 0))
                    if queue not in queues_with_claims:
                        self._unclaimable.add(queue)
            rotation.add_found(found)
        broker.place(places, "front")
        if self._extra_pops:
            self._cycle_again_by(clock.now())
        elif not all(map(self.is_held_back, self._unclaimable)):
            self._cycle_again_by(clock.now() + RECHECK_DELAY)

    def renew_leases(self) -> None:
        jobs = self.slots.jobs() + [outcome.job for outcome in self._outcomes]
        if jobs:
            until = clock.now() + LEASE
            with transaction.atomic():
                held = {id(job) for job in transitions.renew(jobs, until)}
            for job in jobs:
                job.lease_until = until if id(job) in held else 0

    def store_progress(self) -> None:
        """Store the progress of long-running jobs. A quick job's progress is stored with its outcome."""
        a_while_ago = clock.now() - clock.SECOND // 4
        changed = [
            (job, job.progress)
            for job in self.slots.jobs()
            if job.started < a_while_ago and job.progress is not self._stored_progress.get(id(job))
        ]
        if changed:
            with transaction.atomic():
                transitions.lock_in_order([job.id for job, _ in changed])
                for job, progress in changed:
                    transitions.report_progress(job, progress)
            self._stored_progress |= {id(job): progress for job, progress in changed}
