"""The two signatures of a request, EmailEngine's and Standard Webhooks'. Both take the secret's text as the key."""

import base64
import hmac
from collections.abc import Sequence
from functools import lru_cache

from core import clock
from webhooks.models import RetiredSecret

#: A receiver has this long to change over to a new secret.
OVERLAP = clock.DAY
_MOST_RETIRED = 4

#: Secrets, each with the time until which it signs.
Retired = Sequence[tuple[str, int]]


def headers(message_id: str, body: bytes, secret: str, retired: Retired) -> list[tuple[str, str]]:
    now = clock.now()
    timestamp = str(now // 1000)
    signed = f"{message_id}.{timestamp}.".encode() + body
    keys = [secret, *(old for old, until in retired if until > now)]
    return [
        ("X-EE-Wh-Signature", base64.urlsafe_b64encode(digest(secret, body)).rstrip(b"=").decode()),
        ("webhook-id", message_id),
        ("webhook-timestamp", timestamp),
        ("webhook-signature", " ".join(f"v1,{base64.b64encode(digest(key, signed)).decode()}" for key in keys)),
    ]


def digest(secret: str, content: bytes) -> bytes:
    """HMAC-SHA256. `hmac.digest` would release the GIL, however short the content."""
    signature = _keyed(secret).copy()
    signature.update(content)
    return signature.digest()


@lru_cache(maxsize=1024)
def _keyed(secret: str) -> hmac.HMAC:
    """OpenSSL takes longer to set a key up than to sign an event."""
    return hmac.new(secret.encode(), digestmod="sha256")


def standard_form(secret: str) -> str:
    """The secret as Standard Webhooks libraries take it."""
    return f"whsec_{base64.b64encode(secret.encode()).decode()}"


def retire(owner: str, secret: str) -> None:
    RetiredSecret.objects.filter(until__lte=clock.now()).delete()
    RetiredSecret(owner=owner, secret=secret, until=clock.now() + OVERLAP).save()


def retired(*owners: str) -> Retired:
    newest = RetiredSecret.objects.filter(owner__in=owners, until__gt=clock.now()).order_by("-until")
    return list(newest.values_list("secret", "until")[:_MOST_RETIRED])
