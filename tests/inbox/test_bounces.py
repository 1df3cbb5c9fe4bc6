"""From a report in a real mailbox to its events and the delivery log."""

import pytest

from core import clock
from inbox import sent_records
from inbox.models import SentMessage, SentRecipient
from outbox.models import Bounce
from tests.admin.visitor import Visitor, staff
from tests.board.pages import DELIVERIES
from tests.inbox.syncing import names_and_paths
from tests.mail.parse.mails import delivery_report, failure, feedback_report, qmail_bounce
from tests.monitoring.conftest import run  # noqa: F401 (a fixture)
from tests.peers.smtp import in_turn

ID = "<o1@example.com>"
REFUSAL = "550 5.1.1 No such user"


@pytest.fixture
def desk(app, user, relay, sync):
    user.create("Junk", "Archive")
    user.add_account(
        app, smtp={"host": "127.0.0.1", "port": relay.port}, copy=False, subconnections=["Junk", "Archive"]
    )
    sync.start()
    sync.settle()
    return app


def send(desk, sync, account="desk", **fields):
    queue_id = desk.submit(account, messageId=ID, **fields)
    desk.work("submit")
    sync.take()
    return queue_id


def reported(user, sync, report):
    """The data of the event that follows the report's messageNew."""
    user.append(report)
    return sync.take(2)[1]["data"]


def test_a_bounce_of_our_mail_carries_its_queue_id_and_metadata(desk, user, sync, receiver):
    queue_id = send(desk, sync, metadata={"user": 1042})
    desk.notify(receiver, ["messageBounce"])
    user.append(delivery_report())
    new, bounce = sync.take(2)
    desk.work()

    assert names_and_paths([new, bounce]) == [("messageNew", "INBOX"), ("messageBounce", None)]
    assert (new["data"]["isBounce"], new["data"]["relatedMessageId"]) == (True, ID)
    ours = {"queueId": queue_id, "metadata": {"user": 1042}, "mtaQueueId": "4F2A1", "recipient": "ada@example.net"}
    ours |= {"hard": True, "category": "no-mailbox"}
    assert len(receiver.events("messageBounce", bounceMessage=new["data"]["id"], **ours)) == 1


def test_a_batch_counts_a_bounced_mail_once(desk, user, sync):
    send(desk, sync, batchId="news")
    for report in (delivery_report(), qmail_bounce()):
        assert reported(user, sync, report)["batchId"] == "news"
    batch = desk.get("/v1/batches/news")
    assert (batch["bounces"], batch["counts"]["sent"], batch["total"]) == (1, 1, 1)


def test_a_bounce_shows_wherever_the_mail_does(desk, user, sync, run):  # noqa: F811
    queue_id = send(desk, sync, to=["ada@example.net", "bo@example.net"], copy=True, sentMailPath="Archive")
    desk.work("filing")
    sync.take(1)
    report = reported(user, sync, delivery_report())["bounceMessage"]

    [delivery] = desk.get("/v1/deliveries")["deliveries"]
    [bounce] = delivery["bounces"]
    assert (delivery["status"], bounce["message"], bounce["response"]["message"]) == ("sent", report, REFUSAL)
    [copy] = desk.get("/v1/account/desk/messages?path=Archive")["messages"]
    assert copy["bounces"] == desk.get(f"/v1/account/desk/message/{copy['id']}")["bounces"] == [bounce]
    listing = " ".join(run("jobs", "list", "--query", queue_id).out.split())
    assert f"ada@example.net bounced Hello {REFUSAL}" in listing and "bo@example.net sent" in listing
    root = Visitor(desk, staff("root", is_superuser=True))
    assert "partly bounced" in root.get(DELIVERIES).text
    assert f"ada@example.net bounced {REFUSAL}" in root.get(f"{DELIVERIES}{queue_id}/change/").text


def test_a_bounce_may_name_the_provider_s_message_id(desk, user, sync, relay):
    relay.script = in_turn(".", "250 2.0.0 OK <New@eur.prod.outlook.com> [Hostname=x]")
    queue_id = send(desk, sync)
    assert reported(user, sync, qmail_bounce("<new@eur.prod.outlook.com>"))["queueId"] == queue_id


def test_a_bounce_may_come_while_other_recipients_are_deferred(desk, user, sync, relay):
    relay.script = in_turn("RCPT", None, "451 Later")
    queue_id = send(desk, sync, to=["ada@example.net", "bo@example.net"])
    assert reported(user, sync, delivery_report())["queueId"] == queue_id
    sync.stop()
    desk.run_until_idle()
    assert len(desk.get("/v1/deliveries")["deliveries"][0]["bounces"]) == 1


def test_mails_that_share_a_message_id_are_told_apart_by_recipient(desk, user, sync):
    to_ada, _ = send(desk, sync), send(desk, sync, to="bo@example.net")
    assert reported(user, sync, delivery_report())["queueId"] == to_ada


def test_another_account_s_mail_is_not_ours(desk, user, dovecot, sync, relay):
    desk.add_account("shop", relay, imap=dovecot.new_user().settings, copy=False)
    sync.reaches("connected", "shop")
    send(desk, sync, "shop", metadata={"secret": 1})
    assert not reported(user, sync, delivery_report()).keys() & {"queueId", "metadata"}
    assert "bounces" not in desk.get("/v1/deliveries")["deliveries"][0]


def without_message_id(report):
    return report.replace(f"Message-ID: {ID}\r\n".encode(), b"")


def assert_is_only_new_mail(user, sync, report):
    user.append(report)
    [new] = sync.take(1)
    assert new["event"] == "messageNew" and "isBounce" not in new["data"]
    assert not Bounce.objects.exists()


def test_a_report_without_a_message_id_is_tied_to_the_only_mail_to_its_recipient(desk, user, sync):
    queue_id = send(desk, sync, to=["bo@example.net", "Ada@example.net"], metadata={"user": 1042})
    send(desk, sync, to=["bo@example.net", "cy@example.net"])
    bounce = reported(user, sync, without_message_id(qmail_bounce()))
    assert (bounce["messageId"], bounce["queueId"], bounce["metadata"]) == (ID, queue_id, {"user": 1042})
    [logged] = desk.get(f"/v1/deliveries?query={queue_id}")["deliveries"][0]["bounces"]
    assert (logged["hard"], logged["category"]) == (True, "no-mailbox")


def test_a_report_without_a_message_id_is_not_tied_to_one_of_two_mails(desk, user, sync):
    send(desk, sync)
    send(desk, sync, to=["bo@example.net", "ada@example.net"])
    assert_is_only_new_mail(user, sync, without_message_id(delivery_report()))


def test_a_report_without_a_message_id_is_not_tied_to_another_account_s_mail(desk, user, dovecot, sync, relay):
    desk.add_account("shop", relay, imap=dovecot.new_user().settings, copy=False)
    sync.reaches("connected", "shop")
    send(desk, sync, "shop")
    assert_is_only_new_mail(user, sync, without_message_id(delivery_report()))


def test_an_old_mail_and_a_refused_recipient_do_not_count_for_a_report(desk, user, sync, relay):
    send(desk, sync)
    SentRecipient.objects.update(created=clock.now() - sent_records.LEAST_DAYS * clock.DAY - 1)
    queue_id = send(desk, sync)
    relay.script = in_turn("RCPT", None, "550 Not now")
    send(desk, sync, to=["bo@example.net", "ada@example.net"])
    assert reported(user, sync, without_message_id(delivery_report()))["queueId"] == queue_id


def test_a_complaint_gets_what_its_provider_has_removed_from_our_record(desk, user, sync):
    queue_id = send(desk, sync, to="ada@example.net")
    no_recipient = feedback_report(ID, "").replace(b"To: ada@example.net", b"To: redacted")
    for report in (no_recipient, without_message_id(feedback_report())):
        data = reported(user, sync, report)
        assert (data["queueId"], data["headers"]["messageId"]) == (queue_id, ID)
        assert data["arf"]["originalRcptTo"] == ["ada@example.net"]


def test_a_report_counts_in_junk_and_not_again_when_it_is_moved(desk, user, sync):
    uid = user.append(b"Message-ID: <r1@out.example.com>\r\n" + delivery_report(), "Junk")
    assert names_and_paths(sync.take(2)) == [("messageNew", "Junk"), ("messageBounce", None)]
    user.client.select_folder("Junk")
    user.client.move([uid], "INBOX")
    assert sorted(names_and_paths(sync.take(2))) == [("messageDeleted", "Junk"), ("messageNew", "INBOX")]
    assert Bounce.objects.count() == 1


@pytest.mark.parametrize(
    ("report", "folder"),
    [
        (delivery_report(), "Archive"),
        (feedback_report(), "Junk"),
        (delivery_report(ID, failure(action="delayed")), "INBOX"),
    ],
    ids=["archived", "complaint in junk", "delayed"],
)
def test_what_raises_no_further_event(desk, user, sync, report, folder):
    user.append(report, folder)
    assert names_and_paths(sync.take(1)) == [("messageNew", folder)]


def test_a_complaint_about_our_mail(desk, user, sync):
    queue_id = send(desk, sync)
    user.append(feedback_report())
    new, complaint = sync.take(2)
    assert (new["data"]["isComplaint"], complaint["event"]) == (True, "messageComplaint")
    assert (complaint["data"]["complaintMessage"], complaint["data"]["queueId"]) == (new["data"]["id"], queue_id)


@pytest.mark.parametrize("cause", ["age", "deletion"])
def test_the_records_go_with_age_or_with_their_account(desk, user, sync, cause):
    send(desk, sync)
    reported(user, sync, delivery_report())
    sync.stop()
    desk.advance(sent_records.LEAST_DAYS * clock.DAY - clock.HOUR)
    desk.schedule()
    assert (SentMessage.objects.count(), Bounce.objects.count()) == (1, 1)
    if cause == "age":
        desk.advance(2 * clock.HOUR)
        desk.schedule()
    else:
        desk.ok("DELETE", "/v1/account/desk")
    assert (SentMessage.objects.count(), Bounce.objects.count()) == (0, 0)
    assert not SentRecipient.objects.exists()


def suppressed(desk):
    listed = desk.get("/v1/account/desk/suppressions")["suppressions"]
    return [(one["recipient"], one["source"], one["reason"], one["queueId"]) for one in listed]


def test_a_hard_bounce_and_a_complaint_suppress_their_address_once_that_is_turned_on(desk, user, sync):
    queue_id = send(desk, sync, to=["ada@example.net", "Bo@example.net", "cy@example.net"])
    reported(user, sync, delivery_report(ID, failure("cy@example.net")))
    desk.configure(suppressBounces=True)
    reported(user, sync, delivery_report(ID, failure("bo@example.net")))
    reported(user, sync, feedback_report())
    assert suppressed(desk) == [
        ("ada@example.net", "complaint", "abuse", queue_id),
        ("bo@example.net", "bounce", REFUSAL, queue_id),
    ]


def test_a_forged_report_or_a_soft_bounce_suppresses_nobody(desk, user, sync):
    desk.configure(suppressBounces=True)
    send(desk, sync)
    desk.submit("desk", to="bo@example.net")
    desk.work("submit")
    sync.take()
    for report in (
        delivery_report("<guess@example.com>"),
        without_message_id(delivery_report()),
        delivery_report(ID, failure("bo@example.net")),  # who got another mail
        delivery_report(ID, failure(status="5.2.2")),
        feedback_report("<guess@example.com>"),
        without_message_id(feedback_report()),
        feedback_report(ID, "Original-Rcpt-To: <bo@example.net>\n"),
    ):
        assert reported(user, sync, report)["messageId" if b"delivery-status" in report else "arf"]
    assert suppressed(desk) == []
