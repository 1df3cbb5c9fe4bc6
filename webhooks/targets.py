"""Where an event goes. This is asked again at every attempt, so changed settings apply to waiting jobs."""

from dataclasses import dataclass, field
from typing import Any

from core import db, masking
from core.fields import decrypted
from core.masking import Headers
from core.settings import config_cache
from core.settings import options as core_options
from webhooks import options, signing
from webhooks.catalog import ACCOUNT_DELETED
from webhooks.models import GLOBAL, AccountTarget, Route


@dataclass(frozen=True, slots=True)
class Target:
    #: The destination of its jobs.
    key: str
    url: str
    masked_url: str
    headers: Headers
    secret: str
    retired_secrets: signing.Retired
    proxy: str
    #: The setting webhooksAutoHold.
    auto_hold: bool
    route_id: str | None = None
    map: str = ""


@dataclass(frozen=True, slots=True)
class _Own:
    """An `AccountTarget`, without the cost of a model. The default is a blank one."""

    account_id: str = ""
    url: str = ""
    url_set_by: str = ""
    headers: Headers = field(default_factory=list)


def account_key(account: str) -> str:
    return f"account:{account}"


def route_id_of(key: str) -> str | None:
    """None if the target is not a route."""
    return key.removeprefix("route:") if key.startswith("route:") else None


@config_cache.cached
def routes() -> dict[str, Route]:
    return {route.id: route for route in Route.objects.order_by("created", "id")}


@config_cache.cached
def _own_target(account: str) -> _Own | None:
    """A blank one if the account has none, and None if there is no such account."""
    rows = db.query(
        "SELECT url, url_set_by, headers FROM core_account LEFT JOIN webhooks_accounttarget ON account_id = id"
        " WHERE id = ?",
        [account],
    )
    if not rows:
        return None
    [(url, url_set_by, headers)] = rows
    return _Own(account, decrypted(url) or "", url_set_by or "", decrypted(headers) or [])


def is_of_deleted_account(account: str, event: str) -> bool:
    return event != ACCOUNT_DELETED and _own_target(account) is None


@config_cache.cached
def for_event(account: str, event: str, route_id: str | None) -> Target | str:
    """The target, or else the reason why the event is not sent."""
    own = _Own() if event == ACCOUNT_DELETED or not account else _own_target(account)
    if own is None:
        return "The account has been deleted"
    if not options.enabled():
        return "Webhooks are off: the setting webhooksEnabled is not true"
    if route_id:
        route = routes().get(route_id)
        if route is None or not route.enabled:
            return "The route is disabled" if route else "The route has been deleted"
        return _of_route(route)
    if not (own.url or options.url()):
        return "Neither the account nor the setting webhooks gives a URL"
    if event not in options.allowlist() and "*" not in options.allowlist():
        return f"The setting webhookEvents does not allow {event}"
    return _of_account(own)


def for_job(account: str, event: str, payload: dict[str, Any], route_id: str | None) -> Target | str:
    """As `for_event`, but allowing for what the event says."""
    if event == "messageNew" and not route_id and options.inbox_new_only():
        uses = (payload.get("specialUse"), payload["data"].get("messageSpecialUse"))  # Gmail sets only the second
        if "\\Inbox" not in uses:
            return "The message is not in the inbox, and the setting inboxNewOnly is on"
    return for_event(account, event, route_id)


def by_key(key: str) -> Target | None:
    """Whether or not it is switched on. None if it has no URL."""
    kind, _, name = key.partition(":")
    if key == GLOBAL and options.url():
        return _of_account(_Own())
    if kind == "account" and (own := _own_target(name)) and own.url:
        return _of_account(own)
    if kind == "route" and name in routes():
        return _of_route(routes()[name])
    return None


def all_keys() -> list[str]:
    own = [account_key(own.account_id) for own in AccountTarget.objects.order_by("account_id") if own.url]
    return [GLOBAL] * bool(options.url()) + [route.key for route in routes().values()] + own


def _of_account(own: _Own) -> Target:
    """The global headers never go to a URL that a bound token chose, nor that token's headers to the global URL."""
    if own.url:
        key, url = account_key(own.account_id), own.url
        headers = own.headers if own.url_set_by else options.headers() + own.headers
    else:
        key, url = GLOBAL, options.url()
        headers = options.headers() + [header for header in own.headers if "setBy" not in header]
    return _target(key, url, headers, options.secret(), _retired(GLOBAL))


def _of_route(route: Route) -> Target:
    retired = _retired(route.key) if route.secret else _retired(route.key, GLOBAL)
    return _target(route.key, route.url, route.headers, route.secret or options.secret(), retired, route)


_retired = config_cache.cached(signing.retired)


def _target(
    key: str, url: str, headers: Headers, secret: str, retired: signing.Retired, route: Route | None = None
) -> Target:
    route_id, mapping = (route.id, route.map) if route else (None, "")
    return Target(
        key,
        url,
        masking.mask_url(url),
        headers,
        secret,
        retired,
        core_options.http_proxy(),
        options.auto_hold(),
        route_id,
        mapping,
    )
