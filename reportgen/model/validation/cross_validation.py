"""A fit on each fold's training rows, and how well it predicts the rest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.model.solvers.fit import Fit
from reportgen.model.validation.scores import Score, Scorer, make_scorer


@dataclass(frozen=True)
class CrossValidation:
    fit: Fit

    @cached_property
    def scorer(self) -> Scorer:
        return make_scorer(self.fit.response, self.fit.family, self.fit.factors.folds)

    @cached_property
    def coefficients(self) -> np.ndarray:
        """Of shape (p, folds)."""
        return self.fit.fold_coefficients()

    @cached_property
    def predictions(self) -> np.ndarray:
        """Of shape (folds, n): every row as each fold's model predicts it."""
        return self.fit.means(self.coefficients).T

    @cached_property
    def out_of_fold(self) -> np.ndarray:
        """Of shape (n,): each row as predicted without its fold; NaN for a row that no fold tests."""
        pairs = zip(self.predictions, self.scorer.test_rows, strict=True)
        return self.scorer.gather([predicted[rows] for predicted, rows in pairs])

    @cached_property
    def score(self) -> Score:
        return self.scorer(self.out_of_fold)
