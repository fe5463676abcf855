"""Nested cross-validation of the exploratory models, within a fixed budget of rows and columns.

Candidates are chosen by squared error, which for probabilities is the Brier score.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from reportgen.model.design import Design
from reportgen.model.folds import Blocks
from reportgen.model.learners import curves, penalised, selection, svm, trees
from reportgen.model.parallel import thread_map
from reportgen.model.scores import Score, Scorer
from reportgen.model.terms import Formula
from reportgen.model.training import Family, Learner, Training
from reportgen.settings import Settings

FEWEST_ROWS = 8
_SAMPLE_CELLS = 160_000
_SAMPLE_ROWS = (2_000, 10_000)
_ROWS_A_COLUMN = 10
_RARER_OUTCOMES = 200
_MOST_ROWS_FOR_RARE_OUTCOMES = 50_000


@dataclass(frozen=True)
class Budget:
    """None lifts a limit."""

    columns: int | None
    tree_columns: int | None
    curved_columns: int | None
    leaves: int
    steps: int

    @classmethod
    def of(cls, design: Design, settings: Settings) -> "Budget":
        if settings.thorough:
            return cls(None, None, None, leaves=1024, steps=200)
        return cls(100 if design.logistic else 600, 20, 20, leaves=128, steps=20 if design.logistic else 30)


def sample_rows(design: Design, settings: Settings) -> np.ndarray | None:
    """A seeded sample of the rows; None when all are within the budget."""
    width = len(design.names)
    size = min(max(_SAMPLE_CELLS // width, _SAMPLE_ROWS[0], _ROWS_A_COLUMN * width), _SAMPLE_ROWS[1])
    if design.logistic:
        rarer = min(design.y.mean(), 1 - design.y.mean())
        size = max(size, min(int(_RARER_OUTCOMES / rarer), _MOST_ROWS_FOR_RARE_OUTCOMES))
    size = round(size, -2)
    if settings.thorough or len(design) <= 1.25 * size:
        return None
    generator = np.random.default_rng(settings.seed)
    if not design.logistic:
        return np.sort(generator.choice(len(design), size, replace=False))
    events = int(np.clip(round(size * design.y.mean()), 2, size - 2))
    draws = [
        generator.choice(np.flatnonzero(design.y == v), n, replace=False) for v, n in enumerate((size - events, events))
    ]
    return np.sort(np.concatenate(draws))


@dataclass(frozen=True)
class Tuned:
    """One learner, tuned inside the folds."""

    grid: np.ndarray
    training_skill: np.ndarray  # for each candidate
    held_out_skill: np.ndarray  # for each candidate
    fold_skills: np.ndarray  # folds by candidates
    best: int  # the candidate with the best held-out skill
    nested: Score  # honest: each fold's candidate was chosen without it
    flattered: Score  # of `best`, which was chosen on the rows that score it
    final: Family  # fitted to all the rows


@dataclass(frozen=True)
class _Outcome:
    """What is kept of one family: its squared errors by block, and its predictions where they will be needed."""

    errors: np.ndarray
    family: Family


@dataclass(frozen=True)
class Exploration:
    design: Design
    scorer: Scorer
    settings: Settings

    @property
    def possible(self) -> bool:
        folds = self.scorer.folds
        splits = [split for splits in folds.inner for split in splits]
        return (
            len(self.design) >= FEWEST_ROWS and all(folds.inner) and all(folds.mask(s.train).sum() > 1 for s in splits)
        )

    @cached_property
    def budget(self) -> Budget:
        return Budget.of(self.design, self.settings)

    @cached_property
    def plain(self) -> Design:
        """Each predictor once, as it stands in the table: trees and polynomials find their own shapes."""
        design = self.design
        additive = Formula.additive(design.formula.target, design.formula.predictors)
        categories = {f.columns[0]: f for f in design.codings if f.form == "category"}
        terms = [replace(term, factors=(categories.get(term.name, term.factors[0]),)) for term in additive.terms]
        formula = replace(additive, terms=tuple(terms))
        return design if formula == design.formula else design.with_formula(formula)

    @cached_property
    def curvable(self) -> dict[int, int]:
        """The plain design's columns with enough values to bend, and how many each has."""
        numeric = set(self.plain.numeric_predictors)
        columns = [span.start for term, span in self.plain.spans.items() if term.name in numeric]
        distinct = 1 + np.count_nonzero(np.diff(np.sort(self.plain.matrix[:, columns], axis=0), axis=0), axis=0)
        return {j: int(count) for j, count in zip(columns, distinct, strict=True) if count >= 5}

    def tree_learner(self, counts: np.ndarray) -> Learner:
        return partial(trees.by_size, counts=counts, most_columns=self.budget.tree_columns, seed=self.settings.seed)

    def _plain_learners(self) -> dict[str, tuple[np.ndarray, Learner]]:
        rows, seed = len(self.design), self.settings.seed
        counts = trees.leaf_counts(rows, self.budget.leaves)
        learners: dict[str, tuple[np.ndarray, Learner]] = {"tree": (counts, self.tree_learner(counts))}
        lone = len(self.plain.spans) == 1
        if self.curvable and (lone or len(self.plain.names) < rows / 2):
            degrees = np.arange(1, 1 + min(9 if lone else 3, max(self.curvable.values()) - 2))
            numeric, most = np.array(list(self.curvable)), self.budget.curved_columns
            learners["polynomial"] = (
                degrees,
                partial(curves.polynomial, degrees=degrees, numeric=numeric, most_curved=most),
            )
        if self.settings.thorough:
            sizes = np.unique(np.geomspace(max(rows // 2000, 1), rows / 2, 8).astype(int))[::-1]
            costs = np.logspace(-0.5, -4, 8)
            learners["tree_by_leaf"] = sizes, partial(trees.by_limit, limit="min_samples_leaf", values=sizes, seed=seed)
            learners["tree_pruned"] = costs, partial(trees.by_limit, limit="ccp_alpha", values=costs, seed=seed)
        return learners

    def _linear_learners(self) -> dict[str, tuple[np.ndarray, Learner]]:
        design = self.design
        steps = min(len(design.spans), self.budget.steps, len(design) // 2)
        ridges = penalised.ridge_penalties(len(design), design.logistic)
        lassos = penalised.lasso_penalties(design.y, design.logistic)
        learners: dict[str, tuple[np.ndarray, Learner]] = {
            "forward": (np.arange(steps + 1), partial(selection.forward, steps=steps)),
            "ridge": (ridges, partial(penalised.ridge, penalties=ridges)),
            "lasso": (lassos, partial(penalised.lasso, penalties=lassos)),
        }
        if self.settings.thorough:
            most = min(len(design.names) - design.intercept, len(design) // 2)
            counts = np.unique(np.r_[0, np.geomspace(1, most, 20).round().astype(int)])
            learners |= {
                "backward": (np.arange(steps + 1), partial(selection.backward, steps=steps)),
                "elastic_net": (2 * lassos, partial(penalised.lasso, penalties=lassos, l1_ratio=0.5)),
                "components": (counts, partial(penalised.principal_components, counts=counts)),
                "svm": (svm.COSTS, partial(svm.linear_svm, seed=self.settings.seed)),
            }
        return learners

    @cached_property
    def whole(self) -> Training:
        return Training(self.design, np.arange(len(self.design)), self.budget.columns)

    @cached_property
    def tuned(self) -> dict[str, Tuned]:
        folds, y = self.scorer.folds, self.design.y
        linear, plain = self._linear_learners(), self._plain_learners()
        wanted = {split.train: rows for split, rows in zip(folds.outer, self.scorer.test_rows, strict=True)}
        wanted[folds.blocks] = np.arange(len(y))
        trainings = list(dict.fromkeys([*wanted, *(split.train for splits in folds.inner for split in splits)]))
        membership = (folds.block == np.arange(max(folds.blocks) + 1)[:, None]).astype(float)

        def train(blocks: Blocks) -> dict[str, _Outcome]:
            own = Training(self.design, folds.rows(blocks), self.budget.columns)
            other = own if self.plain is self.design else Training(self.plain, own.rows, self.budget.columns)
            outcomes = {}
            for name, (_, learner) in (linear | plain).items():
                family = learner(own if name in linear else other)
                kept = family.predictions[wanted.get(blocks, slice(0))].copy()
                errors = membership @ (family.predictions - y[:, None]) ** 2
                outcomes[name] = _Outcome(errors, replace(family, predictions=kept))
            return outcomes

        results = dict(zip(trainings, thread_map(train, trainings, self.design.matrix.size), strict=True))
        return {
            name: self._tune(grid, {blocks: outcomes[name] for blocks, outcomes in results.items()})
            for name, (grid, _) in (linear | plain).items()
        }

    def polynomial_curves(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """For a lone predictor: evenly spaced values, and each degree's predictions for them."""
        plain, degrees = self.plain, self.tuned["polynomial"].grid
        grid = np.linspace(plain.matrix[:, 1].min(), plain.matrix[:, 1].max(), count)
        extended = replace(plain, matrix=np.vstack([plain.matrix, np.column_stack([np.ones(count), grid])]))
        family = curves.polynomial(Training(extended, np.arange(len(plain)), None), degrees, np.array([1]), None)
        return grid * plain.scale[1] + plain.centre[1], family.predictions[len(plain) :]

    def _tune(self, grid: np.ndarray, outcomes: dict[Blocks, _Outcome]) -> Tuned:
        scorer, folds = self.scorer, self.scorer.folds
        sizes = np.bincount(folds.block, minlength=max(folds.blocks) + 1)

        def error(train: Blocks, on: Blocks) -> np.ndarray:
            return outcomes[train].errors[list(on)].sum(axis=0) / max(sizes[list(on)].sum(), 1)

        def score(choices: list[int]) -> Score:
            pairs = zip(folds.outer, choices, strict=True)
            return scorer(scorer.gather([outcomes[s.train].family.predictions[:, choice] for s, choice in pairs]))

        chosen = [_first_best(np.mean([error(s.train, s.test) for s in inner], axis=0)) for inner in folds.inner]
        fold_errors = np.array([error(split.train, split.test) for split in folds.outer])
        held_out = np.average(fold_errors, axis=0, weights=[len(rows) for rows in scorer.test_rows])
        training = np.mean([error(split.train, split.train) for split in folds.outer], axis=0)
        best = _first_best(held_out)
        return Tuned(
            grid, 1 - training / self.design.y.var(), 1 - held_out / scorer.variance, 1 - fold_errors / scorer.variance,
            best, score(chosen), score([best] * len(chosen)), outcomes[folds.blocks].family,
        )  # fmt: skip


def _first_best(errors: np.ndarray) -> int:
    """The simplest candidate with the least error, rounding aside."""
    errors = np.nan_to_num(errors, nan=np.inf)
    return int(np.argmax(errors <= errors.min() * (1 + 1e-9) + 1e-14 * errors[0]))
