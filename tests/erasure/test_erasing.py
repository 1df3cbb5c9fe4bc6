"""POST /v1/erase, and the command."""

import base64
import json

import pytest
from django.core.management import CommandError, call_command

from accounts.erasure import erasure
from campaigns.merges import storage
from campaigns.models import Hit
from inbox.models import LogLine
from mail.mentions import PLACEHOLDER
from outbox.models import Delivery
from queues.models import Job, Schedule
from tests.admin.visitor import Visitor, staff
from tests.campaigns.test_tracking import BOTH, PAGE, ROOT, follow, paths_in
from tests.documents import helpers as documents
from tests.documents.test_mail_index import subjects
from tests.erasure.traces import holding
from tests.inbox.conftest import desk, dovecot, sync, user  # noqa: F401
from tests.mail.parse.mails import delivery_report
from tests.peers.base import until
from tests.peers.dovecot import mail
from tests.peers.model import ModelPeer

ADA, BO, LONGER = "ada@example.net", "bo@example.net", "nada@example.net"
ADA_ANYWHERE = r"(?<![a-z])ada@example\.net|Lovelace"
NAMED = {"name": "Ada Lovelace", "address": "ADA@Example.NET"}
LATER = "2099-01-01T00:00Z"
DAILY = {"name": "Daily", "pattern": "0 9 * * *"}


def erase(app, address=ADA, token=None, **fields):
    return app.ok("POST", "/v1/erase", {"address": address} | fields, token=token)


def counts(reply):
    return {kind: count for kind, count in reply["erased"].items() if count}


def left(reply):
    return {one["kind"]: one["count"] for one in reply["notReached"] if one["count"]}


def refusing(address, reply):
    return lambda verb, argument: reply if verb == "RCPT" and address in argument.lower() else None


def merge(app, *recipients, account="shop", headers=None, **fields):
    entries = [{"to": one if isinstance(one, dict) else {"address": one}, "params": {"by": ADA}} for one in recipients]
    body = {"subject": "News", "text": "From {{params.by}}", "mailMerge": entries} | fields
    return app.ok("POST", f"/v1/account/{account}/submit", body, headers)


def schedule(app, **message):
    action = {"type": "submit", "account": "shop", "message": message}
    return app.ok("POST", "/v1/schedules", DAILY | {"action": action})["id"]


def plant_in_sent_mail(app, relay):
    app.submit("desk", NAMED, messageId="<o1@example.com>", html=PAGE, metadata={"mail": ADA}, **BOTH)
    app.work()
    for path in paths_in(relay.mails[-1].message).values():
        follow(app, path)
    app.submit("desk", [NAMED, BO], subject=f"Grüße, {ADA}", text=f"{'é' * 99} {ADA}", batchId="greetings")
    app.submit(to=LONGER)
    app.work()
    relay.script = refusing(ADA, f"550 5.1.1 <{ADA}> is unknown")
    app.submit(to=[NAMED, BO])
    app.submit("rival", NAMED)
    app.work("submit")
    app.configure(webhooksEnabled=False)  # so that the event log keeps these events
    app.work()
    app.configure(webhooksEnabled=True)
    relay.script = lambda *_: None


def plant_in_what_is_to_come(app, monkeypatch):
    app.submit(to=NAMED, sendAt=LATER)
    app.submit(to=BO, bcc=[NAMED], text=f"{'x' * 70} {ADA}", sendAt=LATER)
    merge(app, NAMED, BO, sendAt=LATER, html=f"Ask {ADA}", headers={"Idempotency-Key": "news"})
    with monkeypatch.context() as patch:
        patch.setattr(storage, "queue_pending", lambda *_: None)
        merge(app, NAMED, sendAt=LATER)
    schedule(app, to=NAMED, text="Hello")
    schedule(app, to=[NAMED, {"address": BO}], text=f"Hello {ADA}")
    schedule(app, raw=base64.b64encode(f"To: {BO}, Ada Lovelace <{ADA}>\r\n\r\nHello".encode()).decode())
    app.ok("POST", "/v1/blocklist/news", {"account": "shop", "recipient": "Ada@example.net", "reason": f"{ADA} asked"})


def test_nothing_that_is_stored_holds_the_address_afterwards(shop, relay, receiver, user, sync, monkeypatch):  # noqa: F811
    shop.add_account("rival", relay)
    user.add_account(shop, smtp={"host": "127.0.0.1", "port": relay.port}, copy=True)
    shop.configure(logs={"all": True, "maxLogLines": 1000})
    shop.notify(receiver, ["*"], serviceUrl=ROOT, queueKeep=1000, suppressBounces=True, keepContent="all")
    with ModelPeer(dimensions=16) as model:
        shop.configure(
            **model.settings, openAiModel="small", documentStoreEnabled=True, documentStoreGenerateEmbeddings=True
        )
        sync.start()
        sync.settle()
        plant_in_sent_mail(shop, relay)
        user.append(mail("Help for Lovelace", From=f"Ada Lovelace <{ADA}>"))
        user.append(mail("Other", From=LONGER))
        user.append(delivery_report())
        until(lambda: Job.objects.filter(name="messageBounce").exists(), 10, "the bounce is read")
        documents.post(shop, texts=[f"Ask {ADA}", "Parcels leave on Monday"])
        shop.ok("POST", "/v1/runs", {"account": "shop", "prompt": f"Who is {ADA}?"})
        shop.work()
        sync.stop()
    shop.ok("POST", "/v1/runs", {"account": "shop", "prompt": f"Write to {ADA}"})
    plant_in_what_is_to_come(shop, monkeypatch)
    root = Visitor(shop, staff("root", is_superuser=True))
    root.press("/admin/outbox/suppression/?account=rival", "Remove")
    until(lambda: LogLine.objects.filter(line__icontains=ADA).exists(), 10, "the log is written")
    planted = holding(ADA_ANYWHERE)
    assert planted >= {
        *("queues_job", "queues_schedule", "webhooks_loggedevent", "django_admin_log", "runs_run"),
        *(f"outbox_{table}" for table in ("message", "delivery", "bounce", "idempotencykey", "suppression")),
        *(f"campaigns_{table}" for table in ("batch", "blockedaddress", "mergecontent", "pendingentries")),
        *("inbox_logline", "inbox_sentmessage", "documents_chunk", "documents_indexedmail"),
    }
    of_another = holding(LONGER)

    expected = erase(shop, dryRun=True)
    assert holding(ADA_ANYWHERE) == planted and Hit.objects.count() == 2
    reply = erase(shop, "aDa@EXAMPLE.net")

    assert holding(ADA_ANYWHERE) == set() and not Hit.objects.exists()
    assert holding(LONGER) == of_another and {"Help for Lovelace", "Other"} & {*subjects(shop)} == {"Other"}
    assert counts(reply) == counts(expected)
    exact = {"queuedMail": 4, "deliveries": 4, "schedules": 3, "runs": 2, "opensAndClicks": 2, "blocks": 1}
    assert counts(reply).items() >= exact.items()
    assert left(reply) == {} and {"mailbox", "backups", "processLogs"} <= {one["kind"] for one in reply["notReached"]}
    assert counts(erase(shop)) == {}

    relay.mails.clear()
    for job in shop.jobs(filters="state=delayed"):
        shop.ok("POST", f"/v1/queues/submit/jobs/{job['id']}/promote")
    for kept in Schedule.objects.all():
        shop.ok("POST", f"/v1/schedules/{kept.id}/run")
    shop.work("scheduled", "submit")
    assert [sent.recipients for sent in relay.mails] == [[BO]] * 4
    assert shop.get("/v1/deliveries?unsent=true")["total"] == 0


def test_a_batch_counts_an_erased_entry_as_cancelled_and_its_key_still_holds(shop, relay):
    def submit():
        return merge(shop, "ada@bücher.example", BO, batchId="news", headers={"Idempotency-Key": "news"})

    submit()
    assert counts(erase(shop, "ADA@xn--bcher-kva.example")) == {"queuedMail": 1, "content": 1, "idempotencyReplies": 1}
    assert [one["to"]["address"] for one in submit()["mailMerge"]] == [PLACEHOLDER, BO]
    shop.work()
    assert [sent.recipients for sent in relay.mails] == [[BO]] and holding("cher") == set()
    batch = shop.get("/v1/batches/news?account=shop")
    assert {status: count for status, count in batch["counts"].items() if count} == {"sent": 1, "cancelled": 1}


def test_a_mail_that_waited_only_for_the_person_ends_as_sent(shop, relay, receiver):
    relay.script = refusing(ADA, "451 Later")
    queue_id = shop.submit(to=[ADA, BO])
    shop.work()
    erase(shop)
    shop.run_until_idle()
    assert [sent.recipients for sent in relay.mails] == [[BO]] and holding(ADA) == set()
    assert len(receiver.events("messageSent", queueId=queue_id)) == 1
    assert shop.get(f"/v1/deliveries/{queue_id}")["status"] == "sent"


def test_a_failed_mail_can_still_be_retried_for_the_others(shop, relay):
    relay.script = lambda verb, _: "554 No" if verb == "." else None
    queue_id = shop.submit(to=[NAMED, BO])
    shop.work()
    erase(shop)
    relay.script = lambda *_: None
    shop.ok("POST", f"/v1/queues/submit/jobs/{queue_id}/retry")
    shop.work()
    assert (relay.mails[-1].recipients, relay.mails[-1].message["To"]) == ([BO], BO)


def test_a_block_and_a_suppression_still_hold_and_can_be_lifted(shop, relay):
    shop.configure(serviceUrl=ROOT)
    shop.ok("POST", "/v1/blocklist/news", {"account": "shop", "recipient": "ada@bücher.example"})
    shop.ok("POST", "/v1/account/shop/suppressions", {"recipient": "ada@bücher.example"})
    assert counts(erase(shop, "Ada@Bücher.example")) == {"blocks": 1, "suppressions": 1}
    again = {"account": "shop", "recipient": "ada@bücher.example"}
    assert not shop.ok("POST", "/v1/blocklist/news", again)["added"] and holding("cher") == set()

    assert "skipped" in merge(shop, "ADA@xn--bcher-kva.example", listId="news")["mailMerge"][0]
    shop.submit(to=["ADA@bücher.example", BO])
    shop.work()
    assert [sent.recipients for sent in relay.mails] == [[BO]]
    for path in ("/v1/blocklist/news", "/v1/account/shop/suppressions"):
        assert shop.ok("DELETE", f"{path}?recipient=ada@xn--bcher-kva.example")["deleted"]


def test_a_bound_token_erases_only_within_its_account(shop, relay, receiver):
    shop.add_account("rival", relay)
    for account in ("shop", "rival"):
        shop.submit(account, text=f"Ask {ADA}")
        shop.submit(account, BO, text=f"Ask {ADA}", sendAt=LATER)
    shop.work("submit")
    shop.ok("POST", "/v1/templates/template", {"account": "rival", "name": "Ask", "content": {"text": ADA}})
    shop.ok("POST", "/v1/blocklist/news", {"account": "shop", "recipient": ADA})
    rivals, token = erase(shop, account="rival", dryRun=True), shop.issue_token(account_id="shop")

    assert shop.call("POST", "/v1/erase", {"address": ADA, "account": "rival"}, token=token).status == 403
    reply = erase(shop, token=token)
    assert (reply["account"], counts(reply), left(reply)) == ("shop", counts(rivals), {})
    assert erase(shop, account="rival", dryRun=True) == rivals
    assert counts(erase(shop, dryRun=True)) == counts(rivals) | {"blocks": 1} and left(rivals) == {"configuration": 1}
    shop.work()
    assert len(receiver.events("messageSent", envelope={"from": "shop@example.com", "to": [PLACEHOLDER]})) == 1


def test_what_cannot_be_erased_is_named(shop, relay):
    during = []

    def erase_during_the_attempt(verb, _):
        if verb == "RCPT":
            during.append(erase(shop))
            return "451 Later"
        return None

    relay.script = erase_during_the_attempt
    shop.submit()
    shop.work("submit")
    assert [left(reply) for reply in during] == [{"underWay": 1}] and shop.counts() == {"failed": 1}

    shop.submit(to=BO, sendAt=LATER, **{"from": {"address": ADA}})
    pdf = {"filename": "a.pdf", "content": base64.b64encode(ADA.encode()).decode()}
    shop.submit(to=BO, sendAt=LATER, attachments=[pdf])
    assert left(erase(shop)) == {"mailFromAddress": 1, "attachments": 1} and shop.counts() == {"delayed": 2}


def test_an_interrupted_erasure_is_finished_by_repeating_it(shop, monkeypatch):
    merge(shop, *[ADA] * (erasure.AT_A_TIME + 1), batchId="news")

    def interrupt():
        raise InterruptedError

    with monkeypatch.context() as patch, pytest.raises(InterruptedError):
        patch.setattr(erasure.batches, "pause", interrupt)
        call_command("erase", ADA, "--yes")
    assert shop.counts() == {"waiting": 1}
    assert counts(erase(shop))["queuedMail"] == 1 and holding(ADA) == set()
    assert shop.get("/v1/batches/news?account=shop")["counts"]["cancelled"] == erasure.AT_A_TIME + 1


def test_bad_requests_are_refused_and_the_command_asks_first(shop, capsys):
    shop.submit()
    shop.work()
    assert "address" in shop.call("POST", "/v1/erase", {"address": "%"}).faults
    assert shop.call("POST", "/v1/erase", {"address": ADA, "account": "nobody"}).status == 404
    assert shop.call("POST", "/v1/erase", {"address": "Shop@example.com"}).body["code"] == "AddressOfAccount"
    with pytest.raises(CommandError, match="--yes"):
        call_command("erase", ADA)
    capsys.readouterr()
    call_command("erase", ADA, "--dry-run", "--json")
    assert json.loads(capsys.readouterr().out)["erased"]["deliveries"] == Delivery.objects.count() == 1
    call_command("erase", ADA, "--yes", "--account", "shop")
    assert "deliveries" in capsys.readouterr().out and not Delivery.objects.exists()
