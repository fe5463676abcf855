"""What a check is handed: one model on one set of rows, and the parts that checks share, each made once."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from reportgen.explore.exploration import Exploration
from reportgen.explore.sample import sample_rows
from reportgen.model.design import Design
from reportgen.model.estimates import FittedModel
from reportgen.model.estimator import Estimator
from reportgen.model.families import Family
from reportgen.model.overlap import Overlap
from reportgen.model.prepare import Inputs
from reportgen.model.solvers.covariance import Inference, infer
from reportgen.model.solvers.factorisation import Factorisation
from reportgen.model.solvers.fit import Fit
from reportgen.model.solvers.least_squares import LeastSquaresFit
from reportgen.model.solvers.likelihood import LikelihoodFit
from reportgen.model.spec.model_spec import ModelSpec
from reportgen.model.spec.terms import Formula
from reportgen.model.structure import Roles, RowStructure
from reportgen.model.validation.cross_validation import CrossValidation, EstimatorValidation, Validation
from reportgen.model.validation.folds import Folds, make_folds
from reportgen.model.validation.scores import Scorer, make_scorer
from reportgen.settings import Settings

Part = TypeVar("Part")


class Access(IntEnum):
    """How much of a model can be seen. A higher level includes the lower ones."""

    PREDICTIONS = 1  # the table, and a prediction for each row that was made without it
    REFITTING = 2  # a model that can be fitted again to other rows
    COEFFICIENTS = 3  # the fit itself


@dataclass(frozen=True)
class Study:
    """It only joins the parts up: the work is in their own modules."""

    design: Design
    settings: Settings
    roles: Roles
    inputs: Inputs | None = None  # None for a model that is only being tried
    estimator: Estimator | None = None  # the user's own, in place of a regression
    given_folds: Folds | None = None
    is_large: bool = False  # sampled, though its folds are given
    rehearsal: bool = False  # of a command that is only being tried, though it has its own inputs
    _made: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def once(self, key: Hashable, make: Callable[[], Part]) -> Part:
        """A part that several checks or remedies ask for."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def variant(self, formula: Formula) -> "Study":
        """Another model on the same rows and folds."""

        def make() -> Study:
            return Study(self.design.with_formula(formula), self.settings, self.roles, given_folds=self.folds)

        return self.once(formula, make) if self.sample is self else make()

    def without(self, rows: np.ndarray) -> "Study":
        """The same model without the rows at some positions."""

        def make() -> Study:
            rest = np.delete(np.arange(len(self.design)), rows)
            folds, is_large = self.folds.take(rest), self.sample is not self
            return Study(self.design.take(rest), self.settings, self.roles, given_folds=folds, is_large=is_large)

        return self.once(("without", np.sort(rows).tobytes()), make)

    @property
    def spec(self) -> ModelSpec:
        return self.design.spec

    @property
    def family(self) -> Family:
        return self.spec.family

    @property
    def is_reported(self) -> bool:
        """Otherwise only its findings matter, and whatever is merely printed can be left out."""
        return self.inputs is not None and not self.rehearsal

    @property
    def access(self) -> Access:
        if self.inputs and self.inputs.given:
            return Access.PREDICTIONS
        return Access.REFITTING if self.estimator else Access.COEFFICIENTS

    @property
    def own_means(self) -> np.ndarray:
        """Each row as predicted by the model that was fitted to them all."""
        return self.estimator.fitted if self.estimator else self.fit.fitted

    @cached_property
    def as_regression(self) -> "Study":
        """The plain regression on an estimator's columns, rows and folds."""
        return Study(self.design, self.settings, self.roles, given_folds=self.folds, is_large=True)

    @cached_property
    def structure(self) -> RowStructure:
        return RowStructure(self.design.table, self.roles)

    @cached_property
    def folds(self) -> Folds:
        settings, stratify = self.settings, self.family.two_outcomes
        return self.given_folds or make_folds(self.design.y, settings.folds, settings.seed, stratify, *self.kept_whole)

    @property
    def kept_whole(self) -> tuple[np.ndarray | None, np.ndarray | None]:
        """The times and the groups that a split of the rows must respect.

        A group with a coefficient of its own can't be predicted unseen, and two times give only one of changes.
        """
        time = self.structure.period if self.roles.time else None
        if time is not None and self.has_changes and not time.any():
            time = None
        return time, None if self.roles.group in self.spec.categories else self.structure.group

    @property
    def has_changes(self) -> bool:
        return any(self.design.table.columns[name].is_change for name in self.spec.kinds)

    @cached_property
    def factors(self) -> Factorisation:
        return Factorisation(self.design, self.folds)

    @cached_property
    def centred(self) -> Factorisation:
        """The factorisation with an intercept, which correlations and auxiliary regressions need."""
        return self.factors if self.spec.intercept else self.variant(replace(self.spec.formula, intercept=True)).factors

    @cached_property
    def fit(self) -> Fit:
        assert self.access == Access.COEFFICIENTS, "a check that reads the fit must declare that access"
        return (LeastSquaresFit if self.family.least_squares else LikelihoodFit)(self.factors)

    @cached_property
    def inference(self) -> Inference:
        return infer(self.fit, "classic" if self.fit.saturated else self.settings.errors, self.structure)

    @cached_property
    def model(self) -> FittedModel:
        return FittedModel(self.spec, self.inference.estimates(self.settings.thresholds))

    @cached_property
    def overlap(self) -> Overlap:
        return Overlap(self.centred)

    @cached_property
    def validation(self) -> CrossValidation:
        return CrossValidation(self._scorer, self.fit)

    @cached_property
    def folded(self) -> Validation:
        """The cross-validation of whichever model is audited."""
        return EstimatorValidation(self._scorer, self.estimator) if self.estimator else self.validation

    @cached_property
    def _scorer(self) -> Scorer:
        return make_scorer(self.design.response, self.family, self.folds)

    @cached_property
    def _subsample(self) -> "Study | None":
        rows = None if self.given_folds and not self.is_large else sample_rows(self.design, self.settings)
        return None if rows is None else Study(self.design.take(rows), self.settings, self.roles)

    @property
    def sample(self) -> "Study":
        """The same model on the rows that rivals are tried on: all of them, within the budget."""
        return self._subsample or self

    @cached_property
    def exploration(self) -> Exploration:
        return Exploration(self.sample.design, self.sample.validation.scorer, self.settings)
