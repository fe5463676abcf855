"""Queries, run so that they can't change the database."""

import copy
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from reportgen.data.database_url import DatabaseUrl
from reportgen.data.database_url import is_url as is_url
from reportgen.data.files import Content
from reportgen.data.limits import check_shape
from reportgen.data.raw import RawTable, from_objects, numbered
from reportgen.data.sql_text import checked, with_strict_names
from reportgen.errors import Phrase, ReportgenError
from reportgen.results import Source
from reportgen.settings import Settings

FETCHED_ROWS = 20_000


def read_sqlite(content: Content, settings: Settings) -> RawTable:
    if not isinstance(content.data, Path):
        raise ReportgenError("sqlite-not-a-file")
    # The file's bytes say nothing of which rows a query picks, so the values are fingerprinted instead.
    return _query_sqlite(content.data, settings.query, replace(content.source, sha256=""))


def read_url(location: str, settings: Settings) -> RawTable:
    url = DatabaseUrl.parse(location)
    source = Source(url.database, "sql", url.shown)
    try:
        if url.expanded.lower().startswith(("http://", "https://", "ftp://", "s3://", "file://")):
            raise ReportgenError("file-url")
        if file := url.sqlite_file:
            return _query_sqlite(file, settings.query, replace(source, format="sqlite"))
        return _query_server(url, settings.query, source)
    except ReportgenError as error:
        failure = _scrubbed(error, url)
    except Exception as error:  # each driver has exceptions of its own, and any of them may quote the URL
        failure = _failure(source, url.scrub(str(getattr(error, "orig", error))))
    raise failure  # outside the handler, so that no exception is chained to it


def _scrubbed(value: Any, url: DatabaseUrl) -> Any:
    """An error or its parameter, without the URL's secrets. A copy of an error has no traceback or cause."""
    if isinstance(value, Phrase):
        clean = copy.copy(value)
        clean.params = {name: _scrubbed(item, url) for name, item in value.params.items()}
        return clean
    if isinstance(value, list):
        return [_scrubbed(item, url) for item in value]
    return url.scrub(value) if isinstance(value, str) else value


def _failure(source: Source, detail: str) -> ReportgenError:
    return ReportgenError("query-failed", name=source.name, detail=detail.strip().partition("\n")[0].rstrip("."))


def _query_sqlite(path: Path, query: str | None, source: Source) -> RawTable:
    import sqlite3

    try:
        with closing(sqlite3.connect(read_only_uri(path.resolve()), uri=True)) as connection:
            statement = checked(query, "sqlite") if query else _whole_table(connection, source.name)
            connection.execute(f"EXPLAIN {with_strict_names(statement)}")  # compiled, and not run
            cursor = connection.execute(statement)
            return _fetched([column[0] for column in cursor.description], cursor, source)
    except sqlite3.Error as error:
        unknown = str(error).removeprefix("no such column: ")
        if f'"{unknown}"' in (query or ""):
            raise ReportgenError("quoted-column-unknown", name=source.name, column=unknown) from None
        raise _failure(source, str(error)) from None


def read_only_uri(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so the server of a network drive goes in its path: file:////server/share."""
    return re.sub("^file://(?!/)", "file:////", path.as_uri()) + "?mode=ro"


def _whole_table(connection: Any, name: str) -> str:
    listing = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite_%' ORDER BY 1"
    tables = [row[0] for row in connection.execute(listing)]
    if not tables:
        raise ReportgenError("database-without-tables", name=name)
    if len(tables) > 1:
        raise ReportgenError("database-many-tables", name=name, tables=tables[:12])
    escaped = tables[0].replace('"', '""')
    return f'SELECT * FROM "{escaped}"'


def _query_server(url: DatabaseUrl, query: str | None, source: Source) -> RawTable:
    if not query:
        raise ReportgenError("query-needed")
    statement = checked(query, dialect=re.split("[+:]", url.expanded)[0])
    try:
        import sqlalchemy
    except ImportError:
        raise ReportgenError("needs-sqlalchemy") from None
    try:
        address = re.sub("^postgres://", "postgresql://", url.expanded)
        engine = sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool)
    except ImportError as error:
        raise ReportgenError("driver-missing", driver=error.name) from None
    options: dict[str, Any] = {"no_parameters": True, "stream_results": True}
    if engine.dialect.name == "postgresql":
        options["postgresql_readonly"] = True
    with engine.connect() as connection:  # never committed, so it is rolled back
        result = connection.execution_options(**options).exec_driver_sql(statement)
        return _fetched(list(result.keys()), result, source)


def _fetched(names: Sequence[str], cursor: Any, source: Source) -> RawTable:
    values: list[list[Any]] = [[] for _ in names]
    count = 0
    while rows := cursor.fetchmany(FETCHED_ROWS):
        count += len(rows)
        check_shape(count, len(names))
        for column, cells in zip(values, zip(*rows, strict=True), strict=True):
            column.extend(cells)
    if not count:
        raise ReportgenError("query-no-rows", name=source.name)
    return RawTable(list(names), (from_objects(values.pop(0)) for _ in names), numbered(count), source)
