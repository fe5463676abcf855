"""The measures of a set of predictions as a whole."""

from dataclasses import replace

import numpy as np
from scipy import special

from reportgen.results.measurements.scoring import Metrics
from reportgen.scoring.calibration import miscalibrated_share
from reportgen.scoring.predictions import Estimate, Predictions

_LEAST_CHANCE = np.finfo(float).eps  # as scikit-learn clips it


def measure_metrics(p: Predictions, alpha: float) -> Metrics:
    score, link = score_of(p), link_of(p)
    m = Metrics(
        form=p.form,
        rows=len(p),
        score=score.value,
        score_se=score.se,
        chance_score=p.family.chance_score,
        skill=skill_of(p),
        link_z=np.divide(link.value, link.se),
        predicted_mean=p.response.mean(p.means if p.form == "chances" else p.values),
        observed_mean=p.response.mean(p.y),
    )
    return _of_two_outcomes(m, p, alpha) if p.family.two_outcomes else _of_numbers(m, p, link)


def skill_of(p: Predictions) -> float:
    """Ranks and calls have none, since their means were taken from the outcomes."""
    return p.family.skill(p.response, p.means) if p.form in ("numbers", "chances") else np.nan


def score_of(p: Predictions) -> Estimate:
    """The family's score. For a share of the loss removed, the standard error is the delta method's."""
    if p.family.score_name == "auc":
        return p.auc
    null_losses = p.family.losses(p.response, p.response.at_rate(p.response.rate))
    if not (null := null_losses.mean()):
        return Estimate(np.nan, np.nan)
    ratio = p.losses.mean() / null
    return Estimate(1 - ratio, p.mean_of((p.losses - ratio * null_losses) / null).se)


def link_of(p: Predictions) -> Estimate:
    """How the outcomes rise with the predictions: the slope of one on the other, or the AUC's lead over a half."""
    if p.family.two_outcomes:
        return Estimate(p.auc.value - 0.5, p.auc.se)
    roots = 1 if p.response.root_weights is None else p.response.root_weights
    x, y = (roots * (values - p.response.mean(values)) for values in (p.means, p.y))
    if not np.ptp(p.means):
        return Estimate(np.nan, np.nan)
    slope, left = (x @ y) / (x @ x), y - (x @ y) / (x @ x) * x
    classic = np.sqrt(left @ left / max(len(p) - 2, 1) / (x @ x))
    return Estimate(float(slope), max(p.mean_of(x * left / np.mean(x**2)).se, float(classic)))


def _of_two_outcomes(m: Metrics, p: Predictions, alpha: float) -> Metrics:
    margin = special.ndtri(1 - alpha / 2) * m.score_se
    low, high = np.clip([m.score - margin, m.score + margin], 0, 1)
    m = replace(m, events=int(p.y.sum()), auc=m.score, auc_low=low, auc_high=high, gini=2 * m.score - 1, ks=_ks(p))
    if p.form != "chances":
        return m
    given_to_outcome = np.clip(np.where(p.y == 1, p.means, 1 - p.means), _LEAST_CHANCE, 1 - _LEAST_CHANCE)
    return replace(m, brier=p.losses.mean(), log_loss=-np.log(given_to_outcome).mean(), bias=p.errors.mean())


def _ks(p: Predictions) -> float:
    """The widest gap between the distributions of the two outcomes' predictions. It lies at an event's value."""
    events, others = p.by_outcome
    if not (events.size and others.size):
        return np.nan
    gaps = (
        np.searchsorted(events, events, side) / events.size - np.searchsorted(others, events, side) / others.size
        for side in ("left", "right")
    )
    return float(max(np.abs(gap).max() for gap in gaps))


def _of_numbers(m: Metrics, p: Predictions, slope: Estimate) -> Metrics:
    mean, (share, calibration_p) = p.response.mean, miscalibrated_share(p)
    squared, z = mean(p.errors**2), (p.even_errors.mean() - p.even_errors) / p.even_errors.std()
    return replace(
        m,
        r2=1 - squared / mean((p.y - mean(p.y)) ** 2) if np.ptp(p.y) else np.nan,
        rmse=np.sqrt(squared),
        mae=mean(np.abs(p.errors)),
        bias=mean(p.errors),
        calibration_slope=slope.value,
        calibration_share=share,
        calibration_p=calibration_p,
        coverage=None if p.margins is None else np.mean(np.abs(p.errors) <= p.margins),
        error_skew=z * z @ z / len(z),
        error_kurtosis=np.mean(np.square(z * z)),
    )
