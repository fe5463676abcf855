"""A fit on each fold's training rows, and how well it predicts the rest."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.model.estimator import Estimator, Predictor
from reportgen.model.solvers.fit import Fit
from reportgen.model.validation.scores import Score, Scorer


@dataclass(frozen=True)
class Validation(ABC):
    scorer: Scorer

    @property
    @abstractmethod
    def predictions(self) -> np.ndarray:
        """Of shape (folds, n): every row as each fold's model predicts it."""

    @cached_property
    def out_of_fold(self) -> np.ndarray:
        """Of shape (n,): each row as predicted without its fold; NaN for a row that no fold tests."""
        pairs = zip(self.predictions, self.scorer.test_rows, strict=True)
        return self.scorer.gather([predicted[rows] for predicted, rows in pairs])

    @cached_property
    def score(self) -> Score:
        return self.scorer(self.out_of_fold)

    @property
    def beats_baseline(self) -> bool:
        lift, lift_se = self.score.gain_over(self.scorer.baseline)
        return bool(lift > np.nan_to_num(lift_se) and not np.isnan(self.score.value))


@dataclass(frozen=True)
class CrossValidation(Validation):
    fit: Fit

    @cached_property
    def coefficients(self) -> np.ndarray:
        """Of shape (p, folds)."""
        return self.fit.fold_coefficients()

    @cached_property
    def predictions(self) -> np.ndarray:
        return self.fit.means(self.coefficients).T


@dataclass(frozen=True)
class EstimatorValidation(Validation):
    estimator: Estimator

    @cached_property
    def predictors(self) -> list[Predictor]:
        folds = self.scorer.folds
        return [self.estimator.fit(folds.rows(split.train)) for split in folds.outer]

    @cached_property
    def predictions(self) -> np.ndarray:
        return np.array([predict(self.estimator.x) for predict in self.predictors])
