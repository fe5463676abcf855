import os
import socket
import sqlite3
import traceback
import uuid
from contextlib import closing

import pytest
import sqlalchemy

from reportgen.data.database_url import DatabaseUrl
from reportgen.data.reading import read_table
from reportgen.data.sql_text import checked
from reportgen.errors import ReportgenError
from reportgen.settings import Settings
from tests.data.views import cells

POSTGRES = os.environ.get("REPORTGEN_TEST_POSTGRES")
SECRET = "s3cr@t/w#rd"


def query(source, sql):
    return read_table(source, Settings(query=sql))


@pytest.fixture
def shop(tmp_path):
    path = tmp_path / "my shop #1.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            "CREATE TABLE sales (x, g); INSERT INTO sales VALUES (1.5, 'a;b'), (NULL, 'c'), (2, 'c')"
        )
    return path


def test_sqlite_by_path_and_by_url(shop, monkeypatch):
    monkeypatch.setenv("SHOP", str(shop))
    assert cells(query(shop, None)) == {"x": [1.5, None, 2], "g": ["a;b", "c", "c"]}
    table = query("sqlite:///${SHOP}", "-- one row\nSELECT x FROM sales WHERE g = 'a;b';")
    assert (cells(table), table.source.location) == ({"x": [1.5]}, "sqlite:///${SHOP}")


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("DELETE FROM sales", "single SELECT"),
        ("SELECT 1; DROP TABLE sales", "single SELECT"),
        ("WITH t AS (SELECT 1) DELETE FROM sales", "readonly"),
        ("SELECT * FROM sale", "no such table"),
        ("SELECT * FROM sales WHERE 0", "no rows"),
    ],
)
def test_a_bad_query_is_refused_and_changes_nothing(shop, sql, message):
    before = shop.read_bytes()
    with pytest.raises(ReportgenError, match=message):
        query(shop, sql)
    assert shop.read_bytes() == before


@pytest.mark.parametrize("sql", ['SELECT "xx", g FROM sales', 'SELECT x FROM sales WHERE "xx" > 0'])
def test_a_misspelt_quoted_column_is_not_taken_for_text(shop, sql):
    with pytest.raises(ReportgenError, match=r"no column 'xx'.*single quotes"):
        query(shop, sql)


def test_quoted_names_that_exist_are_read(shop):
    sql = """SELECT "x" AS "a ""b"" `c`", '"no"' AS [d"e], "x" + 1 FROM "sales" WHERE "g" = 'a;b' -- "no" """
    assert cells(query(shop, sql)) == {'a "b" `c`': [1.5], 'd"e': ['"no"'], '"x" + 1': [2.5]}


@pytest.mark.parametrize("text", ["$$a;b$$", "$t$it's; $$ $t$", r"E'a\';b'"])
def test_a_semicolon_in_a_postgres_string_does_not_end_the_query(text):
    assert checked(f"SELECT {text}", "postgresql") == f"SELECT {text}"
    for sql, dialect in [(f"SELECT {text}; SELECT {text}", "postgresql"), (f"SELECT {text}", "mysql")]:
        with pytest.raises(ReportgenError, match="single SELECT"):
            checked(sql, dialect)


def test_several_tables_need_a_query(shop):
    with closing(sqlite3.connect(shop)) as connection:
        connection.execute("CREATE TABLE staff (name)")
    with pytest.raises(ReportgenError, match=r"'sales', 'staff'.*--query"):
        query(shop, None)


def test_a_missing_database_is_not_created(tmp_path):
    with pytest.raises(ReportgenError, match="unable to open"):
        query(f"sqlite:///{tmp_path}/none.db", "SELECT 1")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://ann:${PW}@db/shop", "postgresql://ann:${PW}@db/shop"),
        (f"postgresql://ann:{SECRET}@db/shop", "postgresql://ann:***@db/shop"),
    ],
)
def test_a_password_of_any_characters_reaches_the_driver_and_is_not_shown(monkeypatch, url, shown):
    monkeypatch.setenv("PW", SECRET)
    parsed = DatabaseUrl.parse(url)
    assert (parsed.shown, parsed.database) == (shown, "shop")
    assert sqlalchemy.make_url(parsed.expanded).password == SECRET


@pytest.mark.parametrize(
    "url",
    [
        "postgresql+psycopg://ann:${PW}@127.0.0.1:PORT/shop",
        f"postgresql+psycopg://ann:{SECRET}@127.0.0.1:PORT/shop",
        "postgresql+psycopg://ann@127.0.0.1:PORT/shop?password=s3cr",
        "postgresql+psycopg://ann@127.0.0.1:${PW}/shop",
        "nosuch://ann:${PW}@127.0.0.1:PORT/shop",
        "${PW}",
    ],
)
def test_no_secret_appears_in_an_error(monkeypatch, url):
    monkeypatch.setenv("PW", SECRET)
    with socket.socket() as closed, pytest.raises(ReportgenError) as caught:
        closed.bind(("127.0.0.1", 0))
        query(url.replace("PORT", str(closed.getsockname()[1])), "SELECT 1")
    assert caught.value.__context__ is None
    assert "s3cr" not in "".join(traceback.format_exception(caught.value))


def test_an_unset_variable_is_named(monkeypatch):
    monkeypatch.delenv("NO_SUCH_URL", raising=False)
    with pytest.raises(ReportgenError, match="NO_SUCH_URL, which is not set"):
        query("${NO_SUCH_URL}", "SELECT 1")


@pytest.fixture
def postgres():
    """The name of a new table on the server."""
    if not POSTGRES:
        pytest.skip("REPORTGEN_TEST_POSTGRES is not set")
    name = f"sales_{uuid.uuid4().hex}"
    engine = sqlalchemy.create_engine(POSTGRES, isolation_level="AUTOCOMMIT", poolclass=sqlalchemy.NullPool)
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE TABLE {name} (id serial, price numeric, ok boolean, day date, g text)")
        connection.exec_driver_sql(
            f"INSERT INTO {name} VALUES (1, 1.234, true, '2024-01-31', 'a:b'), (2, NULL, false, NULL, 'ab')"
        )
        yield name
        connection.exec_driver_sql(f"DROP TABLE {name}")


def test_postgres(postgres):
    table = query(
        "${REPORTGEN_TEST_POSTGRES}", f"SELECT price, ok, day, g FROM {postgres} WHERE g LIKE 'a%' ORDER BY id;"
    )
    assert cells(table) == {
        "price": [1.234, None],
        "ok": ["True", "False"],
        "day": ["2024-01-31", None],
        "g": ["a:b", "ab"],
    }
    assert POSTGRES not in repr(table.source)
    assert cells(query(POSTGRES, "SELECT $$a;b$$ AS g")) == {"g": ["a;b"]}


@pytest.mark.parametrize(
    "sql", ["WITH t AS (DELETE FROM {} RETURNING *) SELECT * FROM t", "SELECT nextval('{}_id_seq')"]
)
def test_postgres_is_read_only(postgres, sql):
    with pytest.raises(ReportgenError, match=r"read-only|data-modifying"):
        query(POSTGRES, sql.format(postgres))
    assert len(query(POSTGRES, f"SELECT * FROM {postgres}")) == 2
