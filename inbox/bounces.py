"""Bounces and complaints: their events, their record, and the suppression that follows from them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from campaigns.batches import counts
from core import clock, db
from core.db import search
from core.jsontext import to_json
from inbox import sent_records
from inbox.models import SentMessage, SentRecipient
from inbox.sent_records import Original, digest
from mail import parse
from outbox import options
from outbox.models import Bounce
from outbox.suppression import entries as suppressions
from outbox.suppression.models import BOUNCE, COMPLAINT
from webhooks.events import Event

#: By one complaint.
_MOST_SUPPRESSED = 1000


def events_for(account_id: str, message: dict[str, Any], mail: parse.Mail) -> list[Event]:
    """The events that follow a new message's `messageNew`. Call it in their transaction, before that one is emitted.

    `message`, the full form of `mail`, gains `isBounce` or `isComplaint`, and `relatedMessageId`.
    """
    folder_use = message.get("messageSpecialUse")
    if folder_use == "\\Inbox" and (complaint := parse.complaint(mail)):
        return [_complaint_event(account_id, message, complaint)]
    reported = parse.bounces(mail) if folder_use in ("\\Inbox", "\\Junk") else []
    tied = [
        (bounce, sent_records.original_of(account_id, bounce["messageId"], [bounce["recipient"]]))
        for bounce in reported
    ]
    found = [(bounce, original) for bounce, original in tied if original.message_id]
    if not found:
        return []
    message |= {"isBounce": True, "relatedMessageId": found[0][1].message_id}
    events = (_bounce_event(account_id, message, bounce, original) for bounce, original in found)
    return [event for event in events if event]


def _complaint_event(account_id: str, message: dict[str, Any], complaint: dict[str, Any]) -> Event:
    arf, headers = complaint["arf"], complaint["headers"]
    quoted_id = headers.get("messageId", "")
    message_id, sent = sent_records.original_of(account_id, quoted_id, arf["originalRcptTo"])
    if not arf["originalRcptTo"] and sent and "@" in sent.term:  # the provider has removed its only recipient
        arf["originalRcptTo"] = [sent.term]
    _suppress(account_id, quoted_id, arf["originalRcptTo"], COMPLAINT, arf["feedbackType"])
    message["isComplaint"] = True
    if message_id:
        message["relatedMessageId"] = headers["messageId"] = message_id
    data = {"complaintMessage": message["id"]} | complaint | _submission_fields(sent)
    return _event("messageComplaint", account_id, data, arf["originalRcptTo"], message_id)


def _bounce_event(account_id: str, message: dict[str, Any], bounce: dict[str, Any], original: Original) -> Event | None:
    """None if the report has only been moved, as from Junk to the inbox."""
    message_id, recipient, submission = original.message_id, bounce["recipient"], _submission_fields(original.sent)
    details = {"message": message["id"], "date": message["date"]}
    details |= {key: bounce[key] for key in ("recipient", "action", "response", "hard", "category") if key in bounce}
    key = digest(account_id, message_id, recipient, message.get("messageId") or message["id"])
    known = Bounce.objects.filter(id=key).values_list("details", flat=True).first()
    db.insert(
        "outbox_bounce (id, account, original, delivery_id, created, details)",
        [(key, account_id, digest(account_id, message_id), submission.get("queueId"), clock.now(), to_json(details))],
        "ON CONFLICT (id) DO UPDATE SET details = excluded.details",
    )
    if "batchId" in submission:
        counts.note(submission["queueId"], "bounces")
    if known and known["message"] != message["id"]:
        return None
    if bounce.get("hard") and not known:
        _suppress(account_id, bounce["messageId"], [recipient], BOUNCE, bounce.get("response", {}).get("message", ""))
    data = {"bounceMessage": message["id"]} | bounce | {"messageId": message_id} | submission
    return _event("messageBounce", account_id, data, [recipient], message_id)


def _suppress(account_id: str, quoted_id: str, recipients: list[str], source: str, reason: str) -> None:
    """Anyone can write a report. It counts only if it quotes the Message-ID of a mail that went to that address."""
    if not (quoted_id and options.suppress_bounces()):
        return
    by_digest = {digest(account_id, suppressions.key_of(address)): address for address in recipients[:_MOST_SUPPRESSED]}
    mails = sent_records.sent_as(account_id, quoted_id).values("queue_id")
    sent = SentRecipient.objects.filter(digest__in=by_digest, queue_id__in=mails).order_by("-queue_id")
    suppressions.store(
        [suppressions.NewEntry(account_id, by_digest[one.digest], source, reason, one.queue_id) for one in sent]
    )


def _event(name: str, account_id: str, data: dict[str, Any], recipients: list[str], message_id: str) -> Event:
    words = " ".join([*recipients, message_id])
    return Event(name, account_id, data, cause=data.get("queueId"), search=words, term=search.term_for(recipients))


def _submission_fields(sent: SentMessage | None) -> dict[str, Any]:
    if sent is None:
        return {}
    fields = {"queueId": sent.queue_id, "metadata": sent.metadata, "batchId": counts.batch_id_of(sent.queue_id)}
    return {name: value for name, value in fields.items() if value is not None}


def add_to(account_id: str, messages: Sequence[dict[str, Any]]) -> None:
    """Give `bounces` to those of these message objects that have any."""
    by_digest = defaultdict(list)
    for message in messages:
        if "messageId" in message:
            by_digest[digest(account_id, message["messageId"])].append(message)
    for bounce in Bounce.objects.filter(original__in=by_digest):
        for message in by_digest[bounce.original]:
            message.setdefault("bounces", []).append(bounce.details)


def prune() -> None:
    db.trim("outbox_bounce", "created", sent_records.kept_since())
    sent_records.prune()
