"""The model against the smaller one in --reduced, on the same rows: an F-test, or a likelihood-ratio test."""

import numpy as np

from reportgen.checks.base import Judgement, NotApplicable, remark
from reportgen.errors import ReportgenError
from reportgen.model.logistic import LogisticFit
from reportgen.model.study import Study
from reportgen.results import CheckResult
from reportgen.settings import Thresholds


def measure(study: Study) -> CheckResult:
    fit, formula = study.fit, study.extras.reduced
    if formula is None:
        raise NotApplicable("not-asked")
    if fit.saturated:
        raise NotApplicable("saturated")
    smaller = study.variant(formula)
    # The smaller model's orthonormal basis keeps its length in the larger one's only if it lies inside it.
    inside = study.factors.whitener.T @ (study.design.matrix.T @ smaller.design.matrix) @ smaller.factors.whitener
    if np.abs(np.linalg.norm(inside, axis=0) - 1).max() > 1e-5:
        raise ReportgenError("reduced-not-nested")
    if inside.shape[1] == fit.rank:
        raise ReportgenError("reduced-same-model")
    extra = np.linalg.qr(inside, mode="complete")[0][:, inside.shape[1] :]
    if isinstance(fit, LogisticFit):
        fall = smaller.fit.deviance - fit.deviance
    else:
        fall = float(np.sum((fit.effects @ extra) ** 2))
    test = study.test(fall, extra)
    models = [
        {
            "name": name,
            "df_residual": model.fit.df_residual,
            "deviance": model.fit.deviance,
            "cv_score": model.score.value,
        }
        for name, model in (("reduced", smaller), ("full", study))
    ]
    metrics = {
        "statistic": test.statistic,
        "df": test.df,
        "df_test": study.inference.df,
        "p": test.p,
        "alpha": study.settings.alpha,
        "left_out": [term.name for term in study.design.formula.terms if term not in formula.terms],
    }
    return CheckResult(metrics=metrics, tables={"models": models})


def judge(result: CheckResult, limits: Thresholds) -> Judgement:
    p = result.metrics["p"]
    yield remark("untestable" if np.isnan(p) else "differs" if p < result.metrics["alpha"] else "suffices")
