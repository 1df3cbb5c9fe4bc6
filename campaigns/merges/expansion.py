"""From a merge's request to its jobs and its reply, with nothing stored."""

import secrets
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any

from accounts.identity import identity_of
from campaigns import personalize, rendering
from campaigns.lists import blocklist, headers
from campaigns.lists.inputs import ListId
from campaigns.merges.message import Entry, Shared
from campaigns.rendering import Content
from core import clock, ids
from core.api.types import Input
from core.api.validation import validate
from core.errors import ApiError, InvalidInput
from core.jsontext import to_json
from core.process import gil
from mail.compose.limits import MAX_ATTACHMENTS
from mail.mime.header_text import clean_text
from outbox.mail_job import MailJob
from outbox.recipient_status import RecipientStatus
from outbox.submit import pipeline
from outbox.submit.submission import MergeEntry, Submission
from queues.jobs import NewJob

#: For trying the template on every entry.
LONGEST_RENDERING = 60 * clock.SECOND

_PER_ENTRY_HEADERS = frozenset({"to", "cc", "bcc", "message-id"})


class _List(Input):
    list_id: ListId | None


class Expansion:
    """Making one checks what the entries share, and raises ApiError if none of them could be sent."""

    def __init__(self, account_id: str, submission: Submission) -> None:
        _refuse_per_entry_headers(submission)
        validate(_List, {"listId": submission.list_id})
        content, is_rendered = personalize.content_of(account_id, submission)
        first = replace(submission, draft=replace(submission.draft, to=[submission.merge[0].to]))
        first.batch_id = submission.batch_id or ids.hex_serial()
        self.submission, self.sample = pipeline.prepare_sample(account_id, personalize.with_content(first, content))
        self._mail = MailJob.of(self.sample.job)
        #: Filled in anew for each entry, since a copy would cost as much as its template.
        self._entry_mail = replace(self._mail)
        self.batch_id: str = first.batch_id
        #: Not rendered.
        self.subject = self._mail.subject
        self.shared = self._shared(content, is_rendered or any(one.params is not None for one in submission.merge))
        self._has_date_header = any(name.lower() == "date" and value.strip() for name, value in first.draft.headers)
        self._check_times()
        self._count_images = lru_cache(maxsize=1024)(_count_data_urls)  # most pieces are the same for every entry
        #: For the reply, filled in by `entries`.
        self.results: list[dict[str, Any]] = []
        self.skipped = 0

    def _shared(self, content: Content, is_rendered: bool) -> Shared:
        submission, account = self.submission, identity_of(self._mail.account)
        draft = replace(submission.draft, to=(), text=None, html=None, seed=secrets.token_hex(16))
        if not any(name.lower() == "from" and value.strip() for name, value in draft.headers):
            draft.sender = draft.sender or (account.address if account else None)
        context = personalize.shared_context(self._mail.account, submission)
        quote = submission.reference.quote if submission.reference else None
        return Shared(draft, content, is_rendered, context, self._mail.created, quote)

    def _check_times(self) -> None:
        if (expires := self.submission.expires_at) is not None:
            for number, one in enumerate(self.submission.merge):
                if one.send_at is not None and one.send_at >= expires:
                    raise InvalidInput((f"mailMerge.{number}.sendAt", "must be earlier than expiresAt"))

    def entries(self) -> Iterator[tuple[NewJob, str]]:
        """The job and the own data of each entry that is to be sent."""
        merge, list_id = self.submission.merge, self.submission.list_id
        blocked = blocklist.blocked(list_id, (one.to.address for one in merge)) if list_id else {}
        deadline = clock.now() + LONGEST_RENDERING
        for given in merge:
            gil.share()
            if clock.now() > deadline:
                raise _too_slow(len(self.results))
            to = (
                {"name": given.to.name, "address": given.to.address} if given.to.name else {"address": given.to.address}
            )
            if given.to.address in blocked:
                skipped = {"reason": blocked[given.to.address], "listId": list_id}
                self.results.append({"success": True, "to": to, "skipped": skipped})
                self.skipped += 1
                continue
            try:
                mail, entry = self._expand(given)
            except (rendering.RenderError, ApiError) as error:
                failure = {"error": str(error), "code": "SubmitFail", "statusCode": 422}
                self.results.append({"success": False, "to": to} | failure)
                continue
            queued = {"messageId": mail.message_id, "queueId": mail.queue_id, "sendAt": clock.iso(mail.scheduled)}
            self.results.append({"success": True, "to": to} | queued)
            yield pipeline.new_job(self.submission, mail, self.sample.job.destination), to_json(entry, asdict)

    def _expand(self, given: MergeEntry) -> tuple[MailJob, Entry]:
        sample = self._mail
        message_id = given.message_id or f"<{ids.uuid()}@{sample.sender.rpartition('@')[2]}>"
        scheduled = sample.scheduled if given.send_at is None else max(given.send_at, sample.created)
        date = None if self._has_date_header and scheduled == sample.created else scheduled
        entry = Entry(given.to.name, given.to.address, message_id, date, {"params": given.params or {}})
        self._add_list_fields(entry)
        mail = self._entry_mail
        mail.subject = self._try_template(entry) if self.shared.is_rendered else sample.subject
        mail.queue_id, mail.message_id, mail.scheduled = ids.hex_serial(), message_id, scheduled
        mail.recipients = RecipientStatus([entry.address])
        return mail, entry

    def _add_list_fields(self, entry: Entry) -> None:
        list_id, base_url = self.submission.list_id, self.shared.context["service"]["url"]
        if list_id and base_url:
            found = headers.for_recipient(base_url, self._mail.account, list_id, entry.address, entry.message_id)
            entry.headers = found.fields
            entry.context["rcpt"] = {
                "name": entry.name,
                "address": entry.address,
                "unsubscribeUrl": found.unsubscribe_url,
            }

    def _try_template(self, entry: Entry) -> str:
        """Raise what building its message would, and give its subject.

        Building is slow, so it is done only if there may be too many images.
        """
        shared = self.shared
        fields = rendering.substitute(shared.content, shared.context | entry.context, shared.now)
        quoted = shared.quote.html if shared.quote else None
        html = [*fields.get("html", ()), quoted or ""]
        if len(shared.draft.attachments) + sum(map(self._count_images, html)) > MAX_ATTACHMENTS:
            shared.build(to_json(entry, asdict).encode())
        return clean_text("".join(fields["subject"])) if "{{" in (shared.content.subject or "") else self.subject


def _count_data_urls(html: str) -> int:
    return html.lower().count("data:")


def _refuse_per_entry_headers(submission: Submission) -> None:
    names = {name: None for name, value in submission.draft.headers if name.lower() in _PER_ENTRY_HEADERS and value}
    if names:
        raise InvalidInput(*((f"headers.{name}", "is not allowed beside mailMerge") for name in names))


def _too_slow(done: int) -> ApiError:
    return ApiError(
        422,
        f"Rendering only the first {done:,} entries took {LONGEST_RENDERING // clock.SECOND} s, so nothing was queued. "
        "Simplify the template, or send smaller merges under one batchId",
        code="MergeTooSlow",
    )
