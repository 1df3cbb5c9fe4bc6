"""What reads or changes an outgoing mail's content."""

import base64
import hashlib
import json
import re
from contextlib import suppress

import dkim
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from dkim.canonicalization import Relaxed

from campaigns.rendering import content
from campaigns.rendering.content import Content
from campaigns.rendering.errors import RenderError
from campaigns.tracking import html_parts
from mail.compose import Draft, MessageError, from_raw
from mail.compose.redaction import redacted
from mail.html import links
from mail.mentions import Mentions
from outbox.dkim import signature
from tests.fuzz.parsers.checks import text_of, with_samples
from tests.mail.compose.reading import SHOP, assert_fit_for_smtp, body_of, header_of
from tests.mail.parse import mails

_PARAMS = {"name": "<script>", "n": 2.5, "items": [{"a": 1}, "x", None, [True]], "at": "2027-03-02T09:00:00+01:00"}
_ADA = Mentions("ada@example.net")
_KEY = signature.SigningKey("example.com", "mail", Ed25519PrivateKey.from_private_bytes(bytes(32)))
_ADDRESSED = b"From: shop@example.com\r\nTo: Ada <ada@example.net>, bo@example.net\r\n"


def rendered(template, params):
    """None if it is refused. A merge's entry must be refused at once if it would be refused later."""
    context = {"params": params}
    try:
        content.substitute(template, context, 0)
    except RenderError as error:
        assert error.line >= 1 and str(error).encode()
        return None
    result = content.render(template, context, 0)
    f"{result.text}{result.html}".encode()
    return result


@with_samples(
    "Hi {{params.name}} {{{params.[n]}}} \\{{a}} {{!-- b --}} {{~#if params.n~}} c {{else if (length a)}} d {{/if}}",
    "{{#each params.items as |item i|}}\n {{@index}}{{../params.n}}{{lookup this 'a'}}{{item.a}}\n{{else}}-{{/each}}",
    '{{formatDate params.at "dddd, Do MMM YYYY [at] h:mm A ZZ" "-0800"}} {{insert params.x "default=y"}}',
    "{{#equals params.n '2.5'}}a{{/equals}}{{^params.x}}b{{/params.x}}{{#with params}}{{&@root.params.n}}{{/with}}",
    '{{#*inline "row"}}{{a}}{{/inline}}{{> row params a=-1.5}} {{{{raw}}}} {{a}} {{{{/raw}}}}',
)
def handlebars(data):
    template = Content(html=text_of(data))
    with suppress(RenderError):
        content.check(template)
    rendered(template, _PARAMS)


_USES_VALUES = Content(
    html="{{#with params}}{{a}}{{formatDate a b c}}{{lookup a b}}{{insert a b}}{{length a}}{{#each a}}{{@key}}{{this}}"
    "{{/each}}{{#equals a b}}={{/equals}}{{#lessThan a c}}-{{/lessThan}}{{/with}}"
)


@with_samples(
    '{"a":"2027-03-02T09:00:00.5+01:00","b":"YYYY-MM-DD hh:mm ZZ","c":"+05:30"}',
    '{"a":1800000000000,"b":"dddd <b>","c":-480}',
    '{"a":[1.5e300,{"0":null},"0x1f"],"b":"1","c":" 1e3 "}',
    '{"a":{"10":true,"b":[],"2":"<b>"},"b":"b","c":"Europe/Berlin"}',
)
def template_values(data):
    try:
        params = json.loads(data)
        json.dumps(params, ensure_ascii=False, allow_nan=False).encode()  # the API refuses what fails here
    except (ValueError, RecursionError):
        return
    result = rendered(_USES_VALUES, params)
    assert result is None or "<" not in result.html


@with_samples(
    "# Hi\n\n*a* **b** ~~c~~ `d` [e](http://a.test/?b&amp;c 'f') ![g][h] <b>i</b>\n\n[h]: /j\n",
    "www.a.test/(b). https://a.test/?b&#x3D;c&amp; <http://é.test> ada@example.net mailto:a@b.test",
    "> - [x] a\n>   1. b\n\n| a | b |\n|:-|-:|\n| c \\| d |\n\n```py\ne\n```\n---\n    f\n",
)
def markdown(data):
    rendered(Content(html=text_of(data), format="markdown"), _PARAMS)


@with_samples(
    "<body><A id=a HREF = \" http://a.test/?b&amp;c&copy=1&#x41;\" href=d>e</a><area href='f'/><a href=g></body>",
    '<!doctype html><!-- <a href="a"> --><script>"<a href=b>"</script><a title=">" href="c">d</a><?e?><style>',
)
def html_links(data):
    """Replacing the links changes neither their number nor their order."""
    source, before, after = text_of(data), [], []

    def numbered(url, attributes):
        before.append(f"https://track.test/{len(before)}?a&b")
        return before[-1]

    changed = links.with_links(source, numbered)
    assert links.with_links(changed, lambda url, attributes: after.append(url)) == changed
    assert after == before
    assert links.with_last_in_body(source, "\ud800").replace("\ud800", "") == source


def as_stored(data):
    """Raises MessageError."""
    return from_raw(data, Draft(), default_sender=SHOP, strict_addresses=False).content


_OUTGOING = (
    _ADDRESSED
    + mails.multipart(
        "alternative",
        mails.part(
            "text/plain; name=ada@example.net", "To ada=40example.net", "Content-Transfer-Encoding: quoted-printable"
        ),
        mails.encoded("text/html; charset=latin1", b'<a href="http://a.test/?to=ada%40example.net">\xe9</a>'),
        mails.part("message/rfc822", "Cc: all: ada@example.net;\n\nHi"),
        boundary="b",
    ),
    _ADDRESSED + b"Subject: =?utf-8?q?ada=40example.net?=\r\n" + mails.part("text/html", "<p>ADA@example.net</body>"),
)


@with_samples(*_OUTGOING)
def tracked_message(data):
    with suppress(MessageError):
        message = as_stored(data)
        assert html_parts.rewritten(message, str) == message
        assert_fit_for_smtp(html_parts.rewritten(message, lambda html: links.with_last_in_body(html, "<img alt=é>")))


@with_samples(*_OUTGOING)
def redacted_message(data):
    try:
        message = as_stored(data)
    except MessageError:
        return
    result, is_complete = redacted(message, _ADA)
    assert not is_complete or redacted(result, _ADA).content == result
    assert not re.search(rb"[^\r]\n|\r[^\n]", result)


@with_samples(
    "to=<ada@example.net>, 'ADA@Example.net.' x.ada@example.net //a.test/?b=ada%40example.net&c", "ada%40example.net"
)
def mention(data):
    text = text_of(data)
    assert (_ADA.replaced_in(text) != text) == _ADA.found_in(text)
    try:
        person = Mentions(text.partition(",")[0].removeprefix("to=").strip("<>"))
    except ValueError:
        return
    assert person.is_address(person.address)


@with_samples(
    _ADDRESSED + b"Subject:  a \t b\r\n\tc \r\nList-Id: <a.b>\r\nto: c@d\r\n\r\n a \t b \r\n\r\n.\r\n \r\n\r\n"
)
def signed_message(data):
    """Verified with the canonicalization of dkimpy, whose own `verify` needs another package for Ed25519."""
    try:
        message = as_stored(data)
        dkim.rfc822_parse(message)  # it cannot read the obsolete space before a field's colon
    except (MessageError, dkim.MessageFormatError):
        return
    if re.search(rb"[\v\f]", header_of(message)):  # dkimpy takes these for white space, unlike RFC 6376
        return
    fields, _ = dkim.rfc822_parse(signature.sign(message, [_KEY], 0))
    tags = dkim.parse_tag_value(fields[0][1])
    assert tags[b"bh"] == base64.b64encode(hashlib.sha256(Relaxed.canonicalize_body(body_of(message))).digest())
    names = [name.strip() for name in tags[b"h"].split(b":")]
    signed = dkim.select_headers(Relaxed.canonicalize_headers(fields[1:]), names)
    [(name, value)] = Relaxed.canonicalize_headers(fields[:1])
    hashed = b"".join(map(b":".join, signed)) + name + b":" + value.partition(b" b=")[0] + b" b="
    _KEY.private_key.public_key().verify(base64.b64decode(tags[b"b"]), hashlib.sha256(hashed).digest())
