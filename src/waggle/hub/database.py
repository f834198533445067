"""PostgreSQL and its migrations."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import psycopg
from psycopg.rows import DictRow, dict_row
from psycopg_pool import AsyncConnectionPool

from waggle.errors import Unavailable
from waggle.wire import one_line

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))
CONNECTIONS = 10
WAIT_S = 10
OPTIONS: dict[str, Any] = {
    "autocommit": True,
    "client_encoding": "utf8",
    "connect_timeout": WAIT_S,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
}

Connection = psycopg.AsyncConnection[DictRow]
_in_transaction: ContextVar[Connection | None] = ContextVar("in_transaction", default=None)


class Database:
    """Outside a transaction each statement commits by itself."""

    def __init__(self, url: str, connections: int = CONNECTIONS) -> None:
        self.url = url
        self.pool: AsyncConnectionPool[Connection] = AsyncConnectionPool(
            url,
            kwargs=OPTIONS | {"row_factory": dict_row},
            min_size=1,
            max_size=connections,
            timeout=WAIT_S,
            reconnect_timeout=2,  # It then starts afresh with the next request, instead of backing off for minutes.
            open=False,
        )

    async def rows(self, sql: str, *values: object, **named: object) -> list[DictRow]:
        async with self._connection() as connection:
            cursor = await connection.execute(sql, values or named)
            return await cursor.fetchall() if cursor.description else []

    async def row(self, sql: str, *values: object, **named: object) -> DictRow | None:
        return next(iter(await self.rows(sql, *values, **named)), None)

    async def value(self, sql: str, *values: object, **named: object) -> Any:
        row = await self.row(sql, *values, **named)
        return next(iter(row.values())) if row else None

    @asynccontextmanager
    async def transaction(self, team_id: str | None = None) -> AsyncIterator[None]:
        """All or nothing. Transactions that name the same team take turns."""
        async with self._connection() as connection, connection.transaction():
            token = _in_transaction.set(connection)
            try:
                if team_id:
                    await self.rows("SELECT FROM teams WHERE id = %s FOR NO KEY UPDATE", team_id)
                yield
            finally:
                _in_transaction.reset(token)

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[Connection]:
        if connection := _in_transaction.get():
            yield connection
        else:
            async with self.pool.connection() as connection:
                yield connection


def migrate(url: str) -> None:
    """Create the tables or bring them up to date. Hubs that start together take turns."""
    try:
        with psycopg.connect(url, **OPTIONS) as connection, connection.transaction():
            connection.execute("SELECT pg_advisory_xact_lock(0, 0)")
            connection.execute("CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY)")
            done = {name for (name,) in connection.execute("SELECT name FROM migrations")}
            if done - {each.stem for each in MIGRATIONS}:
                raise Unavailable("The database was written by a newer Waggle and is untouched; upgrade this hub.")
            for migration in (each for each in MIGRATIONS if each.stem not in done):
                connection.execute(migration.read_bytes())
                connection.execute("INSERT INTO migrations VALUES (%s)", [migration.stem])
    except psycopg.Error as error:
        raise Unavailable(
            f"The database cannot be used ({one_line(str(error), 300)}); give the hub an empty one that it owns."
        ) from None
