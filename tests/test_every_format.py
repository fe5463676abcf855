"""A whole audit from each input format, and to each output. CI runs this on the lowest declared versions too."""

import os
import sqlite3
import uuid
import zipfile
from contextlib import closing

import numpy as np
import pyreadstat
import pytest
import sqlalchemy
import xlwt

import reportgen
from reportgen.render.outputs import FORMATS
from tests.tables import linear

FRAME = linear(80).round(4)
POSTGRES = os.environ.get("REPORTGEN_TEST_POSTGRES", "")


def write_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for i, row in enumerate([list(FRAME), *FRAME.to_numpy().tolist()]):
        for j, value in enumerate(row):
            sheet.write(i, j, value)
    book.save(path)


def write_sqlite(path):
    with closing(sqlite3.connect(path)) as connection:
        FRAME.to_sql("rows", connection, index=False)


def write_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("table.csv", FRAME.to_csv(index=False))


WRITERS = {
    "csv": lambda path: FRAME.to_csv(path, index=False),
    "txt": lambda path: FRAME.to_csv(path, index=False, sep=";", decimal=",", encoding="utf-16"),
    "csv.gz": lambda path: FRAME.to_csv(path, index=False),
    "zip": write_zip,
    "xlsx": lambda path: FRAME.to_excel(path, index=False),
    "ods": lambda path: FRAME.to_excel(path, index=False),
    "xls": write_xls,
    "parquet": FRAME.to_parquet,
    "feather": FRAME.to_feather,
    "jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "sav": lambda path: pyreadstat.write_sav(FRAME, str(path)),
    "dta": lambda path: FRAME.to_stata(path, write_index=False),
    "db": write_sqlite,
}


def assert_is_the_audit_of_the_frame(audit):
    x = np.column_stack([np.ones(len(FRAME)), FRAME.a, FRAME.b, FRAME.c, FRAME.g == "north", FRAME.g == "west"])
    estimates = audit.table("fit", "coefficients")["estimate"]
    assert list(estimates) == pytest.approx(np.linalg.lstsq(x, FRAME.y)[0])
    assert [name for name, check in audit.checks.items() if check.status == "failed"] == []


@pytest.mark.parametrize("extension", WRITERS)
def test_a_file_gives_the_coefficients_of_its_table(tmp_path, extension):
    WRITERS[extension](path := tmp_path / f"table.{extension}")
    assert_is_the_audit_of_the_frame(reportgen.audit(path, "y"))


@pytest.mark.skipif(not POSTGRES, reason="REPORTGEN_TEST_POSTGRES is not set")
def test_the_documented_url_needs_only_the_documented_driver():
    engine, name = sqlalchemy.create_engine(POSTGRES, poolclass=sqlalchemy.NullPool), f"rows_{uuid.uuid4().hex}"
    FRAME.to_sql(name, engine, index=False)
    try:
        url = "postgresql://" + POSTGRES.partition("://")[2]
        assert_is_the_audit_of_the_frame(reportgen.audit(url, "y", query=f"SELECT * FROM {name}"))
    finally:
        sqlalchemy.Table(name, sqlalchemy.MetaData()).drop(engine)


def test_a_frame_is_written_in_every_format(tmp_path):
    audit, paths = reportgen.audit(FRAME, "y"), [tmp_path / f"report{extension}" for extension in FORMATS]
    audit.save(*paths)
    assert [path.name for path in paths if path.stat().st_size < 1000] == []
    assert_is_the_audit_of_the_frame(reportgen.load(tmp_path / "report.json"))
