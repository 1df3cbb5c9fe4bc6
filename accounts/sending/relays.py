"""Gives out the `Transport` for an account's mail: that of its own provider, or of a gateway."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from accounts import accounts, bound_tokens, gateways, network, options
from accounts.identity import Identity, identity_of
from accounts.models import SUBMIT_QUEUE, Gateway
from accounts.oauth import endpoints, kinds, logins
from core.settings import config_cache
from providers.connection import ConnectionSettings, Credentials, Network
from providers.errors import DestinationError, LoginRefused
from providers.registry import TRANSPORTS, Provider, choose
from providers.transport import Transport
from queues import destinations


@dataclass(frozen=True, slots=True)
class Relay:
    """The server or API that an account's mail is sent through. Using it makes no database query."""

    provider: Provider[Transport]
    settings: ConnectionSettings
    #: The source addresses that a message may ask for, and those among which one is otherwise chosen.
    known_sources: tuple[str, ...]
    usual_sources: tuple[str, ...]
    #: The setting sendingAutoHold.
    auto_hold: bool
    #: What takes its mail while it is held.
    fallback: "Relay | None" = None
    #: It is a gateway that is reached through the account's proxy, or under an EHLO name that a bound token chose.
    has_account_routing: bool = False
    #: False for a gateway whose `accounts` lacks this account.
    admits_account: bool = True
    #: It is the account's own server, and gets no login.
    is_anonymous: bool = False
    #: The id of the bound token that supplied its login, if one did.
    login_set_by: str | None = None
    #: A refused login holds its mail even without sendingAutoHold. True of an API app's or a service app's account.
    waits_for_login: bool = False

    @property
    def destination(self) -> str:
        return self.settings.owner

    def find(self, destination: str) -> "Relay | None":
        """This one, or one of its fallbacks."""
        return self if destination == self.destination else self.fallback and self.fallback.find(destination)

    def auto_holds(self, error: DestinationError) -> bool:
        return self.auto_hold or (self.waits_for_login and isinstance(error, LoginRefused))

    def allows_proxy_of(self, bound_token: str) -> bool:
        """Whoever chooses the proxy may be able to read the login."""
        return self.is_anonymous or self.login_set_by == bound_token

    def network_for(self, proxy: str | None = None, local_address: str | None = None) -> Network:
        """For one attempt, with what its message asked for."""
        usual = self.settings.network
        if not (proxy or local_address or self.usual_sources):
            return usual
        sources = (local_address,) if local_address in self.known_sources else self.usual_sources or ("",)
        return replace(usual, proxy=proxy or usual.proxy, local_address=random.choice(sources) or "")

    def transport(self, by: Network) -> Transport:
        return self.provider.make(self.settings if by is self.settings.network else replace(self.settings, network=by))


@config_cache.cached
def relay_of(account_id: str, gateway_id: str | None) -> Relay | None:
    """None if the account, the gateway, or the account's settings for sending do not exist."""
    account = identity_of(account_id)
    if account is None:
        return None
    if gateway_id:
        return _gateway_relay(account_id, account, gateway_id, seen=())
    grant = logins.grant_of(account_id) if account.has_grant else None
    fields = grant.sending_fields(account.config) if grant else account.config
    smtp = fields.get("smtp", {})
    credentials = None
    if grant or smtp.get("useAuthServer"):
        server = endpoints.api_server(grant.app) if grant and kinds.uses_api(grant.app) else smtp
        endpoint = logins.Endpoint.of(server, account.config.get("proxy"))
        protocol = grant.sending_protocol if grant else "smtp"
        credentials = logins.FetchedCredentials(account_id, protocol, bool(grant), endpoint)
    relay = relay_by(fields, account_id, accounts.destination_of(account_id), credentials)
    if relay is None:
        return None
    login = bound_tokens.OAUTH2 if grant else bound_tokens.AUTH_SERVER if credentials else bound_tokens.SMTP_AUTH
    fallback_id = account.config.get("fallbackGateway")
    fallback = _gateway_relay(account_id, account, fallback_id, seen=()) if fallback_id else None
    return replace(
        relay,
        fallback=fallback if fallback and fallback.admits_account else None,
        is_anonymous=not (credentials or smtp.get("auth")),
        login_set_by=account.set_by.get(login),
        waits_for_login=bool(grant and kinds.decides_servers(grant.app)),
    )


def _gateway_relay(account_id: str, account: Identity, gateway_id: str, seen: tuple[str, ...]) -> Relay | None:
    """Gateways may be each other's fallbacks, so the chain ends before one that it has `seen`.

    A fallback that does not admit the account stays in the chain: a gateway's hold names it for all accounts.
    """
    gateway = None if gateway_id in seen else Gateway.objects.filter(id=gateway_id).first()
    if gateway is None:
        return None
    proxy = None if "proxy" in account.set_by else account.config.get("proxy")  # a bound token's could read the login
    fields = account.config | {"smtp": smtp_of(gateway), "proxy": proxy}
    relay = relay_by(fields, account_id, gateways.destination_of(gateway_id))
    fallback_id = gateway.config.get("fallbackGateway")
    return relay and replace(
        relay,
        fallback=_gateway_relay(account_id, account, fallback_id, (*seen, gateway_id)) if fallback_id else None,
        has_account_routing=bool(proxy) or "smtpEhloName" in account.set_by,
        admits_account=gateways.admits(gateway, account_id),
    )


def relay_by(
    account: Mapping[str, Any], account_id: str = "", destination: str = "", credentials: Credentials | None = None
) -> Relay | None:
    """From an account's fields as the API spells them, which need not be stored."""
    chosen = choose(TRANSPORTS, account)
    if chosen is None:
        return None
    provider, fields = chosen
    rule = destinations.rules(SUBMIT_QUEUE).get(destination)
    is_capped = bool(rule and rule.max_active)
    settings = ConnectionSettings(destination, fields, network.network_for(account), credentials, is_capped)
    return Relay(
        provider, settings, network.source_addresses(), network.usual_source_addresses(account_id), options.auto_hold()
    )


def smtp_of(gateway: Gateway) -> dict[str, Any]:
    """A gateway's connection, as an account's `smtp` spells it."""
    config: dict[str, Any] = gateway.config
    return config | {"auth": {"user": config["user"], "pass": config.get("pass")}} if "user" in config else config
