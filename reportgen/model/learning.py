"""Learning curves: the held-out skill of the linear model and of the tree as their training rows grow."""

import numpy as np

from reportgen.model.exploration import Exploration
from reportgen.model.parallel import thread_map
from reportgen.model.scores import Score
from reportgen.model.training import Training
from reportgen.results import Row

_SHARES = (0.125, 0.25, 0.5)
_FEWEST_ROWS = 10


def learning_curves(own: Score, exploration: Exploration) -> list[Row]:
    """The last point is the cross-validation already done; the others predict two folds at a time from fewer rows."""
    design, scorer, tree = exploration.design, exploration.scorer, exploration.tuned["tree"]
    folds, generator = scorer.folds, np.random.default_rng(exploration.settings.seed)
    together = 2 if len(folds.outer) >= 6 else 1
    pairs = [folds.outer[k : k + together] for k in range(0, len(folds.outer), together)]
    pools = [generator.permutation(folds.rows(pair[0].train & pair[-1].train)) for pair in pairs]
    tests = [folds.rows(pair[0].test | pair[-1].test) for pair in pairs]
    full = np.mean([folds.mask(split.train).sum() for split in folds.outer])
    # With about as many rows as columns a fit is arbitrarily bad, which says nothing about the curve.
    fewest = max(_FEWEST_ROWS, 1.5 * len(design.names))
    sizes = [int(share * full) for share in _SHARES if share * full >= fewest]

    def errors(job: tuple[int, int]) -> tuple[float, float]:
        size, k = job
        rows, y = np.sort(pools[k][:size]), design.y[tests[k]]
        training = Training(design, rows, None)
        linear = training.family(training.full_fit())
        if exploration.plain is not design:
            training = Training(exploration.plain, rows, exploration.budget.columns)
        # Fewer rows support fewer leaves.
        leaves = max(round(tree.grid[tree.best] * np.sqrt(size / full)), 1)
        grown = exploration.tree_learner(np.array([leaves]))(training)
        model, other = (float(np.sum((family.predictions[tests[k], 0] - y) ** 2)) for family in (linear, grown))
        return model, other

    jobs = [(size, k) for size in sizes for k in range(len(pairs))]
    totals = np.reshape(thread_map(errors, jobs, design.matrix.size), (len(sizes), len(pairs), 2)).sum(axis=1)
    skills = [*(1 - totals / (len(scorer.tested) * scorer.variance)), (own.skill, tree.nested.skill)]
    return [
        {"name": str(size), "rows": size, "model": model, "tree": other}
        for size, (model, other) in zip([*sizes, round(full)], skills, strict=True)
    ]
