"""An account's address and sending settings, cached for the path of a message."""

from dataclasses import dataclass
from typing import Any

from core import db
from core.fields import decrypted
from core.jsontext import from_json
from core.settings import config_cache
from mail.addresses import Address


@dataclass(frozen=True, slots=True)
class Identity:
    name: str
    address: Address | None
    #: `smtp`, `proxy` and the like, as the API spells them.
    config: dict[str, Any]
    #: See `accounts.bound_tokens`.
    set_by: dict[str, str]
    #: It tells the account from a deleted one that had the same id.
    created: int
    #: Whether it signs in through an OAuth2 app.
    has_grant: bool


@config_cache.cached
def identity_of(account_id: str) -> Identity | None:
    rows = db.query(
        "SELECT email, name, config, set_by, created, EXISTS (SELECT 1 FROM outbox_grant WHERE account_id = account.id)"
        " FROM core_account AS account LEFT JOIN outbox_sender ON account_id = id WHERE id = ?",
        [account_id],
    )
    if not rows:
        return None
    [(email, name, config, set_by, created, has_grant)] = rows
    address = Address(email, name) if email else None
    return Identity(name, address, decrypted(config) or {}, from_json(set_by or "{}"), created, bool(has_grant))
