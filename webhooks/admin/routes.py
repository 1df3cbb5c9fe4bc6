from collections.abc import Mapping, Sequence
from typing import Any

from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest, QueryDict

from core.admin import fields
from core.admin.base import LINKS, Link
from core.admin.editors import Editor
from core.admin.forms import ApiForm, Section
from core.errors import InvalidInput
from queues.log import resend
from webhooks import catalog, options
from webhooks.admin import targets, waiting
from webhooks.inputs import DryRun, NewRoute, RouteChange
from webhooks.models import QUEUE, Route
from webhooks.routing import route_trials, routes

LINKS.register(
    Link(
        55,
        "Routes",
        "admin:webhooks_route_changelist",
        "webhooks.view_route",
        "Copies of chosen events to further URLs.",
    )
)

_SECTIONS = [
    Section(
        "Route",
        {
            "name": fields.Text("Name", needed=True, short=True),
            "description": fields.Text("Description", short=True),
            "targetUrl": fields.Text("URL", needed=True, example="https://chat.example.com/hooks/abc"),
            "enabled": waiting.Switch("Enabled", initial=True),
        },
    ),
    Section(
        "What it sends",
        {
            "events": fields.MultipleChoice(
                "Events", lambda: [("*", "All events"), *fields.as_choices(catalog.SAMPLES)], "With none ticked, all."
            ),
            "accounts": fields.Lines("Accounts", "One id to a line. Empty is all."),
            "filter": fields.Code(
                "Filter", "JMESPath over the event. A true result selects it.", example="data.metadata.kind == 'reset'"
            ),
            "map": fields.Code("Map", "JMESPath too. Its result is sent as the body.", example="{text: data.error}"),
        },
    ),
    Section(
        "Dry run",
        {
            "event": fields.Choice("Sample", targets.route_samples),
            "payload": fields.Json("Your own event", "In place of the sample: a whole body, as a receiver gets it."),
        },
        "Tries the form as it stands. Nothing is sent or saved.",
        template="admin/webhooks/dry_run.html",
    ),
    Section(
        "Headers and signature",
        {
            "customHeaders": fields.Headers(),
            "secret": fields.Secret("Signing secret", "Empty signs with the one in the settings."),
        },
        folded=True,
    ),
]


def _require_accounts(accounts: Sequence[str]) -> None:
    """Here an unknown id is most likely mistyped. The API takes one, since a script may add the account later."""
    if unknown := route_trials.unknown_accounts(accounts):
        raise InvalidInput(("accounts", f"must exist, and there is none with the id {route_trials.listed(unknown)}"))


@admin.register(Route)
class RouteScreen(Editor):
    noun, template = "route", "webhooks/route"
    accepts_new, accepts_change = NewRoute, RouteChange
    updates_partly = True

    def search(self, text: str) -> Any:
        found = Route.objects.filter(Q(id=text) | Q(name__icontains=text) | Q(description__icontains=text))
        return found.order_by("created", "id")

    def describe_all(self, found: Sequence[Route]) -> list[dict[str, Any]]:
        described = routes.describe_all(found)
        return [one | {"target": targets.described(route.key)} for route, one in zip(found, described, strict=True)]

    def describe(self, key: str) -> dict[str, Any]:
        return routes.describe_all([routes.find(key)])[0]

    def name_of(self, key: str, item: Mapping[str, Any]) -> str:
        return str(item["name"])

    def page_context(self, request: HttpRequest, key: str, item: Mapping[str, Any]) -> dict[str, Any]:
        panel, warnings = targets.panel(request, Route(id=key).key), route_trials.account_warnings(item["accounts"])
        return super().page_context(request, key, item) | {"panel": panel, "warnings": warnings}

    def sections(self, *, new: bool) -> list[Section]:
        return _SECTIONS

    def change_form(self, key: str, item: Mapping[str, Any], data: QueryDict | None = None) -> ApiForm:
        form = super().change_form(key, item, data)
        switch, is_on = form.fields["enabled"], item["enabled"] and options.enabled()
        assert isinstance(switch, waiting.Switch)
        switch.skips = lambda stays_on: waiting.events(Route(id=key).key).count() if is_on and not stays_on else 0
        return form

    def try_out(self, request: HttpRequest, key: str | None, form: ApiForm) -> dict[str, Any]:
        with form.catching_errors():
            body = form.validated(DryRun)
            route = routes.changed(Route(enabled=form.cleaned_data["enabled"]), body.given())
            return {"dry_run": route_trials.dry_run(route, body.event or "", body.payload)}
        return {}

    def secrets(self, key: str) -> Mapping[str, Any]:
        route = routes.find(key)
        return {"targetUrl": route.url, "customHeaders": route.headers, "secret": route.secret}

    def create(self, request: HttpRequest, body: NewRoute) -> str:
        _require_accounts(body.accounts)
        return routes.create(body.given()).id

    def update(self, request: HttpRequest, key: str, body: RouteChange) -> None:
        named_before = set(routes.find(key).accounts)
        _require_accounts([account for account in body.accounts if account not in named_before])
        routes.update(key, body.given())

    def consequences(self, key: str) -> str:
        target = Route(id=key).key
        return (
            f"Its URL, headers, signing secret, filter and map are erased. Its events that still wait"
            f" ({waiting.events(target).count():,} now) are never sent, and those that failed or were skipped"
            f" ({resend.count(QUEUE, destination=target):,} now) can no longer be replayed."
        )

    def remove(self, request: HttpRequest, key: str) -> None:
        routes.delete(key)
