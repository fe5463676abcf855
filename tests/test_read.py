import numpy as np
import pandas as pd
import pytest

import reportgen


@pytest.fixture
def path(tmp_path):
    lines = [
        "Sales by shop",
        "shop;price;zip;day",
        "b;1.234,5 €;01234;31.01.2024",
        "A;-200;01234;01.02.2024",
        "B ;7,5 €;20000;",
        "b;8 €;20000;02.02.2024",
        ";9 €;20000;03.02.2024",
    ]
    (tmp_path / "sales.csv").write_text("\n".join(lines), encoding="utf-8")
    return tmp_path / "sales.csv"


def test_columns_are_typed_and_blanks_are_missing(path):
    days = ["2024-01-31", "2024-02-01", None, "2024-02-02", "2024-02-03"]
    expected = {
        "shop": pd.Categorical(["b", "A", "b", "b", None], ["A", "b"]),
        "price": [1234.5, np.nan, 7.5, 8, 9],
        "zip": [1234.0, 1234, 20000, 20000, 20000],
        "day": np.array(days, "datetime64[us]"),
    }
    pd.testing.assert_frame_equal(reportgen.read(path, na=-200), pd.DataFrame(expected))


@pytest.mark.parametrize("role", ["categorical", "group", "by", "id"])
def test_a_column_of_names_keeps_its_spelling(path, role):
    assert list(reportgen.read(path, **{role: "zip"})["zip"].cat.categories) == ["01234", "20000"]


def test_numbers_as_categories_keep_their_order():
    table = reportgen.read(pd.DataFrame({"size": [10.0, 4.0, None, 6.5]}), categorical="size")
    assert list(table["size"].cat.categories) == ["4", "6.5", "10"]
    assert table["size"].isna().tolist() == [False, False, True, False]


def test_the_result_can_be_edited_without_changing_the_source():
    source = pd.DataFrame({"a": [1.0, 2.0]})
    table = reportgen.read(source)
    table.loc[0, "a"] = 9
    assert (source.a.tolist(), table.a.tolist()) == ([1, 2], [9, 2])


@pytest.mark.parametrize(
    ("options", "code", "offer"),
    [
        ({"shet": "x"}, "no-such-option", "sheet"),
        ({"folds": 3}, "no-such-option", "folds"),
        ({"decimal": "x"}, "option-invalid", "decimal"),
        ({"group": "shops"}, "no-such-column", "'shop'"),
    ],
)
def test_errors_are_in_the_language_of_the_call(path, options, code, offer):
    with pytest.raises(reportgen.ReportgenError, match=r"[가-힣]") as caught:
        reportgen.read(path, lang="ko", **options)
    assert caught.value.code == code
    assert offer in str(caught.value)
