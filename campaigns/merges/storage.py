"""Stores a merge all or nothing, in transactions that are each short.

1. `stage` writes the shared content and the entries, a piece at a time. No worker sees them.
2. `accept` is one small commit, from which on the whole merge will be sent.
3. `queue_pending` turns the entries into jobs, a piece at a time.

After a crash or an error, `tidy` deletes a merge that did not reach 2, and finishes one that did.
"""

import math
import time
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from campaigns.models import Merge, MergeContent, PendingEntries
from campaigns.models.merges import QUEUED, QUEUEING, STORING
from core import clock, db
from core.db import batches
from core.errors import ApiError
from core.jsontext import from_json, to_json
from core.settings import config_cache
from core.settings.env import MEGABYTE
from outbox.models import QUEUE, Message
from outbox.submit import pipeline
from queues import transitions
from queues.jobs import NewJob
from queues.models import UNFINISHED

ENTRIES_PER_PIECE = 200
#: A request that has staged nothing for this long is taken to have died.
ABANDONED_AFTER = 10 * clock.MINUTE
#: From this long after its acceptance, the scheduler queues a merge's entries too.
RESUMED_AFTER = 10 * clock.SECOND

_BYTES_PER_WRITE = MEGABYTE
_TIDY_SECONDS = 0.5
_CONTENT, _ENTRIES = "campaigns_mergecontent", "campaigns_pendingentries"


def pack(entries: Iterable[tuple[NewJob, str]]) -> list[bytes]:
    """Jobs with their own data, as pieces for `stage`."""
    return [zlib.compress(f"[{','.join(piece)}]".encode(), 1) for piece in _in_pieces(entries)]


def _unpacked(piece: bytes) -> list[tuple[dict[str, Any], str]]:
    entries: list[tuple[dict[str, Any], str]] = from_json(zlib.decompress(piece).decode())
    return entries


def _in_pieces(entries: Iterable[tuple[NewJob, str]]) -> Iterator[list[str]]:
    piece: list[str] = []
    size = 0
    for entry in entries:
        piece.append(to_json(entry, asdict))
        size += len(piece[-1])
        if len(piece) == ENTRIES_PER_PIECE or size >= _BYTES_PER_WRITE:
            yield piece
            piece, size = [], 0
    if piece:
        yield piece


def stage(merge: Merge, content: bytes, entries: Sequence[bytes]) -> None:
    merge.state, merge.updated = STORING, clock.now()
    merge.save(force_insert=True)
    for number, start in enumerate(range(0, len(content), _BYTES_PER_WRITE)):
        _write(merge.id, _CONTENT, [(number, content[start : start + _BYTES_PER_WRITE])])
    numbered, per_write = enumerate(entries), max(_BYTES_PER_WRITE // max(map(len, entries)), 1)
    while some := list(islice(numbered, per_write)):
        _write(merge.id, _ENTRIES, some)


def _write(merge_id: str, table: str, pieces: list[tuple[int, bytes]]) -> None:
    with transaction.atomic():
        _leave_storing_for(STORING, merge_id)
        db.insert(f"{table} (merge, number, data)", [(merge_id, *piece) for piece in pieces])
    batches.pause()


def accept(merge_id: str) -> None:
    """Inside the transaction that also takes the idempotency key."""
    _leave_storing_for(QUEUEING, merge_id)


def _leave_storing_for(state: str, merge_id: str) -> None:
    if not _move(merge_id, STORING, state):
        raise ApiError(503, "Storing the merge was interrupted, so nothing was queued. Try again", code="NotStored")


def _move(merge_id: str, expected: str, state: str) -> bool:
    """Also locks the merge's row, which comes before its pieces."""
    sql = "UPDATE campaigns_merge SET state = ?, updated = ? WHERE id = ? AND state = ?"
    return bool(db.execute(sql, [state, clock.now(), merge_id, expected]))


def queue_pending(merge: Merge, until: float = math.inf) -> None:
    """Any number of processes may do this at once. `until` is a time of `time.monotonic`."""
    first = f"SELECT number, data FROM {_ENTRIES} WHERE merge = ? ORDER BY number LIMIT 1"
    with db.reusing_plans():
        while rows := db.query(first, [merge.id]):
            if time.monotonic() > until or not _queue_piece(merge, *rows[0]):
                return
            batches.pause()
            db.reuse_plans()
    with transaction.atomic():
        _move(merge.id, QUEUEING, QUEUED)
        release([merge.id])  # its mail may all be sent by now


def _queue_piece(merge: Merge, number: int, data: bytes) -> bool:
    """False if the merge is no longer being queued."""
    mails = [
        pipeline.Prepared(NewJob(**job), own.encode(), None, merge.proxy, None, {}, shared=merge.id)
        for job, own in _unpacked(data)
    ]
    with transaction.atomic():
        config_cache.block_changes()  # or its account could be deleted without these jobs
        accepted = db.query(
            f"SELECT updated FROM campaigns_merge WHERE id = ? AND state = ?{db.locked()}", [merge.id, QUEUEING]
        )
        if accepted and db.execute(f"DELETE FROM {_ENTRIES} WHERE merge = ? AND number = ?", [merge.id, number]):
            pipeline.store(mails)
            _cancel_with_batch([mail.job for mail in mails], accepted[0][0])
    return bool(accepted)


def _cancel_with_batch(jobs: Sequence[NewJob], accepted: int) -> None:
    """If the batch was cancelled before these had their jobs. Adding them has locked it, so a later one finds them."""
    cancelled = "SELECT cancelled_by FROM campaigns_batch WHERE key = ? AND cancelled_at >= ?"
    for (by,) in db.query(cancelled, [jobs[0].group, accepted]):
        transitions.delete(QUEUE, [job.id for job in jobs], UNFINISHED, by)


def drop_pending(account_id: str) -> None:
    """For an account that is being deleted. The content goes with the last of its mail."""
    for merge_id in Merge.objects.filter(state=QUEUEING, account=account_id).values_list("id", flat=True):
        with transaction.atomic():
            _move(merge_id, QUEUEING, QUEUED)
            PendingEntries.objects.filter(merge=merge_id).delete()


def read_content(merge_id: str) -> bytes:
    """Empty if it has been deleted."""
    rows = db.query(f"SELECT data FROM {_CONTENT} WHERE merge = ? ORDER BY number", [merge_id])
    return b"".join(data for (data,) in rows)


def replace_content(merge_id: str, content: bytes) -> None:
    """Inside a transaction, so that no worker reads a mixture. One that has the old content cached keeps using it."""
    if db.query(f"SELECT 1 FROM campaigns_merge WHERE id = ?{db.locked()}", [merge_id]):
        MergeContent.objects.filter(merge=merge_id).delete()
        starts = enumerate(range(0, len(content), _BYTES_PER_WRITE))
        pieces = [(merge_id, number, content[start : start + _BYTES_PER_WRITE]) for number, start in starts]
        db.insert(f"{_CONTENT} (merge, number, data)", pieces)


def pending_entries(merge_id: str) -> Iterator[tuple[dict[str, Any], str]]:
    """The fields of the job, and the own data, of each entry that has no job yet."""
    for (data,) in db.query(f"SELECT data FROM {_ENTRIES} WHERE merge = ?", [merge_id]):
        yield from _unpacked(data)


def release(merge_ids: Collection[str]) -> None:
    """Inside a transaction: delete those that no mail needs.

    Two transactions that each delete one of the last two mails both find it needed. `tidy` deletes it then.
    """
    named = list(merge_ids)
    unused = db.query(
        f"SELECT id FROM campaigns_merge WHERE id IN {db.marks(named)} AND state || '' = ?"
        f" AND NOT EXISTS (SELECT 1 FROM outbox_message WHERE shared = campaigns_merge.id){db.locked(skip=True)}",
        [*named, QUEUED],
    )
    _delete_locked([merge_id for (merge_id,) in unused])


def delete(merges: QuerySet[Merge]) -> None:
    """Each in a transaction of its own, and only if it still matches then."""
    for merge_id in merges.values_list("id", flat=True):
        with transaction.atomic():
            _delete_locked([*merges.filter(id=merge_id).select_for_update().values_list("id", flat=True)])


def _delete_locked(merge_ids: Sequence[str]) -> None:
    if merge_ids:
        MergeContent.objects.filter(merge__in=merge_ids).delete()
        PendingEntries.objects.filter(merge__in=merge_ids).delete()
        Merge.objects.filter(id__in=merge_ids).delete()


def tidy() -> None:
    now, until = clock.now(), time.monotonic() + _TIDY_SECONDS
    for merge in Merge.objects.filter(state=QUEUEING, updated__lt=now - RESUMED_AFTER).order_by("updated"):
        queue_pending(merge, until)
    delete(Merge.objects.filter(state=STORING, updated__lt=now - ABANDONED_AFTER))


def delete_unused() -> None:
    delete(Merge.objects.filter(~Exists(Message.objects.filter(shared=OuterRef("id"))), state=QUEUED))
