import json
import sys
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from core import terminal, text
from core.api import validation
from core.errors import ApiError, InvalidInput
from core.settings.env import command
from outbox.dkim import dns_record, keys
from outbox.dkim.inputs import MAX_PEM_CHARACTERS, DkimKeyChange, NewDkimKey
from outbox.dkim.models import DkimKey
from queues.cli.command import Exit

_BY = "the command line"
_HEADINGS = ("DOMAIN", "SELECTOR", "KEY", "ACCOUNTS", "LAST CHECK")
_NAME_HELP = "the key's DNS name, such as mail._domainkey.example.com"


class Command(BaseCommand):
    help = "Add, list, check and delete the keys that sign mail."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = parser.add_subparsers(dest="verb", required=True)

        add = subcommands.add_parser("add", help="make or take a key, and print its DNS record")
        add.add_argument("domain")
        add.add_argument("selector")
        add.add_argument(
            "--key", metavar="FILE", help="a private key as PEM, or - for standard input; default: a new one"
        )
        add.add_argument("--algorithm", choices=("rsa", "ed25519"), help="of a new key; default: rsa")
        add.add_argument("-a", "--account", action="append", help="sign only this account's mail; may be repeated")

        listing = subcommands.add_parser("list", help="show the keys")
        show = subcommands.add_parser("show", help="print a key's DNS record, as a line of a zone file")
        show.add_argument("name", help=_NAME_HELP)
        for subcommand in (add, listing, show):
            subcommand.add_argument("--json", action="store_true", help="as the API gives it")

        accounts = subcommands.add_parser("accounts", help="replace the list of accounts whose mail a key signs")
        accounts.add_argument("name", help=_NAME_HELP)
        choice = accounts.add_mutually_exclusive_group(required=True)
        choice.add_argument("-a", "--account", action="append", help="may be repeated")
        choice.add_argument("--none", dest="account", action="store_const", const=[], help="sign for no account")
        choice.add_argument("--no-list", action="store_true", help="as if it had been added without --account")

        check = subcommands.add_parser("check", help="look records up in DNS; exits with 1 unless all are right")
        check.add_argument("names", nargs="*", metavar="name", help=f"{_NAME_HELP}; default: every key")

        delete = subcommands.add_parser("delete", help="destroy a key, which stops signing at once")
        delete.add_argument("name", help=_NAME_HELP)

    def handle(self, **options: Any) -> None:
        try:
            self._run(options)
        except InvalidInput as error:
            raise CommandError(f"{error.explain()}.") from None
        except ApiError as error:
            raise CommandError(f"{error}.", returncode=Exit.NOT_FOUND if error.status == 404 else 1) from None

    def _run(self, options: dict[str, Any]) -> None:
        match options["verb"]:
            case "add":
                self.stdout.write(_record(keys.add(_new_key(options), _BY), as_json=options["json"]))
            case "show":
                self.stdout.write(_record(keys.find(options["name"]), as_json=options["json"]))
            case "list":
                self.stdout.write(_listing(as_json=options["json"]))
            case "accounts":
                change = validation.validate(DkimKeyChange, {"accounts": options["account"]})
                keys.set_accounts(options["name"], change.accounts, _BY)
                self.stdout.write(terminal.table(_HEADINGS, [_row(keys.describe(keys.find(options["name"])))]))
            case "check":
                self._check(options["names"] or [key.id for key in keys.listing()])
            case "delete":
                self.stdout.write(f"Deleted {keys.delete(options['name'], _BY)}")

    def _check(self, names: list[str]) -> None:
        if not names:
            raise CommandError(_no_keys())
        failed = 0
        for name in names:
            result = keys.check(name)
            failed += not result["ok"]
            self.stdout.write(f"{result['id']}: {result['status']}. {terminal.safe(result['message'])}")
        if failed:
            raise CommandError(f"{failed} of {len(names)} did not pass.")


def _new_key(options: dict[str, Any]) -> NewDkimKey:
    given = {name: options[name] for name in ("domain", "selector", "algorithm")}
    private_key = None if options["key"] is None else _read(options["key"])
    return validation.validate(NewDkimKey, given | {"privateKey": private_key, "accounts": options["account"]})


def _read(path: str) -> str:
    most_bytes = 4 * MAX_PEM_CHARACTERS  # in any encoding, more is too long
    try:
        with sys.stdin.buffer if path == "-" else Path(path).open("rb") as file:
            return text.decode(file.read(most_bytes))
    except OSError as error:
        # Without the path, which may be the key itself, given by mistake.
        raise CommandError(f"Cannot read the file that --key names: {error.strerror}.") from None
    except UnicodeError:
        raise CommandError("--key must name a PEM file in UTF-8. Convert a binary one with `openssl pkey`.") from None


def _record(key: DkimKey, *, as_json: bool) -> str:
    described = keys.describe(key)
    if as_json:
        return json.dumps(described, indent=2)
    return f"{key.id}. IN TXT {dns_record.quoted(described['dnsValue'])}"


def _listing(*, as_json: bool) -> str:
    described = [keys.describe(key) for key in keys.listing()]
    if as_json:
        return json.dumps(described, indent=2)
    return terminal.table(_HEADINGS, map(_row, described)) if described else _no_keys()


def _row(key: dict[str, Any]) -> tuple[str | None, ...]:
    accounts = "(no list)" if key["accounts"] is None else ",".join(key["accounts"]) or "(none)"
    check = key["lastCheck"] and f"{key['lastCheck']['status']} at {key['lastCheck']['time']}"
    return key["domain"], key["selector"], f"{key['algorithm']} {key['bits']}", accounts, check


def _no_keys() -> str:
    return f"There are no keys; `{command()} dkim add DOMAIN SELECTOR` makes one."
