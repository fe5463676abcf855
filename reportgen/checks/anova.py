"""Analysis of variance, or of deviance: the model against none, and type-2 tests by term as in R's car::Anova."""

from dataclasses import replace

import numpy as np

from reportgen.checks import needs
from reportgen.checks.base import Check
from reportgen.model.parallel import thread_map
from reportgen.model.solvers.hypotheses import type_two
from reportgen.results.measurements.fit import Anova, TermTest, VarianceSource
from reportgen.study import Access, Study


def measure(study: Study) -> Anova:
    fit, inference, first = study.fit, study.inference, study.spec.first_slope
    overall = inference.overall
    hypotheses = type_two(study.factors)
    work = 0 if study.family.least_squares else study.design.matrix.size
    falls = thread_map(fit.fall_in_deviance, list(hypotheses.values()), work)
    tests = [inference.test(fall, hypothesis.own) for fall, hypothesis in zip(falls, hypotheses.values(), strict=True)]
    anova = Anova(
        df_model=fit.rank - first,
        df_residual=fit.df_residual,
        df_tested=overall.df,
        p=overall.p,
        errors="classic" if fit.perfect else study.settings.errors,
        terms=[
            TermTest(name=term.name, statistic=test.statistic, df=test.df, p=test.p)
            for term, test in zip(hypotheses, tests, strict=True)
        ],
    )
    if study.family.fixed_dispersion:
        return replace(anova, chi_squared=overall.statistic)
    return _with_sums_of_squares(replace(anova, f=overall.statistic, df_test=int(inference.df)), study, falls)


def _with_sums_of_squares(anova: Anova, study: Study, falls: list[float]) -> Anova:
    fit, df = study.fit, anova.df_model
    summary = [
        VarianceSource(
            name="regression",
            sum_sq=fit.explained,
            df=df,
            mean_sq=fit.explained / (df or np.nan),
            statistic=anova.f,
            p=anova.p,
        ),
        VarianceSource(name="residual", sum_sq=fit.deviance, df=fit.df_residual, mean_sq=fit.dispersion),
        VarianceSource(name="total", sum_sq=fit.null_deviance, df=df + fit.df_residual),
    ]
    terms = [replace(row, sum_sq=fall if row.df else np.nan) for row, fall in zip(anova.terms, falls, strict=True)]
    return replace(anova, ess=fit.explained, rss=fit.deviance, tss=fit.null_deviance, summary=summary, terms=terms)


CHECK = Check(
    record=Anova,
    access=Access.COEFFICIENTS,
    needs=(needs.tests,),
    measure=measure,
    judges_remedies=False,
    can_warn=False,
)
