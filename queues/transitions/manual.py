"""What an operator, a client or retention does to a job."""

from collections.abc import Sequence
from typing import Any

from core import clock, db
from core.db import locks
from core.jsontext import to_json
from queues import after_commit, retry_policy
from queues.claims import lane
from queues.groups import MEMBERSHIPS
from queues.jobs import Cancelled, Outcome
from queues.log.base import Log
from queues.models import COMPLETED, FAILED, Job
from queues.registry import QUEUES, Queue
from queues.rq import broker
from queues.transitions.attempts import report_to_groups
from queues.transitions.rows import json_or_null, lock, lock_in_order
from queues.transitions.waiting import make_waiting, release_parents


def promote(job_ids: Sequence[str], by: str) -> int:
    """Make delayed jobs due now."""
    return len(_manual_action("promote", job_ids, by, "", "state || '' = 'delayed'"))


def retry(queue: str, job_ids: Sequence[str], by: str) -> int:
    """Give jobs that have ended a fresh allowance of attempts. Their history stays."""
    ended = "('failed', 'completed')" if QUEUES[queue].repeatable else "('failed')"
    fresh = ", attempts_made = 0, stalls = 0, ended = NULL, result = NULL"
    in_time = "(expires IS NULL OR expires > ?)"
    retried = _manual_action("retry", job_ids, by, fresh, f"state || '' IN {ended} AND {in_time}", clock.now())
    if queue_log := QUEUES[queue].log:
        queue_log.hand_back(job_ids)
    if queue in MEMBERSHIPS and (members := [job_id for job_id, group in retried.items() if group]):
        MEMBERSHIPS[queue].set_statuses(dict.fromkeys(members))
    return len(retried)


def _manual_action(
    action: str, job_ids: Sequence[str], by: str, changes: str, condition: str, *parameters: Any
) -> dict[str, str]:
    lock_in_order(job_ids)
    return make_waiting(
        {"retry": "job_retried", "promote": "job_promoted"}[action],
        f", run_at = ?, {retry_policy.NOTE_ACTION}{changes}",
        f"id IN {db.marks(job_ids)} AND {condition}",
        [clock.now(), to_json(retry_policy.action_entry(action, by)), *job_ids, *parameters],
    )


def restore(queue: str, queue_log: Log[Any], job_ids: Sequence[str]) -> None:
    """Make failed jobs of locked entries that have data, in place of completed jobs that may still be kept."""
    columns = (
        "id, name, account, destination, priority, created, ended, expires, attempts, cause, search, term,"
        " failure, failed_reason, history, actions, meta, data"
    )
    db.execute(f"DELETE FROM queues_job WHERE id IN {db.marks(job_ids)} AND state || '' = 'completed'", job_ids)
    db.execute(
        f"INSERT INTO queues_job (queue, state, progress, run_at, {columns}) SELECT ?, 'failed', ?, ended, {columns}"
        f" FROM {queue_log.table} WHERE id IN {db.marks(job_ids)}",
        [queue, json_or_null(queue_log.first_progress), *job_ids],
    )
    if membership := MEMBERSHIPS.get(queue):
        for group, members in membership.groups_of(job_ids).items():
            db.execute(f"UPDATE queues_job SET group_id = ? WHERE id IN {db.marks(members)}", [group, *members])


def redirect(job_ids: Sequence[str], destination: str) -> int:
    """Move jobs that are not running to another destination."""
    lock_in_order(job_ids)
    return db.execute(
        f"UPDATE queues_job SET destination = ? WHERE id IN {db.marks(job_ids)} AND claim IS NULL",
        [destination, *job_ids],
    )


def rewrite(job_id: str, columns: dict[str, Any]) -> None:
    """Replace what a job that is not running holds, such as its data or its history. Its state stays."""
    Job.objects.filter(id=job_id, claim=None).update(**columns)


def forbid_retry(job_id: str, by: str = "Postroom") -> bool:
    """Let an active job finish its attempt, but make no other."""
    changes = f"last_chance = TRUE, {retry_policy.NOTE_ACTION}"
    sql = f"UPDATE queues_job SET {changes} WHERE id = ? AND claim IS NOT NULL AND NOT last_chance"
    return bool(db.execute(sql, [to_json(retry_policy.action_entry("cancel", by)), job_id]))


@locks.deferring()
def delete(queue: str, job_ids: Sequence[str], states: Sequence[str], by: str | None = None) -> int:
    """Delete those of the jobs that are in one of the states. An active one's worker then finds its claim lost.

    `by` is who deletes them by hand, which also deletes what was not sent. Otherwise the queue's log may keep that.
    """
    found = {job_id: state for job_id, state in lock(job_ids).items() if state in states}
    if not found:
        return 0
    kept = _before_deletion(QUEUES[queue], found, by)
    rows = db.query(f"DELETE FROM queues_job WHERE id IN {db.marks([*found])} RETURNING id, state, parent", [*found])
    QUEUES[queue].discard([job_id for job_id in found if job_id not in kept])
    updates = after_commit.collect()
    for job_id, state, _ in rows:
        updates.log("job_deleted", queue, job_id, state=state)
        if state not in (COMPLETED, FAILED):
            updates.place(job_id, queue, broker.GONE)
    release_parents(parent for _, _, parent in rows)
    return len(rows)


def _before_deletion(queue: Queue, states: dict[str, str], by: str | None) -> set[str]:
    """Tell the queue and its log of locked jobs that are about to go. Return the ids whose content the log keeps."""
    failed = [job_id for job_id, state in states.items() if state == FAILED]
    ended = [job_id for job_id, state in states.items() if state in (COMPLETED, FAILED)]
    if unfinished := [job_id for job_id, state in states.items() if state not in (COMPLETED, FAILED)]:
        rows = db.query(f"SELECT {lane.COLUMNS} FROM queues_job WHERE id IN {db.marks(unfinished)}", unfinished)
        jobs = [lane.to_claim(row) for row in rows]
        queue.cut_short([job for job in jobs if job.attempts_made])
        if queue.log and by:
            queue.log.record_cancelled(jobs, by)
        cancelled = Cancelled(by or "Postroom")
        report_to_groups(queue.name, [Outcome(job, error=cancelled, state=FAILED) for job in jobs if job.group])
    if not (queue.log and ended):
        return set()
    kept = queue.log.keeping(ended)
    if failed and by:
        queue.log.give_up(failed, by)
        return kept.difference(failed)
    if failed:
        queue.log.take_over(failed)
    return kept
