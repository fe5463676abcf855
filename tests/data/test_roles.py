import numpy as np
import pandas as pd
import pytest

from reportgen.data.roles import choose_predictors

N = 200
RNG = np.random.default_rng(0)


@pytest.fixture
def reasons(read):
    def reasons(columns, reserved=(), forced=()):
        frame = pd.DataFrame(columns)
        if "y" not in frame:
            frame["y"] = np.sin(np.arange(len(frame)))
        chosen = choose_predictors(read(frame), "y", set(reserved), set(forced))
        return dict.fromkeys(chosen.predictors) | {name: note.code for name, note in chosen.excluded.items()}

    return reasons


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", np.arange(N), "row-counter"),
        ("n", np.arange(N) + 5001, "row-counter"),
        ("n", RNG.permutation(N) + 1, "identifier"),
        ("PassengerId", RNG.choice(10**6, N, replace=False), "identifier"),
        ("Unnamed: 0", RNG.choice(900, N, replace=False), "identifier"),
        ("order_no", np.cumsum(RNG.integers(1, 9, N)), "identifier"),
        ("store_id", RNG.integers(1, 9, N), "code"),
        ("zipcode", RNG.integers(98001, 98040, N), "code"),
        ("who", [f"C-{i}" for i in range(N)], "identifier"),
        ("remark", [f"this is remark {i} of many" if i < 30 else None for i in range(N)], "free-text"),
        ("town", [f"t{i % 70}" for i in range(N)], "many-levels"),
        ("when", pd.date_range("2024-01-01", periods=N), "date"),
        ("order_date", 45000 + RNG.integers(0, 99, N), "date"),
        ("k", [3.0] * (N - 1) + [np.nan], "constant"),
        ("k", ["a"] * N, "constant"),
        ("k", [np.nan] * N, "empty"),
        ("flag", ["yes", None] * (N // 2), None),
        ("income", RNG.choice(10**6, N, replace=False), None),
        ("paid", RNG.choice(10**6, N, replace=False), None),
        ("amount_paid", 10_000 + RNG.choice(80_000, N, replace=False), None),
        ("income", np.sort(RNG.choice(10**6, N, replace=False)), None),
        ("dose", np.arange(N) * 5, None),
        ("year", np.arange(N) + 1820, None),
        ("day", np.arange(N) + 1, None),
        ("room_number", RNG.integers(1, 6, N), None),
        ("price_index", RNG.normal(100, 5, N), None),
        ("has_id", RNG.integers(0, 2, N), None),
    ],
)
def test_each_column_has_its_reason(reasons, name, values, reason):
    assert reasons({name: values, "x": np.cos(np.arange(N))}) == {name: reason, "x": None}


def test_tiny_tables(reasons):
    assert reasons({"x": range(1, 21)}) == {"x": None}
    assert reasons({"id": range(1, 21), "x": range(1, 21)}) == {"id": "row-counter", "x": None}
    assert reasons({"rooms": [1, 2, 3], "No.": [1, 2, 3]}) == {"rooms": None, "No.": "row-counter"}
    assert reasons({"name": list("abcd"), "g": list("aabc")}) == {"name": "identifier", "g": None}


def test_reserved_and_forced_columns(reasons):
    columns = {"town": [f"t{i % 70}" for i in range(N)], "t": range(N)}
    assert reasons(columns, reserved=["t"], forced=["town"]) == {"town": None}


def test_columns_are_judged_on_rows_with_a_target(reasons):
    columns = {"y": [1, 2, 3, None], "k": [5, 5, 5, 6], "x": [2, 1, 4, None]}
    assert reasons(columns) == {"k": "constant", "x": None}


def test_the_emptiest_columns_go_until_three_quarters_of_rows_survive(reasons):
    def gappy(start, stop):
        return np.where((np.arange(100) >= start) & (np.arange(100) < stop), np.nan, np.cos(np.arange(100)))

    columns = {"a": gappy(0, 10), "b": gappy(10, 25), "c": gappy(25, 45), "d": gappy(0, 22), "e": np.arange(100) < 5}
    assert reasons(columns) == {"a": None, "b": None, "d": None, "c": "too-many-blanks", "e": "constant-in-used-rows"}
    assert reasons({"a": gappy(0, 60), "b": gappy(0, 70)}) == {"a": None, "b": "too-many-blanks"}
