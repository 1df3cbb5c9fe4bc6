"""How a job comes to wait: it is added, it is due, or its children have ended."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from core import clock, db
from core.jsontext import to_json
from queues import after_commit, retry_policy
from queues.groups import MEMBERSHIPS
from queues.jobs import NewJob
from queues.models import DELAYED, NEVER, WAITING, WAITING_CHILDREN
from queues.monitoring import metrics
from queues.registry import QUEUES
from queues.rq import broker
from queues.transitions.rows import BATCH, json_or_null

_ADDED = {WAITING: "job_queued", DELAYED: "job_delayed", WAITING_CHILDREN: "job_waiting_for_children"}


def add(jobs: Sequence[NewJob]) -> None:
    now, updates, rows = clock.now(), after_commit.collect(), []
    for job in jobs:
        if job.has_children:
            state, run_at = WAITING_CHILDREN, job.run_at or NEVER
        else:
            run_at = max(job.run_at or now, now)
            state = DELAYED if run_at > now else WAITING
        attempts = job.attempts or QUEUES[job.queue].attempts
        rows.append(
            (
                *(job.id, job.queue, job.name, state, job.account, job.destination, job.priority, now, run_at),
                *(job.expires, attempts, job.parent, job.cause, retry_policy.storable(job.search.lower()), job.term),
                *(json_or_null(job.progress), json_or_null(job.meta), to_json(job.data), job.group),
            )
        )
        updates.log(_ADDED[state], job.queue, job.id, jobName=job.name, account=job.account)
        updates.place(job.id, job.queue, broker.place_for(state), run_at)
        updates.added.add(job.id)
    db.insert(
        "queues_job (id, queue, name, state, account, destination, priority, created, run_at,"
        " expires, attempts, parent, cause, search, term, progress, meta, data, group_id)",
        rows,
    )
    if members := [job for job in jobs if job.group]:
        for queue in sorted({job.queue for job in members} & MEMBERSHIPS.keys()):
            MEMBERSHIPS[queue].add([job for job in members if job.queue == queue])
    updates.count(metrics.count_added, jobs)


def release_due(queue: str, until: int) -> int:
    """Let the delayed jobs that are due by `until`, and the parents whose deadline it is, join the waiting."""
    # Not a subquery of the UPDATE: PostgreSQL may run that anew for each job in a table that it believes empty.
    due = db.query(
        "SELECT id FROM queues_job WHERE state IN ('delayed', 'waiting-children') AND queue = ? AND run_at <= ?"
        f" ORDER BY state, run_at LIMIT ?{db.locked(skip=True)}",
        [queue, until, BATCH],
    )
    job_ids = [job_id for (job_id,) in due]
    return len(make_waiting("job_due", "", f"id IN {db.marks(job_ids)}", job_ids)) if job_ids else 0


def release_parents(candidates: Iterable[str | None]) -> None:
    parents = sorted(set(filter(None, candidates)))
    if not parents:
        return
    # Locked first, or two children that end at once would each see the other still running.
    # A parent that no longer waits may be locked by the worker that is finishing it.
    waiting = f"id IN {db.marks(parents)} AND state || '' = 'waiting-children'"
    db.query(f"SELECT id FROM queues_job WHERE {waiting} ORDER BY id{db.locked()}", parents)
    make_waiting(
        "job_due",
        ", run_at = ?",
        f"{waiting} AND NOT EXISTS"
        " (SELECT 1 FROM queues_job child WHERE child.parent = queues_job.id AND child.ended IS NULL)",
        [clock.now(), *parents],
    )


def make_waiting(event: str, changes: str, condition: str, parameters: list[Any]) -> dict[str, str]:
    """Give the jobs that were changed, each with its group."""
    rows = db.query(
        f"UPDATE queues_job SET state = 'waiting'{changes} WHERE {condition} RETURNING run_at, id, queue, group_id",
        parameters,
    )
    updates = after_commit.collect()
    for _, job_id, queue, _ in sorted(rows):
        updates.log(event, queue, job_id)
        updates.place(job_id, queue, broker.QUEUED)
    return {job_id: group for _, job_id, _, group in rows}


def amend_parent(job_id: str, change: Callable[[Any], Any]) -> None:
    """Let a child add what it has found to its parent's data, unless that has stopped waiting."""
    waits = f"SELECT data FROM queues_job WHERE id = ? AND state || '' = 'waiting-children'{db.locked()}"
    for (data,) in db.query(waits, [job_id]):
        db.execute("UPDATE queues_job SET data = ? WHERE id = ?", [to_json(change(json.loads(data))), job_id])
