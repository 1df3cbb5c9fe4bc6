"""One signed request to a target."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from core import clock, http
from core.settings.env import env
from queues.jobs import Claim, Fail, Retry
from webhooks import signing
from webhooks.routing import expressions
from webhooks.targets import Target

#: How much of a reply is read, and how much of that is kept in the job's history.
MOST_READ, MOST_KEPT = 64 * 1024, 2048
LONGEST_RETRY_AFTER = clock.HOUR

MAP_FAILED = "EMAPFAILED"

_encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, allow_nan=False).encode


@dataclass(frozen=True, slots=True)
class Webhook:
    """One request's payload, and the values for its X-EE-Wh-* headers."""

    id: str
    event_id: str
    payload: dict[str, Any]
    attempts_made: int = 0
    age: int = 0

    @classmethod
    def of(cls, job: Claim) -> "Webhook":
        return cls(job.id, job.meta["eventId"], job.data, job.attempts_made, clock.now() - job.created)


def mapped(expression: str, payload: dict[str, Any], event_id: str) -> Any:
    """Raises ExpressionError."""
    if not expression:
        return payload
    result = expressions.evaluate(expression, payload | {"eventId": event_id})
    if result is None:
        raise expressions.ExpressionError("gave null, so there is nothing to send")
    try:
        _encode(result)
    except (TypeError, ValueError, RecursionError):
        raise expressions.ExpressionError("gave a value that is not JSON") from None
    return result


def post(
    target: Target, webhook: Webhook, notes: dict[str, Any], before_send: Callable[[], None] | None = None
) -> None:
    """Raises Retry or Fail unless the answer is a 2xx. The URL, the status and the reply are put into `notes`."""
    notes["url"] = target.masked_url
    try:
        body = _encode(mapped(target.map, webhook.payload, webhook.event_id)).encode(errors="replace")
        reply = http.request(
            "POST",
            target.url,
            headers=_headers(target, webhook, body),
            body=body,
            timeout=env.webhook_timeout / 1000,
            policy=env.egress_policy,
            proxy=target.proxy,
            max_bytes=MOST_READ,
            before_send=before_send,
        )
    except expressions.ExpressionError as error:
        raise Fail(MAP_FAILED, f"The route's map {error}") from None
    except http.HttpFailure as failure:
        raise _job_error(failure) from None
    notes |= {"statusCode": reply.status, "response": reply.body[:MOST_KEPT].decode(errors="replace")}
    if 300 <= reply.status < 400:
        message = f"The receiver answered {reply.status}, and redirects are not followed. Configure the final URL."
        raise Fail("EREDIRECTNOTFOLLOWED", message)
    if not 200 <= reply.status < 300:
        raise Retry("", reply.reason or f"HTTP {reply.status}", wait=_retry_after(reply))


def _headers(target: Target, webhook: Webhook, body: bytes) -> dict[str, str]:
    """A later layer replaces a header of the same name in an earlier one."""
    layers = [
        ("Content-Type", "application/json"),
        ("X-EE-Wh-Id", webhook.id),
        ("X-EE-Wh-Attempts-Made", str(webhook.attempts_made)),
        ("X-EE-Wh-Queued-Time", f"{round(webhook.age / 1000)}s"),
        *([("X-EE-Wh-Custom-Route", target.route_id)] if target.route_id else []),
        *((header["key"], header["value"]) for header in target.headers),
        ("X-EE-Wh-Event-Id", webhook.event_id),
        *signing.headers(webhook.id, body, target.secret, target.retired_secrets),
    ]
    return dict({name.lower(): (name, value) for name, value in layers}.values())


def _job_error(failure: http.HttpFailure) -> Retry | Fail:
    if failure.code == "EEGRESSBLOCKED":
        return Fail(failure.code, str(failure))
    timed_out = f"Webhook request timed out after {env.webhook_timeout / 1000:g}s"
    return Retry(failure.code, timed_out if failure.code == "ETIMEDOUT" else str(failure), outcome_unknown=failure.sent)


def _retry_after(reply: http.Reply) -> int:
    if reply.status not in (429, 503):
        return 0
    seconds = http.retry_after(reply.headers.get("Retry-After"), clock.now() / 1000) or 0
    return int(min(seconds * clock.SECOND, LONGEST_RETRY_AFTER))
