"""What users may write about a webhook target."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from core import http
from core.api.types import Description, Flag, Id, Input, Moment, OneLine, PartlyOffered, checked
from webhooks import catalog
from webhooks.routing import expressions


class CustomHeader(Input):
    key: Annotated[str, Field(min_length=1, max_length=1024), checked(lambda name: http.check_header(name, ""))]
    value: Annotated[str, Field(max_length=10240), checked(lambda value: http.check_header("X", value))] = ""


def _with_values(headers: list[CustomHeader]) -> list[CustomHeader]:
    """Have a value that was left out stored as "", like one that was given."""
    for header in headers:
        header.model_fields_set.add("value")
    return headers


def _check_event(name: str) -> None:
    if name != "*" and name not in catalog.SAMPLES:
        raise ValueError(f"must be * or one of {', '.join(catalog.SAMPLES)}")


def _check_sample(name: str) -> None:
    if name != catalog.TEST and name not in catalog.SAMPLES:
        raise ValueError(f"must be one of {', '.join([catalog.TEST, *catalog.SAMPLES])}")


def _check_expression(text: str) -> None:
    if "\0" in text:
        raise ValueError("must not hold a NUL")
    expressions.parse(text)


def _or_else(empty: Any) -> BeforeValidator:
    return BeforeValidator(lambda value: empty if value is None else value)


CustomHeaders = Annotated[list[CustomHeader], Field(max_length=100), AfterValidator(_with_values)]
SigningSecret = Annotated[str, Field(max_length=1024), OneLine, AfterValidator(lambda text: text.strip() and text)]
TargetUrl = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), checked(http.check_url)]
SampleName = Annotated[Id, checked(_check_sample)]
Expression = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=expressions.LONGEST_EXPRESSION),
    checked(_check_expression),
    _or_else(""),
]


class Selection(PartlyOffered):
    """Which events a route takes, and what it sends for them."""

    not_offered = frozenset({"content"})

    events: Annotated[list[Annotated[Id, checked(_check_event)]], Field(max_length=256), _or_else([])] = Field(
        [], description="Empty is every event"
    )
    accounts: Annotated[list[Id], Field(max_length=10_000), _or_else([])] = Field(
        [], description="Empty is every account"
    )
    filter: Expression = Field("", description="JMESPath over the event; a true result selects it")
    map: Expression = Field("", description="JMESPath over the event; its result is sent instead")


class RouteChange(Selection):
    name: Id = ""
    description: Annotated[Description, _or_else("")] = ""
    target_url: TargetUrl = ""
    enabled: Flag = True
    custom_headers: Annotated[CustomHeaders, _or_else([])] = []
    secret: Annotated[SigningSecret, _or_else("")] = Field("", description="Empty signs with serviceSecret")


class NewRoute(RouteChange):
    name: Id
    target_url: TargetUrl


class DryRun(Selection):
    route: Id | None = Field(None, description="A stored route, over which the other fields are laid")
    event: Annotated[SampleName | None, Field(description="Use a sample of this event")] = None
    payload: dict[str, Any] | None = Field(None, description="Use this event: a whole body, as a receiver gets it")


class Sample(Input):
    event: SampleName = catalog.TEST


class Replay(Input):
    since: Moment | None = None
