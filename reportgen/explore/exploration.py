"""Nested cross-validation of the rival models. Each one's setting is chosen by the family's loss."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from reportgen.explore.learners import curves, penalised, selection, svm, trees
from reportgen.explore.sample import Budget, Sample
from reportgen.explore.training import Learner, ModelPath, Training
from reportgen.model.design import Design
from reportgen.model.parallel import thread_map
from reportgen.model.response import Response
from reportgen.model.spec.terms import Formula
from reportgen.model.validation.folds import Blocks
from reportgen.model.validation.scores import Score, Scorer
from reportgen.settings import Settings

FEWEST_ROWS = 8


@dataclass(frozen=True)
class Tuned:
    """One learner, tuned inside the folds."""

    grid: np.ndarray
    training_skill: np.ndarray  # for each candidate
    held_out_skill: np.ndarray  # for each candidate
    fold_skills: np.ndarray  # folds by candidates
    best: int  # the candidate with the best held-out skill
    nested: Score  # honest: each fold's candidate was chosen without it
    unnested: Score  # of `best`, which was chosen on the rows that score it
    final: ModelPath  # fitted to all the rows

    @property
    def chosen(self) -> Any:
        """The best candidate's setting: a count or a penalty."""
        return self.grid[self.best].item()

    @property
    def optimism(self) -> float:
        return self.unnested.value - self.nested.value


@dataclass(frozen=True)
class _Outcome:
    """What is kept of one path: its losses, of shape (blocks, models), and the predictions that will be needed."""

    errors: np.ndarray
    path: ModelPath


@dataclass(frozen=True)
class Exploration:
    design: Design  # of the sample's rows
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
        return Budget.of(self.design.spec.family, self.settings)

    @cached_property
    def sample(self) -> Sample:
        return Sample.of(self.design)

    @cached_property
    def plain(self) -> Sample:
        """Each predictor once, as it stands in the table: trees and polynomials find their own shapes."""
        spec = self.design.spec
        additive = Formula.additive(spec.formula.target, spec.formula.predictors)
        categories = {f.columns[0]: f for f in spec.codings if f.form == "category"}
        terms = [replace(term, factors=(categories.get(term.name, term.factors[0]),)) for term in additive.terms]
        formula = replace(additive, terms=tuple(terms))
        return self.sample if formula == spec.formula else Sample.of(self.design.with_formula(formula))

    @cached_property
    def curvable(self) -> dict[int, int]:
        """The plain design's columns with enough values to bend, and how many each has."""
        numeric = set(self.plain.spec.numeric_predictors)
        columns = [span.start for term, span in self.plain.spec.spans.items() if term.name in numeric]
        distinct = 1 + np.count_nonzero(np.diff(np.sort(self.plain.x[:, columns], axis=0), axis=0), axis=0)
        return {j: int(count) for j, count in zip(columns, distinct, strict=True) if count >= 5}

    def tree_learner(self, counts: np.ndarray) -> Learner:
        return partial(trees.by_size, counts=counts, most_columns=self.budget.tree_columns, seed=self.settings.seed)

    def _plain_learners(self) -> dict[str, tuple[np.ndarray, Learner]]:
        rows, seed = len(self.design), self.settings.seed
        counts = trees.leaf_counts(rows, self.budget.leaves)
        learners: dict[str, tuple[np.ndarray, Learner]] = {"tree": (counts, self.tree_learner(counts))}
        lone = len(self.plain.spec.spans) == 1
        if self.curvable and (lone or self.plain.spec.width < rows / 2):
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

    def linear_learners(self) -> dict[str, tuple[np.ndarray, Learner]]:
        design, spec = self.design, self.design.spec
        steps = min(len(spec.spans), self.budget.steps, len(design) // 2)
        ridges = penalised.ridge_penalties(design.response, spec.family)
        lassos = penalised.lasso_penalties(design.response, spec.family)
        learners: dict[str, tuple[np.ndarray, Learner]] = {
            "forward": (np.arange(steps + 1), partial(selection.forward, steps=steps)),
            "ridge": (ridges, partial(penalised.ridge, penalties=ridges)),
            "lasso": (lassos, partial(penalised.lasso, penalties=lassos)),
        }
        if self.settings.thorough:
            most = min(spec.width - spec.first_slope, len(design) // 2)
            counts = np.unique(np.r_[0, np.geomspace(1, most, 20).round().astype(int)])
            l1_ratio = penalised.ELASTIC_NET_L1_RATIO
            learners |= {
                "backward": (np.arange(steps + 1), partial(selection.backward, steps=steps)),
                "elastic_net": (lassos / l1_ratio, partial(penalised.lasso, penalties=lassos, l1_ratio=l1_ratio)),
                "components": (counts, partial(penalised.principal_components, counts=counts)),
                "svm": (svm.COSTS, partial(svm.linear_svm, seed=self.settings.seed)),
            }
        return learners

    @cached_property
    def whole(self) -> Training:
        return Training(self.sample, np.arange(len(self.design)), self.budget.columns)

    @cached_property
    def tuned(self) -> dict[str, Tuned]:
        folds, y = self.scorer.folds, self.design.y
        linear, plain = self.linear_learners(), self._plain_learners()
        wanted = {split.train: rows for split, rows in zip(folds.outer, self.scorer.test_rows, strict=True)}
        wanted[folds.blocks] = np.arange(len(y))
        trainings = list(dict.fromkeys([*wanted, *(split.train for splits in folds.inner for split in splits)]))
        membership = (folds.block == np.arange(max(folds.blocks) + 1)[:, None]).astype(float)

        def train(blocks: Blocks) -> dict[str, _Outcome]:
            own = Training(self.sample, folds.rows(blocks), self.budget.columns)
            other = own if self.plain is self.sample else Training(self.plain, own.rows, self.budget.columns)
            outcomes = {}
            for name, (_, learner) in (linear | plain).items():
                path = learner(own if name in linear else other)
                kept = path.predictions[wanted.get(blocks, slice(0))].copy()
                errors = membership @ self.design.response.weighted(
                    self.scorer.family.loss(y[:, None], path.predictions)
                )
                outcomes[name] = _Outcome(errors, replace(path, predictions=kept))
            return outcomes

        results = dict(zip(trainings, thread_map(train, trainings, self.design.matrix.size), strict=True))
        return {
            name: self._tune(grid, {blocks: outcomes[name] for blocks, outcomes in results.items()})
            for name, (grid, _) in (linear | plain).items()
        }

    def polynomial_curves(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """For a lone predictor: evenly spaced values, and the rate that each degree predicts for them."""
        plain, degrees = self.plain, self.tuned["polynomial"].grid
        grid, ones = np.linspace(plain.x[:, 1].min(), plain.x[:, 1].max(), count), np.ones(count)
        exposure = None if plain.response.exposure is None else np.r_[plain.response.exposure, ones]
        x = np.vstack([plain.x, np.column_stack([ones, grid])])
        weights = None if plain.response.weights is None else np.r_[plain.response.weights, ones]
        extended = Sample(plain.spec, x, Response(np.r_[plain.response.y, np.nan * ones], exposure, weights))
        path = curves.polynomial(Training(extended, np.arange(len(plain)), None), degrees, np.array([1]), None)
        return grid * plain.spec.scale[1] + plain.spec.centre[1], path.predictions[len(plain) :]

    def _tune(self, grid: np.ndarray, outcomes: dict[Blocks, _Outcome]) -> Tuned:
        scorer, folds = self.scorer, self.scorer.folds
        sizes = np.bincount(folds.block, minlength=max(folds.blocks) + 1)

        def error(train: Blocks, on: Blocks) -> np.ndarray:
            return outcomes[train].errors[list(on)].sum(axis=0) / max(sizes[list(on)].sum(), 1)

        def score(choices: list[int]) -> Score:
            pairs = zip(folds.outer, choices, strict=True)
            return scorer(scorer.gather([outcomes[s.train].path.predictions[:, choice] for s, choice in pairs]))

        chosen = [_first_best(np.mean([error(s.train, s.test) for s in inner], axis=0)) for inner in folds.inner]
        fold_errors = np.array([error(split.train, split.test) for split in folds.outer])
        held_out = np.average(fold_errors, axis=0, weights=[len(rows) for rows in scorer.test_rows])
        training = np.mean([error(split.train, split.train) for split in folds.outer], axis=0)
        best = _first_best(held_out)
        own_null, null = scorer.family.null_loss(self.design.response), scorer.null_loss
        return Tuned(
            grid, 1 - training / own_null, 1 - held_out / null, 1 - fold_errors / null,
            best, score(chosen), score([best] * len(chosen)), outcomes[folds.blocks].path,
        )  # fmt: skip


def _first_best(errors: np.ndarray) -> int:
    """The simplest candidate with the least error, rounding aside."""
    errors = np.nan_to_num(errors, nan=np.inf)
    return int(np.argmax(errors <= errors.min() * (1 + 1e-9) + 1e-14 * errors[0]))
