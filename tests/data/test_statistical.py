import gzip

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from reportgen.errors import ReportgenError
from tests.data.views import cells, notes


@pytest.fixture
def saved(tmp_path):
    def saved(values, kind="dta", labels=None, measure=None, shown_as=None):
        declared = {
            "variable_value_labels": labels and {"v": labels},
            "variable_measure": measure and {"v": measure},
            "variable_format": shown_as and {"v": shown_as},
        }
        write = getattr(pyreadstat, {"xpt": "write_xport"}.get(kind, f"write_{kind}"))
        frame = pd.DataFrame({"v": np.array(values, float), "x": np.random.default_rng(0).normal(size=len(values))})
        write(frame, str(path := tmp_path / f"a.{kind}"), **{key: value for key, value in declared.items() if value})
        return path

    return saved


@pytest.mark.parametrize(
    "label",
    ["Not asked", "Not asked in survey", "Inapplicable", "NIU", "Prefer not to say", "Don’t know", "Unknown", "비해당"],
)
def test_a_code_for_no_answer_is_missing(read, saved, label):
    assert cells(read(saved([3, -4, 7, 5], labels={-4: label})))["v"] == [3, None, 7, 5]


def test_many_codes_for_no_answer_do_not_make_categories(read, saved):
    labels = {-4: "Not asked", -3: "Inapplicable", -2: "No answer", -1: "Refused", 1: "None", 4: "Full"}
    assert cells(read(saved([-4, -3, -2, -1, 1, 2, 3, 4], labels=labels)))["v"] == [None] * 4 + [1, 2, 3, 4]


@pytest.mark.parametrize("kind", ["dta", "sav"])
def test_a_labelled_scale_is_a_numeric_target(read, saved, kind):
    path = saved([1, 2, 3, 9], kind, {1: "Disagree", 2: "Not sure", 3: "Agree", 9: "Refused"})
    table = read(path, target="v")
    assert cells(table)["v"] == [1, 2, 3, None]
    assert notes(table)["codes-as-scale"]["examples"] == ["Disagree", "Not sure", "Agree"]
    assert read(path).columns["v"].levels == ("Disagree", "Not sure", "Agree", "Refused")


@pytest.mark.parametrize(
    ("labels", "event"),
    [
        ({1: "Yes", 2: "No"}, "Yes"),
        ({0: "No", 1: "Yes"}, "Yes"),
        ({0: "yes", 1: "no"}, "yes"),
        ({1: "예", 2: "아니오"}, "예"),
        ({1: "Voted", 2: "Did not vote"}, "Voted"),
        ({0: "Paid", 1: "Not paid"}, "Not paid"),
        ({1: "Male", 2: "Female"}, "Female"),
    ],
)
@pytest.mark.parametrize("measure", [None, "nominal", "scale"])
def test_a_target_with_two_answers_has_its_event_last(read, saved, labels, event, measure):
    table = read(saved([*labels, 8], "sav", labels | {8: "Don't know"}, measure), target="v")
    assert (cells(table)["v"], table.columns["v"].levels[-1]) == ([*labels.values(), None], event)


@pytest.mark.parametrize(
    ("values", "measure", "options", "kind"),
    [
        ([1, 2, 7] * 4, "nominal", {}, "categorical"),
        ([1, 2, 7] * 4, "nominal", {"formula": "x ~ v + log(x)"}, "categorical"),
        ([1, 2, 7] * 4, "nominal", {"formula": "x ~ log(v)"}, "numeric"),
        ([1, 2, 7] * 4, "nominal", {"weights": "v"}, "numeric"),
        ([1, 2, 7] * 4, "nominal", {"target": "v"}, "numeric"),
        ([1, 2, 7] * 4, "scale", {}, "numeric"),
        ([1, 2.5, 7] * 4, "nominal", {}, "numeric"),
        (range(12), "nominal", {}, "numeric"),
        ([*range(18, 80)] * 9, "nominal", {}, "numeric"),
    ],
)
def test_repeating_codes_declared_nominal_are_categories(read, saved, values, measure, options, kind):
    assert read(saved(values, "sav", measure=measure), **options).columns["v"].kind == kind


@pytest.mark.parametrize(
    ("kind", "shown_as", "number", "date"),
    [
        ("dta", "%tm", 769, "2024-02-01"),
        ("dta", "%tmMon_CCYY", -1, "1959-12-01"),
        ("dta", "%tq", 257, "2024-04-01"),
        ("dta", "%th", 129, "2024-07-01"),
        ("dta", "%tw", 64 * 52 + 2, "2024-01-15"),
        ("dta", "%tdDD/NN/CCYY", 23406, "2024-01-31"),
        ("dta", "%-tdMonth_dd,_CCYY", 23406, "2024-01-31"),
        ("dta", "%td", 23406, "2024-01-31"),
        ("dta", "%tcCCYY-NN-DD_HH:MM", 23406 * 86_400_000 + 60_000, "2024-01-31T00:01"),
        ("dta", "%ty", 2024, 2024),
        ("sav", "MOYR8", 13_926_124_800, "2024-02-01"),
        ("xpt", "MONYY7.", 23406, "2024-01-31"),
    ],
)
def test_a_number_in_a_date_format_is_a_date(read, saved, kind, shown_as, number, date):
    assert cells(read(saved([number, np.nan], kind, shown_as=shown_as)))["v"] == [date, None]


def test_a_sas_data_set_goes_to_its_reader_whatever_its_name(read):
    start = bytes(12) + bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011")
    with pytest.raises(ReportgenError, match="cut short"):
        read(start + bytes(40))


@pytest.mark.parametrize("start", [b"X\n\0\0\0\3\0\4\2\2", b"RDX3\nX\n\0\0\0\3", b"A\n3\n262658\n197888\n5\nUTF-8\n"])
def test_rs_formats_are_named(read, start):
    for content in (start, gzip.compress(start)):
        with pytest.raises(ReportgenError, match=r"\.rds or \.RData.*CSV"):
            read(content)
