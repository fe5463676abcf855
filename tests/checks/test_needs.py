"""A check is "not applicable" where the study lacks what it declares."""

from dataclasses import replace

import pytest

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
        (binary(), {"target": "won"}, {"dispersion"}, {"variance", "normality"}),
        (counts(), {"target": "n", "exposure": "t"}, {"classification"}, {"variance", "normality"}),
    ],
)
def test_each_family_gets_the_checks_that_mean_something_for_it(frame, options, other_family, not_assumed):
    expected = dict.fromkeys(other_family, "other-family") | dict.fromkeys(not_assumed, "not-assumed")
    assert reasons(study_of(frame, **options)) == expected | {"comparison": "not-asked"}


@pytest.mark.parametrize(
    ("access", "ran"),
    [
        (Access.PREDICTIONS, {"data_quality", "classification"}),
        (Access.REFITTING, {"data_quality", "classification", "leakage", "overfit"}),
    ],
)
def test_less_access_to_the_model_leaves_fewer_checks(access, ran):
    skipped = reasons(replace(study_of(binary(), target="won"), access=access))
    assert {check.name for check in BATTERY} - skipped.keys() == ran
    assert skipped["collinearity"] == "no-coefficients"
