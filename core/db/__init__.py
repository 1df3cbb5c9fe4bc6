"""Plain SQL for the hot paths, on Django's own connection and inside its transactions.

Accepting, claiming and finishing a job through the ORM costs several times the work itself.
Statements are written once, with `?` for parameters, and run on both databases.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, Error, InterfaceError, InternalError, OperationalError, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.db.backends.utils import CursorWrapper
from django.dispatch import receiver

from core import clock
from core.db.sqlite.base import retry_while_busy

if TYPE_CHECKING:
    from core.db.prepared import Statements

T = TypeVar("T")

#: The database is unreachable, full or locked; the statement itself is valid. PostgreSQL raises InternalError when it
#: ends an idle transaction, and when a standby refuses a write.
UNAVAILABLE = (OperationalError, InterfaceError, InternalError)

#: PostgreSQL ends the session of a process that is frozen inside a transaction, and so frees its locks.
#: Workers that wait for those locks renew no leases meanwhile, so this must stay well under a lease.
LONGEST_IDLE_TRANSACTION = 10 * clock.SECOND

#: Every session holds this advisory lock, shared (see `core.db.in_use`).
IN_USE_LOCK = 0x75736564

# Settings that durability and locking depend on, whatever the server's defaults. A stricter one is kept. Sequential
# scans are off because a queue's table can be analysed when nearly empty and be huge a minute later. JIT is off because
# the cost penalty on an unavoidable scan would trigger it.
_SESSION_SETTINGS = f"""
    SELECT set_config(name, wanted, false) FROM pg_settings JOIN (VALUES
        ('default_transaction_isolation', 'read committed'),
        ('enable_seqscan', 'off'),
        ('jit', 'off'),
        ('synchronous_commit', 'on'),
        ('idle_in_transaction_session_timeout', '{LONGEST_IDLE_TRANSACTION}')
    ) AS rules (name, wanted) USING (name)
    WHERE CASE name
        WHEN 'synchronous_commit' THEN setting = 'off'
        WHEN 'idle_in_transaction_session_timeout' THEN setting::int NOT BETWEEN 1 AND wanted::int
        ELSE TRUE
    END"""

_MAX_PARAMETERS = 30_000
_TRIM_BATCH = 10_000
_FOLLOW_SECONDS = 4

# Django's own store looks for an event loop at every access, which costs 3% of a message's CPU time. Postroom never
# uses the database inside one.
vars(connections)["_connections"] = threading.local()


class _ThreadState(threading.local):
    statements: "Statements | None" = None


_thread = _ThreadState()
_followed_at = -math.inf
_brief_connections = threading.Semaphore(8)


@cache
def is_postgres() -> bool:
    return "postgresql" in str(settings.DATABASES[DEFAULT_DB_ALIAS]["ENGINE"])


@receiver(connection_created)
def _apply_session_settings(connection: BaseDatabaseWrapper, **_: object) -> None:
    # Not among the connection's options: PgBouncer refuses those, and any in DATABASE_URL would replace ours.
    if is_postgres():
        with connection.wrap_database_errors:
            connection.connection.execute(f"{_SESSION_SETTINGS}; SELECT pg_advisory_lock_shared({IN_USE_LOCK})")


@receiver(connection_created)
def _translate_errors_of_closing(**_: object) -> None:
    # Closing the cursor of a `QuerySet.iterator` is a statement on PostgreSQL. Django would let the driver's own error
    # out of it, which is not among `UNAVAILABLE`.
    if is_postgres():
        CursorWrapper.WRAP_ERROR_ATTRS |= {"close"}


def _cursor(sql: str, parameters: Sequence[Any]) -> Any:
    if not is_postgres():
        return retry_while_busy(_driver().execute, sql, parameters)
    driver, statements = _driver(), _thread.statements
    if statements and statements.connection is driver:
        return statements.run(sql, parameters)
    from psycopg import RawCursor

    from core.db.prepared import numbered

    # With `%s`, psycopg parses a statement of over 50 parameters anew each time.
    return RawCursor(driver).execute(numbered(sql), parameters, binary=True)


def reuse_plans() -> None:
    """Have this thread's statements prepared (see `core.db.prepared`). Call it before each of its transactions.

    SQLite's driver does so by itself.
    """
    if not is_postgres():
        return
    driver = _driver()
    if _thread.statements is None or _thread.statements.connection is not driver:
        from core.db.prepared import Statements

        _thread.statements = Statements(driver)
    try:
        _thread.statements.expire()
    except Exception:
        _raise_as_django_error()


@contextmanager
def reusing_plans() -> Iterator[None]:
    """Limits `reuse_plans` to one long task, on a thread that may give its connection to another afterwards."""
    if _thread.statements and _thread.statements.connection is _driver():
        yield
        return
    try:
        reuse_plans()
        yield
    finally:
        statements, _thread.statements = _thread.statements, None
        if statements:
            with suppress(Error), connections[DEFAULT_DB_ALIAS].wrap_database_errors:
                statements.drop()


def _driver() -> Any:
    wrapper = connections[DEFAULT_DB_ALIAS]
    if wrapper.connection is None:
        wrapper.ensure_connection()
    return wrapper.connection


def query(sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
    try:
        rows: list[Any] = _cursor(sql, parameters).fetchall()
    except Exception:
        _raise_as_django_error()
    return rows


def execute(sql: str, parameters: Sequence[Any] = ()) -> int:
    """Run a statement, and return how many rows it changed."""
    try:
        changed: int = _cursor(sql, parameters).rowcount
    except Exception:
        _raise_as_django_error()
    return changed


def _raise_as_django_error() -> NoReturn:
    """Called only after an error, because finding the thread's connection costs as much as a small statement."""
    with connections[DEFAULT_DB_ALIAS].wrap_database_errors:
        raise


def insert(into: str, rows: Sequence[Sequence[Any]], on_conflict: str = "") -> None:
    """Insert rows into `table (columns)`, in as few statements as possible."""
    if not rows:
        return
    per_statement = _MAX_PARAMETERS // len(rows[0])
    for start in range(0, len(rows), per_statement):
        batch = rows[start : start + per_statement]
        values = ",".join([marks(batch[0])] * len(batch))
        execute(f"INSERT INTO {into} VALUES {values} {on_conflict}", [*chain.from_iterable(batch)])


def trim(table: str, column: str, before: int) -> None:
    """Delete a batch of the rows whose time in `column` is earlier than `before`."""
    old = f"FROM {table} WHERE {column} < ? LIMIT {_TRIM_BATCH}{locked(skip=True)}"
    # An ARRAY is computed once. PostgreSQL may run an IN's subquery anew for each row of the table.
    chosen = f"ctid = ANY (ARRAY (SELECT ctid {old}))" if is_postgres() else f"rowid IN (SELECT rowid {old})"
    execute(f"DELETE FROM {table} WHERE {chosen}", [before])


def marks(values: Sequence[Any]) -> str:
    """`(?,?,?)`, with a placeholder for each value."""
    return f"({','.join('?' * len(values))})"


def locked(*, skip: bool = False) -> str:
    """The clause that locks selected rows. On SQLite a transaction holds the whole database already."""
    if not is_postgres():
        return ""
    return " FOR UPDATE SKIP LOCKED" if skip else " FOR UPDATE"


def limited(rows: int | None) -> str:
    return "" if rows is None else f" LIMIT {rows:d}"


def disconnect() -> None:
    """Drop this thread's connection, if it has one. The next statement opens another."""
    wrapper = connections[DEFAULT_DB_ALIAS]
    with suppress(*UNAVAILABLE):
        wrapper.close()


@contextmanager
def brief_connection() -> Iterator[None]:
    """For a few statements on one of hundreds of threads that otherwise wait for the network.

    Only a few such threads are connected at a time, and each disconnects afterwards, or they would use up PostgreSQL's
    connections. A thread that has a connection already keeps it. It works as a decorator, and does not nest.
    """
    if connections[DEFAULT_DB_ALIAS].connection is not None:
        yield
        return
    with _brief_connections:
        try:
            yield
        finally:
            disconnect()


def reconnecting(work: Callable[[], T]) -> T:
    """Call `work`, which must be idempotent. If the connection has been lost, reconnect and retry once."""
    try:
        return work()
    except UNAVAILABLE:
        disconnect()
        return work()


def follow_clock() -> None:
    """Synchronise the clock with PostgreSQL's, at most every few seconds. SQLite has one machine, and needs none."""
    global _followed_at
    if is_postgres() and time.monotonic() - _followed_at > _FOLLOW_SECONDS:
        _driver()  # connecting is not part of the round trip
        clock.follow(lambda: query("SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint")[0][0])
        _followed_at = time.monotonic()
