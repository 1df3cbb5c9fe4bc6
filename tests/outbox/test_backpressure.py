"""New mail is refused while there is no room for it, and what was accepted still goes out."""

import shutil
from threading import Event
from types import SimpleNamespace

import pytest

from core import db
from core.clock import MINUTE, SECOND
from core.monitoring import doctor
from core.settings.env import MEGABYTE, env
from outbox.submit import backpressure
from queues.monitoring import notices
from tests.outbox.smtp_server.conftest import port  # noqa: F401
from tests.outbox.smtp_server.harness import MAIL, send

sqlite_only = pytest.mark.skipif(db.is_postgres(), reason="PostgreSQL's disk cannot be seen")


@pytest.fixture(autouse=True)
def limit_of_two(monkeypatch):
    monkeypatch.setattr(backpressure, "limits", backpressure.Limits())
    monkeypatch.setattr(env, "max_backlog", 2)


def fill(shop, **first):
    queue_id = shop.submit(**first)
    shop.submit(sendAt="2999-01-01T00:00:00Z")
    shop.advance(MINUTE)
    return queue_id


def leave_free(shop, monkeypatch, size):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=size))
    shop.advance(MINUTE)


def test_a_full_backlog_refuses_mail_until_some_has_gone_out(shop, relay):
    fill(shop)
    refused = shop.try_submit()
    assert (refused.status, refused.body["code"], refused.headers["Retry-After"]) == (503, "BacklogFull", "30")
    shop.work()
    assert len(relay.mails) == 1
    shop.advance(MINUTE)
    assert shop.try_submit().status == 200


def test_health_doctor_and_the_board_say_why(shop):
    fill(shop)
    [notice] = [notice for notice in notices.current() if notice.kind == "backlog-full"]
    assert "POSTROOM_MAX_BACKLOG" in notice.remedy
    assert notice.what in shop.get("/health")["problems"]
    assert ("intake", doctor.Finding("fail", notice.what, notice.remedy)) in list(doctor.run_checks())


def test_a_repeat_of_an_accepted_key_gets_its_first_reply(shop):
    queue_id = fill(shop, http_headers={"Idempotency-Key": "old"})
    assert shop.submit(http_headers={"Idempotency-Key": "old"}) == queue_id
    assert shop.try_submit(http_headers={"Idempotency-Key": "new"}).status == 503


def test_the_smtp_port_defers_all_but_a_repeat(shop, port):  # noqa: F811
    queue_id = fill(shop, http_headers={"Idempotency-Key": "old"})
    client = port.log_in()
    assert send(client).startswith("450 4.3.0 New mail is refused")
    assert queue_id in send(client, b"X-EE-Idempotency-Key: old\r\n" + MAIL)
    assert shop.counts() == {"waiting": 1, "delayed": 1}


def test_a_backlog_far_from_its_limit_is_seldom_counted(shop, monkeypatch):
    monkeypatch.setattr(env, "max_backlog", 5_000_000)
    monkeypatch.setattr(backpressure, "limits", backpressure.Limits())
    shop.submit()
    for minutes, counted in ((5, 0), (5, 2)):
        shop.advance(minutes * MINUTE)
        shop.submit()
        assert backpressure.limits._backlog == counted


def test_no_submit_waits_for_a_slow_count(shop, monkeypatch):
    fill(shop)
    monkeypatch.setattr(backpressure, "_SLOW_COUNT", 0)
    counts, count = Event(), backpressure.limits._count
    monkeypatch.setattr(backpressure.limits, "_count", lambda now: counts.wait(30) and count(now))
    assert shop.try_submit().status == 200
    counts.set()
    backpressure.limits.counter.join()
    shop.advance(SECOND)
    assert shop.try_submit().body["code"] == "BacklogFull"


def test_mail_is_not_refused_by_an_old_slow_count(shop, monkeypatch):
    fill(shop)
    assert shop.try_submit().status == 503
    monkeypatch.setattr(backpressure, "_SLOW_COUNT", 0)
    shop.work()
    shop.advance(MINUTE)
    assert shop.try_submit().status == 200


@sqlite_only
def test_a_disk_that_is_nearly_full_refuses_mail_until_there_is_room(shop, relay, monkeypatch):
    shop.submit()
    leave_free(shop, monkeypatch, 10 * MEGABYTE)
    assert shop.try_submit().body["code"] == "DiskFull"
    shop.work()
    assert len(relay.mails) == 1
    leave_free(shop, monkeypatch, env.min_free_disk)
    assert shop.try_submit().status == 200


@sqlite_only
def test_the_space_that_sent_mail_has_left_counts_as_free(shop, monkeypatch):
    shop.submit(text="line\n" * 500_000)
    shop.work()
    leave_free(shop, monkeypatch, env.min_free_disk - MEGABYTE)
    assert shop.try_submit().status == 200
