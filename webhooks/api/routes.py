from typing import Any

from ninja import Query

from core.api.guard import Request
from core.api.paging import Paging
from core.api.routes import Routes
from webhooks.inputs import DryRun, NewRoute, RouteChange
from webhooks.models import Route
from webhooks.routing import route_trials
from webhooks.routing import routes as stored_routes

routes = Routes("Webhook routes", group="webhook")

_ONE = "/webhookRoutes/webhookRoute/{id}"


@routes.get("/webhookRoutes")
def list_routes(request: Request, query: Query[Paging]) -> dict[str, Any]:
    page = query.of(Route.objects.order_by("created", "id"), "webhooks", lambda route: route)
    return page | {"webhooks": stored_routes.describe_all(page["webhooks"])}


@routes.post("/webhookRoutes")
def create_route(request: Request, body: NewRoute) -> dict[str, Any]:
    """The route gets a copy of each event that passes `events`, `accounts` and `filter`."""
    return {"id": stored_routes.create(body.given()).id, "created": True}


@routes.post("/webhookRoutes/dryRun", action="read")
def dry_run_route(request: Request, body: DryRun) -> dict[str, Any]:
    """Shows whether a route would select an event, and what it would send. Sends and stores nothing."""
    route = stored_routes.changed(stored_routes.find(body.route) if body.route else Route(), body.given())
    return route_trials.dry_run(route, body.event or "", body.payload)


@routes.get(_ONE)
def read_route(request: Request, id: str) -> dict[str, Any]:
    route = stored_routes.find(id)
    [described] = stored_routes.describe_all([route])
    return described | {"v": route.revision, "content": {"fn": described["filter"], "map": described["map"]}}


@routes.put(_ONE)
def update_route(request: Request, id: str, body: RouteChange) -> dict[str, Any]:
    """Changes the given fields."""
    stored_routes.update(id, body.given())
    return {"id": id, "updated": True}


@routes.delete(_ONE)
def delete_route(request: Request, id: str) -> dict[str, Any]:
    stored_routes.delete(id)
    return {"id": id, "deleted": True}
