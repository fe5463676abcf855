import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen import ReportgenError
from tests.tables import binary, linear, study_of


def gappy():
    frame = linear(100)
    frame.loc[:4, "g"] = None
    frame.loc[10:12, "a"] = np.nan
    frame.loc[20, "y"] = np.nan
    return frame


def test_with_a_target_a_blank_category_is_a_level():
    design = study_of(gappy(), target="y").design
    assert len(design) == 96
    assert "g[(blank)]" in design.spec.names


def test_with_a_formula_incomplete_rows_go_as_in_r_unless_blanks_are_kept():
    assert len(study_of(gappy(), formula="y ~ a + g").design) == 91
    assert len(study_of(gappy(), formula="y ~ a + g", keep_blanks=True).design) == 96


def test_every_row_and_column_is_accounted_for():
    data = reportgen.audit(gappy().assign(note="same"), target="y", drop="c").data
    assert [(note.code, note.params["rows"]) for note in data.rows_left_out] == [
        ("no-target", [20]),
        ("incomplete", [10, 11, 12]),
    ]
    assert {c.name: c.reason.code for c in data.columns if c.role == "excluded"} == {"c": "dropped", "note": "constant"}


@pytest.mark.parametrize(
    ("coding", "event"),
    [({"no": 0, "yes": 1}, "1"), ({"no": 1, "yes": 2}, "2"), ({"no": False, "yes": True}, "True")],
)
def test_any_two_valued_target_gives_the_same_logistic_fit(coding, event):
    frame = binary()
    recoded = frame.assign(won=frame.won.map(coding))
    assert reportgen.audit(recoded, target="won").model.event == event
    np.testing.assert_allclose(
        study_of(recoded, target="won").fit.estimates, study_of(frame, target="won").fit.estimates
    )


def test_positive_turns_the_model_round():
    usual, turned = (study_of(binary(), target="won", positive=level).fit.estimates for level in ("yes", "NO"))
    np.testing.assert_allclose(turned, -usual)


def test_family_linear_fits_a_probability_model():
    assert study_of(binary(), target="won", family="linear").family.name == "linear"


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"y": 3.0}, {}, "nothing to explain"),
        ({"y": pd.date_range("2024-01-01", periods=240)}, {}, "is a date"),
        ({"y": np.nan}, {}, "blank in every row"),
        ({}, {"family": "logistic"}, "exactly two values"),
        ({}, {"drop": "y"}, "is the target"),
        ({}, {"time": "g"}, "order of the labels"),
        ({}, {"reduced": "y ~ I(a**2)"}, "not a special case"),
        ({}, {"holdout": 0.001}, "at least two"),
        ({}, {"errors": "cluster"}, "needs --group"),
        ({}, {"fold": 5}, "Did you mean 'folds'"),
        ({}, {"folds": "many"}, "Option 'folds'"),
    ],
)
def test_unusable_input_is_refused_with_its_cause(change, options, message):
    with pytest.raises(ReportgenError, match=message):
        reportgen.audit(linear().assign(**change), target="y", **options)


def test_a_design_past_the_limit_is_refused_before_it_is_built():
    rows = np.arange(900)
    frame = pd.DataFrame({"y": np.sin(rows), "p": rows % 300, "q": rows // 3})
    with pytest.raises(ReportgenError, match=r"89,999 columns.*widest term is 'C\(p\):C\(q\)'"):
        reportgen.audit(frame, formula="y ~ C(p) * C(q)")
