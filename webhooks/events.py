"""Turns what has happened into notify jobs, in the transaction in which it happened."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from core import db, ids
from core.db import locks
from core.settings import stored
from queues import after_commit, transitions
from queues.jobs import NewJob
from webhooks import catalog, metrics, target_health, targets
from webhooks.models import QUEUE, Route
from webhooks.routing import expressions

stored.READ_ONLY.register(lambda: list(catalog.SAMPLES), "eventTypes")


@dataclass(slots=True)
class Event:
    name: str
    #: Empty for an event of the installation's own, such as a gateway's.
    account: str
    data: dict[str, Any]
    #: The job whose outcome this is.
    cause: str | None = None
    #: What people would look for it by.
    search: str = ""
    term: str | None = None
    #: That of the mail which it is about.
    priority: int = 0
    #: For a mailbox's events: `path` and `specialUse`, which stand beside `data`.
    place: dict[str, str] | None = None
    #: The id of its main job and the time until which that waits for children, if it does.
    held: tuple[str, int | None] | None = None

    def hold(self, until: int | None = None) -> str:
        """Have the main webhook wait for other jobs, and return the id to give them as their `parent`.

        Add at least one in the transaction that emits the event. Routes' webhooks do not wait.
        """
        self.held = self.held or (ids.decimal_serial(), until)
        return self.held[0]


@locks.deferring()
def emit(events: Sequence[Event]) -> None:
    """Add a job for each event, and one more for each route that selects it. Call this inside a transaction."""
    jobs = [job for event in events for job in _jobs(event)]
    transitions.add(jobs)
    after_commit.collect().count(metrics.count_events, [event.name for event in events])
    counted = [
        (event.account, event.name) for event in events if event.account and event.name != catalog.ACCOUNT_DELETED
    ]
    locks.write_last(locks.EVENT_COUNTS, _count, counted)
    target_health.count_matches(f"route:{job.meta['route']}" for job in jobs if job.meta and "route" in job.meta)


def _count(happened: list[tuple[str, str]]) -> None:
    db.insert(
        "webhooks_eventcount AS old (account, event, total)",
        [(*key, total) for key, total in sorted(Counter(happened).items())],
        "ON CONFLICT (account, event) DO UPDATE SET total = old.total + excluded.total",
    )


def _jobs(event: Event) -> Iterator[NewJob]:
    payload, event_id = catalog.envelope(event.name, event.account, event.data, event.place), ids.uuid()
    main = _job(event, payload, {"eventId": event_id})
    yield replace(main, id=event.held[0], run_at=event.held[1], has_children=True) if event.held else main
    for route in targets.routes().values():
        if route.enabled and _wants(route, payload, event_id):
            yield _job(event, payload, {"eventId": event_id, "route": route.id})


def _job(event: Event, payload: dict[str, Any], meta: dict[str, str]) -> NewJob:
    target = targets.for_job(event.account, event.name, payload, meta.get("route"))
    # An event that will not be sent has no destination, and so does not wait behind one that is paused or stuck.
    destination, url = ("", "") if isinstance(target, str) else (target.key, target.masked_url)
    return NewJob(
        QUEUE,
        event.name,
        payload,
        account=event.account,
        destination=destination,
        priority=event.priority,
        cause=event.cause,
        search=f"{event.name} {meta['eventId']} {url} {event.search}",
        term=event.term,
        meta=meta,
    )


def is_for_event(route: Route, payload: dict[str, Any]) -> bool:
    return not route.events or payload.get("event") in route.events or "*" in route.events


def is_for_account(route: Route, payload: dict[str, Any]) -> bool:
    return not route.accounts or payload.get("account") in route.accounts


def selects(route: Route, payload: dict[str, Any], event_id: str) -> bool:
    """Raises ExpressionError."""
    if not (is_for_event(route, payload) and is_for_account(route, payload)):
        return False
    return not route.filter or expressions.selects(route.filter, payload | {"eventId": event_id})


def _wants(route: Route, payload: dict[str, Any], event_id: str) -> bool:
    try:
        return selects(route, payload, event_id)
    except expressions.ExpressionError as error:
        target_health.set_error_flag(route.key, target_health.expression_flag(f"{target_health.FILTER_FAILED} {error}"))
        return False
