"""Which mail a trigger is for, and which mail no trigger may answer."""

from typing import Any

from accounts.identity import identity_of
from core import clock
from inbox import sent_records
from inbox.listeners import NewMail
from mail import parse
from mail.parse import envelopes, headers
from runs import options
from runs.models import Trigger

_LIST_HEADERS = frozenset({"list-id", "list-post", "list-unsubscribe"})


def matches(trigger: Trigger, new: NewMail) -> bool:
    message, wanted = new.message, trigger.match
    texts = {
        "from": _people([message.get("from", {})]),
        "to": _people([*message.get("to", ()), *message.get("cc", ())]),
        "subject": message.get("subject", ""),
    }
    return (
        _is_in(wanted["folder"], new)
        and _is_recent(trigger, new)
        and all(wanted[field].casefold() in text.casefold() for field, text in texts.items())
    )


def _people(entries: list[dict[str, Any]]) -> str:
    return "\n".join(f"{one.get('name', '')} <{one.get('address', '')}>" for one in entries)


def _is_in(folder: str, new: NewMail) -> bool:
    message = new.message
    names = (new.path, message.get("messageSpecialUse", ""), *message.get("labels", ()))
    return ("\\inbox" if folder.casefold() == "inbox" else folder.casefold()) in map(str.casefold, names)


def _is_recent(trigger: Trigger, new: NewMail) -> bool:
    """A first sync may announce old mail, and so does a move between folders."""
    if new.arrived is None:
        return True
    # Only its run shows that a moved mail has had one, and that run may have been dropped by now.
    may_repeat = not new.message["seemsLikeNew"] and new.arrived < clock.now() - options.keep_days() * clock.DAY
    return not may_repeat and new.arrived // clock.SECOND >= trigger.since // clock.SECOND


def why_skipped(new: NewMail) -> str | None:
    """Answering any of these could start a loop, or write to someone who never wrote to us (RFC 3834, section 2)."""
    found = new.mail.headers
    if _is_own(new):
        return "own mail"
    if _is_report(new):
        return "bounce or report"
    if envelopes.is_auto_reply(found) or _keyword(new, "auto-submitted") not in ("", "no"):
        return "automatic mail"
    if found.keys() & _LIST_HEADERS or _keyword(new, "precedence") in ("bulk", "list", "junk"):
        return "list mail"
    return None


def _keyword(new: NewMail, header: str) -> str:
    """Without the parameters and comments that may follow it."""
    return headers.first(new.mail.headers, header).partition(";")[0].partition("(")[0].strip().lower()


def _sender(new: NewMail) -> str:
    return str(new.message.get("from", {}).get("address", "")).lower()


def _is_own(new: NewMail) -> bool:
    identity, message_id = identity_of(new.account), new.message.get("messageId")
    return bool(
        new.message.get("messageSpecialUse") in ("\\Sent", "\\Drafts")
        or (identity and identity.address and identity.address.address.lower() == _sender(new))
        or (message_id and sent_records.was_sent(new.account, message_id))
    )


def _is_report(new: NewMail) -> bool:
    return bool(
        new.mail.root.type == "multipart/report"
        or _keyword(new, "return-path") == "<>"
        or _sender(new).partition("@")[0] == "mailer-daemon"
        or parse.bounces(new.mail)
        or parse.complaint(new.mail)
    )
