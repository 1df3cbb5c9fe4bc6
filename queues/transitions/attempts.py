"""An attempt, from its claim to its recorded outcome."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

from core import clock, db, ids, log
from core.db import locks
from queues import after_commit, holds, retry_policy
from queues.claims import claim_order, lane
from queues.claims.admission import Admission
from queues.claims.pacing import Pacer
from queues.groups import MEMBERSHIPS
from queues.jobs import LEASE, Claim, Expired, Outcome, Snooze, WorkerLost
from queues.models import COMPLETED, FAILED, WHOLE_QUEUE
from queues.monitoring import metrics
from queues.registry import QUEUES, Queue
from queues.rq import broker
from queues.transitions.rows import BATCH, json_or_null, lock_in_order
from queues.transitions.waiting import release_parents

_MOST_STACKS = 10


def claim(
    queue: Queue, worker: str, limit: int, room_of: Callable[[str], int], pacer: Pacer, rotation: claim_order.Rotation
) -> claim_order.Picks:
    """Lease up to `limit` jobs, within the worker's own room for each destination and within the pacer's."""
    limit = min(limit, pacer.room(WHOLE_QUEUE))
    if not limit:
        return claim_order.Picks()
    picks = rotation.pick(limit, Admission(queue, room_of, pacer))
    if picks.jobs:
        for key, jobs in Counter(job.destination for job in picks.jobs if job.destination).items():
            pacer.record_starts(key, jobs)
        pacer.record_starts(WHOLE_QUEUE, len(picks.jobs))
        _lease(queue, worker, picks.jobs, after_commit.collect())
    return picks


def _lease(queue: Queue, worker: str, jobs: list[Claim], updates: after_commit.Updates) -> None:
    now, token, job_ids = clock.now(), ids.random_hex(8), [job.id for job in jobs]
    db.execute(
        "UPDATE queues_job SET state = 'active', claim = ?, worker = ?, started = ?, lease_until = ?,"
        f" progress = coalesce(?, progress) WHERE id IN {db.marks(job_ids)}",
        [token, worker, now, now + LEASE, json_or_null(queue.progress_when_claimed), *job_ids],
    )
    for job in jobs:
        if job.diverted_from:  # while it runs, it counts towards the fallback's limits
            db.execute("UPDATE queues_job SET destination = ? WHERE id = ?", [job.destination, job.id])
        job.token, job.worker, job.started, job.lease_until = token, worker, now, now + LEASE
        updates.log("job_started", job.queue, job.id, attempt=job.attempts_made + 1)
        updates.place(job.id, job.queue, broker.GONE)
    updates.count(metrics.count_started, jobs)


def renew(jobs: Sequence[Claim], until: int) -> list[Claim]:
    """Extend the leases that are still held, and return those claims."""
    job_ids, tokens = [job.id for job in jobs], {job.token for job in jobs}
    lock_in_order(job_ids)
    rows = db.query(
        f"UPDATE queues_job SET lease_until = ? WHERE id IN {db.marks(job_ids)} AND claim IN {db.marks([*tokens])}"
        " RETURNING id, claim",
        [until, *job_ids, *tokens],
    )
    held = set(rows)
    return [job for job in jobs if (job.id, job.token) in held]


def report_progress(job: Claim, progress: Any) -> None:
    db.execute(
        "UPDATE queues_job SET progress = ? WHERE id = ? AND claim = ?", [json_or_null(progress), job.id, job.token]
    )


@locks.deferring()
def finish(outcomes: Sequence[Outcome], *, follow_ups: bool = True) -> list[Outcome]:
    """Record the outcomes whose claims are still live, with all that follows from them, and return those."""
    job_ids = [outcome.job.id for outcome in outcomes]
    held = db.query(
        f"SELECT id, claim, last_chance FROM queues_job WHERE id IN {db.marks(job_ids)} ORDER BY id{db.locked()}",
        job_ids,
    )
    last_chances = {(job_id, token or ""): last_chance for job_id, token, last_chance in held}
    updates, live = after_commit.collect(), []
    for outcome in outcomes:
        job = outcome.job
        if (job.id, job.token) in last_chances:
            outcome.held = False  # it may have been set before a rollback
            live.append(outcome)
        else:
            updates.log("job_claim_lost", job.queue, job.id, log.WARN)
    for name in sorted({outcome.job.queue for outcome in live if QUEUES[outcome.job.queue].holds and follow_ups}):
        holds.record(QUEUES[name], [outcome for outcome in live if outcome.job.queue == name])
    for outcome in live:
        retry_policy.decide(outcome, last_chance=last_chances[outcome.job.id, outcome.job.token])
    _record(live, updates, follow_ups=follow_ups)
    updates.count(metrics.count_outcomes, live)
    return live


def _record(outcomes: list[Outcome], updates: after_commit.Updates, *, follow_ups: bool) -> None:
    for name, group in groupby(sorted(outcomes, key=lambda o: o.job.queue), key=lambda o: o.job.queue):
        queue, of_queue, dropped = QUEUES[name], list(group), []
        keep_completed = queue.keeps_completed() > 0
        kept: set[str] = set()
        if follow_ups:
            queue.settle(of_queue)
            if queue.log:
                kept = queue.log.record([outcome for outcome in of_queue if outcome.state in (COMPLETED, FAILED)])
        report_to_groups(name, of_queue, recorded=follow_ups)
        for outcome in of_queue:
            _log_and_place(outcome, updates)
            if outcome.state == COMPLETED and not keep_completed:
                dropped.append(outcome.job.id)
            else:
                _store(outcome)
        if dropped:
            queue.discard([job_id for job_id in dropped if job_id not in kept])
            db.execute(f"DELETE FROM queues_job WHERE id IN {db.marks(dropped)}", dropped)
    release_parents(outcome.job.parent for outcome in outcomes if outcome.state in (COMPLETED, FAILED))


def report_to_groups(queue: str, outcomes: Sequence[Outcome], *, recorded: bool = True) -> None:
    ended = [outcome for outcome in outcomes if outcome.job.group and outcome.state in (COMPLETED, FAILED)]
    if ended and (membership := MEMBERSHIPS.get(queue)):
        membership.set_statuses({one.job.id: membership.status_of(one) if recorded else FAILED for one in ended})


def _log_and_place(outcome: Outcome, updates: after_commit.Updates) -> None:
    job = outcome.job
    if outcome.state == COMPLETED:
        updates.log("worker_job_completed", job.queue, job.id, duration=outcome.ended - job.started)
        return
    again = None if outcome.state == FAILED else clock.iso(outcome.run_at)
    if isinstance(outcome.error, Snooze) and again:
        updates.log("job_snoozed", job.queue, job.id, runAt=again)
    else:
        error = retry_policy.reason(outcome)
        updates.log("worker_job_failed", job.queue, job.id, log.ERROR, err=error, state=outcome.state, runAt=again)
    updates.place(job.id, job.queue, broker.place_for(outcome.state), outcome.run_at)


def _store(outcome: Outcome) -> None:
    job, error = outcome.job, outcome.error
    [(stacks, *last_error)] = db.query(
        "SELECT stacktrace, failure, failed_reason FROM queues_job WHERE id = ?", [job.id]
    )
    snoozed = isinstance(error, Snooze) and outcome.state != FAILED
    db.execute(
        "UPDATE queues_job SET state = ?, run_at = ?, ended = ?, destination = ?, claim = NULL,"
        " lease_until = NULL, last_chance = FALSE, attempts_made = ?, stalls = ?, progress = coalesce(?, progress),"
        " result = ?, meta = ?, failure = ?, failed_reason = ?, history = ?, stacktrace = ? WHERE id = ?",
        [
            outcome.state,
            outcome.run_at,
            outcome.ended if outcome.state in (COMPLETED, FAILED) else None,
            (error.destination if isinstance(error, Snooze) else None) or job.diverted_from or job.destination,
            job.attempts_made + outcome.spends_attempt,
            job.stalls + isinstance(error, WorkerLost),
            json_or_null(job.progress),
            json_or_null(outcome.result),
            json_or_null(job.meta or None),
            *(last_error if snoozed else (retry_policy.failure(outcome), retry_policy.reason(outcome))),
            retry_policy.history_after(outcome),
            retry_policy.appended(stacks, outcome.stack, _MOST_STACKS),
            job.id,
        ],
    )


def abandoned(queue: str) -> list[Outcome]:
    """Lock the jobs whose lease has ended, and give the outcomes to `finish` them with."""
    outcomes = []
    for *row, token, worker, started in db.query(
        f"SELECT {lane.COLUMNS}, claim, worker, started FROM queues_job"
        f" WHERE state = 'active' AND queue = ? AND lease_until < ? LIMIT ?{db.locked(skip=True)}",
        [queue, clock.now(), BATCH],
    ):
        job = lane.to_claim(row)
        job.token, job.worker, job.started = token, worker, started
        outcomes.append(Outcome(job, error=WorkerLost(worker)))
    return outcomes


def expired(queue: str) -> list[Outcome]:
    """Lock the jobs that have not run in time, even if they are paused, and give the outcomes to `finish` them with."""
    rows = db.query(
        f"SELECT {lane.COLUMNS} FROM queues_job WHERE expires IS NOT NULL AND ended IS NULL AND expires <= ?"
        f" AND claim IS NULL AND queue || '' = ? LIMIT ?{db.locked(skip=True)}",
        [clock.now(), queue, BATCH],
    )
    jobs = [lane.to_claim(row) for row in rows]
    return [Outcome(job, error=Expired(job.expires or 0)) for job in jobs]


def unclaimed(job_id: str) -> Claim:
    """A locked job that is not running, to `finish` without an attempt."""
    return lane.to_claim(db.query(f"SELECT {lane.COLUMNS} FROM queues_job WHERE id = ?", [job_id])[0])
