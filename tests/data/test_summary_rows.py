"""Rows that stand among the data and are none of it."""

import pandas as pd
import pytest

import reportgen
from tests.tables import linear


def people():
    return linear(40)[["a", "b", "y"]].round(2).rename(index="person {}".format).rename_axis("name")


def test_a_closing_block_of_statistics_is_skipped(tmp_path):
    block = people().agg(["mean", "std", "min", "max", "count"]).round(2)
    pd.concat([people(), block]).to_csv(tmp_path / "people.csv", index_label="name")
    assert len(reportgen.read(tmp_path / "people.csv")) == 40


def test_a_last_row_called_max_is_a_person(tmp_path):
    pd.concat([people(), people().agg(["max"]).rename(index=str.title)]).to_csv(tmp_path / "p.csv", index_label="name")
    assert len(reportgen.read(tmp_path / "p.csv")) == 41


def test_joined_files_whose_columns_are_in_another_order_are_refused(tmp_path):
    (tmp_path / "both.csv").write_text(people().to_csv() + people()[["b", "a", "y"]].to_csv())
    with pytest.raises(reportgen.ReportgenError, match=r"Row 42 of both\.csv repeats the column names in another"):
        reportgen.read(tmp_path / "both.csv")
