"""Links in EmailEngine's form, `?data=…&sig=…`, so that those in mail which it sent keep working.

`data` is JSON and `sig` its HMAC-SHA256 under `serviceSecret`, both in unpadded base64url. `data` is not encrypted.
"""

import base64
import hmac
import json
from collections.abc import Mapping
from typing import Any

from core.http.urls import parse_url
from core.jsontext import to_json
from webhooks import options, signing


class BadSignature(Exception):
    """The link was damaged, or was signed with another secret."""


def root_of(base_url: str) -> str:
    """What a link's path is appended to: the URL in ASCII with its whole path, but no login, query or final slash."""
    parts = parse_url(base_url)
    return (
        f"{'https' if parts.origin.secure else 'http'}://{parts.host_header}{parts.path.partition('?')[0].rstrip('/')}"
    )


def url(base_url: str, path: str, payload: Mapping[str, Any], secret: str | None = None) -> str:
    """`path` begins with a slash. On a thread that must not query the database, pass `serviceSecret` as `secret`."""
    data, sig = sign(payload, secret)
    return f"{root_of(base_url)}{path}?data={data}&sig={sig}"


def sign(payload: Mapping[str, Any], secret: str | None = None) -> tuple[str, str]:
    """`data` and `sig`."""
    content = to_json(payload).encode()
    return _encode(content), _signature(content, secret or options.secret())


def verify(data: str, sig: str) -> dict[str, Any]:
    """The payload. Raises BadSignature. The caller must check its `act`, since webhooks are signed in the same way."""
    try:
        content = base64.urlsafe_b64decode(data + "==")
        if hmac.compare_digest(_signature(content, options.secret()).encode(), sig.rstrip("=").encode()):
            payload = json.loads(content)
            if isinstance(payload, dict):
                return payload
    except ValueError:
        pass
    raise BadSignature


def _signature(content: bytes, secret: str) -> str:
    return _encode(signing.digest(secret, content))


def _encode(content: bytes) -> str:
    return base64.urlsafe_b64encode(content).rstrip(b"=").decode()
