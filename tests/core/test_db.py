"""What Postroom makes sure of in each PostgreSQL session."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from django.db import connection, transaction

from core import db
from tests import services
from tests.peers.base import until

pytestmark = pytest.mark.skipif(not services.POSTGRES, reason="SQLite has no sessions")


@pytest.fixture
def server_default(app):
    alter = f"ALTER DATABASE {connection.settings_dict['NAME']}"

    def change(name, value):
        services.on_postgres(f"{alter} SET {name} = '{value}'")
        db.disconnect()

    yield change
    services.on_postgres(f"{alter} RESET ALL")
    db.disconnect()


@pytest.mark.parametrize(
    ("name", "default", "in_force"),
    [
        ("idle_in_transaction_session_timeout", "0", "10s"),
        ("idle_in_transaction_session_timeout", "1h", "10s"),
        ("idle_in_transaction_session_timeout", "3s", "3s"),
        ("synchronous_commit", "off", "on"),
        ("synchronous_commit", "remote_apply", "remote_apply"),
        ("default_transaction_isolation", "serializable", "read committed"),
    ],
)
def test_a_default_that_would_break_a_promise_is_overruled(server_default, name, default, in_force):
    server_default(name, default)
    assert db.query("SELECT current_setting(?)", [name]) == [(in_force,)]


def test_a_transaction_that_was_idle_too_long_counts_as_an_outage(server_default):
    server_default("idle_in_transaction_session_timeout", "100ms")
    with psycopg.connect(services.POSTGRES, autocommit=True) as other, pytest.raises(db.UNAVAILABLE):  # noqa: SIM117
        with transaction.atomic():
            session = [connection.connection.info.backend_pid]
            alive = "SELECT 1 FROM pg_stat_activity WHERE pid = %s"
            db.query("SELECT 1")
            until(lambda: not other.execute(alive, session).fetchall(), 10, "the session is ended")
            db.query("SELECT 1")


def test_a_brief_connection_is_closed_afterwards_and_an_open_one_is_kept(app):
    def is_open_afterwards():
        with db.brief_connection():
            db.query("SELECT 1")
        return connection.connection is not None

    with ThreadPoolExecutor(1) as other_thread:
        assert not other_thread.submit(is_open_afterwards).result()
    db.query("SELECT 1")
    assert is_open_afterwards()


def test_a_session_that_ends_before_a_cursor_is_closed_is_an_outage(app):
    cursor = connection.chunked_cursor()  # as `QuerySet.iterator` makes
    cursor.execute("SELECT 1")
    services.on_postgres("SELECT pg_terminate_backend(%s, 10000)", connection.connection.info.backend_pid)
    with pytest.raises(db.UNAVAILABLE):
        cursor.close()
    db.disconnect()
