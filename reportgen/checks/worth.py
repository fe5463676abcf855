"""Each predictor's worth: what it knows about the target alone, and what the model loses without it.

Information gain is the mutual information, in bits, after cutting numbers into equal-sized bins, less the
Miller-Madow (1955) allowance for chance.
"""

import numpy as np
from scipy import special

from reportgen.checks.base import Judgement, NotApplicable, remark
from reportgen.checks.layers import equal_bins
from reportgen.model import newton
from reportgen.model.coding import numbers
from reportgen.model.parallel import thread_map
from reportgen.model.scores import standard_error
from reportgen.model.study import Study
from reportgen.model.training import Training
from reportgen.results import CheckResult
from reportgen.settings import Thresholds

_FEWEST_ROWS = 20
_MOST_BINS = 8
_MOST_LOGISTIC_REFITS = 20
_STEADYING = 1e-8


def measure(study: Study) -> CheckResult:
    sample = study.sample
    design, names = sample.design, sample.design.formula.predictors
    if len(design) < _FEWEST_ROWS:
        raise NotApplicable("few-rows", rows=_FEWEST_ROWS)
    if len(names) < 2:
        raise NotApplicable("lone-predictor")
    bins = int(np.clip(np.sqrt(len(design) / 10), 2, _MOST_BINS))
    target = design.y.astype(int) if design.logistic else equal_bins(design.y, bins)
    trainable = len(design.names) < min(len(sample.folds.rows(split.train)) for split in sample.folds.outer)
    losses = _losses(sample) if trainable and not sample.fit.perfect else np.full((len(names), 2), np.nan)
    correlation = sample.centred.unit_columns[:, -1] @ sample.centred.unit_columns
    table = []
    for name, loss in zip(names, losses, strict=True):
        column = design.table.columns[name]
        bits, p = _information(column.values if column.levels else equal_bins(numbers(column), bins), target)
        if not column.levels and (own := sample.centred.design.own_columns.get(name)):
            r2 = min(correlation[own[0]] ** 2, 1)
            p = 2 * min(p, special.betainc((len(design) - 2) / 2, 0.5, 1 - r2))
        table.append(
            {
                "name": name,
                "information_gain": bits,
                "related_p": min(p, 1),
                "loss": loss.mean(),
                "loss_se": standard_error(loss),
            }
        )
    # A false-discovery cut-off (Benjamini and Hochberg, 1995), so that noise columns don't look related by sheer number.
    ordered = np.sort([row["related_p"] for row in table])
    passing = ordered[ordered <= study.settings.alpha * np.arange(1, len(table) + 1) / len(table)]
    for row in table:
        related = row["related_p"] <= passing.max(initial=0)
        needed = row["loss"] > (1 if related else 2) * row["loss_se"] and row["loss"] > 1e-9
        unknown = np.isnan(row["loss"])
        row["kind"] = "useful" if needed else "useless" if not related else "related" if unknown else "redundant"
    table.sort(key=lambda row: (-np.nan_to_num(row["loss"]), -row["information_gain"]))
    return CheckResult(metrics={"rows": len(design), "sampled": sample is not study}, tables={"predictors": table})


def _information(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    width = y.max() + 1
    counts = np.bincount(x.astype(int) * width + y, minlength=(int(x.max()) + 1) * width).reshape(-1, width)
    counts = counts[counts.any(axis=1)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(y)
    df = (len(counts) - 1) * (width - 1)
    g = 2 * special.xlogy(counts, counts / expected).sum()
    p = special.chdtrc(df, np.sum((counts - expected) ** 2 / expected)) if df else 1.0
    return max(g - df, 0) / (2 * len(y) * np.log(2)), float(p)


def _losses(sample: Study) -> np.ndarray:
    """For each predictor and fold, the held-out skill lost by refitting without every term that uses it."""
    design, scorer = sample.design, sample.scorer
    columns: dict[str, list[int]] = {name: [] for name in design.formula.predictors}
    for term, span in design.spans.items():
        for name in term.columns:
            columns[name] += [j + 1 - design.intercept for j in span]

    def fold(k: int) -> np.ndarray:
        training, test = Training(design, sample.folds.rows(sample.folds.outer[k].train), None), scorer.test_rows[k]
        full = training.nested_fits(training.x, [training.x.shape[1]], training.gram)[:, 0]
        x = training.x_with_ones
        fitted = training.respond(x @ full)
        hessian = newton.weighted_gram(x, fitted * (1 - fitted)) if design.logistic else training.gram_with_ones
        prior = _STEADYING * len(x) * np.eye(len(full))
        curvature = newton.Curvature(hessian, prior)
        covariance, without = curvature.solve(np.eye(len(full))), np.tile(full[:, None], len(columns) + 1)
        # Exact for least squares; for a logistic model, the first Newton step.
        for place, at in enumerate(columns.values()):
            block = covariance[np.ix_(at, at)]
            without[:, place] -= covariance[:, at] @ (
                full[at] / block[0] if len(at) == 1 else np.linalg.solve(block, full[at])
            )
        if design.logistic:
            distance = np.einsum("ij,ij->j", without - full[:, None], hessian @ (without - full[:, None]))
            for place in np.argsort(-distance)[: min(_MOST_LOGISTIC_REFITS, np.sum(distance > 0.005 * len(x)))]:
                ruled_out = np.eye(len(full))[:, list(columns.values())[place]]
                without[:, place] = newton.maximise(
                    x,
                    training.y,
                    without[:, place],
                    penalty=prior,
                    ruled_out=ruled_out,
                    curvature=curvature,
                    tolerance=0.01,
                ).coefficients
        errors = np.mean((training.predict(without, test) - design.y[test, None]) ** 2, axis=0)
        return (errors[:-1] - errors[-1]) / scorer.variance

    return np.column_stack(thread_map(fold, range(len(scorer.test_rows)), design.matrix.size))


def judge(result: CheckResult, limits: Thresholds) -> Judgement:
    for kind in ("useful", "related", "redundant", "useless"):
        if names := [row["name"] for row in result.tables["predictors"] if row["kind"] == kind]:
            yield remark(kind, columns=names)
