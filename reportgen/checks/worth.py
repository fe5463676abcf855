"""Each predictor's worth: what it knows about the target alone, and what the model loses without it.

Information gain is the mutual information, in bits, after cutting numbers into equal-sized bins, less the
Miller-Madow (1955) allowance for chance.
"""

from typing import get_args

import numpy as np
from scipy import special

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, remark
from reportgen.checks.support.rates import rate_information
from reportgen.explore.ablation import ablate
from reportgen.model.bins import equal_bins
from reportgen.model.spec.coding import numbers
from reportgen.model.validation.scores import standard_error
from reportgen.results.measurements.prediction import PredictorWorth, Worth, Worthiness
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

_MOST_BINS = 8


def measure(study: Study) -> Worth:
    sample = study.sample
    table = worth_table(sample, sample.spec.formula.predictors, *_losses(study), sample.validation.score.skill)
    return Worth(rows=len(sample.design), sampled=sample is not study, predictors=table)


def worth_table(
    study: Study, names: list[str], losses: np.ndarray, model_p: np.ndarray, skill: float
) -> list[PredictorWorth]:
    """`losses` has the skill lost without each predictor, by fold, and `model_p` any test of it within the model."""
    alpha, limits = study.settings.alpha, study.settings.thresholds
    bits, related_p = _alone(study, names)
    related, significant = _discoveries(related_p, alpha), _discoveries(model_p, alpha)
    least_noticed = limits.noticeable_loss * max(1 - skill, 1e-6)

    def kind(k: int, loss: float, loss_se: float) -> Worthiness:
        noticeable, errors = loss > least_noticed, 1 if related[k] else limits.unrelated_loss_errors
        if noticeable and (significant[k] or loss > errors * loss_se):
            return "useful"
        if related[k] or significant[k]:
            return "related" if np.isnan(loss) else "redundant"
        return "unrelated" if np.isnan(loss) or (noticeable and model_p[k] < alpha) else "useless"

    table = []
    for k, name in enumerate(names):
        loss, se = losses[k].mean(), standard_error(losses[k])
        table.append(
            PredictorWorth(
                name=name,
                information_gain=bits[k],
                related_p=related_p[k],
                loss=loss,
                loss_se=se,
                kind=kind(k, loss, se),
            )
        )
    return sorted(table, key=lambda row: (-np.nan_to_num(row.loss), -np.nan_to_num(row.information_gain)))


def _losses(study: Study) -> tuple[np.ndarray, np.ndarray]:
    """As `ablate` gives them, or NaN where the folds' fits would mean nothing."""
    sample = study.sample
    fit, folds, count = sample.fit, sample.folds, len(sample.spec.formula.predictors)
    trainable = sample.spec.width < min(len(folds.rows(split.train)) for split in folds.outer)
    if not trainable or fit.perfect or fit.separated_rows.mean() > 0.5:
        return np.full((count, 2), np.nan), np.ones(count)
    return ablate(study.exploration.sample, sample.validation.scorer, fit.excess_variance)


def _alone(sample: Study, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each predictor's information gain, and the p-value of its link to the target by bins or in a straight line."""
    design, factors = sample.design, sample.centred
    bins = int(np.clip(np.sqrt(len(design) / 10), 2, _MOST_BINS))
    target = _classes(design.y, bins)
    correlation, found = factors.unit_columns[:, -1] @ factors.unit_columns, list[tuple[float, float]]()
    for name in names:
        if name not in sample.spec.kinds:  # such as free text, which only an estimator can read
            found.append((np.nan, 1))
            continue
        column = design.table.columns[name]
        classes = column.values if column.levels else equal_bins(np.nan_to_num(numbers(column), nan=-1e300), bins)
        if design.response.exposure is not None:
            found.append(rate_information(sample, classes))
            continue
        bits, p = _information(classes, target)
        if not column.levels and (own := factors.spec.own_columns.get(name)):
            r2 = min(correlation[own[0]] ** 2, 1)
            p = 2 * min(p, special.betainc((len(design) - 2) / 2, 0.5, 1 - r2))
        found.append((bits, min(p, 1)))
    gains, p_values = np.array(found).T
    return gains, p_values


def _classes(y: np.ndarray, bins: int) -> np.ndarray:
    """Equal-sized bins. Where ties leave only one, the lowest value is set against the rest."""
    classes = equal_bins(y, bins)
    return classes if classes.any() else (y > y.min()).astype(int)


def _discoveries(p: np.ndarray, rate: float) -> np.ndarray:
    """Benjamini and Hochberg's (1995) cut-off, so that noise columns don't look related by sheer number."""
    ordered = np.sort(p)
    return p <= ordered[ordered <= rate * np.arange(1, len(p) + 1) / len(p)].max(initial=-1)


def _information(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """(G - df) / (2 n log 2) bits, from the G statistic of two columns of classes; and Pearson's p-value."""
    width = y.max() + 1
    counts = np.bincount(x.astype(int) * width + y, minlength=(int(x.max()) + 1) * width).reshape(-1, width)
    counts = counts[counts.any(axis=1)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(y)
    df = (len(counts) - 1) * (width - 1)
    g = 2 * special.xlogy(counts, counts / expected).sum()
    p = special.chdtrc(df, np.sum((counts - expected) ** 2 / expected)) if df else 1.0
    return max(g - df, 0) / (2 * len(y) * np.log(2)), float(p)


def judge(m: Worth, limits: Thresholds) -> Judgement:
    for kind in get_args(Worthiness):
        if names := [row.name for row in m.predictors if row.kind == kind]:
            yield remark(kind, columns=names)


CHECK = Check(
    record=Worth,
    access=Access.COEFFICIENTS,
    needs=(needs.a_solution, needs.rows_to_rank_predictors, needs.several_predictors),
    measure=measure,
    judge=judge,
    judges_remedies=False,
    can_warn=False,
)
