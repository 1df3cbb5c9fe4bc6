"""Changing many rows in short transactions, so that other writers are not blocked."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.models import QuerySet

from core import db

Key = TypeVar("Key")
Result = TypeVar("Result")

#: SQLite's write lock is not fair. This pause between two batches lets other writers take it.
PAUSE_SECONDS = 0.003
#: The keys that are read at a time. Finding them may take a scan of the table, which is done outside any transaction.
_MOST_LISTED = 50_000
#: What a batch's work should take. A submit waits for all of it on SQLite, and only for the GIL on PostgreSQL.
_SQLITE_SECONDS, _POSTGRES_SECONDS = 0.01, 0.04
#: The first batch's size, and the least: a commit costs the same however few rows it has.
_FEWEST = 25


def pause() -> None:
    """Between two transactions of a long task. PostgreSQL's writers do not wait for each other."""
    if not db.is_postgres():
        time.sleep(PAUSE_SECONDS)


def keys_of(rows: QuerySet[Any], most: int | None = None) -> list[Any]:
    """Sorted. They are fetched in chunks, between which other threads have the GIL."""
    return sorted(rows.order_by().values_list("pk", flat=True)[:most].iterator(1000))


def in_transactions(
    keys: Sequence[Key], act: Callable[[Sequence[Key]], Result], most: int
) -> Iterator[tuple[int, Result]]:
    """Call `act` with each batch in a transaction. After each commit, yield how many keys are done, and its result.

    A batch is sized by the time that the previous one took, since rows differ a hundredfold in their cost.
    """
    if connection.in_atomic_block:  # the caller's batch, which smaller ones and pauses would only prolong
        for start in range(0, len(keys), most):
            yield min(start + most, len(keys)), act(keys[start : start + most])
        return
    done, size = 0, min(_FEWEST, most)
    wanted = _POSTGRES_SECONDS if db.is_postgres() else _SQLITE_SECONDS
    while batch := keys[done : done + size]:
        with transaction.atomic():
            began = time.monotonic()
            result = act(batch)
            took = time.monotonic() - began
        done += len(batch)
        yield done, result
        size = min(max(int(size * wanted / max(took, wanted / 2)), _FEWEST), most)
        if done < len(keys):
            time.sleep(PAUSE_SECONDS if db.is_postgres() else max(PAUSE_SECONDS, took / 2))


def delete_rows(
    rows: QuerySet[Any], delete: Callable[[QuerySet[Any]], object] = QuerySet.delete, *, size: int = 500
) -> None:
    """Call `delete` with each batch, in a transaction of its own. Rows that are added meanwhile may be left."""
    while True:
        keys = keys_of(rows, _MOST_LISTED)
        for _ in in_transactions(keys, lambda batch: delete(rows.model._default_manager.filter(pk__in=batch)), size):
            pass
        if len(keys) < _MOST_LISTED:
            return
