"""Every change of a job's state. The API, the admin, commands and workers all come through here.

    add            → waiting, delayed or waiting-children
    release_due    delayed, waiting-children → waiting        (promote: the same, early)
    claim          waiting → active
    finish         active → completed, failed, delayed or waiting
                   waiting, delayed, waiting-children → failed, once `expired`
    retry          failed, completed → waiting
    restore        an entry in the queue's log → failed, to be retried at once

Each function must be called inside a transaction, and changes only rows that are still in the
state that it expects, so a late worker or a second click changes nothing. `core.db.locks` gives the order of locks.
`column || ''` in a condition keeps the planner off that column's index, where another is far better.
"""

from queues.transitions.attempts import (
    abandoned,
    claim,
    expired,
    finish,
    renew,
    report_progress,
    unclaimed,
)
from queues.transitions.manual import (
    delete,
    forbid_retry,
    promote,
    redirect,
    restore,
    retry,
    rewrite,
)
from queues.transitions.rows import BATCH, lock, lock_in_order
from queues.transitions.waiting import add, amend_parent, release_due

__all__ = [
    "BATCH",
    "abandoned",
    "add",
    "amend_parent",
    "claim",
    "delete",
    "expired",
    "finish",
    "forbid_retry",
    "lock",
    "lock_in_order",
    "promote",
    "redirect",
    "release_due",
    "renew",
    "report_progress",
    "restore",
    "retry",
    "rewrite",
    "unclaimed",
]
