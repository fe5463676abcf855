"""Complexity and worth for a user's estimator, which can only be fitted and asked.

Its rival is the plain regression on the same columns and folds. A predictor's worth is the skill lost on held-out rows
when its values are shuffled (Breiman, 2001).
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.checks import complexity, needs, worth
from reportgen.checks.support.layers import curve
from reportgen.errors import ReportgenError
from reportgen.model.solvers.fit import NotConverged
from reportgen.model.validation.cross_validation import EstimatorValidation
from reportgen.results import Chart, Finding
from reportgen.results.measurements.prediction import Complexity, LearningPoint, Worth
from reportgen.study import Access, Study

_SHARES = (0.125, 0.25, 0.5)
_FEWEST_ROWS = 20
_FEWEST_EVENTS = 5
_FOLDS_LEARNT = 3
_ROWS_SHUFFLED = 5000  # over all folds, and for few rows several times each
_MOST_REPEATS = 5
_CELLS_A_CALL = 2_000_000


def _validation(study: Study) -> EstimatorValidation:
    assert isinstance(study.folded, EstimatorValidation)
    return study.folded


def measure_complexity(study: Study) -> Complexity:
    own, rival = _validation(study), study.as_regression
    scores = {"baseline": own.scorer.baseline, "estimator": own.score}
    with suppress(NotConverged):
        scores[study.family.name] = rival.validation.score
    lift, lift_se = own.score.gain_over(own.scorer.baseline)
    return Complexity(
        best_degree=None,
        best_leaves=None,
        best_terms=0,
        enough_terms=0,
        terms=0,
        steps=0,
        training_skill=study.family.skill(study.design.response, study.own_means),
        lift=lift,
        lift_se=lift_se,
        overall_p=complexity.overall_p(rival),
        alpha=study.settings.alpha,
        rows=len(study.design),
        sampled=False,
        columns_screened_to=None,
        tree_columns=None,
        models=[complexity.model_row(name, score, own) for name, score in scores.items()],
        selection=[],
        learning=_learning_curve(study),
    )


def _learning_curve(study: Study) -> list[LearningPoint]:
    """Each point is the full score, less what a few folds lose when their models are fitted to fewer rows."""
    own, y = _validation(study), study.design.y
    folds, generator = own.scorer.folds, np.random.default_rng(study.settings.seed)
    splits = folds.outer[-_FOLDS_LEARNT:]
    pools = [generator.permutation(folds.rows(split.train)) for split in splits]
    tests = [folds.rows(split.test) for split in splits]
    full, tested = int(np.mean([len(pool) for pool in pools])), np.concatenate(tests)
    at_full_size, points = study.family.loss(y[tested], own.out_of_fold[tested]).mean(), []
    for size in (int(share * full) for share in _SHARES):
        events = [study.family.events(y[pool[:size]]) for pool in pools]
        if size < _FEWEST_ROWS or any(count is not None and count < _FEWEST_EVENTS for count in events):
            continue
        try:
            pairs = zip(pools, tests, strict=True)
            means = [own.estimator.fit(np.sort(pool[:size]))(own.estimator.x.iloc[test]) for pool, test in pairs]
        except ReportgenError:  # as when so few rows lack a level, or are fewer than its neighbours
            continue
        lost = (study.family.loss(y[tested], np.concatenate(means)).mean() - at_full_size) / own.scorer.null_loss
        points.append(LearningPoint(name=str(size), rows=size, model=own.score.skill - lost, tree=np.nan))
    return [*points, LearningPoint(name=str(full), rows=full, model=own.score.skill, tree=np.nan)]


def plot_complexity(study: Study, m: Complexity, findings: list[Finding]) -> dict[str, Chart]:
    sizes, skills = np.array([(row.rows, row.model) for row in m.learning]).T
    return {"models": complexity.models_chart(m, [curve(sizes, skills, tone="main", marked=True)])}


def measure_worth(study: Study) -> Worth:
    own = _validation(study)
    names, generator = list(own.estimator.labels), np.random.default_rng(study.settings.seed)
    each_fold, losses = max(_ROWS_SHUFFLED // len(own.predictors), 1), []
    for predict, tested in zip(own.predictors, own.scorer.test_rows, strict=True):
        rows = np.tile(generator.permutation(tested), _MOST_REPEATS)[:each_fold]
        y, batches = study.design.y[rows], 1 + len(rows) * len(names) * own.estimator.x.shape[1] // _CELLS_A_CALL
        means = [
            predict(pd.concat([own.estimator.shuffled(rows, name, generator) for name in batch]))
            for batch in np.array_split(np.array(names, dtype=object), min(batches, len(names)))
        ]
        shuffled = study.family.loss(y, np.concatenate(means).reshape(len(names), -1)).mean(axis=1)
        losses.append((shuffled - study.family.loss(y, own.out_of_fold[rows]).mean()) / own.scorer.null_loss)
    table = worth.worth_table(study, names, np.array(losses).T, np.ones(len(names)), own.score.skill)
    return Worth(rows=len(study.design), sampled=False, by_shuffling=True, predictors=table)


COMPLEXITY = replace(
    complexity.CHECK, access=Access.REFITTING, needs=(), measure=measure_complexity, plot=plot_complexity
)
WORTH = replace(worth.CHECK, access=Access.REFITTING, needs=(needs.rows_to_rank_predictors,), measure=measure_worth)
