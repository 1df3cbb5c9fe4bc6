"""Trying a route: the sample events that suit it, and the dry run."""

import copy
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.utils.text import Truncator

from core import ids
from core.models import Account
from webhooks import catalog, events, options, posting
from webhooks.models import Route
from webhooks.routing import expressions

_MOST_NAMED = 10


def dry_run(route: Route, event: str = "", payload: dict[str, Any] | None = None) -> dict[str, Any]:
    """What the route would do with `payload`, or else with a sample of `event`, or of one that it takes.

    The sample is not adapted to the filter, or a filter with a misspelt field would seem to work.
    """
    if payload is None:
        payload = _first_taken(route, _samples(route, event))
    report: dict[str, Any] = {"payload": payload, "selected": False, "reason": None, "body": None, "error": None}
    event_id, step = ids.uuid(), "filter"
    try:
        if events.selects(route, payload, event_id):
            report["selected"], step = True, "map"
            report["body"] = posting.mapped(route.map, payload, event_id)
        else:
            report["reason"] = _why_not_taken(route, payload, event_id)
    except expressions.ExpressionError as error:
        report["error"] = f"The {step} {error}"
    return report | {"warnings": _warnings(route)}


def sample_to_send(route: Route, event: str = "") -> dict[str, Any]:
    """A sample that the route takes, if one can be found or made by filling in the values that its filter asks for."""
    samples = _samples(route, event)
    chosen = _first_taken(route, [*samples, *(_with_filter_values(route, sample) for sample in samples)])
    # It is validly signed, and a receiver might act on the deletion of a real account.
    return catalog.sample(catalog.ACCOUNT_DELETED) if chosen["event"] == catalog.ACCOUNT_DELETED else chosen


def unknown_accounts(accounts: Sequence[str]) -> list[str]:
    known = Account.objects.only("id").in_bulk(accounts)
    return [account for account in dict.fromkeys(accounts) if account not in known]


def listed(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")


def account_warnings(accounts: Sequence[str]) -> list[str]:
    unknown = unknown_accounts(accounts)
    return [f"The route names accounts that do not exist, and so have no events: {listed(unknown)}."] if unknown else []


def _warnings(route: Route) -> list[str]:
    """What would keep real events from the route, whatever it does with this one."""
    warnings = account_warnings(route.accounts)
    if not route.enabled:
        warnings.append("The route is disabled, so it gets no events.")
    if not options.enabled():
        warnings.append("Webhooks are switched off in the settings, so the route gets no events.")
    return warnings


def _samples(route: Route, event: str) -> list[dict[str, Any]]:
    """Of `event`, or else of each that the route is for. They are of one of its accounts, a real one if it has any."""
    names = [event] if event else [name for name in route.events if name != "*"]
    if not event and (not names or "*" in route.events):
        names += catalog.SAMPLES
    unknown = set(unknown_accounts(route.accounts))
    account = min(route.accounts, key=unknown.__contains__, default="")
    ordered = sorted(dict.fromkeys(names), key=lambda name: name == catalog.ACCOUNT_DELETED)
    return [catalog.sample(name, account) for name in ordered]


def _first_taken(route: Route, samples: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Or else the first of all. A slow filter gets about as long for the whole search as for one event."""
    deadline = time.thread_time() + expressions.MOST_CPU_SECONDS
    for sample in samples:
        with suppress(expressions.ExpressionError):
            if events.selects(route, sample, ids.uuid()):
                return sample
        if time.thread_time() > deadline:
            break
    return samples[0]


def _with_filter_values(route: Route, sample: dict[str, Any]) -> dict[str, Any]:
    filled = copy.deepcopy(sample)
    for path, value in expressions.wanted_values(route.filter) if route.filter else ():
        if path[0] == "event":  # the name must go on matching the data
            continue
        if value is expressions.ANY_TRUE_VALUE and _value_at(filled, path):
            continue
        within = filled
        for step in path[:-1]:
            if not isinstance(within.get(step), dict):
                within[step] = {}
            within = within[step]
        within[path[-1]] = copy.deepcopy(value)
    return filled


def _why_not_taken(route: Route, payload: dict[str, Any], event_id: str) -> str:
    if not events.is_for_event(route, payload):
        return f"It takes only {listed(route.events)}, and the event is {_shown(payload.get('event'))}."
    if not events.is_for_account(route, payload):
        return f"It is only for {listed(route.accounts)}, and the event's account is {_shown(payload.get('account'))}."
    whole = payload | {"eventId": event_id}
    paths = dict.fromkeys(tuple(path) for path, _ in expressions.wanted_values(route.filter))
    found = [f"{'.'.join(path)} is {_shown(_value_at(whole, path))}" for path in paths]
    result = f"Its filter gives {_shown(expressions.evaluate(route.filter, whole))}."
    return f"{result} In this event, {listed(found)}." if found else result


def _value_at(value: Any, path: Sequence[str]) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _shown(value: Any) -> str:
    return Truncator(json.dumps(value, ensure_ascii=False)).chars(100)
