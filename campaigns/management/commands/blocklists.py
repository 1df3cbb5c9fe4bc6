import json
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from campaigns.lists import blocklist
from campaigns.lists.inputs import NewBlocks
from core import terminal
from core.api import validation
from core.errors import ApiError, InvalidInput
from queues.cli.command import Exit

_COLUMNS = {"ADDRESS": "recipient", "SINCE": "created", "SOURCE": "source", "ACCOUNT": "account", "REASON": "reason"}


class Command(BaseCommand):
    help = "Show, add and remove the addresses that get no mail from a list."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = parser.add_subparsers(dest="verb", required=True)

        listing = subcommands.add_parser("list", help="show the lists, or the blocked addresses of one")
        listing.add_argument("list", nargs="?", help="a listId")
        listing.add_argument("--json", action="store_true", help="as an array of the API's entries")

        add = subcommands.add_parser("add", help="block addresses; one that is listed already keeps its entry")
        remove = subcommands.add_parser("remove", help="let addresses get the list's mail again")
        for subcommand in (add, remove):
            subcommand.add_argument("list", help="a listId")
            subcommand.add_argument("address", nargs="+")
        add.add_argument("-r", "--reason", help=f"default: {blocklist.DEFAULT_REASON}")

    def handle(self, **options: Any) -> None:
        try:
            if options["verb"] == "add":
                self.stdout.write(_add(options["list"], options["address"], options["reason"]))
            elif options["verb"] == "remove":
                self.stdout.write(_remove(options["list"], options["address"]))
            elif options["list"]:
                self.stdout.write(_entries(options["list"], as_json=options["json"]))
            else:
                self.stdout.write(_lists(as_json=options["json"]))
        except InvalidInput as error:
            raise CommandError(f"{error.explain()}. Nothing was changed.") from None
        except ApiError as error:
            raise CommandError(f"{error}.", returncode=Exit.NOT_FOUND if error.status == 404 else 1) from None


def _lists(*, as_json: bool) -> str:
    found = [blocklist.describe_count(row) for row in blocklist.counts()]
    if as_json:
        return json.dumps(found, indent=2)
    rows = [(one["listId"], one["count"]) for one in found]
    return terminal.table(("LIST", "BLOCKED"), rows) if rows else "No address is blocked from any list."


def _entries(list_id: str, *, as_json: bool) -> str:
    found = [blocklist.describe(entry) for entry in blocklist.entries(list_id)]
    if as_json:
        return json.dumps(found, indent=2)
    return terminal.table(list(_COLUMNS), [[one[key] for key in _COLUMNS.values()] for one in found])


def _add(list_id: str, addresses: list[str], reason: str | None) -> str:
    blocks = validation.validate(NewBlocks, {"listId": list_id, "recipients": addresses, "reason": reason})
    return blocklist.summary_of_adding(blocks, blocklist.add_all(blocks, "command"))


def _remove(list_id: str, addresses: list[str]) -> str:
    blocklist.entries(list_id)  # for its error
    removed = sum(blocklist.remove(list_id, address) for address in addresses)
    return f"Removed from the blocklist of {list_id}: {removed}. Not listed: {len(addresses) - removed}."
