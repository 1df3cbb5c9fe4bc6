"""Prepared statements on PostgreSQL, for the threads that run the same few statements for every message.

Parsing and planning those takes the server longer than running them, and psycopg's cursor takes twice as long as a call
to libpq. psycopg still converts the values. A plan that was made for a nearly empty table may be very slow for a full
one, and a queue's table can fill within seconds, so no plan is kept for long.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from psycopg import Connection, OperationalError, errors, pq
from psycopg.adapt import PyFormat, Transformer

PLAN_SECONDS = 2
#: A statement has a variant for each number of rows, and for each pattern of NULLs.
MOST_PREPARED = 500

_SUCCESS = (pq.ExecStatus.COMMAND_OK, pq.ExecStatus.TUPLES_OK)
#: Never used twice, since a connection may still have statements that could not be dropped.
_numbers = count()


@dataclass(slots=True)
class Result:
    """The part of a cursor that `core.db` reads."""

    rows: list[Any]
    rowcount: int

    def fetchall(self) -> list[Any]:
        return self.rows


def numbered(sql: str) -> str:
    """With `$1`, `$2` and so on in place of each `?`."""
    return sql.replace("%", "%%").replace("?", "$%d") % tuple(range(1, sql.count("?") + 1))


class Statements:
    """Those of one connection."""

    def __init__(self, connection: Connection[Any]) -> None:
        self.connection = connection
        self._transformer = Transformer(connection)
        self._names: dict[tuple[str, Any], bytes] = {}
        self._planned_at = time.monotonic()

    def expire(self) -> None:
        """Drop old plans, and the statements if there are too many. Not inside a transaction."""
        if len(self._names) > MOST_PREPARED:
            self.drop()
        elif time.monotonic() - self._planned_at > PLAN_SECONDS:
            self._checked(self.connection.pgconn.exec_(b"DISCARD PLANS"))
            self._planned_at = time.monotonic()

    def drop(self) -> None:
        self._names.clear()
        self._checked(self.connection.pgconn.exec_(b"DEALLOCATE ALL"))

    def run(self, sql: str, parameters: Sequence[Any]) -> Result:
        libpq, transformer = self.connection.pgconn, self._transformer
        if not self.connection.autocommit and libpq.transaction_status == pq.TransactionStatus.IDLE:
            self._checked(libpq.exec_(b"BEGIN"))  # psycopg leaves that to a transaction's first statement
        values: Any = transformer.dump_sequence(parameters, [PyFormat.AUTO] * len(parameters))
        name = self._names.get((sql, transformer.types)) or self._prepare(sql, transformer.types)
        result = self._checked(libpq.exec_prepared(name, values, transformer.formats, pq.Format.BINARY))
        if not result.ntuples:
            return Result([], result.command_tuples or 0)
        transformer.set_pgresult(result)
        rows = transformer.load_rows(0, result.ntuples, tuple)
        transformer.set_pgresult(None)  # it may hold a large message
        return Result(rows, len(rows))

    def _prepare(self, sql: str, types: tuple[int, ...] | None) -> bytes:
        name = f"postroom_{next(_numbers)}".encode()
        self._checked(self.connection.pgconn.prepare(name, numbered(sql).encode(), types))
        self._names[sql, types] = name
        return name

    def _checked(self, result: pq.abc.PGresult) -> pq.abc.PGresult:
        if result.status in _SUCCESS:
            return result
        # An error with no SQLSTATE is libpq's own. It may report a failed write before it marks the connection broken.
        if self.connection.broken or not result.error_field(pq.DiagnosticField.SQLSTATE):
            raise OperationalError(result.get_error_message())
        raise errors.error_from_result(result)
