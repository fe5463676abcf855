"""Other libraries' frames, and the names of a frame's rows."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import reportgen
from tests.tables import finding, linear, prose, table


def with_bad_row(frame):
    frame = frame.copy()
    frame.iloc[17, frame.columns.get_loc("a")] = 40
    frame.iloc[30, frame.columns.get_loc("b")] = np.nan
    return frame


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).with_columns(pl.col("g").cast(pl.Categorical)),
        pa.Table.from_pandas,
        lambda frame: pa.Table.from_pandas(frame).to_reader(max_chunksize=50),
    ],
)
def test_any_arrow_frame_gives_the_audit_of_the_pandas_one(convert):
    frame, test = with_bad_row(linear()), linear(seed=1)
    own, other = (reportgen.audit(make(frame), "y", test=make(test)) for make in (pd.DataFrame, convert))
    pd.testing.assert_frame_equal(table(own, "fit", "coefficients"), table(other, "fit", "coefficients"))
    assert other.checks["overfit"].metrics["test_score"] == own.checks["overfit"].metrics["test_score"]
    assert finding(other, "influential-rows").params.rows == [17]


def test_a_lone_column_is_no_table():
    with pytest.raises(reportgen.ReportgenError, match="must be a path"):
        reportgen.audit(pl.Series([1.0, 2.0]), "y")


@pytest.mark.parametrize(
    "index",
    [
        np.random.default_rng(0).permutation(240) + 1000,
        [f"id{k}" for k in range(240, 0, -1)],
        pd.date_range("2020-01-01", periods=240),
    ],
)
def test_a_row_is_named_by_its_index_label(index, tmp_path):
    frame = with_bad_row(linear().set_axis(index))
    reportgen.audit(frame, "y").save(tmp_path / "audit.json")
    audit = reportgen.load(tmp_path / "audit.json")
    [named], [blank] = finding(audit, "influential-rows").params.rows, audit.data.rows_left_out[0].params["rows"]
    assert frame.loc[named, "a"] == 40
    assert np.isnan(frame.loc[blank, "b"])
    assert f"Row {named}" in prose(audit)
    assert audit.checks["sensitivity"].metrics["changed"]["without_rows"]


def test_rows_go_by_position_where_labels_repeat():
    audit = reportgen.audit(with_bad_row(linear().set_axis([*range(120)] * 2)), "y")
    assert finding(audit, "influential-rows").params.rows == [17]
    assert "by their positions, from 0" in prose(audit)
