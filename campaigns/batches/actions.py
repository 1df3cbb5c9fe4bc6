"""Pausing and cancelling a batch. The API, the admin and the command all come through here."""

import math
import time
from collections.abc import Sequence
from functools import partial

from django.db import transaction

from campaigns.batches import queries
from campaigns.models import Batch, BatchMail
from campaigns.models.batches import QUEUED
from core import clock, log
from core.db import batches
from core.errors import ApiError
from outbox.models import QUEUE
from queues import groups, transitions
from queues.actions import Progress
from queues.models import ACTIVE, DELAYED, WAITING

#: For each account. Every claim for a destination steps over its paused batches.
MOST_PAUSED = 100
#: The most mails that one transaction cancels.
_AT_A_TIME = 200
#: A request cancels for this long at most. From then on the scheduler does, which is no harm if a command still is.
REQUEST_SECONDS = 20
#: So that the scheduler's other work is not held up.
_PASS_SECONDS = 0.5


@transaction.atomic
def set_paused(key: str, *, paused: bool, by: str) -> Batch:
    """Mail that is being sent finishes. The rest waits, as does mail that joins the batch later."""
    batch = queries.by_key(key, lock=True)
    if paused == (batch.paused_at is not None):
        return batch
    if paused and Batch.objects.filter(account=batch.account, paused_at__isnull=False).count() >= MOST_PAUSED:
        message = f"An account can have {MOST_PAUSED} paused batches at a time. Resume or cancel one first"
        raise ApiError(409, message, code="TooManyPausedBatches")
    batch.paused_at, batch.paused_by = (clock.now(), by) if paused else (None, "")
    _save(batch)
    _log("batch_paused" if paused else "batch_resumed", batch, by)
    return batch


def cancel(key: str, by: str, seconds: float = math.inf, progress: Progress | None = None) -> int:
    """Cancel the mail that is queued now, and say how many that was. Mail that is being sent is not tried again.

    The first transaction stops the batch, and short ones then take its mail. If that is interrupted or takes more than
    `seconds`, the batch stays stopped, and the scheduler takes the rest.
    """
    with transaction.atomic():
        batch = queries.by_key(key, lock=True)
        batch.cancelled_at, batch.cancelled_by, batch.cancelling = clock.now(), by, True
        batch.paused_at, batch.paused_by = None, ""
        _save(batch)
        _log("batch_cancelled", batch, by)
    return _take_mail(batch, seconds, progress)


def finish_interrupted() -> None:
    overdue = Batch.objects.filter(cancelling=True, cancelled_at__lte=clock.now() - REQUEST_SECONDS * clock.SECOND)
    if batch := overdue.order_by("cancelled_at").first():
        _take_mail(batch, _PASS_SECONDS)


def _take_mail(batch: Batch, seconds: float, progress: Progress | None = None) -> int:
    queued = BatchMail.objects.filter(batch=batch.key, status=QUEUED, changed__lte=batch.cancelled_at)
    queue_ids = sorted(queued.values_list("id", flat=True))
    cancelled, until = 0, time.monotonic() + seconds
    for done, taken in batches.in_transactions(queue_ids, partial(_cancel_jobs, batch.cancelled_by), _AT_A_TIME):
        cancelled += taken
        if progress:
            progress(done, len(queue_ids))
        if done < len(queue_ids) and time.monotonic() >= until:
            return cancelled
    with transaction.atomic():
        # Unless it has been cancelled again meanwhile, which may take later mail.
        for current in Batch.objects.select_for_update().filter(key=batch.key, cancelled_at=batch.cancelled_at):
            current.cancelling = False
            _save(current)
    return cancelled


def _cancel_jobs(by: str, queue_ids: Sequence[str]) -> int:
    for queue_id, state in transitions.lock(queue_ids).items():
        if state == ACTIVE:
            transitions.forbid_retry(queue_id, by)
    return transitions.delete(QUEUE, queue_ids, [WAITING, DELAYED], by)


def _save(batch: Batch) -> None:
    batch.save(update_fields=["paused_at", "paused_by", "cancelled_at", "cancelled_by", "cancelling"])
    groups.set_paused(batch.key, paused=batch.cancelling or batch.paused_at is not None)


def _log(event: str, batch: Batch, by: str) -> None:
    transaction.on_commit(lambda: log.info(event, account=batch.account, batchId=batch.name, by=by))
