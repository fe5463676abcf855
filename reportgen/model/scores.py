"""Scoring out-of-fold predictions: pooled R² for a number, and AUC averaged over folds for a yes/no target."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.model.folds import Folds

# R² within a smaller fold is mostly noise in its own variance, so such folds are scored against the overall one.
SMALLEST_SELF_SCORED_FOLD = 10


def auc(y: np.ndarray, predicted: np.ndarray) -> float:
    """The chance that an event outranks a non-event, ties counting half."""
    events, others = np.sort(predicted[y == 1]), np.sort(predicted[y == 0])
    if not (events.size and others.size):
        return np.nan
    beaten = np.searchsorted(others, events, "left").sum() + np.searchsorted(others, events, "right").sum()
    return float(beaten / (2 * events.size * others.size))


def r_squared(y: np.ndarray, predicted: np.ndarray) -> float:
    spread = y.var()
    return float(1 - np.mean((y - predicted) ** 2) / spread) if spread > 0 else np.nan


def plain_score(y: np.ndarray, predicted: np.ndarray, logistic: bool) -> float:
    return auc(y, predicted) if logistic else r_squared(y, predicted)


def log_loss(y: np.ndarray, predicted: np.ndarray) -> float:
    return float(-np.log(np.clip(np.where(y == 1, predicted, 1 - predicted), 1e-15, None)).mean())


def standard_error(by_fold: np.ndarray) -> float:
    known = by_fold[np.isfinite(by_fold)]
    return float(known.std(ddof=1) / np.sqrt(len(known))) if len(known) > 1 else np.nan


@dataclass(frozen=True)
class Score:
    value: float
    by_fold: np.ndarray
    skill: float  # 1 - squared error / variance; for probabilities, the Brier skill score
    skill_by_fold: np.ndarray
    accuracy: float | None

    def gain_over(self, other: "Score") -> tuple[float, float]:
        """The gain in skill, and its standard error over the paired folds."""
        return self.skill - other.skill, standard_error(self.skill_by_fold - other.skill_by_fold)

    def difference_from(self, other: "Score") -> tuple[float, float]:
        """The same for the score that reports show."""
        if self.accuracy is None:
            return self.gain_over(other)
        return self.value - other.value, standard_error(self.by_fold - other.by_fold)


@dataclass(frozen=True)
class Scorer:
    y: np.ndarray
    folds: Folds
    logistic: bool

    @cached_property
    def test_rows(self) -> list[np.ndarray]:
        return [self.folds.rows(split.test) for split in self.folds.outer]

    @cached_property
    def tested(self) -> np.ndarray:
        """Every row that some fold predicts: all of them, unless the folds follow time."""
        return self.folds.rows(frozenset().union(*(split.test for split in self.folds.outer)))

    @cached_property
    def variance(self) -> float:
        return float(self.y[self.tested].var() or self.y.var())

    @property
    def small_folds(self) -> bool:
        return min(map(len, self.test_rows)) < SMALLEST_SELF_SCORED_FOLD

    def gather(self, by_fold: list[np.ndarray]) -> np.ndarray:
        """Each fold's predictions, put back in the rows' order."""
        predicted = np.full(len(self.y), np.nan)
        for rows, values in zip(self.test_rows, by_fold, strict=True):
            predicted[rows] = values
        return predicted

    @cached_property
    def baseline(self) -> Score:
        """The score of always predicting the training rows' mean."""
        return self(self.gather([self.y[self.folds.mask(split.train)].mean() for split in self.folds.outer]))

    def __call__(self, predicted: np.ndarray) -> Score:
        pairs = [(self.y[rows], predicted[rows]) for rows in self.test_rows]
        skills = np.array([1 - np.mean((y - guess) ** 2) / self.variance for y, guess in pairs])
        skill = float(np.average(skills, weights=[len(rows) for rows in self.test_rows]))
        if not self.logistic:
            own = skills if self.small_folds else np.array([r_squared(*pair) for pair in pairs])
            return Score(skill, own, skill, skills, None)
        aucs = np.array([auc(*pair) for pair in pairs])
        accuracy = float(np.mean((predicted[self.tested] > 0.5) == self.y[self.tested]))
        # Folds of whole groups may each hold one outcome, and then only the pooled predictions can be ranked.
        pooled = np.isnan(aucs).mean() > 0.5
        value = auc(self.y[self.tested], predicted[self.tested]) if pooled else float(np.nanmean(aucs))
        return Score(value, aucs, skill, skills, accuracy)
