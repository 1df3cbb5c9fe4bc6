"""The steps of an erasure for accounts' logs, the record of sent mail, and exports."""

import json

from accounts.erasure.erasure import Erasure
from accounts.erasure.steps import STEPS, Step
from core.models import Account
from inbox import sent_records
from inbox.models import Export, FolderProblem, LogLine, SentMessage, SentRecipient, StateChange


def register() -> None:
    STEPS.register(Step("accountLogs", _erase_logs, [LogLine, StateChange, FolderProblem]))
    STEPS.register(Step("sentRecords", _erase_sent, [SentMessage, SentRecipient]))
    STEPS.register(Step("exports", _note_exports, [Export], kinds=()))


def _erase_logs(erasure: Erasure) -> None:
    found_in = erasure.person.found_in
    lines, changes = erasure.candidates(erasure.within(LogLine)), erasure.candidates(erasure.within(StateChange))
    erasure.change("accountLogs", lines, LogLine.delete, lambda row: found_in(json.loads(row.line)))
    erasure.change("accountLogs", changes, StateChange.delete, lambda row: found_in(json.loads(row.change)))
    erasure.redact("accountLogs", erasure.within(FolderProblem, "watch"), lambda problem: True)


def _erase_sent(erasure: Erasure) -> None:
    erasure.redact("sentRecords", erasure.within(SentMessage), lambda sent: erasure.person.is_address(sent.term))
    erasure.redact("sentRecords", erasure.within(SentRecipient))
    for account_id in erasure.within(Account, "id").values_list("id", flat=True):
        erasure.delete("sentRecords", sent_records.sent_to(account_id, erasure.person.address))


def _note_exports(erasure: Erasure) -> None:
    erasure.left["exports"].update(erasure.within(Export).values_list("id", flat=True))
