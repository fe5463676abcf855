"""What every check is written against."""

from collections.abc import Iterator
from typing import Any

from reportgen.model.fit import Test
from reportgen.model.study import Study
from reportgen.results import Finding, Note, Row

Judgement = Iterator[Finding | Note]

# Residuals on fewer degrees of freedom than this have no shape to speak of.
_FEWEST_RESIDUAL_DF = 3


class NotApplicable(Exception):
    """The check's question has no answer for this model."""

    def __init__(self, code: str, **params: Any) -> None:
        self.reason = Note(code, params)


def remark(code: str, **params: Any) -> Note:
    return Note(code, params)


def require_residuals(study: Study) -> None:
    fit = study.fit
    if fit.saturated:
        raise NotApplicable("saturated")
    if fit.perfect:
        raise NotApplicable("separated" if study.design.logistic else "perfect")
    if fit.df_residual < _FEWEST_RESIDUAL_DF:
        raise NotApplicable("few-residuals", df=fit.df_residual)


def require_linear(study: Study) -> None:
    if study.design.logistic:
        raise NotApplicable("logistic")


def test_row(name: str, test: Test) -> Row:
    return {"name": name, "statistic": test.statistic, "df": test.df, "p": test.p}
