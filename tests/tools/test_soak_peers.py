import time

import pytest
import requests

from tests.peers.base import until
from tools.soak.installation import WEBHOOK_TIMEOUT
from tools.soak.peers import Receiver


@pytest.mark.parametrize(("waited", "is_answered"), [(-60, True), (WEBHOOK_TIMEOUT, False)])
def test_an_answer_after_the_webhook_s_timeout_counts_as_none(waited, is_answered):
    headers = {"webhook-id": "w", "x-ee-wh-event-id": "e", "webhook-timestamp": str(int(time.time() - waited))}
    with Receiver() as receiver:
        reply = requests.post(receiver.url, json={"event": "messageSent", "data": {}}, headers=headers, timeout=30)
        assert reply.status_code == 200
        until(lambda: [event.answered for event in receiver.kept] == [is_answered], 30, "the answer is judged")
