"""The model against the smaller one in --reduced, on the same rows: an F-test, or a likelihood-ratio test."""

import numpy as np

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, remark
from reportgen.errors import ReportgenError
from reportgen.model.solvers.hypotheses import Hypothesis
from reportgen.results.measurements.fit import ComparedModel, Comparison
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds


def measure(study: Study) -> Comparison:
    assert study.inputs and study.inputs.reduced
    formula = study.inputs.reduced
    smaller = study.variant(formula)
    extra = _directions_beyond(study, smaller)
    test = study.inference.test(study.fit.fall_in_deviance(Hypothesis(extra, extra[:, :0])), extra)
    return Comparison(
        statistic=test.statistic,
        df=test.df,
        df_test=None if study.family.fixed_dispersion else int(study.inference.df),
        p=test.p,
        alpha=study.settings.alpha,
        left_out=[term.name for term in study.spec.formula.terms if term not in formula.terms],
        models=[
            ComparedModel(
                name=name, df_residual=s.fit.df_residual, deviance=s.fit.deviance, cv_score=s.validation.score.value
            )
            for name, s in (("reduced", smaller), ("full", study))
        ],
    )


def _directions_beyond(study: Study, smaller: Study) -> np.ndarray:
    """Of shape (rank, df): orthonormal directions in the model's basis that the smaller model lacks."""
    products = study.design.matrix.sum(
        lambda rows, x: x.T @ study.design.response.weighted(smaller.design.matrix.take(rows), rows)
    )
    # The smaller model's orthonormal basis keeps its length in the larger one's only if it lies inside it.
    inside = study.factors.whitener.T @ products @ smaller.factors.whitener
    if np.abs(np.linalg.norm(inside, axis=0) - 1).max() > 1e-5:
        raise ReportgenError("reduced-not-nested")
    if inside.shape[1] == study.fit.rank:
        raise ReportgenError("reduced-same-model")
    return np.linalg.qr(inside, mode="complete")[0][:, inside.shape[1] :]


def judge(m: Comparison, limits: Thresholds) -> Judgement:
    yield remark("untestable" if np.isnan(m.p) else "differs" if m.p < m.alpha else "suffices")


CHECK = Check(
    record=Comparison,
    access=Access.COEFFICIENTS,
    needs=(needs.reduced_model, needs.tests),
    measure=measure,
    judge=judge,
    judges_remedies=False,
    can_warn=False,
)
