"""On a thread that reuses plans, statements give what they give on any other."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import DataError, IntegrityError, connection, transaction
from psycopg import pq

from core import db
from core.db import prepared
from tests import services

pytestmark = pytest.mark.skipif(not services.POSTGRES, reason="SQLite's driver prepares statements itself")

ADD = "INSERT INTO queues_pausedgroup (id) VALUES (?)"


@pytest.fixture
def reusing(app):
    db.disconnect()
    db.reuse_plans()
    yield
    db.disconnect()


def prepared_statements():
    return dict(db.query("SELECT statement, generic_plans + custom_plans FROM pg_prepared_statements"))


def test_values_and_counts_are_the_same(reusing):
    values = ["Zoë 100% ?", None, True, 1, 2**40, 0.5, b"\0\xff", ""]
    sql = f"SELECT *, '100%' FROM (VALUES {db.marks(values)}) AS given"
    with ThreadPoolExecutor(1) as other:
        usual = other.submit(db.brief_connection()(db.query), sql, values).result()
    assert db.query(sql, values) == db.query(sql, values) == usual == [(*values, "100%")]
    assert [db.execute(ADD, [name]) for name in "ab"] == [1, 1]
    assert prepared_statements()[prepared.numbered(ADD)] == 2
    assert db.query("SELECT id FROM queues_pausedgroup WHERE id = ?", ["c"]) == []
    assert db.execute("DELETE FROM queues_pausedgroup") == 2


def test_an_error_has_django_s_class_and_rolls_the_transaction_back(reusing):
    with pytest.raises(IntegrityError), transaction.atomic():
        db.execute(ADD, ["a"])
        db.execute(ADD, ["a"])
    with pytest.raises(DataError):
        db.execute(ADD, ["cut\0short"])
    assert db.query("SELECT id FROM queues_pausedgroup") == []


def test_a_lost_session_is_an_outage_and_the_next_one_prepares_anew(reusing):
    db.execute(ADD, ["a"])
    services.on_postgres(f"SELECT pg_terminate_backend({connection.connection.info.backend_pid}, 10000)")
    for _ in range(2):
        with pytest.raises(db.UNAVAILABLE):
            db.execute(ADD, ["b"])
    db.disconnect()
    db.reuse_plans()
    assert db.execute(ADD, ["b"]) == prepared_statements()[prepared.numbered(ADD)] == 1


def test_an_error_of_libpq_s_own_is_an_outage_before_the_connection_counts_as_broken(reusing):
    driver = connection.connection
    failed_write = driver.pgconn.make_empty_result(pq.ExecStatus.FATAL_ERROR)
    assert not driver.broken
    with pytest.raises(db.UNAVAILABLE), connection.wrap_database_errors:
        prepared.Statements(driver)._checked(failed_write)


def test_statements_do_not_pile_up(reusing, monkeypatch):
    monkeypatch.setattr(prepared, "MOST_PREPARED", 5)
    for number in range(20):
        db.reuse_plans()
        assert db.query(f"SELECT {number}") == [(number,)]
    assert len(prepared_statements()) <= 7


def test_a_plan_for_a_small_table_is_not_kept_once_that_has_grown(reusing, monkeypatch):
    def expected_rows():
        [([explained],)] = db.query("EXPLAIN (FORMAT JSON) EXECUTE everything")
        return explained["Plan"]["Plan Rows"]

    db.execute("CREATE TEMPORARY TABLE growing AS SELECT 1 AS number")
    db.execute("PREPARE everything AS SELECT * FROM growing")
    before = expected_rows()
    db.execute("INSERT INTO growing SELECT generate_series(1, 50000)")
    assert expected_rows() == before
    monkeypatch.setattr(prepared, "PLAN_SECONDS", 0)
    db.reuse_plans()
    assert expected_rows() > 10 * before


def test_a_long_task_leaves_no_statement_on_its_connection(app):
    db.disconnect()
    for name in "ab":
        with pytest.raises(IntegrityError), db.reusing_plans():
            db.execute(ADD, [name])
            assert prepared_statements()[prepared.numbered(ADD)] == 1
            db.execute(ADD, [name])
        assert prepared_statements() == {}


def test_a_long_task_that_fails_inside_a_transaction_does_not_break_the_next(app):
    db.disconnect()
    with pytest.raises(IntegrityError), transaction.atomic(), db.reusing_plans():
        db.execute(ADD, ["a"])
        db.execute(ADD, ["a"])
    with db.reusing_plans():
        assert db.execute(ADD, ["a"]) == 1
    assert prepared_statements() == {}


def test_the_tables_that_every_mail_goes_through_have_no_index_for_like(app):
    tables = {table for (table,) in db.query("SELECT tablename FROM pg_indexes WHERE indexdef LIKE '%pattern_ops%'")}
    assert "core_token" in tables
    assert tables.isdisjoint(
        ["queues_job", "outbox_message", "outbox_delivery", "webhooks_loggedevent", "campaigns_batchmail"]
    )
