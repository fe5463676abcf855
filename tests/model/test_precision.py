"""Tables on which the usual solvers lose their digits."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import reportgen
from tests.tables import metrics, study_of, warned

RNG = np.random.default_rng(3)


def exact_least_squares(x, y):
    """The normal equations, solved in rational arithmetic."""
    rows = [[Fraction(value) for value in row] for row in np.column_stack([x, y]).tolist()]
    width = x.shape[1]
    system = [[sum(row[i] * row[j] for row in rows) for j in range(width + 1)] for i in range(width)]
    for i in range(width):
        system[i] = [value / system[i][i] for value in system[i]]
        for k in set(range(width)) - {i}:
            system[k] = [a - system[k][i] * b for a, b in zip(system[k], system[i], strict=True)]
    return [float(row[-1]) for row in system]


def test_a_degree_nine_polynomial_keeps_six_digits():
    x = np.linspace(3, 9, 80)
    y = np.sin(x) + RNG.normal(0, 0.01, 80)
    fit = study_of(pd.DataFrame({"x": x, "y": y}), formula="y ~ poly(x, 9, raw=TRUE)").fit
    np.testing.assert_allclose(fit.estimates, exact_least_squares(np.array([x**k for k in range(10)]).T, y), rtol=1e-6)


def test_a_cubic_in_calendar_year_has_full_rank():
    year = np.tile(np.arange(1990.0, 2025), 4)
    y = 0.002 * (year - 2005) ** 3 + RNG.normal(size=len(year))
    audit = reportgen.audit(pd.DataFrame({"year": year, "y": y}), formula="y ~ year + I(year**2) + I(year**3)")
    expected = exact_least_squares(np.array([year**k for k in range(4)]).T, y)
    np.testing.assert_allclose(audit.table("fit", "coefficients").estimate, expected, rtol=1e-7)
    assert not warned(audit)


@pytest.mark.parametrize(("shift", "stretch"), [(5e7, 1e7), (2e15, 1e6), (0, 1e-12)])
def test_units_change_neither_the_fit_nor_its_validation(shift, stretch):
    frame = pd.DataFrame({"x": RNG.normal(size=200), "flag": RNG.integers(0, 2, 200)})
    frame["y"] = frame.x + 5 * frame.flag + RNG.normal(size=200)
    plain, odd = (reportgen.audit(f, formula="y ~ .") for f in (frame, frame.assign(x=shift + stretch * frame.x)))
    for key in ("train_score", "cv_score", "loo_r2"):
        assert metrics(odd, "overfit")[key] == pytest.approx(metrics(plain, "overfit")[key], rel=1e-6)


def test_reset_does_not_depend_on_the_targets_origin():
    frame = pd.DataFrame({"x": RNG.normal(size=100)})
    frame["y"] = frame.x + RNG.normal(size=100)
    near, far = (reportgen.audit(f, target="y") for f in (frame, frame.assign(y=frame.y + 1e5)))
    assert metrics(far, "linearity")["reset_f"] == pytest.approx(metrics(near, "linearity")["reset_f"], rel=1e-6)
