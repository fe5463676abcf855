"""Each predictor's worth: what it knows about the target alone, and what the model loses without it.

Information gain is the mutual information, in bits, after cutting numbers into equal-sized bins, less the
Miller-Madow (1955) allowance for chance.
"""

import numpy as np
from scipy import special

from reportgen.checks.base import Judgement, NotApplicable, remark
from reportgen.checks.layers import equal_bins
from reportgen.model.ablation import ablate
from reportgen.model.coding import numbers
from reportgen.model.logistic import LogisticFit
from reportgen.model.scores import standard_error
from reportgen.model.study import Study
from reportgen.results import CheckResult, Row
from reportgen.settings import Thresholds

_FEWEST_ROWS = 20
_MOST_BINS = 8
_NOTICEABLE = 0.002  # as a share of the squared error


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
    separated = sample.fit.perfect or (isinstance(sample.fit, LogisticFit) and sample.fit.separated_rows.mean() > 0.5)
    unknown = np.full((len(names), 2), np.nan), np.ones(len(names))
    losses, model_p = ablate(design, sample.scorer) if trainable and not separated else unknown
    correlation = sample.centred.unit_columns[:, -1] @ sample.centred.unit_columns
    table: list[Row] = []
    for name, loss in zip(names, losses, strict=True):
        column = design.table.columns[name]
        bits, p = _information(column.values if column.levels else equal_bins(numbers(column), bins), target)
        if not column.levels and (own := sample.centred.design.own_columns.get(name)):
            r2 = min(correlation[own[0]] ** 2, 1)
            p = 2 * min(p, special.betainc((len(design) - 2) / 2, 0.5, 1 - r2))
        row: Row = {"name": name, "information_gain": bits, "related_p": min(p, 1)}
        table.append(row | {"loss": loss.mean(), "loss_se": standard_error(loss)})
    related = _discoveries(np.array([row["related_p"] for row in table]), study.settings.alpha)
    significant = _discoveries(model_p, study.settings.alpha)
    for row, alone, in_model, p in zip(table, related, significant, model_p, strict=True):
        loss, known = row["loss"], not np.isnan(row["loss"])
        noticeable = loss > _NOTICEABLE * max(1 - sample.score.skill, 1e-6)
        if noticeable and (in_model or loss > (1 if alone else 3) * row["loss_se"]):
            row["kind"] = "useful"
        elif alone or in_model:
            row["kind"] = "redundant" if known else "related"
        else:
            row["kind"] = "useless" if known and not (noticeable and p < study.settings.alpha) else "unrelated"
    table.sort(key=lambda row: (-np.nan_to_num(row["loss"]), -row["information_gain"]))
    return CheckResult(metrics={"rows": len(design), "sampled": sample is not study}, tables={"predictors": table})


def _discoveries(p: np.ndarray, rate: float) -> np.ndarray:
    """Benjamini and Hochberg's (1995) cut-off, so that noise columns don't look related by sheer number."""
    ordered = np.sort(p)
    return p <= ordered[ordered <= rate * np.arange(1, len(p) + 1) / len(p)].max(initial=-1)


def _information(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    width = y.max() + 1
    counts = np.bincount(x.astype(int) * width + y, minlength=(int(x.max()) + 1) * width).reshape(-1, width)
    counts = counts[counts.any(axis=1)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(y)
    df = (len(counts) - 1) * (width - 1)
    g = 2 * special.xlogy(counts, counts / expected).sum()
    p = special.chdtrc(df, np.sum((counts - expected) ** 2 / expected)) if df else 1.0
    return max(g - df, 0) / (2 * len(y) * np.log(2)), float(p)


def judge(result: CheckResult, limits: Thresholds) -> Judgement:
    for kind in ("useful", "related", "redundant", "useless", "unrelated"):
        if names := [row["name"] for row in result.tables["predictors"] if row["kind"] == kind]:
            yield remark(kind, columns=names)
