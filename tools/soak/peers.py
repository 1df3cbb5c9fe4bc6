"""Relays and webhook receivers that record what they accept. A fault sets their `misbehaviour`."""

import quopri
import re
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from tests.peers.base import DROP, HANG, LOOP
from tests.peers.http import Call, HttpPeer
from tests.peers.smtp import EXTENSIONS, STORE_AND_DROP, Hold, SmtpPeer
from tools.soak.evidence import NEW, UNKNOWN_USER, Arrival, Event
from tools.soak.installation import WEBHOOK_TIMEOUT

#: Keeps jobs in flight for long enough that a kill finds some between their last write and their commit.
_RTT = 0.003
_MESSAGE_ID = re.compile(rb"(?im)^Message-ID:\s*(\S*)")
_SUBJECT = re.compile(rb"(?im)^Subject:\s*([^\r]*)")


def arrivals_of(
    recipients: list[str], raw: bytes, at: float, *, answered: bool, is_in_sent: bool = False
) -> list[Arrival]:
    head, _, text = raw.partition(b"\r\n\r\n")
    message_id, subject = ((found[1] if (found := field.search(head)) else b"") for field in (_MESSAGE_ID, _SUBJECT))
    content = sys.intern((subject + b"\n" + quopri.decodestring(text).strip()).decode(errors="replace"))
    return [Arrival(to, message_id.decode(), at, answered, content, is_in_sent) for to in recipients]


class Relay(SmtpPeer):
    def __init__(self, *more_extensions: str) -> None:
        self.misbehaviour: Callable[..., Any] | None = None
        self._unanswered: set[int] = set()
        self._recipient_limit: tuple[int, Callable[[], str]] | None = None
        super().__init__(self._answer, _RTT, (*EXTENSIONS, *more_extensions))

    def limit_recipients(self, most: int, refuse: Callable[[], str]) -> None:
        """For each transaction."""
        self._recipient_limit = most, refuse

    def _taken_beside(self, address: str) -> int:
        """In this address's transaction. The recipients of one message differ only before their first dot."""
        sessions: set[Any] = self.live
        message = address.partition(".")[2]
        return sum(to.partition(".")[2] == message for session in sessions for to in session.recipients)

    def _answer(self, verb: str, argument: str) -> Any:
        self.commands.clear()  # a long run would fill the memory with them
        if verb == "RCPT" and argument.startswith(UNKNOWN_USER):
            return "550 5.1.1 User unknown"
        if verb == "RCPT" and self._recipient_limit:
            most, refuse = self._recipient_limit
            if self._taken_beside(argument) >= most:
                return refuse()
        misbehaviour = self.misbehaviour
        answer = misbehaviour and misbehaviour(verb)
        if (answer.reply if isinstance(answer, Hold) else answer) == STORE_AND_DROP:
            self._unanswered.add(len(self.mails))
        return answer

    def arrivals(self) -> Iterator[Arrival]:
        to_wall_clock = time.time() - time.monotonic()
        for number, mail in enumerate(self.mails):
            answered = number not in self._unanswered
            yield from arrivals_of(mail.recipients, mail.raw, mail.at + to_wall_clock, answered=answered)


def _note_late_answer(event: Event, sent_at: int) -> None:
    """Called as the answer is written. On a busy machine that can be after Postroom has stopped waiting for it."""
    if time.time() - sent_at >= WEBHOOK_TIMEOUT:
        event.answered = False


class Receiver(HttpPeer):
    def __init__(self) -> None:
        self.misbehaviour: Callable[..., Any] | None = None
        self.kept: list[Event] = []
        #: The `id` and the `messageId` of each messageNew.
        self.announced: set[str] = set()
        super().__init__(self._answer, _RTT)

    def _answer(self, call: Call) -> Any:
        self.calls.clear()  # a long run would fill the memory with them
        misbehaviour = self.misbehaviour
        answer = misbehaviour and misbehaviour()
        if answer in (None, DROP, HANG):
            payload = call.json
            data = payload["data"]
            ids = call.headers["webhook-id"], call.headers["x-ee-wh-event-id"]
            rejected = tuple(refusal["recipient"] for refusal in data.get("rejected", []))
            about = data.get("messageId", ""), data.get("queueId", "")
            event = Event(*ids, sys.intern(payload["event"]), *about, rejected, not answer, data.get("id", ""))
            self.kept.append(event)
            LOOP.call_later(_RTT, _note_late_answer, event, int(call.headers["webhook-timestamp"]))
            if event.name == NEW:
                self.announced.update((event.email_id, event.message_id))
        return answer
