"""The scheduler's task that makes blocks, and drops those whose rows have changed. Any number may run it at once."""

import time
from collections.abc import Iterator
from statistics import median_low

from django.db import IntegrityError, transaction
from django.db.models import Exists, Model, OuterRef
from django.db.models.functions import Concat, Length

from core import clock
from queues.models import Job
from queues.registry import QUEUES
from queues.scheduler.housekeeping import HOUSEKEEPING, PeriodicTask
from queues.text_index import bloom, spans, watermark
from queues.text_index.models import TextBlock, TextChange

#: Most jobs are gone by this age, and never cost the index anything.
MIN_AGE = 2 * clock.MINUTE
#: Of a block. It usually has half as many.
MOST_ROWS = 4000
#: A block with more text is read by every search. Its filter would take seconds and much memory to make.
MOST_CHARACTERS = 2_000_000

_CHANGES_AT_A_TIME = 500
_RECOUNTED_PER_ROUND = 20
#: So that the scheduler's other work is not held up.
_TURN_SECONDS = 0.1
_BETWEEN_ROUNDS = 30 * clock.SECOND


class Upkeep:
    def __init__(self) -> None:
        self._steps: Iterator[None] | None = None
        self._ended_at = self._recounted_up_to = 0

    def take_turn(self) -> None:
        """Go on with the current round, or start one if it is time."""
        if self._steps is None and abs(clock.now() - self._ended_at) < _BETWEEN_ROUNDS:
            return
        steps, self._steps = self._steps or self._round(clock.now() - MIN_AGE), None  # an error ends the round
        deadline = time.monotonic() + _TURN_SECONDS
        for _ in steps:
            if time.monotonic() > deadline:
                self._steps = steps
                return
        self._ended_at = clock.now()

    def catch_up(self, before: int) -> None:
        """A whole round at once, for the rows whose moment is earlier than `before`."""
        for _ in self._round(before):
            pass

    def _round(self, before: int) -> Iterator[None]:
        """Yields after each step, outside any transaction."""
        models: list[type[Model]] = [Job, *(queue.log.model for queue in QUEUES.values() if queue.log)]
        watermark.drop_void_blocks()
        while _drop_changed():
            yield
        self._drop_shrunk({model._meta.db_table: model for model in models})
        for model in models:
            blocks = TextBlock.objects.filter(source=model._meta.db_table).values_list("since", "until")
            for since, until in spans.gaps(blocks):
                yield from _fill(model, since, min(until, before), is_last=until == spans.LATEST)

    def _drop_shrunk(self, models: dict[str, type[Model]]) -> None:
        """Recount the next few blocks, so that each in time forgets the rows that have left it."""
        following = TextBlock.objects.filter(id__gt=self._recounted_up_to).defer("bloom").order_by("id")
        blocks = list(following[:_RECOUNTED_PER_ROUND])
        self._recounted_up_to = blocks[-1].id if len(blocks) == _RECOUNTED_PER_ROUND else 0
        for block in blocks:
            model = models.get(block.source)
            if not (model and 0 < block.size == len(_moments(model, block.since, block.until))):
                block.delete()


def _drop_changed() -> bool:
    change_ids = list(TextChange.objects.values_list("id", flat=True)[:_CHANGES_AT_A_TIME])
    if change_ids:
        changes = TextChange.objects.filter(id__in=change_ids)
        within = changes.filter(source=OuterRef("source"), moment__gte=OuterRef("since"), moment__lt=OuterRef("until"))
        with transaction.atomic():
            TextBlock.objects.filter(Exists(within)).delete()
            changes.delete()
    return bool(change_ids)


def _moments(model: type[Model], since: int, until: int) -> list[int]:
    """One more than a block may have, at most."""
    return [moment for (moment,) in spans.read(spans.parts(model), (since, until), "moment", most=MOST_ROWS + 1)]


def _fill(model: type[Model], since: int, until: int, *, is_last: bool) -> Iterator[None]:
    """Divide a gap into blocks. The end of the last gap is left until it has enough rows."""
    while since < until:
        end, moments = until, _moments(model, since, until)
        if is_last and len(moments) <= MOST_ROWS:
            return
        while len(moments) > MOST_ROWS and end > since + 1:
            end = max(median_low(moments), since + 1)
            moments = _moments(model, since, end)
        # Too many rows in one millisecond stay without a block.
        if 0 < len(moments) <= MOST_ROWS and not _make_block(model, since, end):
            return
        since = end
        yield


def _make_block(model: type[Model], since: int, until: int) -> bool:
    """The block is stored before its rows are read, so a write is either read here or makes `_drop_changed` drop it."""
    table = model._meta.db_table
    if not watermark.raise_to(until, table):
        return False
    try:
        block = TextBlock.objects.create(source=table, since=since, until=until)
    except IntegrityError:  # another scheduler is at work
        return False
    size, its_filter = _size_and_filter(model, (since, until))
    if size <= MOST_ROWS:
        TextBlock.objects.filter(id=block.id).update(size=size, bloom=its_filter)
    return True


def _size_and_filter(model: type[Model], span: spans.Span) -> tuple[int, bytes]:
    parts = [part.annotate(length=Length(Concat("search", "failed_reason"))) for part in spans.parts(model)]
    lengths = spans.read(parts, span, "length", most=MOST_ROWS + 1)
    if sum(length for (length,) in lengths) > MOST_CHARACTERS:
        return len(lengths), bloom.ANY_TEXT
    rows = spans.read(parts, span, "search", "failed_reason", most=MOST_ROWS + 1)
    return len(rows), bloom.make({text for row in rows for text in row if text})


HOUSEKEEPING.register(PeriodicTask("Index text for the search", clock.SECOND, Upkeep().take_turn))
