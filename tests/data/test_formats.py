import datetime
import decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
import xlwt

from reportgen.errors import ReportgenError
from tests.data.views import cells, notes

FRAME = pd.DataFrame({"x": [1.234, None, 0.1], "n": [1, 2, 5], "g": ["b", "None", "b"]})
EXPECTED = {"x": [1.234, None, 0.1], "n": [1, 2, 5], "g": ["b", "None", "b"]}


def write_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for j, (name, values) in enumerate(EXPECTED.items()):
        for i, value in enumerate([name, *values]):
            sheet.write(i, j, value)
    book.save(path)


WRITERS = {
    "xlsx": lambda path: FRAME.to_excel(path, index=False),
    "ods": lambda path: FRAME.to_excel(path, index=False),
    "xls": write_xls,
    "parquet": lambda path: FRAME.set_axis([7, 3, 4]).to_parquet(path),
    "feather": FRAME.to_feather,
    "jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "json": lambda path: FRAME.to_json(path, orient="records", indent=2),
    "sav": lambda path: pyreadstat.write_sav(FRAME, str(path)),
    "xpt": lambda path: pyreadstat.write_xport(FRAME, str(path)),
    "dta": lambda path: FRAME.to_stata(path, write_index=False),
}


@pytest.fixture(params=WRITERS)
def saved(request, tmp_path):
    path = tmp_path / f"table.{request.param}"
    WRITERS[request.param](path)
    return path


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_every_format_gives_the_same_table(read, saved):
    table = read(saved)
    assert cells(table) == EXPECTED
    assert table.row_numbers[0] == (2 if table.source.sheet else 1)


def test_a_file_cut_short_is_refused(read, saved):
    data = saved.read_bytes()
    with pytest.raises(ReportgenError, match="cut short"):
        read(data[: len(data) * 3 // 5], saved.name)


def test_a_misnamed_file_is_read_by_its_content(read, tmp_path):
    WRITERS["xlsx"](tmp_path / "a.xlsx")
    assert cells(read((tmp_path / "a.xlsx").read_bytes(), "a.csv")) == EXPECTED
    assert cells(read("a\tb\n1\t2\n", "export.xls")) == {"a": [1], "b": [2]}


def test_a_sheet_as_a_person_lays_it_out(read, tmp_path):
    day = datetime.date(2024, 1, 31)
    rows = [
        [],
        [None, "Sales"],
        [None, "day", 2023, "mixed", "ok"],
        [None, day, 1, 1.234, True],
        [None, day, 2, "2,5", False],
        [],
        [None, day, 4, "#DIV/0!", True],
        [None, "Total", 7],
    ]
    table = read(workbook(tmp_path / "a.xlsx", data=rows))
    assert cells(table) == {
        "day": ["2024-01-31"] * 3,
        "2023": [1, 2, 4],
        "mixed": [1.234, 2.5, None],
        "ok": ["True", "False", "True"],
    }
    assert table.row_numbers.tolist() == [4, 5, 7]


def test_sheets(read, tmp_path):
    data = [["x", "y"], *([i, i * i] for i in range(6))]
    path = workbook(tmp_path / "a.xlsx", Cover=[["Made on", 2024]], Data=data, More=[["z"], [1]], Blank=[])
    table = read(path)
    assert (table.source.sheet, notes(table)["other-sheets"]["n"]) == ("Data", 3)
    assert cells(read(path, sheet="more")) == cells(read(path, sheet="3")) == {"z": [1]}
    for sheet, message in [("Dta", "Did you mean 'Data'"), ("Blank", "empty")]:
        with pytest.raises(ReportgenError, match=message):
            read(path, sheet=sheet)


def test_a_cell_in_the_far_corner_is_refused_before_loading(read, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "x", 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(ReportgenError, match="limit"):
        read(tmp_path / "a.xlsx")


def test_json_lines_of_mixed_types(read):
    text = '{"x": 1.5, "g": "a"}\n\n{"x": "n/a"}\n{"x": "2", "g": "b"}\n'
    assert cells(read(text, "a.jsonl")) == {"x": [1.5, None, 2], "g": ["a", None, "b"]}
    with pytest.raises(ReportgenError, match="one JSON object for each row"):
        read(FRAME.to_json(), "a.json")


def test_value_labels(read, tmp_path):
    frame = pd.DataFrame({"size": [1, 2, 3, 1, 2], "trust": [1, 4, 5, 7, 99]})
    labels = {"size": {1: "small", 2: "medium", 3: "large"}, "trust": {1: "none", 7: "full", 99: "Refused"}}
    path = tmp_path / "a.sav"
    pyreadstat.write_sav(frame, str(path), variable_value_labels=labels, variable_measure={"size": "ordinal"})
    table = read(path)
    assert table.columns["size"].levels == ("small", "medium", "large")
    assert cells(table)["trust"] == [1, 4, 5, 7, None]
    assert cells(read(path, target="size"))["size"] == [1, 2, 3, 1, 2]
    assert read(path, categorical=("trust",)).columns["trust"].levels == ("none", "4", "5", "full", "Refused")


DAYS = pd.to_datetime(["2024-01-31", None])
SERIES = {
    "nullable": (pd.array([1, None], "Int64"), [1, None]),
    "float32": (np.array([0.5, np.inf], "float32"), [0.5, None]),
    "float16": (np.array([0.5, np.nan], "float16"), [0.5, None]),
    "big-endian": (np.array([1, 2], ">f8"), [1, 2]),
    "unsigned": (np.array([2**63, 1], "uint64"), [2.0**63, 1]),
    "arrow": (pd.array([1.5, None], "double[pyarrow]"), [1.5, None]),
    "arrow decimal": (pd.array([decimal.Decimal("0.3"), None], pd.ArrowDtype(pa.decimal128(9, 4))), [0.3, None]),
    "decimal": ([decimal.Decimal("1.234"), None], [1.234, None]),
    "sparse": (pd.arrays.SparseArray([0, 2]), [0, 2]),
    "boolean": (pd.array([True, None], "boolean"), ["True", None]),
    "object boolean": ([False, None], ["False", None]),
    "string": (pd.array(["a", None], "string"), ["a", None]),
    "numeric text": (["1.5", "2"], [1.5, 2]),
    "mixed": (np.array([1, "2.5"], object), [1, 2.5]),
    "huge": ([10**30, 1], [1e30, 1]),
    "bytes": ([b"a", b"b"], ["a", "b"]),
    "lists": ([["a"], ["b"]], ["['a']", "['b']"]),
    "nothing": ([None, None], [None, None]),
    "no categories": (pd.Categorical([None, None]), [None, None]),
    "bins": (pd.cut([1, 9], [0, 5, 10]), ["(0, 5]", "(5, 10]"]),
    "datetime": (DAYS, ["2024-01-31", None]),
    "zoned": (DAYS.tz_localize("Asia/Seoul"), ["2024-01-30T15:00", None]),
    "period": (DAYS.to_period("M"), ["2024-01-01", None]),
    "date": ([datetime.date(2024, 1, 31), None], ["2024-01-31", None]),
    "duration": (pd.to_timedelta(["36h", None]), [1.5, None]),
}


@pytest.mark.parametrize("dtype", SERIES)
def test_any_dtype(read, dtype):
    values, expected = SERIES[dtype]
    assert cells(read(pd.DataFrame({"v": values})))["v"] == expected


@pytest.mark.parametrize("dtype", ["nullable", "boolean", "decimal", "period", "zoned", "duration", "date"])
def test_any_dtype_through_parquet(read, tmp_path, dtype):
    values, expected = SERIES[dtype]
    pd.DataFrame({"v": values}).to_parquet(tmp_path / "a.parquet")
    assert cells(read(tmp_path / "a.parquet"))["v"] == expected


def test_a_categorical_keeps_its_order_and_loses_unused_levels(read):
    sizes = pd.Categorical(["high", "low"], ["low", "mid", "high"])
    assert read(pd.DataFrame({"v": sizes})).columns["v"].levels == ("low", "high")


def test_any_labels_and_index(read):
    frame = pd.DataFrame([[1, 2, 3], [4, 5, 6]], pd.Index(["a", "a"], name="who"), [0, ("x", "mean"), 0])
    assert cells(read(frame)) == {"who": ["a", "a"], "0": [1, 4], "x mean": [2, 5], "0_2": [3, 6]}


def test_a_frame_is_not_changed_and_is_fingerprinted_by_its_values(read):
    frame = pd.DataFrame({"x": [-200.0, np.inf, 1.0], "g": [" a", "A", None]})
    before = frame.copy(deep=True)
    table = read(frame, na=("-200",))
    pd.testing.assert_frame_equal(frame, before)
    assert table.source.sha256 == read(before, na=("-200",)).source.sha256 != read(frame).source.sha256
