"""The header fields of a list's mail (RFC 2369, 2919 and 8058), and the link in them."""

from dataclasses import dataclass

from core.http.urls import parse_url
from mail.mime.limits import MAX_LINE
from webhooks import signed_links

_LONGEST_URL = MAX_LINE - len("List-Unsubscribe: <>")


@dataclass(frozen=True, slots=True)
class ListHeaders:
    #: Also a template's `rcpt.unsubscribeUrl`.
    unsubscribe_url: str
    #: For `Draft.headers`. They replace the request's fields of the same names.
    fields: list[tuple[str, str]]


def for_recipient(
    base_url: str, account: str, list_id: str, address: str, message_id: str | None, secret: str | None = None
) -> ListHeaders:
    """`message_id` has its brackets. `secret` is as for `signed_links.url`."""
    payload = {"act": "unsub", "acc": account, "list": list_id, "rcpt": address}
    url = signed_links.url(base_url, "/unsubscribe", payload | {"msg": message_id} if message_id else payload, secret)
    if len(url) > _LONGEST_URL:  # the Message-ID only labels the event
        url = signed_links.url(base_url, "/unsubscribe", payload, secret)
    # One that still fits no line is folded. Clients ignore white space between the brackets (RFC 2369, 2).
    foldable = " ".join(url[start : start + _LONGEST_URL] for start in range(0, len(url), _LONGEST_URL))
    fields = [
        ("List-ID", f"<{list_id}.{_host(base_url)}>"),
        ("List-Unsubscribe", f"<{foldable}>"),
        ("List-Unsubscribe-Post", "List-Unsubscribe=One-Click"),
    ]
    return ListHeaders(url, fields)


def _host(base_url: str) -> str:
    """In the characters that a List-ID may have."""
    return parse_url(base_url).origin.host.rstrip(".").replace(":", "-")
