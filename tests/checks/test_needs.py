"""A check is "not applicable" where the study lacks what it declares."""

from dataclasses import replace

import pytest
from sklearn.linear_model import Ridge

import reportgen
from reportgen.checks import influence
from reportgen.checks.base import assess
from reportgen.checks.battery import BATTERY
from reportgen.study import Access
from tests.tables import binary, counts, linear, study_of


def reasons(study):
    results = {check.name: assess(check, study, charts=False).result for check in BATTERY}
    return {name: result.reason.code for name, result in results.items() if result.reason}


@pytest.mark.parametrize(
    ("frame", "options", "other_family", "not_assumed"),
    [
        (linear(), {"target": "y"}, {"dispersion", "classification"}, set()),
        (binary(), {"target": "won"}, {"dispersion", "target_range", "trend"}, {"variance", "normality"}),
        (
            counts(),
            {"target": "n", "exposure": "t"},
            {"classification", "target_range", "trend"},
            {"variance", "normality"},
        ),
    ],
)
def test_each_family_gets_the_checks_that_mean_something_for_it(frame, options, other_family, not_assumed):
    unasked = {"comparison": "not-asked", "confounding": "every-column-used", "trend": "no-series"}
    expected = dict.fromkeys(other_family, "other-family") | dict.fromkeys(not_assumed, "not-assumed")
    assert reasons(study_of(frame, **options)) == unasked | expected


def test_predictions_with_no_fit_behind_them_get_the_checks_that_need_none():
    frame = binary()
    audit = reportgen.audit(frame.assign(p=frame.a.rank(pct=True)), "won", predictions="p")
    skipped = {name: result.reason.code for name, result in audit.checks.items() if result.reason}
    assert audit.checks.keys() - skipped.keys() == {"data_quality", "scoring", "classification"}
    assert set(skipped.values()) == {"no-coefficients"}


def test_an_estimator_gets_those_that_need_refitting_too():
    audit = reportgen.audit(linear(), "y", model=Ridge())
    ran = {name for name, result in audit.checks.items() if result.status == "ran"}
    assert ran == {"data_quality", "leakage", "overfit", "scoring", "complexity", "worth"}


def test_a_check_that_reads_the_fit_must_declare_it():
    study = replace(study_of(linear(), target="y"), estimator=object())
    with pytest.raises(AssertionError, match="must declare"):
        assess(replace(influence.CHECK, access=Access.PREDICTIONS), study)
