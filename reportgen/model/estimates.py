"""What outlives the rows: a model's spec, its coefficients and their covariance."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from reportgen.choices import Errors
from reportgen.data.table import Table
from reportgen.model.spec.model_spec import ModelSpec
from reportgen.model.spec.stored import restore_spec, summarise_spec
from reportgen.results import ModelSummary
from reportgen.results.model import StoredEstimates


@dataclass(frozen=True)
class Estimates:
    """For the spec's p standardised columns. An aliased one has a coefficient of zero.

    The covariance is kept as a factor, since the matrix itself would lose half the digits of a prediction's error.
    """

    coefficients: np.ndarray  # (p,)
    covariance_factor: np.ndarray  # (p, r) and lower-triangular: the covariance is L Lᵀ. Without tests, r is 0
    untested: np.ndarray  # (p,): marks the coefficients for which that covariance does not hold
    errors: Errors
    df: float  # of the t distribution behind intervals
    dispersion: float


@dataclass(frozen=True)
class FittedModel:
    spec: ModelSpec
    estimates: Estimates

    def means(self, table: Table) -> np.ndarray:
        """Each row's mean, or its chance of the event; NaN for a row that has a blank or an unseen level."""
        spec, means = self.spec, np.full(len(table), np.nan)
        table = spec.read_alike(table)
        known = np.flatnonzero(spec.can_encode(table))
        means[known] = spec.family.link.mean(spec.encode(table.take(known)) @ self.estimates.coefficients)
        exposures = spec.target.exposures(table)
        return means if exposures is None else means * exposures

    def margins(self, table: Table, alpha: float) -> np.ndarray:
        """Half the width of the prediction interval, t √(σ² / weight + |x L|²), for rows that the spec can encode."""
        estimates, x = self.estimates, self.spec.encode(self.spec.read_alike(table))
        weights = table.columns[self.spec.target.weights].values if self.spec.target.weights else 1
        variance = estimates.dispersion / weights + np.sum((x @ estimates.covariance_factor) ** 2, axis=1)
        return special.stdtrit(estimates.df, 1 - alpha / 2) * np.sqrt(variance)

    def summary(self) -> ModelSummary:
        estimates = self.estimates
        factor = estimates.covariance_factor
        stored = StoredEstimates(
            coefficients=estimates.coefficients.tolist(),
            covariance_factor=[row[: j + 1].tolist() for j, row in enumerate(factor)] if factor.size else [],
            untested=[self.spec.names[j] for j in np.flatnonzero(estimates.untested)],
            errors=estimates.errors,
            df=float(estimates.df),
            dispersion=float(estimates.dispersion),
        )
        return replace(summarise_spec(self.spec), estimates=stored)

    @classmethod
    def restore(cls, model: ModelSummary) -> Self | None:
        """None for an audit that stored no estimates: one of schema 1, or one whose fit failed."""
        if model.spec is None or (stored := model.estimates) is None:
            return None
        spec, rows = restore_spec(model, model.spec), stored.covariance_factor
        factor = np.zeros((spec.width, max(map(len, rows), default=0)))
        for j, row in enumerate(rows):
            factor[j, : len(row)] = row
        untested = np.isin(spec.names, stored.untested)
        coefficients = np.array(stored.coefficients)
        return cls(spec, Estimates(coefficients, factor, untested, stored.errors, stored.df, stored.dispersion))
