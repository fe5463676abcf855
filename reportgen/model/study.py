"""One model on one set of rows, with everything that several checks share, each computed once."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from reportgen.data.table import Table
from reportgen.model import covariance
from reportgen.model.coding import numbers
from reportgen.model.covariance import Inference
from reportgen.model.design import Design
from reportgen.model.exploration import Exploration, sample_rows
from reportgen.model.factorisation import Factorisation
from reportgen.model.fit import Fit, Test
from reportgen.model.folds import Folds, make_folds
from reportgen.model.linear import LinearFit
from reportgen.model.logistic import LogisticFit
from reportgen.model.overlap import Overlap
from reportgen.model.scores import Score, Scorer
from reportgen.model.terms import Formula
from reportgen.results import DataSummary, Finding
from reportgen.settings import Settings

POINTS_SHOWN = 1500


@dataclass(frozen=True)
class Roles:
    """The columns that describe rows rather than predict."""

    time: str | None = None
    group: str | None = None
    id: str | None = None
    evident_time: str | None = None  # the table's one date column, when --time was not given


@dataclass(frozen=True)
class Extras:
    """What only the user's own model has: the table as read, and what to compare the model with."""

    whole: Table | None = None
    summary: DataSummary | None = None
    reduced: Formula | None = None
    test: tuple[np.ndarray, np.ndarray, int] | None = None  # matrix, target, and the rows that could not be scored


@dataclass(frozen=True)
class Study:
    design: Design
    settings: Settings
    roles: Roles = field(default_factory=Roles)
    extras: Extras = field(default_factory=Extras)
    given_folds: Folds | None = None
    known_findings: dict[str, list[Finding]] = field(default_factory=dict)  # by check

    def variant(self, formula: Formula, y: np.ndarray | None = None) -> "Study":
        """Another model on the same rows and folds."""
        return Study(self.design.with_formula(formula, y), self.settings, self.roles, given_folds=self.folds)

    def on_rows(self, positions: np.ndarray) -> "Study":
        """The same model on some of the rows."""
        return Study(self.design.take(positions), self.settings, self.roles)

    @cached_property
    def _with_intercept(self) -> "Study":
        return self.variant(replace(self.design.formula, intercept=True))

    @property
    def centred(self) -> Factorisation:
        """The factorisation with an intercept, which correlations and auxiliary regressions need."""
        return self.factors if self.design.intercept else self._with_intercept.factors

    def _ranks(self, name: str | None) -> np.ndarray | None:
        if name is None:
            return None
        column = self.design.table.columns[name]
        return np.unique(numbers(column) if column.kind == "date" else column.values, return_inverse=True)[1]

    @cached_property
    def period(self) -> np.ndarray | None:
        """Each row's place among the distinct times."""
        return self._ranks(self.roles.time or self.roles.evident_time)

    @cached_property
    def group(self) -> np.ndarray | None:
        return self._ranks(self.roles.group)

    @cached_property
    def folds(self) -> Folds:
        time = self.period if self.roles.time else None
        return self.given_folds or make_folds(
            self.design.y, self.settings.folds, self.settings.seed, self.design.logistic, time, self.group
        )

    @cached_property
    def factors(self) -> Factorisation:
        return Factorisation(self.design, self.folds)

    @cached_property
    def fit(self) -> Fit:
        return (LogisticFit if self.design.logistic else LinearFit)(self.factors)

    @cached_property
    def overlap(self) -> Overlap:
        return Overlap(self.centred)

    def inference_by(self, errors: str) -> Inference:
        if errors == "cluster" and self.group is not None:
            return covariance.clustered(self.fit, self.group)
        if errors == "hac" and self.period is not None:
            return covariance.hac(self.fit, self.period)
        return covariance.hc3(self.fit) if errors == "hc3" else covariance.classic(self.fit)

    @cached_property
    def inference(self) -> Inference:
        return self.inference_by("classic" if self.fit.saturated else self.settings.errors)

    def test(self, fall_in_deviance: float, directions: np.ndarray) -> Test:
        """The test of some directions in the design's basis: exact under classic errors, and Wald's otherwise."""
        if self.inference.meat is None or self.fit.perfect:
            return self.fit.test(fall_in_deviance, directions.shape[1])
        if self.design.logistic:
            directions = (self.factors.coordinates[:, :-1] @ self.fit.whitener).T @ directions
        return self.inference.wald(directions)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.design.y, self.folds, self.design.logistic)

    @cached_property
    def fold_coefficients(self) -> np.ndarray:
        return self.fit.fold_coefficients()

    @cached_property
    def fold_predictions(self) -> np.ndarray:
        """Every row as each fold's model predicts it, one row of this array for each fold."""
        return self.fit.predict(self.fold_coefficients.T, self.design.matrix.T)

    @cached_property
    def out_of_fold(self) -> np.ndarray:
        pairs = zip(self.fold_predictions, self.scorer.test_rows, strict=True)
        return self.scorer.gather([predicted[rows] for predicted, rows in pairs])

    @cached_property
    def score(self) -> Score:
        return self.scorer(self.out_of_fold)

    @cached_property
    def _subsample(self) -> "Study | None":
        rows = sample_rows(self.design, self.settings)
        return None if rows is None else self.on_rows(rows)

    @property
    def sample(self) -> "Study":
        """The rows on which exploratory models are tried: all of them, within the budget."""
        return self._subsample or self

    @cached_property
    def exploration(self) -> Exploration:
        return Exploration(self.sample.design, self.sample.scorer, self.settings)

    @cached_property
    def shown(self) -> np.ndarray:
        """The rows that scatter plots draw, in random order."""
        rows = len(self.design)
        return np.random.default_rng(self.settings.seed).choice(rows, min(rows, POINTS_SHOWN), replace=False)

    def row_label(self, position: int) -> str:
        table = self.design.table
        named = table.columns[self.roles.id].label(position) if self.roles.id else ""
        return named or str(table.row_numbers[position])
