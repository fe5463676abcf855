import csv
import zipfile

import pytest

from reportgen.render.document import Table
from reportgen.render.writers.bundle import table_csv
from tests.render.sample import publish, sample


def test_the_bundle_holds_every_part(tmp_path):
    publish(sample(checks=1), tmp_path, ".zip", ".pdf")
    archive = zipfile.ZipFile(tmp_path / "report.zip")
    parts = {"figures/figure-0.png", "figures/figure-0.svg", "tables/table-0.csv"}
    assert set(archive.namelist()) == {"report.pdf", "audit.json", "reproduce.py", *parts}
    assert archive.read("report.pdf") == (tmp_path / "report.pdf").read_bytes()
    assert archive.read("reproduce.py") == b"print(1)"


@pytest.mark.parametrize(
    ("text", "numeric", "expected"),
    [
        ("−1,234.50", True, "-1234.50"),
        ("−1.2e−07", True, "-1.2e-07"),
        ("−.73", True, "-.73"),
        ("+12%", True, "+12%"),
        ("< 0.001", True, "< 0.001"),
        ("-1+1", True, "'-1+1"),
        ("=1+1", False, "'=1+1"),
        (" @SUM(A1)", False, "' @SUM(A1)"),
        ('무게, "kg"', False, '무게, "kg"'),
    ],
)
def test_numbers_stay_numbers_and_text_never_becomes_a_formula(text, numeric, expected):
    content = table_csv(Table("t", "", "", ("=header",), (numeric,), ((text,),)))
    assert content.startswith(b"\xef\xbb\xbf")
    assert list(csv.reader(content.decode("utf-8-sig").splitlines())) == [["'=header"], [expected]]
