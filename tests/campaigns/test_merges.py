"""Mail merge through the API: what is sent, what is refused, and what is stored."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from django.db import OperationalError

from campaigns.merges import expansion, storage, submit
from campaigns.models import Merge, MergeContent, PendingEntries
from core import clock, db
from core.settings.env import env
from outbox.models import Message
from outbox.submit import backpressure, pipeline
from tests.outbox.submitting import encoded
from tests.peers.smtp import in_turn

PATH = "/v1/account/shop/submit"
KEY = {"Idempotency-Key": "news-1"}
IMAGES = [f"{number:04}" for number in range(1001)]  # four digits are valid base64
FILE = random.Random(1).randbytes(1_500_000)


def entries(count):
    return [{"to": {"address": f"n{number}@example.net"}, "params": {"n": number}} for number in range(count)]


def merge(app, people=3, http_headers=None, **fields):
    body = {"subject": "No. {{params.n}}", "text": "Hello {{params.n}}"}
    body["mailMerge"] = entries(people) if isinstance(people, int) else people
    return app.call("POST", PATH, body | fields, http_headers)


def queue_ids(reply):
    assert reply.status == 200, reply.body
    return [entry["queueId"] for entry in reply.body["mailMerge"]]


def rows():
    return {model.__name__ for model in (Merge, MergeContent, PendingEntries, Message) if model.objects.exists()}


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(storage, "ENTRIES_PER_PIECE", 2)


def fail_at(monkeypatch, owner, name, call):
    real, calls = getattr(owner, name), []

    def failing(*arguments):
        calls.append(1)
        result = real(*arguments)
        if len(calls) in call:
            raise OperationalError("disk I/O error")
        return result

    monkeypatch.setattr(owner, name, failing)


def test_each_entry_is_a_mail_of_its_own(shop, relay, receiver):
    later = clock.iso(clock.now() + clock.HOUR)
    people = [
        {"to": {"name": "Zoë", "address": "zoe@example.net"}, "params": {"n": "<1>"}, "messageId": "m1@example.com"},
        {"to": {"address": "bo@example.net"}, "sendAt": later},
    ]
    shared = {"html": "<p>{{params.n}} from {{account.name}}</p>", "headers": {"X-Tag": "{{a}}"}, "metadata": {"a": 1}}
    reply = merge(shop, people, replyTo={"name": "Help", "address": "help@example.com"}, **shared).body
    zoe, bo = reply["mailMerge"]
    assert set(reply) == {"mailMerge", "batchId"}
    assert (zoe["success"], zoe["to"], zoe["messageId"]) == (True, people[0]["to"], "<m1@example.com>")
    assert (bo["to"], bo["sendAt"]) == (people[1]["to"], later)
    assert shop.get(f"/v1/outbox/{zoe['queueId']}")["subject"] == "No. <1>"
    assert shop.counts() == {"waiting": 1, "delayed": 1}

    shop.run_until_idle()
    first, second = (mail.message for mail in relay.mails)
    assert [mail.recipients for mail in relay.mails] == [["zoe@example.net"], ["bo@example.net"]]
    assert [first[name] for name in ("From", "To", "Reply-To", "Subject", "X-Tag")] == [
        *("shop <shop@example.com>", "Zoë <zoe@example.net>", "Help <help@example.com>", "No. <1>", "{{a}}")
    ]
    assert first.get_body(("html",)).get_content().strip() == "<p>&lt;1&gt; from shop</p>"
    assert (second["Subject"], second["Message-ID"]) == ("No.", bo["messageId"])  # rendered without params too
    assert [(event["queueId"], event["metadata"]) for event in sent_events(receiver)] == [
        (zoe["queueId"], {"a": 1}),
        (bo["queueId"], {"a": 1}),
    ]
    assert shop.get(f"/v1/batches/{reply['batchId']}")["counts"]["sent"] == 2
    assert rows() == set()


def sent_events(receiver):
    return [call.json["data"] for call in receiver.calls if call.json["event"] == "messageSent"]


def test_without_any_params_braces_go_out_as_typed(shop, relay):
    merge(shop, [{"to": {"address": "ada@example.net"}}], subject="{{#if")
    shop.work()
    assert relay.mails[0].message["Subject"] == "{{#if"


def test_an_entry_that_cannot_be_rendered_or_has_left_is_reported_and_the_rest_go(shop, relay):
    shop.ok("POST", "/v1/blocklist/news", {"account": "shop", "recipient": "N2@example.net", "reason": "asked"})
    fields = {"html": "{{rcpt.unsubscribeUrl}}\n{{#if params.n}}{{nosuch 1}}{{/if}}", "listId": "news"}
    fields |= {"baseUrl": "https://mail.example.com", "headers": {"list-id": "<old.example.com>"}}
    dry = merge(shop, dryRun=True, **fields).body
    assert (set(dry), set(dry["mailMerge"][0]), rows()) == ({"mailMerge"}, {"success", "to", "messageId"}, set())

    reply = merge(shop, **fields).body
    _, failed, skipped = reply["mailMerge"]
    assert dry["mailMerge"][1:] == [failed, skipped]
    assert (failed["success"], failed["code"], failed["statusCode"]) == (False, "SubmitFail", 422)
    assert failed["error"].startswith("Failed rendering html template")
    assert "line 2" in failed["error"]
    assert "nosuch" in failed["error"]
    assert skipped == {
        "success": True,
        "to": {"address": "n2@example.net"},
        "skipped": {"reason": "asked", "listId": "news"},
    }
    shop.work()
    [mail] = relay.mails
    assert mail.message.get_all("List-ID") == ["<news.mail.example.com>"]
    assert "https://mail.example.com/unsubscribe?data" in mail.message.get_body(("html",)).get_content()
    counts = shop.get(f"/v1/batches/{reply['batchId']}")["counts"]
    assert (counts["sent"], counts["skipped"]) == (1, 1)


def test_a_merge_with_nothing_to_send_stores_nothing(shop):
    reply = merge(shop, text="{{#if}")
    assert [entry["success"] for entry in reply.body["mailMerge"]] == [False] * 3
    assert rows() == set()


ADA = {"address": "ada@example.net"}


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        *(({name: ADA}, f'"{name}" is not allowed beside mailMerge') for name in ("to", "cc", "bcc")),
        ({"envelope": {"to": "a@example.net"}}, '"envelope" is not allowed'),
        ({"raw": encoded(b"Subject: x\n\nx"), "text": None}, '"raw" is not allowed'),
        ({"render": False}, '"render" is not allowed'),
        ({"messageId": "<a@b>"}, '"messageId" is not allowed'),
        ({"headers": {"CC": "a@example.net"}}, '"headers.CC" is not allowed'),
        ({"reference": {"message": "x", "action": "reply-all"}}, '"reference.action" cannot be reply-all'),
        ({"mailMerge": None, "to": ADA, "listId": "news"}, '"listId" is allowed only beside mailMerge'),
        ({"listId": "news letter"}, '"listId" must be written like a host name'),
        ({"mailMerge": []}, '"mailMerge" must contain at least 1'),
        ({"mailMerge": [{"to": ADA}, {"to": {"address": "bo"}}]}, '"mailMerge[1].to.address" must be a mail address'),
        ({"mailMerge": [{"to": ADA, "messageId": "a b"}]}, '"mailMerge[0].messageId" must be an id'),
        (
            {"mailMerge": [{"to": ADA, "sendAt": "2100-01-02"}], "expiresAt": "2100-01-01"},
            '"mailMerge[0].sendAt" must be earlier',
        ),
    ],
)
def test_a_fault_is_refused_by_name(shop, fields, fault):
    [message] = merge(shop, **fields).faults.values()
    assert message.startswith(fault)
    assert rows() == set()


def test_a_schedule_refuses_a_merge(shop):
    action = {"type": "submit", "account": "shop", "message": {"text": "Hi", "mailMerge": entries(1)}}
    reply = shop.call("POST", "/v1/schedules", {"name": "News", "pattern": "0 9 * * *", "action": action})
    assert "is not allowed in a schedule" in reply.faults["mailMerge"]


def test_only_a_merge_may_hold_more_json_values(shop):
    many = [0] * 60_000
    assert merge(shop, [{"to": ADA, "params": {"many": many}}]).status == 200
    assert shop.try_submit(text='"mailMerge":[{', metadata={"many": many}).status == 413
    assert merge(shop, [{"to": ADA, "params": {"many": many * 36}}]).status == 413
    assert "no more than 100000" in merge(shop, [{}] * 100_001).faults["mailMerge"]


def test_the_whole_merge_must_fit_the_backlog(shop, monkeypatch):
    monkeypatch.setattr(env, "max_backlog", 5)
    monkeypatch.setattr(backpressure, "limits", backpressure.Limits())
    assert [merge(shop, count).status for count in (6, 3, 3, 2)] == [413, 200, 503, 200]
    assert shop.counts() == {"waiting": 5}


def test_a_merge_that_renders_too_slowly_queues_nothing(shop, monkeypatch):
    real = expansion.rendering.substitute
    monkeypatch.setattr(expansion.rendering, "substitute", lambda *given: (shop.advance(40_000), real(*given))[1])
    assert (merge(shop).body["code"], rows()) == ("MergeTooSlow", set())


def test_one_account_cannot_fill_the_server_with_large_merges(shop, monkeypatch):
    monkeypatch.setattr(submit, "LARGE", 2)
    with ExitStack() as others:
        for _ in range(4):
            others.enter_context(submit.large_merges.admitted("shop"))
        assert (merge(shop, 3).body["code"], merge(shop, 2).status) == ("TooManyMerges", 200)
    assert merge(shop, 3).status == 200


def test_every_attempt_and_the_source_are_the_same_whatever_changes(shop, relay):
    html = '# {{params.n}} {{formatDate params.none "HH:mm:ss"}} {{account.name}}\n\n'
    html += '<img src="data:image/png;base64,AAAA">'
    template = {"account": "shop", "name": "News", "format": "markdown", "content": {"html": html}}
    template_id = shop.ok("POST", "/v1/templates/template", template)["id"]
    [queue_id] = queue_ids(merge(shop, 1, template=template_id, attachments=[{"content": encoded(b"a\nb")}]))
    source = shop.get(f"/v1/deliveries/{queue_id}/source")
    shop.ok("DELETE", f"/v1/templates/template/{template_id}")
    shop.ok("PUT", "/v1/account/shop", {"name": "Other"})
    shop.advance(5000)
    relay.script = in_turn("RCPT", "550 Not now")
    shop.work()
    shop.ok("POST", f"/v1/outbox/{queue_id}/retry")
    shop.work()
    [mail] = relay.mails
    assert mail.raw == source
    assert b"<h1>0 " in source


def test_an_entry_with_too_many_images_fails_in_the_reply(shop):
    html = '{{#each params.images}}<img src="data:image/png;base64,{{{this}}}">{{/each}}'
    entries = [{"to": ADA, "params": {"images": images}} for images in (IMAGES, IMAGES[1:], IMAGES[:1] * 1001)]
    results = merge(shop, entries, html=html).body["mailMerge"]
    assert [result["success"] for result in results] == [False, True, True]
    assert "at most 1000 images" in results[0]["error"]
    assert shop.counts() == {"waiting": 2}


def test_an_entry_whose_message_cannot_be_built_fails_with_the_cause(shop, relay):
    """Its URLs are put together by the template, so the submit does not see them."""
    html = '{{#each params.images}}<img src="{{@root.params.scheme}}:image/png;base64,{{{this}}}">{{/each}}'
    [queue_id] = queue_ids(merge(shop, [{"to": ADA, "params": {"scheme": "data", "images": IMAGES}}], html=html))
    shop.work()
    assert "at most 1000 images" in shop.get(f"/v1/deliveries/{queue_id}")["error"]
    assert (shop.call("GET", f"/v1/deliveries/{queue_id}/source").status, relay.mails) == (422, [])


def test_a_promoted_entry_is_dated_now(shop, relay):
    [queue_id] = queue_ids(merge(shop, 1, sendAt="2100-01-01"))
    shop.ok("POST", f"/v1/queues/submit/jobs/{queue_id}/promote")
    shop.work()
    assert abs(clock.from_datetime(relay.mails[0].message["Date"].datetime) - clock.now()) < clock.MINUTE


def test_content_is_stored_once_and_goes_with_the_last_mail_that_needs_it(shop, relay):
    fields = {"attachments": [{"filename": "a.bin", "content": encoded(FILE)}], "html": "<p>x</p>" * 10_000}
    refused, cancelled, _ = queue_ids(merge(shop, **fields))
    [(own,)] = db.query("SELECT sum(length(content)) FROM outbox_message")
    [(shared,)] = db.query("SELECT sum(length(data)) FROM campaigns_mergecontent")
    assert own < 1000
    assert shared < len(FILE) + 81_000
    shop.ok("DELETE", f"/v1/outbox/{cancelled}")
    relay.script = in_turn("RCPT", "550 No such user")
    shop.work()
    assert [part.get_content() for part in relay.mails[0].message.iter_attachments()] == [FILE]
    assert rows() == {"Merge", "MergeContent", "Message"}
    shop.ok("DELETE", f"/v1/outbox/{refused}")
    assert rows() == set()


def test_content_that_two_last_mails_left_behind_is_dropped(shop):
    merge(shop)
    Message.objects.all().delete()
    shop.schedule()
    assert rows() == set()


def test_an_idempotency_key_covers_the_request(shop, small_pieces):
    with ThreadPoolExecutor(4) as threads:
        replies = [reply.body for reply in threads.map(lambda _: merge(shop, 5, KEY), range(4))]
    replies += [merge(shop, 1, KEY, template="gone").body]
    assert shop.try_submit(http_headers=KEY).body["code"] == "IdempotencyKeyInUse"
    assert sorted(reply.pop("idempotency")["status"] for reply in replies) == ["HIT"] * 4 + ["MISS"]
    assert len({json.dumps(reply) for reply in replies}) == 1
    assert (shop.counts(), Merge.objects.count(), PendingEntries.objects.count()) == ({"waiting": 5}, 1, 0)


@pytest.mark.parametrize(("step", "first_call"), [("_write", 2), ("accept", 1)])
def test_an_error_before_the_merge_is_accepted_leaves_nothing(shop, monkeypatch, small_pieces, step, first_call):
    fail_at(monkeypatch, storage, step, range(first_call, 100))  # a request is run again after one such error
    assert merge(shop, 5, KEY).status == 503
    assert (rows(), shop.counts()) == (set(), {})
    monkeypatch.undo()
    assert merge(shop, 5, KEY).body["idempotency"]["status"] == "MISS"


def test_a_merge_whose_request_died_before_the_commit_is_never_sent(shop, relay):
    storage.stage(Merge(id="1", account="shop", batch_id="b"), b"content", [b"entries"])
    shop.advance(storage.ABANDONED_AFTER - clock.MINUTE)
    shop.schedule()
    assert rows() == {"Merge", "MergeContent", "PendingEntries"}
    shop.advance(2 * clock.MINUTE)
    shop.schedule()
    assert (rows(), shop.counts()) == (set(), {})


@pytest.fixture
def interrupted(shop, monkeypatch, small_pieces):
    """The reply to a merge of five, of which only two have their jobs."""
    fail_at(monkeypatch, pipeline, "store", [2])
    reply = merge(shop, 5, KEY)
    assert shop.counts() == {"waiting": 2}
    return reply


def test_the_scheduler_finishes_an_accepted_merge(shop, receiver, interrupted):
    shop.work()
    shop.advance(storage.RESUMED_AFTER + 1)
    shop.schedule()
    shop.work()
    assert [event["queueId"] for event in sent_events(receiver)] == queue_ids(interrupted)
    assert rows() == set()


def test_repeating_an_interrupted_merge_gives_every_entry_its_job(shop, interrupted):
    assert queue_ids(merge(shop, 5, KEY)) == queue_ids(interrupted)
    assert shop.counts() == {"waiting": 5}
    assert shop.ok("DELETE", f"/v1/outbox/{queue_ids(interrupted)[-1]}") == {"deleted": True}


def test_cancelling_the_batch_takes_entries_that_have_no_job_yet(shop, interrupted):
    path = f"/v1/batches/{interrupted.body['batchId']}"
    shop.ok("DELETE", path)
    shop.advance(storage.RESUMED_AFTER + 1)
    shop.schedule()
    assert (shop.get(path)["counts"]["cancelled"], rows()) == (5, set())
    merge(shop, batchId=interrupted.body["batchId"])
    assert shop.counts() == {"waiting": 3}


def test_deleting_the_account_takes_its_merges(shop, interrupted):
    shop.ok("DELETE", "/v1/account/shop")
    assert (rows(), shop.counts()) == (set(), {})


def test_an_account_that_is_deleted_while_its_merge_is_stored_sends_nothing(shop, monkeypatch):
    real = storage.stage
    monkeypatch.setattr(storage, "stage", lambda *given: (shop.ok("DELETE", "/v1/account/shop"), real(*given)))
    assert (merge(shop).status, rows(), shop.counts()) == (404, set(), {})
