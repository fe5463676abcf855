import bz2
import csv
import gzip
import hashlib
import io
import lzma
import random
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reportgen.data import limits
from reportgen.data.reading import read_table
from reportgen.errors import ReportgenError
from reportgen.settings import Settings
from tests.data.views import cells, notes

CLEAN = "city,x,y\nOslo,1.5,10\nRome,2.25,20\nOslo,-3,35\nRome,4,41\n"
EXPECTED = {"city": ["Oslo", "Rome", "Oslo", "Rome"], "x": [1.5, 2.25, -3, 4], "y": [10, 20, 35, 41]}


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


TWINS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "dos end mark": CLEAN + "\x1a",
    "spaces": CLEAN.replace(",", " "),
    "aligned with spaces": "  " + CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "spaces and a comment": "# made by a logger, v2\n"
    + CLEAN.replace(",", " ").replace("Rome 4", "# seen by me\nRome 4"),
    "spaces and tabs": CLEAN.replace(",", "\t", 1).replace("o,", "o\t").replace("e,", "e \t").replace(",", "  "),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiter on rows only": CLEAN.replace("\n", ",\n").replace("x,y,", "x,y"),
    "trailing delimiter on the header only": CLEAN.replace("x,y", "x,y,"),
    "trailing delimiter on one row": CLEAN.replace("20", "20,,"),
    "padding": CLEAN.replace(",", " , "),
    "space before quotes": 'city, "x", y\nOslo, "1.5", 10\nRome, "2.25", 20\nOslo, "-3", 35\nRome, "4", 41\n',
    "title": "Sales, by city\n\n" + CLEAN,
    "padded title": "Sales,,\n,,\n" + CLEAN,
    "details": "Source,Survey\nYear,2024\n\n" + CLEAN,
    "comments": "# one, two, three, four\n" + CLEAN.replace("Rome,4", "# checked\nRome,4"),
    "group names": "Where,Values,\n" + CLEAN,
    "units": CLEAN.replace("x,y\n", "x,y\n,cm,kg\n"),
    "dashes for units": CLEAN.replace("x,y\n", "x,y\n,-,-\n"),
    "empty rows": CLEAN.replace("Rome,4", "\n  \n,,\nRome,4") + ",,\n\n",
    "footnotes": CLEAN + "\nFigures are provisional\nSource: a survey, 2024\n",
    "total": CLEAN + "Total,4.75,106\n",
    "total first": CLEAN.replace("x,y\n", "x,y\n합계,4.75,106\n"),
    "total and mean": CLEAN + "Total,4.75,106\nAverage,1.19,26.5\n",
    "joined files": CLEAN.replace("Oslo,-3", "city,x,y\nOslo,-3"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped({"a/data.csv": CLEAN, "__MACOSX/a/._data.csv": "x", "README.txt": "hello"}),
}


@pytest.mark.parametrize("form", TWINS)
def test_a_file_as_people_save_it_reads_as_its_clean_twin(read, form):
    assert cells(read(TWINS[form])) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp949", ["서울", "똠방각하"]),
        ("cp1252", ["Zürich", "São Paulo"]),
        ("utf-8", ["€", "a"]),
        ("utf-8", ["Dévâ-Fuçrölâ", "Reë"]),
    ],
)
def test_encodings(read, encoding, labels):
    table = read(f"place,x\n{labels[0]},1\n{labels[1]},2\n".encode(encoding))
    assert (cells(table)["place"], table.source.encoding) == (labels, encoding)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        *(("cp1252", name) for name in ["Temp (°C)", "Temp °F", "dose µg", "±SD", "Größe", "Preis €"]),
        *(("cp949", name) for name in ["매출", "값", "기온(°C)", "똠양꿍 가격"]),
    ],
)
def test_one_short_name_decides_the_encoding(read, encoding, name):
    assert list(read(f"{name},y\n1.5,2\n2.5,3\n".encode(encoding)).columns) == [name, "y"]


def test_two_korean_labels_under_english_names(read):
    assert read(("sex,y\n" + "남,1\n여,2\n" * 50).encode("cp949")).columns["sex"].levels == ("남", "여")


def test_an_accent_far_down_decides_the_encoding(read):
    table = read(("place,x\n" + "Oslo,1\n" * 200_000 + "Zürich,2\n").encode("cp1252"))
    assert table.columns["place"].levels == ("Oslo", "Zürich")


def test_the_source_and_every_skipped_row_are_accounted_for(read):
    text = 'Report\n\ng;x\n"a\nb";1\n\nc;2\nc;4\nTotal;7\n\nNote: none\n'
    table = read(text)
    assert table.row_numbers.tolist() == [4, 6, 7]
    assert {code: params["rows"] for code, params in notes(table).items() if "rows" in params} == {
        "title-rows": [1],
        "empty-rows": [5, 9],
        "total-rows": [8],
        "footnotes": [10],
    }
    source = table.source
    assert (source.name, source.format, source.delimiter, source.header_row) == ("data.csv", "csv", ";", 3)
    assert source.sha256 == hashlib.sha256(text.encode()).hexdigest()


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("1.5,2,a\n2.5,3,b\n3.5,5,a\n", ["column1", "column2", "column3"], 3),
        (",,7\n1.5,2,8\n2.5,3,9\n3.5,5,1\n", ["column1", "column2", "column3"], 4),
        ("Country,2019,2020\nChad,1.5,2\nMali,2.5,3\n", ["Country", "2019", "2020"], 2),
        ("Country,1/22/20,1/23/20\nChad,1,2\nMali,2,3\n", ["Country", "1/22/20", "1/23/20"], 2),
        ("0,1,2\n.5,.2,.1\n.3,.4,.9\n", ["0", "1", "2"], 2),
        (" x ,x,,x_2\n1,2,3,4\n5,6,7,8\n", ["x", "x_2_", "column3", "x_2"], 2),
        (",x\n0,2.5\n1,3.5\n2,1\n", ["column1", "x"], 3),
        ("a,,,d\n1,5,3,4\n5,6,7,8\n", ["a", "column2", "column3", "d"], 2),
        ("#,Name,HP\n1,Ivy,45\n2,Char,39\n", ["#", "Name", "HP"], 2),
        ('"x","y"\n"1",5,6\n"2",7,8\n', ["column1", "x", "y"], 2),
        ("Area,2019,,2020,\n,m,f,m,f\nA,1,5,3,4\nB,5,6,7,9\n", ["Area", "2019 m", "2019 f", "2020 m", "2020 f"], 2),
        ("g,x\na,unknown\na,1\nb,2\na,3\nb,5\n", ["g", "x"], 5),
        ("g,h\na,b\nc,d\n", ["g", "h"], 2),
        ("Sales, by town\n\n1.5,2,7\n2.5,3,1\n3.5,9,4\n", ["column1", "column2", "column3"], 3),
        ("'a','b'\n1,2\n", ["a", "b"], 1),
        ("value\n1\n2\n", ["value"], 2),
        ("\u1100\u1161,PAR1\n1,2\n", ["가", "PAR1"], 1),
    ],
)
def test_headers(read, text, names, rows):
    table = read(text)
    assert (list(table.columns), len(table)) == (names, rows)


def test_options_override_what_is_detected(read):
    assert cells(read("5,7\n1,2\n", header_row=1)) == {"5": [1], "7": [2]}
    assert cells(read("a,b\nc,d\n", header_row=0)) == {"column1": ["a", "c"], "column2": ["b", "d"]}
    assert cells(read("  a   b\n  1  22 \n 3 4\n", delimiter="space")) == {"a": [1, 3], "b": [22, 4]}
    assert cells(read("m, kg;h, cm\n1,5;2,5\n", delimiter=";")) == {"m, kg": [1.5], "h, cm": [2.5]}
    assert cells(read("город,x\nМосква,1\n".encode("cp1251"), encoding="cp1251"))["город"] == ["Москва"]


def test_rows_that_only_look_like_margins_are_kept(read):
    company = read("firm,x,y\nBP,10,3\nShell,20,4\nEni,5,9\nTotal,17,1\n")
    assert len(company) == 4
    assert "total-kept" in notes(company)
    assert len(read("country,x,y\nChad,1,2\nMali,3,5\nZimbabwe,,\n")) == 3


def test_a_row_of_sums_with_no_label_is_a_total(read):
    assert cells(read("g,x,y\na,1,2\nb,2,3\na,3,5\nb,4,7\na,5,9\n,15,26\n"))["x"] == [1, 2, 3, 4, 5]


def test_cells_far_below_the_first_rows_count(read):
    table = read("x;y\n" + "1;2\n" * 500 + "1.250;?\n2.500,5;oops\n")
    assert cells(table)["x"][-2:] == [1250, 2500.5]
    assert table.columns["y"].unparsed == {503: "oops"}


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    table = read_table("-", Settings())
    assert (cells(table), table.source.name) == (EXPECTED, "stdin")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("\n \n", {}, "is empty"),
        ("a,b\n", {}, "no rows of data"),
        (CLEAN + "Oslo,5", {}, "Line 6 .* 2 fields .* cut short"),
        ("day,x\n2024-01-30,1\n2024-01-31,2\n202-", {}, "Line 4 .* cut short"),
        (CLEAN + "Os", {}, "Line 6 .* 1 field .* cut short"),
        (CLEAN.replace("2.25,", ""), {}, "Line 3 .* 2 fields where the table has 3"),
        (CLEAN.replace("2.25", "2,25"), {}, "Line 3 .* 4 fields where the table has 3"),
        ("x,y\n1,2,5\n2,3,5\n3,4,5\n", {}, "Line 2 .* 3 fields where the table has 2"),
        ('x,g\n1,a\n2,"b\n3,c\n4,d\n', {}, "quote on line 3"),
        ('x,g\n1,"a"\n2,"b', {}, "quote on line 3"),
        ("x y\n100 200\n300 400\n", {}, "--delimiter space"),
        (random.Random(0).randbytes(4000), {}, "binary"),
        (bytes(range(32)) * 50, {}, "binary"),
        (b"\0" * 1000, {}, "binary"),
        ("<!DOCTYPE html><p>Sign in", {}, "web page"),
        (gzip.compress(CLEAN.encode())[:-12], {}, "cut short"),
        (zipped({"a.csv": CLEAN})[:-30], {}, "cut short"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), {}, "'a.csv', 'b.csv'"),
        (CLEAN, {"encoding": "klingon"}, "not a known encoding"),
        ("a,b\né,1\n".encode("cp1252"), {"encoding": "utf-8"}, "Line 2 .* not utf-8"),
        (CLEAN, {"delimiter": "::"}, "one character"),
        (CLEAN, {"header_row": 9}, "past the end"),
        ("x," * 20_001 + "\n", {}, "limit is 20,000"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_bad_input_is_refused_with_its_cause(read, content, options, message):
    with pytest.raises(ReportgenError, match=message):
        read(content, **options)


def test_a_wrong_path_is_refused(tmp_path):
    (tmp_path / "sales.csv").write_text(CLEAN)
    for source, message in [(tmp_path / "sale.csv", "mean 'sales.csv'"), (tmp_path, "folder"), ([1], "not list")]:
        with pytest.raises(ReportgenError, match=message):
            read_table(source, Settings())


@pytest.mark.parametrize("form", ["gzip", "zip"])
def test_unpacking_stops_at_the_limit(read, monkeypatch, form):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 20)
    with pytest.raises(ReportgenError, match="limit of 20 bytes"):
        read(TWINS[form])


LABELS = ["red", "None", "New York", "a, b", "c; d", 'the "best"', "O'Hare", "x|y", "서울"]
ROWS = st.tuples(
    st.floats(allow_nan=False, allow_infinity=False),
    st.none() | st.integers(-(10**9), 10**9).map(lambda cents: cents / 100),
    st.sampled_from(LABELS),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=250, suppress_health_check=list(HealthCheck))
@given(
    rows=st.lists(ROWS, min_size=3, max_size=12),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp949"]),
    marks=st.sampled_from([".,", ",.", ", ", ".'"]),
    blank=st.sampled_from(["", "NA", "?", "-", "#DIV/0!"]),
    title=st.booleans(),
    trailing=st.booleans(),
)
def test_any_dialect_reads_back(read, rows, delimiter, quoting, newline, encoding, marks, blank, title, trailing):
    rows = [(0.25, 1234.5, "red"), *rows]
    respell = str.maketrans(".,", marks)
    lines = [["Quarterly figures"], []] * title + [["x", "매출액", "label"] + [""] * trailing]
    for x, money, label in rows:
        spelt = blank if money is None else f"{money:,.2f}".translate(respell)
        lines.append([repr(x).translate(respell), spelt, label] + [""] * trailing)
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=newline).writerows(lines)
    table = read(text.getvalue().encode(encoding))
    assert cells(table) == dict(zip(["x", "매출액", "label"], map(list, zip(*rows, strict=True)), strict=True))


def test_what_is_inside_quotes_does_not_choose_the_delimiter(read):
    note = '"' + "\t\t\tOption; or | this\n" * 150 + '"'
    assert cells(read(f"note,x\n{note},1\nnone,2\nnone,3\n"))["x"] == [1, 2, 3]


def test_any_run_of_whitespace_is_one_space_delimiter(read):
    table = read('1.5   8\t"a b"\n2.5 \t 6\t"c"\n', delimiter="space")
    assert cells(table) == {"column1": [1.5, 2.5], "column2": [8, 6], "column3": ["a b", "c"]}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("home town\nNew York\nLos Angeles\n", ["home town"]),
        ("sold on day\n30 Jan 2024\n31 Jan 2024\n", ["sold on day"]),
        ("net mass\n12 kg\n15 kg\n", ["net mass"]),
        ("Sensor log\nread at,x\n2024-01-31 10:00,5\n2024-01-31 11:00,7\n", ["read at", "x"]),
        ("room name\tx\nRoom 1\t5\nRoom 2\t7\n", ["room name", "x"]),
        ("net pay\tx\n1 234\t5\n2 345\t7\n", ["net pay", "x"]),
    ],
)
def test_spaces_inside_cells_are_no_delimiter(read, text, names):
    assert list(read(text).columns) == names


@pytest.mark.parametrize("title", ["", "Umsatz 2024\n\n"])
@pytest.mark.parametrize("width", [2, 3])
def test_semicolons_between_amounts_that_all_have_a_decimal_comma(read, title, width):
    rows = [";".join(f"{1234 + i * j},50 €" for j in range(width)) for i in range(12)]
    table = read(title + ";".join("abc"[:width]) + "\n" + "\n".join(rows))
    assert cells(table)["b"] == [1234.5 + i for i in range(12)]


@pytest.mark.parametrize(
    ("text", "y"),
    [
        ("x,y\n1,3.5,2\n2,-2.25,7\n5,1,4\n", [2, 7, 4]),
        ("x\ty\n1\t3\t2\n2\t5\t7\n3\t1\t4\n", [2, 7, 4]),
        ('"x" "y"\n"1" 3 2\n"2" 5 7\n"3" 1 4\n', [2, 7, 4]),
        ("x y\n1 5.1 2\n2 4.9 7\n3 4.7 4\n", [2, 7, 4]),
        ("   x y\nAl 3 2\nBo 5 7\nCy 1 4\n", [2, 7, 4]),
    ],
)
def test_row_names_as_r_writes_them(read, text, y):
    table = read(text)
    assert (list(table.columns), cells(table)["y"]) == (["column1", "x", "y"], y)


def test_unquoted_thousands_are_not_taken_for_row_names(read):
    with pytest.raises(ReportgenError, match="If a number holds a comma"):
        read("id,pay\n1,1,234.50\n2,2,100.25\n3,1,900.00\n")


def test_two_delimiters_that_both_fit_every_line_are_never_guessed_wrong(read):
    text = "mass, kg;height, cm\n70,5;171,2\n81,1;180,9\n65,0;166,4\n"
    with pytest.raises(ReportgenError, match="Give --delimiter"):
        read(text)
    assert cells(read(text, delimiter=";"))["mass, kg"] == [70.5, 81.1, 65]
