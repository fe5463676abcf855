"""What the model loses on held-out rows when it is refitted without one predictor at a time."""

import numpy as np
from scipy import linalg, special

from reportgen.explore.sample import Sample
from reportgen.explore.training import Training
from reportgen.model.parallel import thread_map
from reportgen.model.solvers import newton
from reportgen.model.validation.scores import Scorer

_STEADYING = 1e-8
# One Newton step is accurate for a weak predictor. Those that carry this much deviance a row are refitted in full.
_STRONG = 0.01
_MOST_REFITS = 20


def ablate(sample: Sample, scorer: Scorer, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """The skill lost, of shape (predictors, folds), and each one's Wald p-value in a typical training set.

    With covariance C, dropping the columns g moves the coefficients b by C[:, g] C[g, g]⁻¹ b[g]. That is exact for
    least squares, and the first Newton step otherwise. `noise` is a likelihood fit's excess variance.
    """
    spec, family = sample.spec, sample.spec.family
    columns: dict[str, list[int]] = {name: [] for name in spec.formula.predictors}
    for term, span in spec.spans.items():
        for name in term.columns:
            columns[name] += [j + 1 - spec.first_slope for j in span]
    groups = list(columns.values())
    sizes = np.array([len(at) for at in groups])
    singles = np.flatnonzero(sizes == 1)
    lone = [groups[place][0] for place in singles]

    def fold(k: int) -> tuple[np.ndarray, np.ndarray]:
        training = Training(sample, scorer.folds.rows(scorer.folds.outer[k].train), None)
        rows, full, likelihood = len(training), training.full_fit()[:, 0], training.likelihood(training.x_with_ones)
        hessian = linalg.block_diag([[rows]], training.gram) if family.least_squares else likelihood.hessian(full)
        prior = _STEADYING * rows * np.eye(len(full))
        curvature = newton.Curvature(hessian, prior)
        covariance, shifts = curvature.solve(np.eye(len(full))), np.zeros((len(full), len(groups) + 1))
        shifts[:, singles] = covariance[:, lone] * (full[lone] / covariance[lone, lone])
        for place in np.flatnonzero(sizes > 1):
            at = groups[place]
            shifts[:, place] = covariance[:, at] @ np.linalg.solve(covariance[np.ix_(at, at)], full[at])
        wald, without = (full @ curvature.total @ shifts)[:-1], full[:, None] - shifts
        if family.least_squares:
            wald /= np.sum((training.centred_y - training.x @ full[1:]) ** 2) / max(rows - len(full), 1)
        else:
            for place in np.argsort(-wald)[: min(_MOST_REFITS, np.sum(wald > _STRONG * rows))]:
                ruled_out = np.eye(len(full))[:, groups[place]]
                without[:, place] = newton.maximise(
                    likelihood,
                    without[:, place],
                    penalty=prior,
                    ruled_out=ruled_out,
                    curvature=curvature,
                    tolerance=0.05,
                ).coefficients
            wald /= noise
        test = scorer.test_rows[k]
        losses = family.loss(sample.response.y[test, None], training.predict(without, test))
        losses = sample.response.weighted(losses, test).mean(axis=0)
        return (losses[:-1] - losses[-1]) / scorer.null_loss, wald

    losses, walds = zip(*thread_map(fold, range(len(scorer.test_rows)), sample.x.size), strict=True)
    return np.column_stack(losses), special.chdtrc(sizes, np.mean(walds, axis=0))
