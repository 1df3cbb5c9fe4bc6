from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from core.errors import ApiError
from webhooks import options, signing
from webhooks.routing import routes


class Command(BaseCommand):
    help = "Print the secret that signs webhooks, as Standard Webhooks libraries take it (whsec_...)."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--route", help="a route's id; default: serviceSecret")
        parser.add_argument("--plain", action="store_true", help="as text, for checking X-EE-Wh-Signature")

    def handle(self, route: str | None, plain: bool, **_: Any) -> None:
        try:
            secret = routes.signing_secret(routes.find(route)) if route else options.secret()
        except ApiError as error:
            raise CommandError(f"{error}.") from None
        self.stdout.write(secret if plain else signing.standard_form(secret))
