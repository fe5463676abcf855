"""Learning curves: the held-out skill of the model and of the tree as their training rows grow."""

import numpy as np

from reportgen.explore.exploration import Exploration
from reportgen.explore.training import Training
from reportgen.model.parallel import thread_map
from reportgen.model.validation.scores import Score
from reportgen.results.measurements.prediction import LearningPoint

_SHARES = (0.125, 0.25, 0.5)
_FEWEST_ROWS = 10


def learning_curves(own: Score, exploration: Exploration) -> list[LearningPoint]:
    """The last point is the cross-validation already done; the others predict two folds at a time from fewer rows."""
    sample, scorer, tree = exploration.sample, exploration.scorer, exploration.tuned["tree"]
    folds, generator = scorer.folds, np.random.default_rng(exploration.settings.seed)
    together = 2 if len(folds.outer) >= 6 else 1
    pairs = [folds.outer[k : k + together] for k in range(0, len(folds.outer), together)]
    pools = [generator.permutation(folds.rows(pair[0].train & pair[-1].train)) for pair in pairs]
    tests = [folds.rows(pair[0].test | pair[-1].test) for pair in pairs]
    full = np.mean([folds.mask(split.train).sum() for split in folds.outer])
    # With about as many rows as columns a fit is arbitrarily bad, which says nothing about the curve.
    fewest = max(_FEWEST_ROWS, 1.5 * sample.spec.width)
    sizes = [int(share * full) for share in _SHARES if share * full >= fewest]

    def losses(job: tuple[int, int]) -> tuple[float, float]:
        size, k = job
        rows, tested = np.sort(pools[k][:size]), sample.response.take(tests[k])
        training = Training(sample, rows, None)
        own_path = training.path(training.full_fit())
        if exploration.plain is not sample:
            training = Training(exploration.plain, rows, exploration.budget.columns)
        # Fewer rows support fewer leaves.
        leaves = max(round(tree.grid[tree.best] * np.sqrt(size / full)), 1)
        grown = exploration.tree_learner(np.array([leaves]))(training)
        model, other = (
            float(scorer.family.losses(tested, path.predictions[tests[k], 0]).sum()) for path in (own_path, grown)
        )
        return model, other

    jobs = [(size, k) for size in sizes for k in range(len(pairs))]
    totals = np.reshape(thread_map(losses, jobs, sample.x.size), (len(sizes), len(pairs), 2)).sum(axis=1)
    skills = [*(1 - totals / (len(scorer.tested) * scorer.null_loss)), (own.skill, tree.nested.skill)]
    return [
        LearningPoint(name=str(size), rows=size, model=model, tree=other)
        for size, (model, other) in zip([*sizes, round(full)], skills, strict=True)
    ]
