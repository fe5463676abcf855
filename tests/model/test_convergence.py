"""A fit that stops short says so."""

import pytest

import reportgen
from reportgen.model.solvers import newton
from reportgen.model.solvers.likelihood import LikelihoodFit
from tests.tables import binary, counts, finding, prose, table

MODELS = {"logistic": (binary(), {"target": "won"}), "poisson": (counts(), {"target": "n", "exposure": "t"})}


@pytest.mark.parametrize(("frame", "options"), MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("limit", [("MAX_STEPS", 1), ("MAX_HALVINGS", 0)], ids=["out of steps", "no step helps"])
def test_a_fit_that_stops_short_is_never_sound_and_has_no_tests(frame, options, limit, monkeypatch):
    monkeypatch.setattr(newton, *limit)
    audit = reportgen.audit(frame, **options)
    assert finding(audit, "not-converged").severity == "critical"
    assert (audit.verdicts.coefficients, audit.verdicts.predictions) == ("unreliable", "unreliable")
    assert table(audit, "fit", "coefficients").p.isna().all()
    assert audit.model.estimates.covariance_factor == []
    ran = [name for name, check in audit.checks.items() if check.status != "not_applicable"]
    assert ran == ["fit", "data_quality", "leakage", "sample_size"]
    assert "stopped before it reached" in prose(audit)
    assert "수렴" in prose(audit.restyled(lang="ko"))


def test_a_refit_that_stops_short_fails_its_check(monkeypatch):
    fitted = LikelihoodFit.__init__

    def and_then_no_more(self, factors):
        fitted(self, factors)
        monkeypatch.setattr(newton, "MAX_HALVINGS", 0)

    monkeypatch.setattr(LikelihoodFit, "__init__", and_then_no_more)
    with pytest.warns(RuntimeWarning, match="NotConverged"):
        audit = reportgen.audit(binary(), "won")
    assert (audit.checks["anova"].status, audit.checks["anova"].reason.code) == ("failed", "refit-not-converged")
    assert "sound" not in (audit.verdicts.coefficients, audit.verdicts.predictions)
    assert "that fit did not converge" in prose(audit)
