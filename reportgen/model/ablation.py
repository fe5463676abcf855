"""What the model loses on held-out rows when it is refitted without one predictor at a time."""

import numpy as np
from scipy import special

from reportgen.model import newton
from reportgen.model.design import Design
from reportgen.model.parallel import thread_map
from reportgen.model.scores import Scorer
from reportgen.model.training import Training

_STEADYING = 1e-8
# One Newton step is accurate for a weak predictor. Those that carry this much deviance a row are refitted in full.
_STRONG = 0.01
_MOST_REFITS = 20


def ablate(design: Design, scorer: Scorer) -> tuple[np.ndarray, np.ndarray]:
    """For each predictor: the skill lost in each fold, and its Wald p-value in a typical training set."""
    columns: dict[str, list[int]] = {name: [] for name in design.formula.predictors}
    for term, span in design.spans.items():
        for name in term.columns:
            columns[name] += [j + 1 - design.intercept for j in span]
    groups = list(columns.values())
    sizes = np.array([len(at) for at in groups])
    singles = np.flatnonzero(sizes == 1)
    lone = [groups[place][0] for place in singles]

    def fold(k: int) -> tuple[np.ndarray, np.ndarray]:
        training = Training(design, scorer.folds.rows(scorer.folds.outer[k].train), None)
        x, full = training.x_with_ones, training.full_fit()[:, 0]
        fitted = training.respond(x @ full)
        hessian = newton.weighted_gram(x, fitted * (1 - fitted)) if design.logistic else training.gram_with_ones
        prior = _STEADYING * len(x) * np.eye(len(full))
        curvature = newton.Curvature(hessian, prior)
        covariance, shifts = curvature.solve(np.eye(len(full))), np.zeros((len(full), len(groups) + 1))
        # Exact for least squares; for a logistic model, the first Newton step.
        shifts[:, singles] = covariance[:, lone] * (full[lone] / covariance[lone, lone])
        for place in np.flatnonzero(sizes > 1):
            at = groups[place]
            shifts[:, place] = covariance[:, at] @ np.linalg.solve(covariance[np.ix_(at, at)], full[at])
        wald, without = (full @ curvature.total @ shifts)[:-1], full[:, None] - shifts
        if design.logistic:
            for place in np.argsort(-wald)[: min(_MOST_REFITS, np.sum(wald > _STRONG * len(x)))]:
                without[:, place] = newton.maximise(
                    x, training.y, without[:, place],
                    penalty=prior, ruled_out=np.eye(len(full))[:, groups[place]], curvature=curvature, tolerance=0.05,
                ).coefficients  # fmt: skip
        else:
            wald /= np.sum((training.y - fitted) ** 2) / max(len(x) - len(full), 1)
        test = scorer.test_rows[k]
        errors = np.mean((training.predict(without, test) - design.y[test, None]) ** 2, axis=0)
        return (errors[:-1] - errors[-1]) / scorer.variance, wald

    losses, walds = zip(*thread_map(fold, range(len(scorer.test_rows)), design.matrix.size), strict=True)
    return np.column_stack(losses), special.chdtrc(sizes, np.mean(walds, axis=0))
