"""The text index may only make a search quicker: it must find what a scan finds."""

import random
import threading

import pytest
from django.db import connection, transaction
from django.db.models import Q

from core import clock, db
from core.db import search
from outbox.models import Delivery
from queues import queries, transitions
from queues.jobs import Fail
from queues.log import resend
from queues.models import Job
from queues.registry import QUEUES
from queues.text_index import lookup, spans, upkeep
from queues.text_index.models import TextBlock, TextChange
from tests.peers.smtp import in_turn
from webhooks.models import LoggedEvent

only_postgres = pytest.mark.skipif(not db.is_postgres(), reason="SQLite has one writer, and no sequence")


@pytest.fixture(autouse=True)
def small_blocks(app, monkeypatch):
    monkeypatch.setattr(upkeep, "MOST_ROWS", 4)
    yield
    lose_the_watermark()


def lose_the_watermark():
    if db.is_postgres():
        db.execute("ALTER SEQUENCE queues_text_watermark RESTART")


def add(lab, texts):
    for job_id, text in texts.items():
        lab.add(job_id, search=text)
        lab.app.advance(10)


@pytest.fixture
def indexed(lab):
    add(lab, {f"j{n:02}": f"parcel number{n:02}" for n in range(20)})
    index()
    return lab


def index():
    upkeep.Upkeep().catch_up(clock.now())


def found(query, **filters):
    return {job.id for job in queries.matching(None, query=query, **filters)}


def read_for(text):
    """The jobs that a search for the text has to read."""
    return set(lookup.matching_ids(Job, [text], Q(), {}))


def test_a_search_reads_only_the_newest_rows_and_the_blocks_that_may_have_its_text(indexed):
    newest = read_for("zeppelin")
    assert "j19" in newest and len(newest) <= upkeep.MOST_ROWS
    assert found("zeppelin") == set()
    assert found("NUMBER03") == found("number03", state="waiting", account="") == {"j03"}
    assert found("number03", state="failed") == found("number03", account="other") == set()
    assert found("number19") == {"j19"}


def test_a_block_with_very_much_text_gets_no_filter_and_is_always_read(lab, monkeypatch):
    monkeypatch.setattr(upkeep, "MOST_CHARACTERS", 100)
    add(lab, {f"j{n:02}": f"parcel number{n:02}" + " long" * 30 * (n == 5) for n in range(20)})
    index()
    assert "j05" in read_for("zeppelin") and "j12" not in read_for("zeppelin")
    assert found("long") == found("number05") == {"j05"}


def test_it_finds_what_a_scan_finds(lab):
    dice = random.Random(18)
    words = [
        "Straße",
        "İzmir",
        "ıslak",
        "ΟΔΟΣ",
        "Übung",
        "50%_off",
        "a@müller.example",
        "<7@b.example>",
        "日本語",
        "kiln",
    ]
    texts = {f"j{n}": dice.choice([" ", "\xa0", " \n"]).join(dice.sample(words, 2)) + f" n{n} " for n in range(40)}
    add(lab, texts)
    for job in lab.claim(20):
        lab.finish(job, Fail("EBAD", dice.choice(words) + "\tRefused"))
        lab.app.advance(dice.randrange(3))
    index()
    assert TextBlock.objects.count() > 8
    sources, hits = [*texts.values(), *(f"{word} refused" for word in words)], 0
    for _ in range(100):
        text, start = dice.choice(sources), dice.randrange(4)
        query = dice.choice([str, str.upper, str.lower])(text[start : start + dice.randrange(3, 20)]).strip() or "x"
        scanned = {job.id for job in search.narrow(Job, query, search.no_index)}
        assert found(query) == scanned, query
        hits += bool(scanned)
    assert hits > 50


@pytest.mark.parametrize("column", ["search", "failed_reason"])
def test_text_that_changes_within_a_block_is_found_at_once_and_is_then_indexed(indexed, column):
    transitions.rewrite("j03", {column: "zeppelin"})
    assert found("zeppelin") == {"j03"}
    index()
    assert found("zeppelin") == {"j03"}
    assert not TextChange.objects.exists() and "j03" not in read_for("airship hangar")


def test_a_row_that_moves_into_a_block_is_found(indexed):
    add(indexed, {"late": "zeppelin"})
    transitions.rewrite("late", {"run_at": indexed.job("j03").run_at})
    assert found("zeppelin") == {"late"}


@pytest.mark.parametrize("model", [Job, Delivery, LoggedEvent])
def test_a_row_that_is_written_late_is_found(shop, model):
    shop.configure(queueKeep=100)
    for _ in range(6):
        shop.submit()
        shop.work()
        shop.advance(10)
    index()
    assert TextBlock.objects.filter(source=model._meta.db_table, size__gt=0).exists()
    row = model.objects.earliest("ended")
    row.id, row.search = "late", "zeppelin"
    row.save(force_insert=True)
    assert [row.id for row in search.narrow(model, "zeppelin", lookup.matching_ids)] == ["late"]


def test_usual_work_on_indexed_jobs_writes_nothing_to_the_index(shop, relay):
    relay.script = in_turn("RCPT", "451 Later", "550 No")
    for _ in range(8):
        shop.submit()
        shop.advance(10)
    index()
    assert TextBlock.objects.exists()
    shop.run_until_idle()
    assert resend.retry_ids("submit", resend.matching_ids("submit"), "test").retried
    shop.run_until_idle()
    assert not TextChange.objects.exists()


def test_an_erased_address_leaves_the_filters(shop):
    for to in ("ada.lovelace@example.net", *["bob@example.org"] * 8):
        shop.submit(to=to)
        shop.work()
        shop.advance(10)
    index()
    newest = set(lookup.matching_ids(Delivery, ["zeppelin hangar"], Q(), {}))
    assert set(lookup.matching_ids(Delivery, ["ada.lovelace"], Q(), {}) or ["all"]) != newest
    shop.ok("POST", "/v1/erase", {"address": "ada.lovelace@example.net"})
    index()
    assert set(lookup.matching_ids(Delivery, ["ada.lovelace"], Q(), {})) <= newest


def test_blocks_go_with_their_rows(indexed):
    Job.objects.filter(id="j03").delete()
    index()
    assert "j02" not in read_for("parcel number03") and found("number02") == {"j02"}
    Job.objects.all().delete()
    index()
    assert not TextBlock.objects.exists()


def test_too_many_rows_in_one_millisecond_are_read(indexed):
    indexed.add(*"abcdef", search="zeppelin")
    add(indexed, {f"k{n}": "other" for n in range(10)})
    index()
    assert found("zeppelin") == set("abcdef") <= read_for("airship hangar")


def test_common_text_is_left_to_a_scan(indexed, monkeypatch):
    monkeypatch.setattr(lookup, "MOST_IDS", 0)
    assert found("number03") == {"j03"}
    assert len(found("parcel")) == len(found("n")) == 20


def test_jobs_of_a_queue_that_is_not_declared_are_indexed_too(lab):
    add(lab, {f"j{n:02}": f"number{n:02}" for n in range(10)})
    Job.objects.filter(id="j01").update(queue="retired")
    index()
    assert "retired" not in QUEUES and found("number01") == {"j01"}


def test_the_scheduler_indexes_rows_once_they_are_old_enough(lab, monkeypatch):
    monkeypatch.setattr(upkeep, "_TURN_SECONDS", 60)
    add(lab, {f"j{n}": "parcel" for n in range(10)})
    lab.app.advance(clock.MINUTE)
    lab.app.schedule()
    assert not TextBlock.objects.exists()
    lab.app.advance(upkeep.MIN_AGE)
    lab.app.schedule()
    assert "j0" not in read_for("zeppelin")


def test_a_write_while_its_block_is_being_made_is_found(lab, monkeypatch):
    add(lab, {f"j{n}": "parcel" for n in range(10)})
    make = upkeep.bloom.make

    def write_and_make(texts):
        transitions.rewrite("j0", {"search": "zeppelin"})
        return make(texts)

    monkeypatch.setattr(upkeep.bloom, "make", write_and_make)
    index()
    assert found("zeppelin") == {"j0"}


@only_postgres
def test_no_block_is_made_while_an_earlier_write_is_uncommitted(lab):
    add(lab, {f"j{n}": "parcel" for n in range(10)})
    written, tried = threading.Event(), threading.Event()

    def write():
        with transaction.atomic():
            transitions.rewrite("j0", {"search": "zeppelin"})
            written.set()
            tried.wait(10)
        connection.close()

    writer = threading.Thread(target=write)
    writer.start()
    written.wait(10)
    index()
    tried.set()
    writer.join()
    assert found("zeppelin") == {"j0"}


@only_postgres
def test_blocks_that_were_copied_without_their_watermark_are_void(indexed):
    lose_the_watermark()
    transitions.rewrite("j03", {"search": "zeppelin"})
    assert found("zeppelin") == {"j03"}
    index()
    assert found("zeppelin") == {"j03"}


def test_gaps_allow_for_blocks_that_overlap():
    assert list(spans.gaps([(5, 7), (1, 9), (9, 10), (12, 13)])) == [(spans.EARLIEST, 1), (10, 12), (13, spans.LATEST)]
