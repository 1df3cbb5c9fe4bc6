"""The record of mail that we sent, by which a bounce or a complaint is tied to it."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from core import clock, db
from core.db import search
from core.jsontext import to_json
from core.settings.env import env
from inbox.models import SentMessage, SentRecipient
from outbox.mail_job import MailJob

#: Servers commonly try for five days before they give up and bounce.
LEAST_DAYS = 7


class Original(NamedTuple):
    """The mail that a report is about."""

    #: Empty if the report does not quote it, and its recipient does not lead to exactly one recent mail.
    message_id: str
    #: None unless the account sent it through us.
    sent: SentMessage | None


def remember(mails: Sequence[MailJob]) -> None:
    """Of mails that a server has taken: each Message-ID and each address by which a report may name them."""
    now = clock.now()
    rows = [
        (
            *(digest(mail.account, message_id), mail.queue_id, mail.account, mail.search_term),
            *(now, None if mail.metadata is None else to_json(mail.metadata)),
        )
        for mail in mails
        for message_id in (mail.message_id, mail.replaced_message_id)
        if message_id
    ]
    db.insert("inbox_sentmessage (digest, queue_id, account, term, created, metadata)", rows, "ON CONFLICT DO NOTHING")
    recipients = [
        (digest(mail.account, address), mail.queue_id, mail.account, mail.replaced_message_id or mail.message_id, now)
        for mail in mails
        for address in mail.recipients.accepted
    ]
    db.insert(
        "inbox_sentrecipient (digest, queue_id, account, message_id, created)", recipients, "ON CONFLICT DO NOTHING"
    )


def original_of(account_id: str, quoted_id: str, recipients: list[str]) -> Original:
    if quoted_id:
        sent = sent_as(account_id, quoted_id).order_by("-queue_id")
        # The recipient tells apart mails that share an id.
        return Original(quoted_id, sent.filter(term=search.term_for(recipients[:1])).first() or sent.first())
    digests = [digest(account_id, recipient) for recipient in recipients]
    recent = SentRecipient.objects.filter(digest__in=digests, created__gte=clock.now() - LEAST_DAYS * clock.DAY)
    mails = list(recent.values_list("queue_id", "message_id").distinct()[:2])
    if len(mails) != 1:
        return Original("", None)
    [(queue_id, message_id)] = mails
    return Original(message_id, sent_as(account_id, message_id).filter(queue_id=queue_id).first())


def was_sent(account_id: str, message_id: str) -> bool:
    """Whether the account has lately sent a mail with this Message-ID through us."""
    return sent_as(account_id, message_id).exists()


def sent_as(account_id: str, message_id: str) -> QuerySet[SentMessage]:
    return SentMessage.objects.filter(digest=digest(account_id, message_id))


def sent_to(account_id: str, address: str) -> QuerySet[SentRecipient]:
    return SentRecipient.objects.filter(digest=digest(account_id, address))


def digest(*words: str) -> str:
    """Without regard to case, which some servers change in the headers that they return."""
    return hashlib.sha256("\n".join([words[0], *map(str.lower, words[1:])]).encode()).hexdigest()[:32]


def kept_since() -> int:
    return clock.now() - max(env.log_days, LEAST_DAYS) * clock.DAY


def prune() -> None:
    for table in ("inbox_sentmessage", "inbox_sentrecipient"):
        db.trim(table, "created", kept_since())
