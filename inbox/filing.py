"""The filing queue: once a mail is sent, its copy goes to Sent, the message that it answers gets its flags, and the
draft that it was made from is removed.

That is a job of its own, so that nothing which goes wrong here can send the mail again.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from accounts.accounts import destination_of
from accounts.reading import mailbox_pool, mailboxes, throttling
from core import clock, log
from core.errors import ApiError
from inbox import sent_records
from mail import compose
from outbox import content
from outbox.mail_job import MailJob
from outbox.submit import stored_mail
from providers.errors import MessageNotFound, MessageRefused, ProviderError, QuotaExceeded, Throttled
from providers.mailbox import Folder, Mailbox
from providers.mailbox.folders import resolve
from queues import transitions
from queues.jobs import Claim, Fail, NewJob, Outcome, Retry, Snooze
from queues.registry import Queue

SENT = "\\Sent"

_SECONDS = 300
_LONGEST_WAIT_FOR_ROOM = 10 * clock.MINUTE


def after_attempts(outcomes: Sequence[Outcome]) -> None:
    with_mailbox = set(filter(mailboxes.provider_of, {outcome.job.account for outcome in outcomes}))
    sent = [
        outcome.job
        for outcome in outcomes
        if outcome.job.account in with_mailbox
        and MailJob.of(outcome.job).recipients.accepted
        and not MailJob.of(outcome.job).captured
    ]
    if not sent:
        return
    sent_records.remember([MailJob.of(job) for job in sent])
    jobs = [_job_for(MailJob.of(job)) for job in sent if _is_first_to_file(job)]
    wanted = [job for job in jobs if job.data["path"] or job.data["reference"] or "draft" in job.data]
    for job in wanted:
        if job.data["path"]:
            content.copy(job.data["queueId"], job.id)
    transitions.add(wanted)


def _is_first_to_file(job: Claim) -> bool:
    """Deferred recipients bring a job here again under another claim. After a rollback, the claim is the same."""
    mail = MailJob.of(job)
    mail.filed_by = mail.filed_by or job.token
    mail.save_to(job)
    return mail.filed_by == job.token


def _job_for(mail: MailJob) -> NewJob:
    data: dict[str, Any] = {
        "account": mail.account,
        "queueId": mail.queue_id,
        "messageId": mail.replaced_message_id or mail.message_id,
        "path": (mail.sent_path or SENT) if _wants_copy(mail) else None,
        "reference": mail.answered,
    }
    if mail.stored_draft:
        data["draft"] = {"message": mail.stored_draft["message"], "hasCopy": bool(data["path"]) or _is_saved(mail)}
    return NewJob(
        QUEUE.name,
        "sent",
        data,
        account=mail.account,
        destination=destination_of(mail.account),
        cause=mail.queue_id,
        search=mail.search_text,
        term=mail.search_term,
        meta={"isReplaced": bool(mail.replaced_message_id)},
    )


def _wants_copy(mail: MailJob) -> bool:
    config = mailboxes.config(mail.account)
    if mailboxes.is_disabled(config) or mail.was_sent_by_api:
        return False
    asked = config.get("copy") if mail.copy is None else mail.copy
    return not _is_saved(mail) if asked is None else bool(asked)


def _is_saved(mail: MailJob) -> bool:
    """Whether the provider has put a copy into the account's Sent folder."""
    transport = mail.attempt.transport
    by_own_server = mail.taken_by == destination_of(mail.account)  # a gateway saves to its own mailbox
    return bool(transport and transport.saves_to_sent and by_own_server)


def file(job: Claim) -> dict[str, Any]:
    """Each step can be repeated without harm."""
    result: dict[str, Any] = {}
    try:
        with throttling.respected(job.account), mailbox_pool.lent(job.account, _SECONDS) as mailbox:
            if reference := job.data["reference"]:
                result["flagged"] = _flag(mailbox, job, reference)
            if job.data["path"]:
                result |= _copy(mailbox, job)
            if draft := job.data.get("draft"):
                result["draft"] = _remove_draft(mailbox, draft["message"], has_copy=draft["hasCopy"])
    except Throttled as error:
        raise Snooze(throttling.wait_for(error)) from error
    except QuotaExceeded as error:  # a mailbox may stay full for days, so older jobs ask less often
        log.warn("mailbox_full", account=job.account, err=str(error))
        wait = min((clock.now() - job.created) // 4, _LONGEST_WAIT_FOR_ROOM)
        raise Snooze(max(wait, throttling.wait_for(error))) from error
    except ProviderError as error:
        raise _job_error(mailbox_pool.api_error(error)) from error
    except ApiError as error:
        raise _job_error(error) from error
    return result


def _job_error(error: ApiError) -> Retry | Fail:
    code = error.extra.get("code", "AccountNotFound")
    return (Retry if error.status == 503 and code != "NotSyncing" else Fail)(code, str(error))


def _flag(mailbox: Mailbox, job: Claim, reference: dict[str, str]) -> bool:
    """False if the original has gone or cannot be changed, which must not stop the copy."""
    if not mailbox.marks_answered:
        return False
    flags = ["\\Answered", "$Forwarded"] if reference["action"] == "forward" else ["\\Answered"]
    try:
        mailbox.select_message(reference["message"]).add_flags(flags)
    except (MessageNotFound, MessageRefused) as error:
        if error.response:
            job.notes["flagsRefused"] = error.response
        return False
    return True


def _copy(mailbox: Mailbox, job: Claim) -> dict[str, Any]:
    folder = _folder(mailbox, job.data["path"])
    if mailbox.contains(folder, job.data["messageId"]):
        return {"path": folder.path, "copied": False}
    message = content.load([job.id])[job.id].message()
    if job.meta["isReplaced"]:  # replies and bounces will name the provider's id
        with suppress(compose.MessageError):
            draft = compose.Draft(message_id=job.data["messageId"])
            message = compose.from_raw(message, draft, default_sender=None, strict_addresses=False).content
    job.check()
    mailbox.append(folder, message, ["\\Seen"], job.created)
    return {"path": folder.path, "copied": True}


def _remove_draft(mailbox: Mailbox, message_id: str, *, has_copy: bool) -> str:
    """Without a copy in Sent it is all that is left of the mail, so it goes to the Trash."""
    try:
        if not stored_mail.is_draft(mailbox, message_id):  # its id may now be that of a sent mail
            return "gone"
        selection = mailbox.select_message(message_id)
        if has_copy and selection.can_delete:
            selection.delete()
            return "deleted"
        trash = resolve(mailbox.folders(), "\\Trash") or mailbox.ensure_folder("Trash")
        mailbox.select_message(message_id).move(trash)
    except MessageNotFound:
        return "gone"
    return "trashed"


def _folder(mailbox: Mailbox, wanted: str) -> Folder:
    if folder := resolve(mailbox.folders(), wanted):
        return folder
    if wanted != SENT:
        raise Fail("FolderNotFound", f'The mailbox has no folder "{wanted}". Create it, then retry this job.')
    return mailbox.ensure_folder("Sent")  # a new mailbox may have none until its first mail is sent


QUEUE = Queue("filing", "Filing Queue", file, attempts=16, concurrency=4, on_demand=True, discard=content.discard)
