"""Measurements that are not written as plain numbers, and labels that only look like them."""

import datetime

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import reportgen
from tests.tables import finding, linear, prose, warned

MANY = list(range(11, 31))


def read(cells, **options):
    return reportgen.read(pd.DataFrame({"x": cells}), **options).x


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["23.4 kmpl", "18 kmpl", "9.75 kmpl", ""], [23.4, 18, 9.75, np.nan]),
        ([f"{n}mmHg" for n in MANY], MANY),
        (["1 room", "2 rooms", "3 rooms"], [1, 2, 3]),
        (["5,4 mmol/L", "6,1 mmol/L", "11,25 mmol/L"], [5.4, 6.1, 11.25]),
        (["1.2K", "800", "3M", "15k"], [1200, 800, 3e6, 15_000]),
        (["$2B", "$350M", "$75,000"], [2e9, 3.5e8, 75_000]),
        (["1.5만", "3억", "900"], [15_000, 3e8, 900]),
        (["1.8 m", "1.65 m", "2 m"], [1.8, 1.65, 2]),
        (["290.5 K", "301 K", "310 K"], [290.5, 301, 310]),
        (["5만원", "12만원"], [5, 12]),
        (["1:30:00", "45:00", "26:00:36"], [90, 45, 1560.6]),
        (["9:00", "13:15:30", "11:30"], [540, 795.5, 690]),
        (["1:03.0", "57.0", "1:12.0", "58.5"], [1.05, 0.95, 1.2, 0.975]),
        (["12%", "0.15", "30%", "0.4"], [0.12, 0.15, 0.3, 0.4]),
        (["1:30", "10:15", "0:06"], [1.5, 10.25, 0.1]),
        (["2h 30m", "45m", "1d 6h"], [150, 45, 1800]),
        (["3m 30s", "45s"], [3.5, 0.75]),
        (["2시간 30분", "15분"], [150, 15]),
        (["1 day, 2:00:00", "0:30:00", "-1 day, 23:00:00"], [1560, 30, -60]),
        ([datetime.time(7, 30), datetime.time(6, 15)], [450, 375]),
        ([" $1,200.00 ", " $-   ", " $35.50 "], [1200, 0, 35.5]),
        (["12,50 €", "- €"], [12.5, 0]),
    ],
)
def test_these_are_numbers(cells, numbers):
    np.testing.assert_allclose(read(cells), numbers)


def test_a_time_is_not_read_with_the_files_decimal_comma():
    np.testing.assert_allclose(read(["1:07:30", "2:00:00"], decimal=","), [67.5, 120])


@pytest.mark.parametrize(
    "cells",
    [
        ["1Story", "2Story", "1.5Story"],
        ["4K", "8K", "2K"],
        ["1반", "2반", "3반"],
        [f"{n}A" for n in MANY],
        [f"{n}B" for n in MANY],
        [f"{n} Jan" for n in MANY],
        ["1", "2,3", "3", "1,2", "1,3"],
        ["1", "1,2,4", "2"],
        ["400m", "800m", "1.5k", "5k"],
        [f"{n}{'MF'[n % 2]}" for n in MANY],
        [f"{n}조" for n in MANY],
        [f"{n}th" for n in MANY],
        ["7d", "14d", "1m", "3m"],
        ["50:50", "60:40", "70:30"],
        ["5 mW", "3 MW", "7 mW", "2 MW", "4 MW"],
    ],
)
def test_these_are_labels(cells):
    assert sorted(read(cells * 3).cat.categories) == sorted(cells)


@pytest.mark.parametrize(
    "cells", [["1,5", "2", "2,5", "5"], ["1,3", "2", "3,3", "3"], ["1,7", "2,8", "1"], ["1", "1,3", "2,7", "3", "4"]]
)
def test_these_have_a_decimal_comma(cells):
    assert read(cells).tolist() == [float(cell.replace(",", ".")) for cell in cells]


@pytest.mark.parametrize("write", [lambda n: f"{n} {'kg' if n % 2 else 'lb'}", lambda n: f"{n + 90}/{n % 40 + 60}"])
def test_a_measurement_that_cannot_be_read_is_a_warning(write):
    audit = reportgen.audit(linear().assign(size=lambda frame: [write(n) for n in frame.index]), "y")
    assert (finding(audit, "missing-data").columns, audit.verdicts.coefficients) == (["size"], "caution")


@pytest.mark.parametrize("write", ["A-{}".format, "{}-2345-6789".format, "{} Long Road".format, "{:04}X".format])
def test_an_identifier_is_none(write):
    assert "missing-data" not in warned(reportgen.audit(linear().assign(ref=lambda f: list(map(write, f.index))), "y"))


def test_long_numbers_named_as_contacts_or_ids_are_no_predictors():
    frame, random = linear(), np.random.default_rng(0)
    long, short = (random.integers(low, 9 * low, len(frame)) for low in (10**9, 10))
    audit = reportgen.audit(frame.assign(tel=long, 역ID=short, phone=short, revenue=long[::-1]), "y")
    assert set(audit.model.predictors) - set(frame) == {"phone", "revenue"}


def test_the_target_may_be_named_in_another_case_unless_two_are():
    frame = linear().rename(columns={"y": "PRICE"})
    assert reportgen.audit(frame, "price").model.target.name == "PRICE"
    with pytest.raises(reportgen.ReportgenError, match="no column 'price'"):
        reportgen.audit(frame.assign(Price=frame.a), "price")


def coded(code=-200):
    frame = linear().assign(
        y=lambda frame: frame.y + 0.4 * (frame.b - frame.b.mean()) ** 2 / frame.b.var() * frame.y.std()
    )
    return frame.assign(a=frame.a.abs().mask(frame.index % 20 == 0, code))


def test_with_a_target_a_code_that_can_only_mean_missing_is_missing_and_stays_so_in_the_next_command():
    audit, clean = reportgen.audit(coded(), "y"), reportgen.audit(coded(np.nan), "y")
    pd.testing.assert_frame_equal(audit.table("fit", "coefficients"), clean.table("fit", "coefficients"))
    assert "Read -200 as missing" in prose(audit).replace("−", "-")
    assert reportgen.audit(coded(), **audit.next_step.settings).data.rows_used == clean.data.rows_used


def test_with_a_formula_it_is_a_number_and_the_next_command_has_na():
    audit = reportgen.audit(coded(), formula="y ~ a + b")
    assert (audit.data.rows_used, audit.next_step.settings["na"]) == (len(coded()), ["-200"])
    assert "suspect-values" in audit.next_step.removes


@pytest.mark.parametrize("code", [-1, 999])
def test_a_code_that_may_be_an_answer_is_only_warned_of(code):
    assert reportgen.audit(coded(code), "y").data.rows_used == len(coded())


def test_a_few_round_losses_are_kept():
    frame = linear().assign(a=lambda frame: frame.a.abs().mask(frame.index < 3, -500))
    assert reportgen.audit(frame, "y").data.rows_used == len(frame)


def test_a_test_table_keeps_a_code_that_is_a_real_value_of_another_column():
    frame = coded().assign(balance=lambda frame: 100.0 * (frame.index % 7 - 4))
    audit = reportgen.audit(frame, "y", test=frame)
    assert audit.checks["scoring"].metrics["rows"] == audit.data.rows_used


def test_refused_is_an_outcome_beside_one_other(tmp_path):
    frame = linear()[["a"]].assign(Loan=lambda frame: 1.0 + frame.index % 2)
    pyreadstat.write_sav(frame, tmp_path / "loans.sav", variable_value_labels={"Loan": {1: "Accepted", 2: "Refused"}})
    audit = reportgen.audit(tmp_path / "loans.sav", "loan")
    assert (audit.data.rows_used, audit.model.event) == (len(frame), "Refused")


def test_words_between_numbers_do_not_make_spaces_a_delimiter(tmp_path):
    (tmp_path / "sizes.tsv").write_text("size in cm\tprice\n" + "".join(f"{n} x 20\t{n}\n" for n in MANY))
    assert list(reportgen.read(tmp_path / "sizes.tsv")) == ["size in cm", "price"]
