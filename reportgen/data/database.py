"""Queries, run so that they can't change the database."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from reportgen.data.database_url import VARIABLE, DatabaseUrl
from reportgen.data.files import Content
from reportgen.data.limits import check_shape
from reportgen.data.raw import RawTable, from_objects, numbered
from reportgen.errors import ReportgenError
from reportgen.results import Source
from reportgen.settings import Settings

FETCHED_ROWS = 20_000

_SCHEME = re.compile(r"[A-Za-z][\w+]+://")
_SQLITE = re.compile(r"sqlite(?:\+pysqlite)?:///([^?]*).*")
_NOT_CODE = re.compile(r"--[^\n]*|/\*.*?\*/|'[^']*'|\"[^\"]*\"|`[^`]*`", re.DOTALL)


def is_url(location: str) -> bool:
    return bool(_SCHEME.match(location) or VARIABLE.match(location))


def read_sqlite(content: Content, settings: Settings) -> RawTable:
    if not isinstance(content.data, Path):
        raise ReportgenError("A SQLite database must be a file of its own: unpack or save it first.")
    # The file's bytes say nothing of which rows a query picks, so the values are fingerprinted instead.
    return _query_sqlite(content.data, settings.query, replace(content.source, sha256=""))


def read_url(location: str, settings: Settings) -> RawTable:
    url = DatabaseUrl.parse(location)
    source = Source(url.database, "sql", url.shown)
    try:
        if url.expanded.lower().startswith(("http://", "https://", "ftp://", "s3://", "file://")):
            raise ReportgenError("Files are not fetched from a URL. Download the file and give its path.")
        if file := _SQLITE.fullmatch(url.expanded):
            return _query_sqlite(Path(unquote(file[1])), settings.query, replace(source, format="sqlite"))
        return _query_server(url, settings.query, source)
    except ReportgenError as error:
        message = url.scrub(str(error))
    except Exception as error:  # each driver has exceptions of its own, and any of them may quote the URL
        message = _failure(source, url.scrub(str(getattr(error, "orig", error))))
    raise ReportgenError(message)  # outside the handler, so that no exception is chained to it


def _failure(source: Source, detail: str) -> str:
    first_line = detail.strip().partition("\n")[0].rstrip(".")
    return f"The query on {source.name} failed: {first_line}."


def _checked(query: str) -> str:
    code = _NOT_CODE.sub(" ", query).strip().rstrip("; \n")
    if not re.match(r"(?i)[\s(]*(select|with|values|table)\b", code) or ";" in code:
        raise ReportgenError("--query must be a single SELECT statement.")
    return query


def _query_sqlite(path: Path, query: str | None, source: Source) -> RawTable:
    import sqlite3

    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            cursor = connection.execute(_checked(query) if query else _whole_table(connection, source.name))
            return _fetched([column[0] for column in cursor.description], cursor, source)
    except sqlite3.Error as error:
        raise ReportgenError(_failure(source, str(error))) from None


def _whole_table(connection: Any, name: str) -> str:
    listing = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite_%' ORDER BY 1"
    tables = [row[0] for row in connection.execute(listing)]
    if len(tables) != 1:
        held = f"the tables {', '.join(map(repr, tables[:12]))}" if tables else "no tables"
        raise ReportgenError(f'{name} holds {held}. Choose the rows with --query "SELECT * FROM ...".')
    escaped = tables[0].replace('"', '""')
    return f'SELECT * FROM "{escaped}"'


def _query_server(url: DatabaseUrl, query: str | None, source: Source) -> RawTable:
    if not query:
        raise ReportgenError('A database needs a query: give --query "SELECT ...".')
    statement = _checked(query)
    try:
        import sqlalchemy
    except ImportError:
        raise ReportgenError("Reading from a database needs SQLAlchemy: pip install sqlalchemy.") from None
    try:
        address = re.sub("^postgres://", "postgresql://", url.expanded)
        engine = sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool)
    except ImportError as error:
        raise ReportgenError(f"The driver for this database, {error.name}, is not installed.") from None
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
        raise ReportgenError(f"The query on {source.name} returned no rows.")
    return RawTable(list(names), (from_objects(values.pop(0)) for _ in names), numbered(count), source)
