"""Drops a mail's row once nothing can change how it is counted, and a batch once it has no such row left."""

from django.db.models import OuterRef, QuerySet, Subquery

from campaigns.models import Batch, BatchMail
from campaigns.models.batches import QUEUED
from core import clock
from core.db import batches
from core.settings.env import env
from outbox.models import Delivery
from queues import actions, queries
from queues.models import PausedGroup

#: Even if the delivery log is shorter, since bounces take days and mail is opened for weeks.
LEAST_DAYS = 30
#: So that the scheduler's other work is not held up.
_MOST_PER_PASS = 20_000


def prune() -> None:
    before = clock.now() - max(env.log_days, LEAST_DAYS) * clock.DAY
    # While a mail has a job or an entry, it may be sent again.
    mails = (
        BatchMail.objects.filter(changed__lt=before)
        .exclude(status=QUEUED)
        .alias(job=queries.job_state(), entry=Subquery(Delivery.objects.filter(id=OuterRef("id")).values("id")))
        .filter(job__isnull=True, entry__isnull=True)
    )
    queue_ids = sorted(mails.values_list("id", flat=True)[:_MOST_PER_PASS])
    actions.in_batches(queue_ids, lambda some: BatchMail.objects.filter(id__in=some).delete()[0])

    first_mail = Subquery(BatchMail.objects.filter(batch=OuterRef("key")).values("id")[:1])
    old = Batch.objects.filter(created__lt=before, updated__lt=before)
    keys = sorted(old.alias(mail=first_mail).filter(mail__isnull=True).values_list("key", flat=True)[:_MOST_PER_PASS])
    # The time is checked again, since a mail may just have joined.
    actions.in_batches(keys, lambda some: _delete(old.filter(key__in=some)))


def delete_ended(account_id: str) -> None:
    """For an account that is being deleted, and may still be sending."""
    batches.delete_rows(_mails_of(account_id).exclude(status=QUEUED))
    ended = Batch.objects.filter(account=account_id, queued=0)
    batches.delete_rows(ended, lambda listed: _delete_with_mail(listed.filter(queued=0)))  # a mail may just have joined


def delete_rest(account_id: str) -> None:
    _delete_with_mail(Batch.objects.filter(account=account_id))


def _mails_of(account_id: str) -> QuerySet[BatchMail]:
    return BatchMail.objects.filter(batch__in=Batch.objects.filter(account=account_id).values("key"))


def _delete_with_mail(chosen: QuerySet[Batch]) -> None:
    BatchMail.objects.filter(batch__in=chosen.values("key")).delete()
    _delete(chosen)


def _delete(chosen: QuerySet[Batch]) -> int:
    keys = list(chosen.select_for_update().order_by("key").values_list("key", flat=True))
    PausedGroup.objects.filter(id__in=keys).delete()
    return Batch.objects.filter(key__in=keys).delete()[0]
