"""Reading and changing the lists. The API, the admin, the command and the workers all come through here."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from accounts import accounts
from accounts.erasure import hashes
from core import clock, db
from core.db import batches
from core.errors import ApiError
from core.settings import config_cache
from mail.addresses import clean_address
from outbox.suppression.models import Suppression
from queues import retry_policy

#: The length of a list beyond which nothing is added by hand. Bounces and complaints still are.
MOST_ADDRESSES = 1_000_000
LONGEST_REASON = 1024
_AT_A_TIME = 1000
_COLUMNS = ("account", "address", "source", "reason", "queue_id", "created")


class NewEntry(NamedTuple):
    account: str
    address: str
    source: str
    reason: str = ""
    queue_id: str | None = None


def key_of(address: str) -> str:
    """The form in which addresses are stored and compared."""
    try:
        return clean_address(address).lower()
    except ValueError:
        return retry_policy.storable(address.strip().lower())


def matching(account_id: str | None, query: str = "", source: str | None = None) -> QuerySet[Suppression]:
    """Newest first. `query` is an address, or part of one."""
    found = Suppression.objects.order_by("-id")
    if account_id is not None:
        found = found.filter(account=account_id)
    if source:
        found = found.filter(source=source)
    if not query.strip():
        return found
    return found.filter(Q(address__contains=key_of(query)) | Q(address__in=hashes.stored_forms([key_of(query)])))


def find_all(account_ids: Iterable[str], keys: Iterable[str]) -> list[Suppression]:
    """The entries that any of these accounts has for any of these keys. Workers ask in every cycle, so in plain SQL.

    One that is stored as an erased address's hash is given with the key that found it.
    """
    forms = hashes.stored_forms(keys)
    owners, wanted, found = [*set(account_ids)], sorted(forms), []
    for start in range(0, len(wanted), _AT_A_TIME):
        part = wanted[start : start + _AT_A_TIME]
        rows = db.query(
            f"SELECT {', '.join(_COLUMNS)} FROM outbox_suppression"
            f" WHERE account IN {db.marks(owners)} AND address IN {db.marks(part)}",
            [*owners, *part],
        )
        stored = [dict(zip(_COLUMNS, row, strict=True)) for row in rows]
        found += [Suppression(**entry | {"address": key}) for entry in stored for key in forms[entry["address"]]]
    return found


def describe(entry: Suppression) -> dict[str, Any]:
    return {
        "recipient": entry.address,
        "source": entry.source,
        "reason": entry.reason,
        "queueId": entry.queue_id,
        "created": clock.iso(entry.created),
    }


def store(new: Sequence[NewEntry]) -> None:
    """In the caller's transaction. An address that is listed already keeps its first entry."""
    now = clock.now()
    rows = [(one.account, key_of(one.address), one.source, _one_line(one.reason), one.queue_id, now) for one in new]
    rows.sort(key=lambda row: row[:2])  # the order of locks
    db.insert(f"outbox_suppression ({', '.join(_COLUMNS)})", rows, "ON CONFLICT DO NOTHING")


def _one_line(reason: str) -> str:
    return retry_policy.storable(" ".join(reason.split())[:LONGEST_REASON])


def add(account_id: str, reasons: dict[str, str], source: str) -> int:
    """List these addresses, each with its reason, and say how many were new.

    It works in short transactions. If it is interrupted, repeating it adds the rest.
    """
    accounts.find(account_id)
    keyed = {key_of(address): reason for address, reason in reasons.items()}
    new = sorted(keyed.keys() - {entry.address for entry in find_all([account_id], keyed)})
    if new and (total := matching(account_id).count() + len(new)) > MOST_ADDRESSES:
        message = f"The list would hold {total:,} addresses, and its limit is {MOST_ADDRESSES:,}"
        raise ApiError(409, message, code="ListFull")

    def add_some(keys: Sequence[str]) -> int:
        config_cache.block_changes()
        accounts.find(account_id)  # it may have been deleted meanwhile
        store([NewEntry(account_id, key, source, keyed[key]) for key in keys])
        return len(keys)

    return sum(added for _, added in batches.in_transactions(new, add_some, _AT_A_TIME))


def remove(account_id: str, address: str) -> bool:
    """False if it was not listed."""
    accounts.find(account_id)
    forms = hashes.stored_forms([key_of(address)])
    return Suppression.objects.filter(account=account_id, address__in=forms).delete()[0] > 0


def remove_all(account_id: str) -> None:
    batches.delete_rows(Suppression.objects.filter(account=account_id))


def describe_all(found: QuerySet[Suppression]) -> Iterator[dict[str, Any]]:
    """Of `matching`, read in parts, so that a long list needs neither much memory nor a long transaction."""
    part = list(found[:_AT_A_TIME])
    while part:
        yield from map(describe, part)
        part = list(found.filter(id__lt=part[-1].id)[:_AT_A_TIME])
