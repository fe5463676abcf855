"""Textbook tests for someone who knows where a table's defect is. Nothing here comes from reportgen."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import optimize, special, stats

from benchmarks.warnings_tables import Values


def as_numbers(values: Any) -> Values:
    """A design's columns for one variable: itself standardised, or a dummy for each label but the first."""
    values = np.asarray(values)
    if values.dtype.kind in "OU":
        return (values[:, None] == np.unique(values)[1:]).astype(float)
    return ((values - values.mean()) / (values.std() or 1))[:, None]


@dataclass(frozen=True)
class Fit:
    """A least-squares or logistic fit of `y` on an intercept and `terms`."""

    y: Values
    terms: dict[str, Values]  # each has shape (rows, its coefficients)
    logistic: bool = False

    @cached_property
    def design(self) -> Values:
        return np.column_stack([np.ones(len(self.y)), *self.terms.values()])

    @cached_property
    def result(self) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # a dummy for rows with one outcome separates them, as it is meant to
            if self.logistic:
                return sm.GLM(self.y, self.design, family=sm.families.Binomial()).fit()
            return sm.OLS(self.y, self.design).fit()

    @property
    def fitted(self) -> Values:
        with np.errstate(over="ignore"):
            return self.result.fittedvalues

    @property
    def residuals(self) -> Values:
        return self.y - self.fitted

    @property
    def separated(self) -> bool:
        """Whether some direction puts no row on the wrong side and at least one on the right side."""
        if not self.logistic:
            return False
        signed = self.design * (2 * self.y - 1)[:, None]
        best = optimize.linprog(-signed.sum(axis=0), A_ub=-signed, b_ub=np.zeros(len(self.y)), bounds=(-1, 1))
        return bool(-best.fun > 1e-6)

    def plus(self, *columns: Any) -> "Fit":
        added = {f"added {place}": as_numbers(values) for place, values in enumerate(columns, len(self.terms))}
        return replace(self, terms=self.terms | added)

    def without(self, name: str) -> "Fit":
        return replace(self, terms={other: term for other, term in self.terms.items() if other != name})

    def on_rows(self, rows: Values) -> "Fit":
        return Fit(self.y[rows], {name: term[rows] for name, term in self.terms.items()}, self.logistic)

    def in_differences(self) -> "Fit":
        return Fit(np.diff(self.y), {name: np.diff(term, axis=0) for name, term in self.terms.items()})

    def _place(self, name: str) -> int:
        earlier = list(self.terms.values())[: list(self.terms).index(name)]
        return 1 + sum(term.shape[1] for term in earlier)

    def slope(self, name: str) -> float:
        return float(self.result.params[self._place(name)])

    def p_beyond(self, smaller: "Fit") -> float:
        """The F test of a nested model, or the likelihood-ratio test if logistic."""
        if not self.logistic:
            return float(self.result.compare_f_test(smaller.result)[1])
        with np.errstate(over="ignore"):
            gain = smaller.result.deviance - self.result.deviance
        return float(stats.chi2.sf(gain, smaller.result.df_resid - self.result.df_resid))

    def p_overall(self) -> float:
        return self.p_beyond(replace(self, terms={}))

    def p_of(self, name: str) -> float:
        return self.p_beyond(self.without(name))

    def p_newey_west(self, name: str) -> float:
        lags = int(4 * (len(self.y) / 100) ** (2 / 9))
        return float(self.result.get_robustcov_results("HAC", maxlags=lags).pvalues[self._place(name)])

    def p_adding(self, *columns: Any) -> float:
        return self.plus(*columns).p_beyond(self)

    def p_serial(self) -> float:
        """Breusch-Godfrey at one lag, in the order of the rows."""
        return self.p_adding(np.r_[0, self.residuals[:-1]])

    def p_groups(self, groups: Values) -> float:
        """One-way analysis of variance of the residuals."""
        residuals = self.residuals
        return float(stats.f_oneway(*(residuals[groups == group] for group in np.unique(groups))).pvalue)

    def p_spread(self, driver: Values) -> float:
        """Breusch-Pagan on one variable."""
        squares = self.residuals**2
        return float(stats.chi2.sf(Fit(squares / squares.mean(), {}).plus(driver).result.ess / 2, 1))

    def p_skew(self) -> float:
        """D'Agostino's test."""
        return float(stats.skewtest(self.residuals).pvalue)

    def p_power(self, power: float) -> float:
        """Box and Cox's likelihood ratio of this power against none. Their best power could only do better."""
        transformed = replace(self, y=special.boxcox(self.y, power)).result.llf + (power - 1) * np.log(self.y).sum()
        return float(stats.chi2.sf(2 * (transformed - self.result.llf), 1))

    def durbin_watson(self) -> float:
        return float(sm.stats.durbin_watson(self.residuals))

    def vif(self, name: str) -> float:
        return float(1 / (1 - Fit(self.terms[name][:, 0], self.without(name).terms).result.rsquared))

    def share_fitted_outside(self, low: float, high: float) -> float:
        return float(np.mean((self.fitted < low) | (self.fitted > high)))


def fit_of(y: Values, predictors: pd.DataFrame, logistic: bool) -> Fit:
    terms = {str(name): as_numbers(values) for name, values in predictors.items()}
    return Fit(np.asarray(y, dtype=float), terms, logistic)
