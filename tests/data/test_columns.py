import re
import tomllib
from pathlib import Path

import pytest

import reportgen
from reportgen.errors import ReportgenError
from tests.data.views import cells, notes


@pytest.fixture
def column(read):
    """Read some cells as the column v of a file, beside a column of labels."""

    def column(texts, delimiter=",", **options):
        quoted = [f'"{text}"' if delimiter in text else text for text in texts]
        return read("".join(f"{g}{delimiter}{v}\n" for g, v in [("g", "v"), *(("a", v) for v in quoted)]), **options)

    return column


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1,5", "2", "1.234,75"], [1.5, 2, 1234.75]),
        (["1,395", "477", "12,000"], [1395, 477, 12000]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1.234.567", "2.500"], [1234567, 2500]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1\u00a0234,5", "12'000"], [1234.5, 12000]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["$1,200.50", "-$3", "($4.00)", "$(5)"], [1200.5, -3, -4, -5]),
        (["3,50 €", "12 €"], [3.5, 12]),
        (["1,000원", "25,000원"], [1000, 25000]),
        (["5%", "12.5 %", "7"], [5, 12.5, 7]),
        (["0.04", "5%", "0.5"], [0.04, 0.05, 0.5]),
        (["70 kg", "81.5kg"], [70, 81.5]),
        (["−1.5", "2.5-", "１２", "+3", "1E3", "5."], [-1.5, -2.5, 12, 3, 1000, 5]),
        (["1", "?", "-", ".", "N/A", "#DIV/0!", " ", "nan", "2"], [1, *[None] * 7, 2]),
        (["0.1000000000000000055511", "9007199254740993", "2.2250738585072011e-308"], None),
        (["0.1000000000000000055511", "?", "1000000000000.4", "8.41e21"], [0.1, None, 1000000000000.4, 8.41e21]),
    ],
)
def test_numbers(column, texts, expected):
    assert cells(column(texts))["v"] == (expected or [float(text) for text in texts])


def test_an_ambiguous_mark_follows_the_other_columns_or_the_option(read):
    assert cells(read("a;b\n1.234;0,5\n2.500;1,5\n"))["a"] == [1234, 2500]
    assert cells(read("a;b\n1,234;0,5\n2,500;1,5\n"))["a"] == [1.234, 2.5]
    assert cells(read("a;b\n1,234;0.5\n2,500;1.5\n"))["a"] == [1234, 2500]
    assert cells(read("a;b\n1,234;5\n2,500;6\n", decimal=","))["a"] == [1.234, 2.5]
    assert cells(read("a,b\n1.234,5\n2.500,6\n", decimal=","))["a"] == [1234, 2500]
    assert "thousands-assumed" in notes(read('a,b\n"1,234",5\n"2,500",6\n'))


@pytest.mark.parametrize("texts", [["1,234", "2,500"], ["1.234", "2.500"]])
def test_a_mark_that_nothing_settles_is_refused(column, texts):
    with pytest.raises(ReportgenError, match=r"column 'v'.*--decimal"):
        column(texts, ";")


def test_a_few_strays_become_missing_and_are_listed(column):
    table = column([*map(str, range(20)), "about 5", "inf", "0x1F"])
    assert table.columns["v"].unparsed == {22: "about 5", 23: "inf", 24: "0x1F"}
    assert notes(table)["not-numbers"]["cells"] == 3
    assert column(["1.5", "2.5", "-inf"]).columns["v"].unparsed == {4: "-inf"}


def test_numbers_in_another_unit_or_mark_are_not_mixed_in(column):
    assert column([f"{n} kg" for n in range(9)] + ["500 g"]).columns["v"].unparsed == {11: "500 g"}
    assert column([f"{n}.5" for n in range(9)] + ["1,5"]).columns["v"].unparsed == {11: "1,5"}
    mixed = column(["$1", "$2", "$3", "€4", "€5"])
    assert (mixed.columns["v"].kind, notes(mixed)["mixed-numbers"]["cells"]) == ("categorical", 2)


def test_na_matches_numbers_by_value_and_labels_by_text(read):
    table = read("x;y;g\n-200,0;-200;none\n1,5;2;a\n-200;3;b\n", na=("-200", "none"))
    assert cells(table) == {"x": [None, 1.5, None], "y": [None, 2, 3], "g": [None, "a", "b"]}
    assert notes(table)["na-values"]["cells"] == 4


@pytest.mark.parametrize(
    ("texts", "levels"),
    [
        (["None", "Brick", "NA", "", "?"], ("?", "Brick", "None")),
        (["EU", "NA", "APAC"], ("APAC", "EU", "NA")),
        (["YES", "NO", "NA"], ("NO", "YES")),
        (["yes", " Yes", "yes", "YES ", "no", "ｎｏ", "no.", "no"], ("no", "yes")),
        (["AA", "Aa", "aa"], ("aa", "Aa", "AA")),
        (
            ["banana", "Cherry", "éclair", "Apple", "fig", "10", "<5"],
            ("<5", "10", "Apple", "banana", "Cherry", "éclair", "fig"),
        ),
        (["TRUE", "false", "True"], ("False", "True")),
        (["0", "1", "2", "0", "1"] * 4 + ["3+"] * 2, ("0", "1", "2", "3+")),
        (["1st", "2nd", "3rd"], ("1st", "2nd", "3rd")),
        (["10-14", "15-19"], ("10-14", "15-19")),
        (["May", "March"], ("March", "May")),
    ],
)
def test_levels(column, texts, levels):
    assert column(texts).columns["v"].levels == levels


def test_a_bare_na_from_r_is_missing_even_among_codes(read):
    assert cells(read('"state","x"\n"NY",1\nNA,2\n"CA",NA\n')) == {"state": ["NY", None, "CA"], "x": [1, 2, None]}


def test_a_named_column_keeps_its_spelling(column):
    assert column(["01234", "98101"], categorical=("v",)).columns["v"].levels == ("01234", "98101")
    long = ["12345678901234567890", "12345678901234567891"]
    assert cells(column(long, id="v"))["v"] == long
    assert column(["10", "9", "10"], categorical=("v",)).columns["v"].as_categorical().levels == ("9", "10")


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["2024-01-31", "2024-02-01 10:30"], ["2024-01-31", "2024-02-01T10:30"]),
        (["2024-01-31T05:30:00+05:30", "2024-02-01T00:00:00Z"], None),
        (["31/01/2024", "01/02/2024"], None),
        (["1/31/24", "2/1/24"], None),
        (["1/31/2024", "2/1/2024 1:05 PM"], ["2024-01-31", "2024-02-01T13:05"]),
        (["31 Jan 2024", "1 February 2024"], None),
        (["January 31, 2024", "Feb 1, 2024"], None),
        (["31JAN2024", "01FEB2024"], None),
        (["2024년 1월 31일", "2024년 2월 1일"], None),
        (["2024. 1. 31.", "2024. 2. 1."], None),
        (["03.02.2024", "02.01.2024", "04.05.2024"], ["2024-02-03", "2024-01-02", "2024-05-04"]),
        (["01/03/2024", "01/02/2024", "?"], ["2024-03-01", "2024-02-01", None]),
        (["2024Q1", "2024-Q3"], ["2024-01-01", "2024-07-01"]),
        (["Jan-24", "Feb-24"], ["2024-01-01", "2024-02-01"]),
    ],
)
def test_dates(column, texts, expected):
    assert cells(column(texts))["v"] == (expected or ["2024-01-31", "2024-02-01"])


def test_ambiguous_dates_are_noted_and_refused_as_a_time_order(column):
    texts = ["03/04/2024", "05/02/2024", "02/07/2024", "04/03/2024"]
    assert "month-first-assumed" in notes(column(texts))
    with pytest.raises(ReportgenError, match="day or the month first"):
        column(texts, time="v")


def test_every_wording_belongs_to_a_note_and_every_note_has_one():
    package = Path(reportgen.__file__).parent
    catalogue = tomllib.loads((package / "locales/en/data.toml").read_text(encoding="utf-8"))
    code = "".join(path.read_text(encoding="utf-8") for path in (package / "data").glob("*.py"))
    worded = {*catalogue["reading"], *catalogue["excluded"]}
    assert {key for key in worded if f'"{key}"' not in code} == set()
    assert set(re.findall(r'(?:ledger\.(?:note|rows|column)|record|Note)\(\s*"([\w-]+)"', code)) <= worded
