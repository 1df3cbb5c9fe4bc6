"""One erasure: whom it is for, how it goes through a table, and what it has found.

A table is searched outside any transaction, and its rows are changed in short ones. Nothing is kept between two
erasures, so one that is interrupted is finished by repeating it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import Model, Q, QuerySet

from core.db import batches, locks
from core.fields import EncryptedJson
from core.settings import config_cache
from mail.mentions import Mentions

Row = TypeVar("Row", bound=Model)

AT_A_TIME = 100


@dataclass
class Erasure:
    person: Mentions
    #: None for the whole installation.
    account: str | None
    dry_run: bool
    #: A token that is bound to the account asks, so what belongs to the installation is left.
    by_tenant: bool = False
    #: The keys of what was erased, by kind. A row that two steps find counts once.
    erased: defaultdict[str, set[Any]] = field(default_factory=lambda: defaultdict(set))
    #: The same for what still holds the address, by the names in `accounts.erasure.report`.
    left: defaultdict[str, set[Any]] = field(default_factory=lambda: defaultdict(set))

    def count(self, kind: str, rows: Iterable[Model]) -> None:
        self.erased[kind].update((type(row), row.pk) for row in rows)

    def within(self, model: type[Row], column: str = "account", prefix: str = "") -> QuerySet[Row]:
        """The rows that this erasure may touch. An account's have its id, after `prefix`, in `column`."""
        rows = model._default_manager.all()
        return rows if self.account is None else rows.filter(**{column: prefix + self.account})

    def candidates(self, rows: QuerySet[Row]) -> QuerySet[Row]:
        """Those that the database cannot rule out."""
        columns = _text_fields(rows.model)
        if not self.person.hints or any(isinstance(column, EncryptedJson) for column in columns):
            return rows
        likely = [Q(*((f"{one.name}__icontains", hint) for hint in self.person.hints)) for one in columns]
        return rows.filter(Q(*likely, _connector=Q.OR)) if likely else rows.none()

    def is_in(self, row: Model) -> bool:
        return self.person.found_in([getattr(row, column.name) for column in _text_fields(type(row))])

    def replacements(self, row: Model) -> dict[str, Any]:
        """The new value of each column that mentions the person."""
        values = {column.name: getattr(row, column.name) for column in _text_fields(type(row))}
        return {name: self.person.replaced_in(value) for name, value in values.items() if self.person.found_in(value)}

    def redact_row(self, row: Model) -> None:
        type(row)._default_manager.filter(pk=row.pk).update(**self.replacements(row))

    def redact(self, kind: str, rows: QuerySet[Row], delete_if: Callable[[Row], bool] = lambda row: False) -> None:
        """Replace each mention in these rows. Those that mention the person and are `delete_if` are deleted."""
        self.change(kind, self.candidates(rows), lambda row: row.delete() if delete_if(row) else self.redact_row(row))

    def delete(self, kind: str, rows: QuerySet[Row]) -> None:
        """All of these rows, whether they mention the person or not."""
        self.erased[kind].update((rows.model, key) for key in rows.order_by().values_list("pk", flat=True))
        if not self.dry_run:
            batches.delete_rows(rows)

    def change(
        self, kind: str, rows: QuerySet[Row], act: Callable[[Row], object], where: Callable[[Row], bool] | None = None
    ) -> None:
        """Call `act` with each row for which `where` holds, by default those that mention the person. It is locked."""
        where = where or self.is_in
        for found in self.find(rows, where):
            keys = [row.pk for row in found]
            self.count(kind, found)
            if not self.dry_run:
                with short_transaction():
                    locked = rows.model._default_manager.filter(pk__in=keys).select_for_update().order_by("pk")
                    for row in filter(where, locked):
                        act(row)

    def find(
        self, rows: QuerySet[Row], where: Callable[[Row], bool] | None = None, size: int = AT_A_TIME
    ) -> Iterator[list[Row]]:
        """The same rows in batches, without locks."""
        for keys in in_batches(rows.order_by().values_list("pk", flat=True), size):
            if found := [*filter(where or self.is_in, rows.model._default_manager.filter(pk__in=keys))]:
                yield found


def in_batches(keys: Iterable[Any], size: int = AT_A_TIME) -> Iterator[Sequence[Any]]:
    ordered = sorted(keys)
    return (ordered[start : start + size] for start in range(0, len(ordered), size))


@contextmanager
def short_transaction() -> Iterator[None]:
    with transaction.atomic(), locks.deferring():
        config_cache.pin()
        yield
    batches.pause()


def _text_fields(model: type[Model]) -> list[Any]:
    return [one for one in model._meta.concrete_fields if one.get_internal_type() in ("TextField", "CharField")]
