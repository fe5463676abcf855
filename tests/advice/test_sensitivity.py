import numpy as np
import statsmodels.api as sm

import reportgen
from reportgen.model.solvers.huber import huber
from tests.tables import finding, linear, prose, study_of, table


def test_robust_regression_matches_statsmodels():
    frame = linear()
    frame.loc[:9, "y"] += 25
    theirs = sm.RLM(frame.y, sm.add_constant(frame[["a", "b", "c"]])).fit(tol=1e-12)
    estimates, se = huber(study_of(frame, formula="y ~ a + b + c").fit)
    np.testing.assert_allclose(estimates, theirs.params, atol=1e-3)
    np.testing.assert_allclose(se, theirs.bse, rtol=1e-3)


def test_a_row_that_makes_an_effect_is_critical():
    frame = linear(80)
    frame.loc[0, ["c", "y"]] = 9, frame.y[0] + 22
    audit = reportgen.audit(frame, target="y")
    found = finding(audit, "influential-rows")
    assert (found.severity, audit.verdicts.coefficients) == ("critical", "unreliable")
    assert "c" in found.changed_terms
    assert table(audit, "sensitivity", "terms").refits["c"]["without_rows"]["outcome"] in ("lost", "reversed")


def test_an_unchanged_conclusion_is_said_and_the_warning_stays():
    frame = linear(600)
    frame["y"] = 3 * frame.a - 60 + frame.b * (2 + np.random.default_rng(1).normal(size=600))
    audit = reportgen.audit(frame, formula="y ~ a + b")
    found = finding(audit, "heteroscedasticity")
    assert (found.severity, found.changed_terms, audit.verdicts.coefficients) == ("warning", [], "caution")
    assert "Using robust errors does not clearly change any conclusion." in prose(audit)
