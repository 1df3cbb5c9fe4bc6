"""How each webhook target is doing, and what an operator does about it."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.template.loader import render_to_string

from core.admin import fields
from core.admin.base import LINKS, Link
from core.admin.screens import Button, ButtonResult, Screen, actor
from core.api.types import Description, Input
from core.settings.env import env
from queues import destinations, queries
from queues.admin.selection import Selection
from queues.log import resend
from queues.models import DELAYED, FAILED, WAITING
from webhooks import catalog, operations, targets
from webhooks.admin import replay
from webhooks.inputs import Replay, Sample, SampleName
from webhooks.log.event_log import LOG
from webhooks.models import GLOBAL, QUEUE, TargetState
from webhooks.routing import route_trials, routes

LINKS.register(
    Link(
        50,
        "Webhooks",
        "admin:webhooks_targetstate_changelist",
        "webhooks.view_targetstate",
        "Each receiver's health. Test, pause or replay.",
    )
)


class Pause(Input):
    reason: Description | None = None


class RouteSample(Input):
    event: SampleName | None = None


def _test(request: HttpRequest, key: str, body: Sample) -> ButtonResult:
    return _test_result(operations.send_test(key, body.event))


def _test_route(request: HttpRequest, key: str, body: RouteSample) -> ButtonResult:
    route = routes.find(targets.route_id_of(key) or "")
    payload = route_trials.sample_to_send(route, body.event or "")
    trial = route_trials.dry_run(route, payload=payload)
    not_taken = "" if trial["selected"] else trial["reason"] or trial["error"]
    return _test_result(operations.send_sample(key, payload) | {"not_taken": not_taken})


def _test_result(report: dict[str, Any]) -> ButtonResult:
    user_message = render_to_string("admin/webhooks/test_result.html", report)
    return ButtonResult(
        f"Sent a test event, which {'arrived' if report['success'] else 'failed'}.", user_message, report["success"]
    )


def _pause(request: HttpRequest, key: str, body: Pause) -> ButtonResult:
    operations.set_paused(key, paused=True, by=actor(request), reason=body.reason or "")
    return ButtonResult("Paused.", "Paused. Its events wait, in order, and spend no attempts.")


def _resume(request: HttpRequest, key: str, body: Input) -> ButtonResult:
    operations.set_paused(key, paused=False, by=actor(request))
    return ButtonResult("Resumed.", "Resumed.")


def _release(request: HttpRequest, key: str, body: Input) -> ButtonResult:
    if operations.release(key, actor(request)):
        return ButtonResult("Released the hold.", "Released. If it still fails, it will be held again.")
    return ButtonResult("Found no hold to release.", "It was no longer held.")


def _replay(request: HttpRequest, key: str, body: Replay) -> ButtonResult:
    return replay.run(request, key, body, _name(key))


def route_samples() -> fields.Choices:
    return [("", "One that it takes"), *fields.as_choices(catalog.SAMPLES)]


def _name(key: str) -> str:
    kind, _, name = key.partition(":")
    if kind == "route" and name in targets.routes():
        return f"Route {targets.routes()[name].name}"
    return "Global URL" if key == GLOBAL else f"Account {name}"


def described(key: str) -> dict[str, Any]:
    return operations.describe(key) | {"name": _name(key), "silence": operations.why_disabled(key)}


def panel(request: HttpRequest, key: str) -> str:
    """A target's health, for the page of the account or the route that it belongs to."""
    if targets.by_key(key) is None:
        return ""
    context = {"target": described(key), "test_verb": "test_route" if targets.route_id_of(key) else "test"}
    return render_to_string("admin/webhooks/target_panel.html", context, request)


def _count_links(key: str, counts: Mapping[str, int]) -> list[dict[str, str]]:
    """What did not arrive is listed by the event log, since it may have outlived its job."""
    own = Selection(QUEUE, destination=key)
    links = [{"text": f"{counts[state]:,} {state}", "url": own.but(state=state).url()} for state in (WAITING, DELAYED)]
    unsent = own.log_url(LOG) if env.log_days else own.but(state=FAILED).url()
    return [*links, {"text": f"{counts[FAILED]:,} failed or skipped", "url": unsent}]


@admin.register(TargetState)
class TargetScreen(Screen):
    noun, template = "webhook target", "webhooks/target"
    buttons = {
        "test": Button(
            "Send a test event",
            _test,
            Sample,
            {"event": fields.Choice("Event", lambda: fields.as_choices([catalog.TEST, *catalog.SAMPLES]))},
        ),
        "test_route": Button(
            "Send a test event", _test_route, RouteSample, {"event": fields.Choice("Event", route_samples)}
        ),
        "pause": Button("Pause", _pause, Pause, {"reason": fields.Text("Reason", "For whoever finds it paused.")}),
        "resume": Button("Resume", _resume),
        "release": Button("Try again now", _release),
        "replay": Button("Replay", _replay, Replay, {"since": fields.Time("Failed since", "In UTC. Empty is all.")}),
    }

    def search(self, text: str) -> list[str]:
        return [key for key in targets.all_keys() if text.lower() in f"{key} {_name(key)}".lower()]

    def describe_all(self, found: Sequence[str]) -> list[dict[str, Any]]:
        return [described(key) for key in found]

    def describe(self, key: str) -> dict[str, Any]:
        return described(key)

    def name_of(self, key: str, item: Mapping[str, Any]) -> str:
        return str(item["name"])

    def page_context(self, request: HttpRequest, key: str, item: Mapping[str, Any]) -> dict[str, Any]:
        kind, _, owner = key.partition(":")
        counts = {state: queries.matching(QUEUE, state=state, destination=key).count() for state in (WAITING, DELAYED)}
        counts[FAILED] = resend.count(QUEUE, destination=key)
        rule = destinations.rules(QUEUE).get(key)
        return {"counts": counts, "count_links": _count_links(key, counts), "rule": rule, "kind": kind, "owner": owner}
