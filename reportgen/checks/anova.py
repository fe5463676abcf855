"""Analysis of variance, or of deviance: the model against none, and type-2 tests by term as in R's car::Anova."""

import numpy as np

from reportgen.checks.base import Judgement, NotApplicable, test_row
from reportgen.model.fit import Test
from reportgen.model.hypotheses import Hypothesis, type_two
from reportgen.model.linear import LinearFit
from reportgen.model.logistic import LogisticFit
from reportgen.model.parallel import thread_map
from reportgen.model.study import Study
from reportgen.results import CheckResult, Row
from reportgen.settings import Thresholds


def measure(study: Study) -> CheckResult:
    fit, intercept = study.fit, study.design.intercept
    if fit.saturated:
        raise NotApplicable("saturated")
    df_model = fit.rank - intercept
    explained = fit.explained if isinstance(fit, LinearFit) else fit.null_deviance - fit.deviance
    overall = study.test(explained, np.eye(fit.rank)[:, intercept:])
    hypotheses = type_two(study.factors)
    tests = thread_map(
        lambda h: _test_term(study, h), list(hypotheses.values()), study.design.matrix.size * study.design.logistic
    )
    terms = [
        test_row(term.name, test) | ({} if study.design.logistic else {"sum_sq": fall if test.df else np.nan})
        for term, (fall, test) in zip(hypotheses, tests, strict=True)
    ]
    metrics: Row = {"df_model": df_model, "df_residual": fit.df_residual, "p": overall.p, "df_tested": overall.df}
    metrics["errors"] = "classic" if fit.perfect else study.settings.errors
    if study.design.logistic:
        return CheckResult(metrics=metrics | {"chi_squared": overall.statistic}, tables={"terms": terms})
    summary = [
        {"name": "regression", "sum_sq": explained, "df": df_model, "mean_sq": explained / (df_model or np.nan)}
        | {"statistic": overall.statistic, "p": overall.p},
        {"name": "residual", "sum_sq": fit.deviance, "df": fit.df_residual, "mean_sq": fit.dispersion},
        {"name": "total", "sum_sq": fit.null_deviance, "df": df_model + fit.df_residual},
    ]
    metrics |= {"ess": explained, "rss": fit.deviance, "tss": fit.null_deviance, "f": overall.statistic}
    return CheckResult(metrics=metrics | {"df_test": study.inference.df}, tables={"summary": summary, "terms": terms})


def _test_term(study: Study, hypothesis: Hypothesis) -> tuple[float, Test]:
    fit = study.fit
    if isinstance(fit, LogisticFit):
        without = fit.deviance_without(np.column_stack([hypothesis.containing, hypothesis.own]))
        fall = without - fit.deviance_without(hypothesis.containing)
    else:
        fall = float(np.sum((fit.effects @ hypothesis.own) ** 2))
    return fall, study.test(fall, hypothesis.own)


def judge(result: CheckResult, limits: Thresholds) -> Judgement:
    yield from ()
