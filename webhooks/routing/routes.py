"""Creating, changing, describing and deleting routes."""

import secrets
from collections.abc import Sequence
from typing import Any

from django.db import transaction

from core import clock, masking
from core.errors import ApiError
from core.settings import config_cache
from webhooks import options, signing, target_health
from webhooks.models import RetiredSecret, Route, TargetState

#: Every event is matched against every route, inside the transaction that records it.
MOST_ROUTES = 1000

_PLAIN_FIELDS = ("name", "description", "enabled", "events", "accounts", "filter", "map")


def find(route_id: str) -> Route:
    route = Route.objects.filter(id=route_id).first()
    if route is None:
        raise ApiError(404, "There is no webhook route with this id", code="NotFound")
    return route


@transaction.atomic
def create(given: dict[str, Any]) -> Route:
    """From validated fields, as the API spells them."""
    config_cache.invalidate()
    if Route.objects.count() >= MOST_ROUTES:
        raise ApiError(400, f"There can be no more than {MOST_ROUTES} routes; an account can have a URL of its own")
    route = changed(Route(id=secrets.token_urlsafe(12)), given)
    route.save()
    return route


@transaction.atomic
def update(route_id: str, given: dict[str, Any]) -> Route:
    """What `given` lacks stays as it is."""
    config_cache.invalidate()
    route = find(route_id)
    old_secret, old_request, old_selection = signing_secret(route), _request_parts(route), _selection(route)
    changed(route, given)
    route.updated, route.revision = clock.now(), route.revision + 1
    route.save()
    if signing_secret(route) != old_secret:
        signing.retire(route.key, old_secret)
    if _request_parts(route) != old_request:
        target_health.reset(route.key)
    elif _selection(route) != old_selection:
        target_health.clear_expression_error(route.key)
    return route


def _request_parts(route: Route) -> tuple[Any, ...]:
    return route.url, route.headers, signing_secret(route), route.map


def _selection(route: Route) -> tuple[Any, ...]:
    return route.filter, set(route.events), set(route.accounts)


def changed(route: Route, given: dict[str, Any]) -> Route:
    """Apply the fields to the route, without saving it."""
    for field in given.keys() & _PLAIN_FIELDS:
        setattr(route, field, given[field])
    if "targetUrl" in given:
        route.url = masking.unmask_url(given["targetUrl"], route.url, "targetUrl")
    if "customHeaders" in given:
        route.headers = masking.unmask_headers(given["customHeaders"], route.headers, "customHeaders")
    if "secret" in given:
        route.secret = masking.unmask(given["secret"], route.secret or None, "secret")
    return route


def signing_secret(route: Route) -> str:
    secret: str = route.secret or options.secret()
    return secret


@transaction.atomic
def delete(route_id: str) -> None:
    """Its waiting events complete unsent."""
    config_cache.invalidate()
    route = find(route_id)
    RetiredSecret.objects.filter(owner=route.key).delete()
    target_health.forget(route.key)
    route.delete()


def describe_all(routes: Sequence[Route]) -> list[dict[str, Any]]:
    """With every secret masked."""
    states = TargetState.objects.in_bulk([route.key for route in routes])
    return [_describe(route, states.get(route.key) or TargetState(matched=0)) for route in routes]


def _describe(route: Route, known: TargetState) -> dict[str, Any]:
    return {
        "id": route.id,
        **{field: getattr(route, field) for field in _PLAIN_FIELDS},
        "filter": route.filter or None,
        "map": route.map or None,
        "targetUrl": masking.mask_url(route.url),
        "customHeaders": masking.mask_headers(route.headers),
        "secret": masking.MASK if route.secret else None,
        "created": clock.iso(route.created),
        **({"updated": clock.iso(route.updated)} if route.updated else {}),
        "tcount": known.matched,
        "webhookErrorFlag": known.error_flag,
    }
