"""What the transitions share."""

from collections.abc import Sequence
from typing import Any

from core import db
from core.jsontext import to_json

#: The most rows that one transaction of a sweep or a bulk action takes on.
BATCH = 500


def lock(job_ids: Sequence[str]) -> dict[str, str]:
    """Lock those of the jobs that exist, and give their states."""
    sql = f"SELECT id, state FROM queues_job WHERE id IN {db.marks(job_ids)} ORDER BY id{db.locked()}"
    return dict(db.query(sql, job_ids))


def lock_in_order(job_ids: Sequence[str]) -> None:
    """Before an UPDATE of several jobs, which would lock them in the order of its plan."""
    if db.is_postgres() and len(job_ids) > 1:
        lock(job_ids)


def json_or_null(value: Any) -> str | None:
    return None if value is None else to_json(value)
