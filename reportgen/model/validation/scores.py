"""Scoring out-of-fold predictions: pooled skill, or for a target of two outcomes AUC averaged over the folds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.model.families import Family
from reportgen.model.response import Response
from reportgen.model.validation.folds import Folds

# Skill within a smaller fold is mostly noise in its own null loss, so such folds are scored against the overall one.
SMALLEST_SELF_SCORED_FOLD = 10
_PARTS_OF_A_LONE_FOLD = 10


def standard_error(by_fold: np.ndarray) -> float:
    known = by_fold[np.isfinite(by_fold)]
    return float(known.std(ddof=1) / np.sqrt(len(known))) if len(known) > 1 else np.nan


@dataclass(frozen=True)
class Score:
    value: float  # the one that reports show
    by_fold: np.ndarray
    skill: float  # 1 - loss / null loss
    skill_by_fold: np.ndarray
    paired_by_fold: np.ndarray  # `by_fold` on one scale for all folds, so that two models' can be subtracted
    accuracy: float = np.nan

    def gain_over(self, other: "Score") -> tuple[float, float]:
        """The gain in skill, and its standard error over the paired folds."""
        return self.skill - other.skill, standard_error(self.skill_by_fold - other.skill_by_fold)

    def difference_from(self, other: "Score") -> tuple[float, float]:
        """The same for the score that reports show."""
        return self.value - other.value, standard_error(self.paired_by_fold - other.paired_by_fold)


@dataclass(frozen=True)
class Scorer:
    """Calling it scores predictions of shape (n,), in which each fold's rows were predicted without them."""

    response: Response
    family: Family
    folds: Folds

    @cached_property
    def test_rows(self) -> list[np.ndarray]:
        return [self.folds.rows(split.test) for split in self.folds.outer]

    @cached_property
    def _parts(self) -> list[np.ndarray]:
        """The sets of rows over which a difference's standard error is taken: the folds, or parts of a lone one."""
        if len(self.test_rows) > 1:
            return self.test_rows
        count = min(_PARTS_OF_A_LONE_FOLD, len(self.tested))
        return [self.tested[start::count] for start in range(count)]

    @cached_property
    def tested(self) -> np.ndarray:
        """Every row that some fold predicts: all of them, unless the folds follow time."""
        return self.folds.rows(frozenset().union(*(split.test for split in self.folds.outer)))

    @cached_property
    def null_loss(self) -> float:
        return self.family.null_loss(self.response.take(self.tested)) or self.family.null_loss(self.response)

    @property
    def small_folds(self) -> bool:
        """Whether the folds' own scores are taken against the overall null loss."""
        return min(map(len, self.test_rows)) < SMALLEST_SELF_SCORED_FOLD

    def gather(self, by_fold: list[np.ndarray]) -> np.ndarray:
        """Each fold's predictions, put back in the rows' order."""
        predicted = np.full(len(self.response), np.nan)
        for rows, values in zip(self.test_rows, by_fold, strict=True):
            predicted[rows] = values
        return predicted

    @cached_property
    def baseline(self) -> Score:
        """The score of always predicting the training rows' mean, or their rate."""
        rates = [np.array(self.response.take(self.folds.mask(split.train)).rate) for split in self.folds.outer]
        return self(self.response.times_exposure(self.gather(rates)))

    def __call__(self, predicted: np.ndarray) -> Score:
        skill, skills = self._skills(predicted)
        by_fold = self._skills_of(self.test_rows, predicted) if self.small_folds else self._own_scores(predicted)
        return Score(skill, by_fold, skill, skills, skills)

    def _skills(self, predicted: np.ndarray) -> tuple[float, np.ndarray]:
        skills = self._skills_of(self._parts, predicted)
        return float(np.average(skills, weights=[len(rows) for rows in self._parts])), skills

    def _skills_of(self, parts: list[np.ndarray], predicted: np.ndarray) -> np.ndarray:
        losses = np.array([self.family.losses(self.response.take(rows), predicted[rows]).mean() for rows in parts])
        return 1 - losses / self.null_loss

    def _own_scores(self, predicted: np.ndarray, parts: list[np.ndarray] | None = None) -> np.ndarray:
        parts = parts or self.test_rows
        return np.array([self.family.score(self.response.take(rows), predicted[rows]) for rows in parts])


class RankingScorer(Scorer):
    """AUC is averaged over the folds, since chances from different fits are not on quite one scale."""

    @property
    def small_folds(self) -> bool:
        return False

    def __call__(self, predicted: np.ndarray) -> Score:
        aucs, tested = self._own_scores(predicted), self.response.take(self.tested)
        # Folds of whole groups may each hold one outcome, and then only the pooled predictions can be ranked.
        pooled = np.isnan(aucs).mean() > 0.5
        value = self.family.score(tested, predicted[self.tested]) if pooled else float(np.nanmean(aucs))
        accuracy = float(np.mean((predicted[self.tested] > 0.5) == tested.y))
        paired = aucs if len(aucs) > 1 else self._own_scores(predicted, self._parts)
        return Score(value, aucs, *self._skills(predicted), paired, accuracy)


def make_scorer(response: Response, family: Family, folds: Folds) -> Scorer:
    return (RankingScorer if family.score_name == "auc" else Scorer)(response, family, folds)
