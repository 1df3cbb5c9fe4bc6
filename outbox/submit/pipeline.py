"""A mail's way in, whether it came by HTTP, by SMTP, from a command, a schedule or a run.

1. `_read`: render its content, add what it names in the mailbox, compose the message, and apply its X-EE-* headers.
2. `_prepared`: find its relay, check its envelope, and make its job.
3. `accept`: store the message and the job, in a commit that is shared with other requests.

A merge goes to `steps.MERGE`. That takes its first entry through 1 and 2 unrendered (`prepare_sample`), derives the
other jobs from that one, and ends in `store`.
"""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any

from accounts import accounts
from accounts.identity import identity_of
from accounts.sending import capture, relays
from core import clock, crypto, db, ids, masking
from core.api.error_limit import MAX_FIELD_ERRORS
from core.auth.tokens import NotForBoundToken
from core.db.group_commit import GroupCommit
from core.errors import ApiError, InvalidInput
from core.jsontext import to_json
from core.settings import config_cache
from mail import compose
from mail.addresses import Address
from mail.compose.limits import MAX_HEADER_BYTES, MAX_HEADER_FIELDS
from outbox import options
from outbox.content import MERGES
from outbox.mail_job import MailJob
from outbox.models import QUEUE
from outbox.recipient_status import RecipientStatus
from outbox.submit import backpressure, control_headers, idempotency, references, steps, stored_mail
from outbox.submit.submission import MOST_RECIPIENTS, Submission
from queues import transitions
from queues.jobs import NewJob


@dataclass(slots=True)
class Prepared:
    job: NewJob
    content: bytes
    gateway: str | None
    proxy: str | None
    idempotency_key: str | None
    reply: dict[str, Any]
    #: For a merge's entry, whose `content` is only its own part (see `outbox.content`).
    shared: str | None = None
    #: Set by `accept` if the idempotency key was used before: the reply to that request.
    first_reply: dict[str, Any] | None = field(default=None, init=False)


def submit(
    account_id: str, submission: Submission, revision: int | None, authorize: Callable[[], object] | None
) -> dict[str, Any]:
    """`prepare`, then `accept`. A repeated idempotency key gets its first reply even if `prepare` fails.

    `authorize` is for `recheck_for`. With None, any change since `revision` raises Stale.
    """
    if submission.merge:
        return steps.MERGE[MERGES].submit(account_id, submission, revision, authorize)
    recheck = recheck_for(account_id, submission, authorize) if authorize else None
    try:
        submission, composed = _read(account_id, submission)
        backpressure.check()
        message = _prepared(account_id, submission, composed)
    except ApiError:
        # A request that was valid the first time may not be now (expiresAt, say). An error would wrongly tell the
        # client that nothing was queued.
        key = submission.idempotency_key
        if key and (reply := idempotency.earlier_reply(account_id, key)):
            return reply if authorize else unless_stale(reply, revision)
        raise
    del submission  # its content, which may be large, is in the message now
    return accept(message, revision, recheck)


def recheck_for(
    account_id: str, submission: Submission, authorize: Callable[[], object] = lambda: None
) -> Callable[[Prepared], None]:
    """What must still hold at the commit, if the configuration has changed while the message was prepared.

    Call this before `prepare`. `authorize` raises if the sender's token or login is no longer good.
    """
    created, routing = _created(account_id), replace(submission, draft=compose.Draft(), raw=None)

    def recheck(message: Prepared) -> None:
        authorize()
        if _created(account_id) != created:  # deleted, even if its id is in use again
            raise accounts.not_found()
        _relay_for(account_id, replace(routing, gateway=message.gateway))

    return recheck


def _created(account_id: str) -> int | None:
    account = identity_of(account_id)
    return account.created if account else None


def prepare(account_id: str, submission: Submission) -> Prepared:
    """Raises ApiError for a message that could never be sent."""
    return _prepared(account_id, *_read(account_id, submission))


def dry_run(account_id: str, submission: Submission) -> dict[str, Any]:
    """The reply, with nothing stored."""
    if submission.merge:
        return steps.MERGE[MERGES].dry_run(account_id, submission)
    message = prepare(account_id, submission)
    known = {key: value for key, value in message.reply.items() if key in ("messageId", "reference")}
    return {"response": "Dry run", **known, "preview": base64.b64encode(message.content).decode()}


def prepare_sample(account_id: str, submission: Submission) -> tuple[Submission, Prepared]:
    """Check what a merge's entries share. Gives the submission as its reference and its X-EE-* headers leave it."""
    submission, composed = _read(account_id, submission)
    return submission, replace(_prepared(account_id, submission, composed), content=b"")


def _read(account_id: str, submission: Submission) -> tuple[Submission, compose.Message]:
    """The submission as its X-EE-* headers leave it, and its message."""
    account = identity_of(account_id)
    if account is None:
        raise accounts.not_found()
    if (submission.template or submission.render) and not submission.merge:
        for render in steps.RENDER.values():
            submission = render(account_id, submission)
    submission = with_mailbox_content(account_id, submission)
    sender = account.address or (Address(submission.envelope_from) if submission.envelope_from else None)
    composed = compose_message(submission, sender)
    if submission.stored_draft and not (composed.recipients or submission.envelope_to):
        raise ApiError(400, "The draft has no recipient in To, Cc or Bcc", code="DraftHasNoRecipients")
    if composed.control:
        submission, asked_before = control_headers.apply(submission, composed.control), submission.send_at
        if submission.send_at != asked_before:
            del composed  # before a second one is made
            composed = compose_message(submission, sender)  # for its Date header
    return submission, composed


def with_mailbox_content(account_id: str, submission: Submission) -> Submission:
    """With all that it names in the account's mailbox."""
    if submission.stored_draft:
        return stored_mail.with_draft(account_id, submission, submission.stored_draft["message"])
    if submission.attachment_references:
        submission = stored_mail.with_attachments(account_id, submission, submission.attachment_references)
    if submission.reference:
        return references.refer(account_id, submission)
    return references.join_thread(account_id, submission, submission.thread_id) if submission.thread_id else submission


def _prepared(account_id: str, submission: Submission, composed: compose.Message) -> Prepared:
    relay = _relay_for(account_id, submission)
    mail = _mail_job(account_id, submission, composed)
    mail.captured = relay is None
    _check(submission, mail)
    for plan in steps.PLAN.values():
        plan(submission, mail)
    job = new_job(submission, mail, relay.destination if relay else accounts.destination_of(account_id))
    return Prepared(
        job,
        composed.content,
        submission.gateway,
        submission.proxy,
        submission.idempotency_key,
        _reply(submission, mail),
    )


def _relay_for(account_id: str, submission: Submission) -> relays.Relay | None:
    """None if the mail is to be captured. That needs no relay, but one that it has is checked all the same."""
    captures = capture.is_on(account_id)
    relay = relays.relay_of(account_id, submission.gateway)
    if relay is None and submission.gateway:
        raise ApiError(404, "There is no gateway with this id")
    if relay is None and captures:
        return None
    if relay is None:
        raise ApiError(404, "The account has no SMTP settings; add them, or name a gateway", code="SMTPUnavailable")
    if not relay.admits_account:
        text = "This account may not use that gateway. Have the operator add it to the gateway's accounts"
        raise ApiError(403, text, code="GatewayNotAllowed")
    if submission.proxy_set_by and not relay.allows_proxy_of(submission.proxy_set_by):
        what = "mail for a gateway" if submission.gateway else "a login that it did not supply"
        raise NotForBoundToken(f"send {what} through a proxy of its choice", "Leave proxy out")
    return None if captures else relay


def compose_message(submission: Submission, default_sender: Address | None) -> compose.Message:
    draft = submission.draft
    if submission.send_at and submission.send_at > clock.now():
        draft = replace(draft, date=clock.to_datetime(submission.send_at))
    try:
        if submission.raw is None:
            return compose.from_draft(draft, default_sender=default_sender)
        return compose.from_raw(
            submission.raw, draft, default_sender=default_sender, strict_addresses=not submission.envelope_to
        )
    except compose.MessageError as error:
        # Headers that are too many or too large together are not read one by one.
        others = compose.draft_errors(replace(draft, headers=[]) if _has_excess_headers(draft) else draft)
        faults = {fault.field: fault.reason for fault in (error, *islice(others, MAX_FIELD_ERRORS))}
        raise InvalidInput(*faults.items()) from None


def _has_excess_headers(draft: compose.Draft) -> bool:
    size = sum(len(name) + len(value) for name, value in draft.headers)
    return len(draft.headers) > MAX_HEADER_FIELDS or size > MAX_HEADER_BYTES


def _mail_job(account_id: str, submission: Submission, composed: compose.Message) -> MailJob:
    now, reference = clock.now(), submission.reference
    return MailJob(
        queue_id=ids.hex_serial(),
        account=account_id,
        gateway=submission.gateway,
        message_id=composed.message_id,
        subject=composed.subject,
        sender=composed.sender if submission.envelope_from is None else submission.envelope_from,
        recipients=RecipientStatus(list(dict.fromkeys(submission.envelope_to)) or composed.recipients),
        created=now,
        scheduled=max(submission.send_at or now, now),
        source=submission.source,
        masked_proxy=submission.proxy and masking.mask_url(submission.proxy),
        proxy_set_by=submission.proxy_set_by,
        local_address=submission.local_address,
        idempotency_key=submission.idempotency_key,
        metadata=submission.metadata,
        dsn=submission.dsn,
        copy=submission.copy,
        sent_path=submission.sent_path,
        stored_draft=submission.stored_draft,
        thread_id=submission.thread_id,
        batch_id=submission.batch_id,
        list_id=submission.list_id,
        answered={"message": reference.message, "action": reference.action}
        if reference and not reference.error
        else None,
    )


def _check(submission: Submission, mail: MailJob) -> None:
    faults = []
    if not mail.sender and submission.envelope_from is None:
        faults.append(("from", "is required, since the account has no email"))
    if not mail.recipients.addresses:
        faults.append(("to", "is required: the message has no recipient in to, cc, bcc or envelope"))
    if len(mail.recipients.addresses) > MOST_RECIPIENTS:
        faults.append(("to", f"must, with cc and bcc, hold no more than {MOST_RECIPIENTS} recipients"))
    if submission.expires_at is not None and submission.expires_at <= mail.scheduled:
        faults.append(("expiresAt", "must be later than now and than sendAt"))
    if faults:
        raise InvalidInput(*faults)


def new_job(submission: Submission, mail: MailJob, destination: str) -> NewJob:
    return NewJob(
        QUEUE,
        "delayed" if mail.scheduled > mail.created else "queued",
        mail.data(),
        id=mail.queue_id,
        account=mail.account,
        destination=destination,
        group=mail.group,
        priority=submission.priority,
        run_at=mail.scheduled,
        expires=submission.expires_at,
        attempts=max(options.delivery_attempts() if submission.attempts is None else submission.attempts, 1),
        search=mail.search_text,
        term=mail.search_term,
        progress={"status": "queued"},
        meta=mail.meta(),
    )


def _reply(submission: Submission, mail: MailJob) -> dict[str, Any]:
    reply: dict[str, Any] = {
        "response": "Queued for delivery",
        "messageId": mail.message_id,
        "sendAt": clock.iso(mail.scheduled),
        "queueId": mail.queue_id,
        **mail.batch_fields,
        **mail.capture_fields,
    }
    if submission.reference:
        reply["reference"] = submission.reference.outcome
    return reply


def accept(message: Prepared, revision: int | None, recheck: Callable[[Prepared], None] | None) -> dict[str, Any]:
    """Return the reply for the submitter, once the message is on disk. Raises as `GroupCommit.commit` does."""
    _writer.commit(message, revision, partial(recheck, message) if recheck else None)
    if message.idempotency_key and message.first_reply:
        return idempotency.repeated(message.first_reply, message.idempotency_key)
    return idempotency.as_first(message.reply, message.idempotency_key)


def unless_stale(reply: dict[str, Any], revision: int | None) -> dict[str, Any]:
    """Raise Stale if the cached token or account may have changed. For replies with no commit to check that."""
    if config_cache.refresh() != revision:
        raise config_cache.Stale
    return reply


def store(messages: Sequence[Prepared]) -> None:
    """Inside a transaction: that of `accept`, or a caller's own, with which the messages commit or roll back."""
    # Keys are taken in one order, or two processes could deadlock.
    in_order = sorted(messages, key=lambda message: (message.job.account, message.idempotency_key or ""))
    new = [message for message in in_order if message.idempotency_key is None or _take_key(message)]
    rows = [(m.job.id, m.proxy and crypto.encrypt(to_json(m.proxy)), m.content, m.shared) for m in new]
    db.insert("outbox_message (id, proxy, content, shared)", rows)
    transitions.add([message.job for message in new])


def _take_key(message: Prepared) -> bool:
    message.first_reply = idempotency.take(message.job.account, message.idempotency_key or "", message.reply)
    return message.first_reply is None


_writer = GroupCommit(store)
