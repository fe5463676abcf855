"""Stray rows: one, or a cluster, that disagree with the fit to all the others and stand clear of them.

A cluster pulls the fit towards itself, so no one of its rows looks out of place. The suspects therefore come from a fit
that a third of the rows can't sway. Each is then tested against the fit to the rest, as Hadi and Simonoff (1993) do.
Rows are not to blame for lying on a curve that the rest show too, or where all errors are large, or in the tail of a
target that needs a log.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from reportgen.checks.support.curves import NO_ROWS, lead_columns, retest
from reportgen.checks.support.layers import fixed_rows
from reportgen.checks.support.powers import best_power
from reportgen.checks.support.spread import is_uneven, strongest_driver
from reportgen.model.solvers.fit import Fit, NotConverged
from reportgen.model.solvers.trimmed import KEPT_SHARE, normal_scale, trimmed_residuals
from reportgen.model.spec.coding import numbers
from reportgen.study import Study

_FEWEST_SPARE_ROWS = 6
_READMITTING_LEVEL = 0.05  # after allowing for the number of rows
_SUSPECT = 0.7  # of the distance at which a row is kept out
_DETACHING_GAP = 0.6  # of a predictor's interquartile range
_GAPS_TRIED = 4
_DETACHED_LEVEL = 0.002
_FEWEST_IN_A_CLUSTER = 3
_AS_GOOD = 0.7  # of what a cluster's own coefficient would explain
_CURVES_TRIED = 4
_FEWEST_NEIGHBOURS = 8
_FEWEST_IN_A_REGION = 20


@dataclass(frozen=True)
class StrayRows:
    study: Study
    rows: np.ndarray  # positions, the furthest first
    distances: np.ndarray  # signed, in standard deviations of the rest

    @property
    def rest(self) -> Study:
        return self.study.without(self.rows)

    @cached_property
    def columns(self) -> np.ndarray:
        """The stray rows in the rest's own standardised columns."""
        return self.rest.spec.encode(self.study.design.table.take(self.rows))

    @cached_property
    def predictor(self) -> np.ndarray:
        """Their linear predictor under the fit to the rest."""
        fit = self.rest.fit
        return self.study.design.response.with_offset(self.columns @ fit.coefficients + fit.shift, self.rows)


def stray_rows(study: Study) -> StrayRows | None:
    return study.once("strays", lambda: _find(study))


def _find(study: Study) -> StrayRows | None:
    fit = study.fit
    if fit.perfect or fit.diverging.any() or not fit.converged or fit.df_residual < _FEWEST_SPARE_ROWS:
        return None
    try:
        rows, distances = _by_distance(study) if study.family.least_squares else _by_likelihood(study)
        limits, size = study.settings.thresholds, np.abs(distances).max(initial=0)
        if distances @ distances < limits.stray_share * fit.df_residual and size < limits.outlier_sds:
            return None
        # Where the rest share one value of the target, the others are simply its second value.
        if not rows.size or not np.ptp(np.delete(study.design.y, rows)):
            return None
        order = np.argsort(-np.abs(distances), kind="stable")
        strays = StrayRows(study, rows[order], distances[order])
        rest = strays.rest.fit
        excused = rest.diverging.any() or (not rest.perfect and any(excuse(strays) for excuse in _EXCUSES))
    except NotConverged:
        return None
    return None if excused else strays


def _bar(level: float, rows: int, df: float) -> float:
    """The distance that the furthest of so many rows passes by chance with the probability `level`."""
    return float(-special.stdtrit(df, level / (2 * rows)))


def _clear_of_the_rest(distances: np.ndarray, inside: float, bar: float, gap: float) -> np.ndarray:
    """Marks the most rows that are past the bar, and `gap` times as far out as any other."""
    sizes = np.sort(np.abs(distances))[::-1]
    clear = (sizes >= bar) & (sizes >= gap * np.maximum(np.r_[sizes[1:], 0], inside))
    return np.abs(distances) >= sizes[clear].min(initial=np.inf)


def _by_distance(study: Study) -> tuple[np.ndarray, np.ndarray]:
    fit, rows = study.fit, len(study.design)
    residuals = trimmed_residuals(fit, fixed_rows(rows), list(lead_columns(study).values()))
    sizes = np.where(fit.pinned, 0, np.abs(residuals)) / max(normal_scale(residuals), 1e-9 * np.sqrt(fit.dispersion))
    suspects = np.flatnonzero(sizes > _SUSPECT * _bar(_READMITTING_LEVEL, rows, np.inf))
    trimmed = suspects[np.argsort(-sizes[suspects], kind="stable")[: _most_strays(fit)]]
    # A tight cluster far out can suit the trimmed fit as well as the rest do.
    detached = _detached(study)
    found = [_standing_clear(study, suspects) for suspects in (trimmed, *detached)]
    found += [_off_as_a_set(study, suspects) for suspects in detached]
    return max(found, key=lambda each: float(each[1] @ each[1]))


def _most_strays(fit: Fit) -> int:
    return min(int((1 - KEPT_SHARE) * len(fit.design)), fit.df_residual - _FEWEST_SPARE_ROWS + 1)


def _standing_clear(study: Study, suspects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows go back in a few at a time, since each one that returns can bring the fit nearer to the others."""
    fit, limits, rows = study.fit, study.settings.thresholds, len(study.design)
    while suspects.size:
        distances, inside = _distances_from_rest(fit, suspects)
        df = fit.df_residual - len(suspects)
        bar = _bar(_READMITTING_LEVEL, rows, df)
        out = np.abs(distances) >= bar
        if out.all() and (out := _clear_of_the_rest(distances, inside, bar, limits.stray_gap)).all():
            if np.abs(distances).max() < _bar(limits.stray_evidence, rows, df):
                break
            return suspects, distances
        suspects = suspects[out]
    return NO_ROWS, np.empty(0)


def _off_as_a_set(study: Study, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Far out, the rest predict too loosely to convict any one row, though a tight cluster convicts itself."""
    fit, marks = study.fit, np.isin(np.arange(len(study.design)), rows)
    gain, df = fit.gain_from_columns(fit.weighted(1.0 * marks[:, None]))
    test = fit.test_added(gain, df)
    if not (test and len(rows) >= _FEWEST_IN_A_CLUSTER and test.p < study.settings.thresholds.stray_evidence / 10):
        return NO_ROWS, np.empty(0)
    distances = _distances_from_rest(fit, rows)[0]
    is_tight = np.ptp(distances) < np.abs(distances).min()
    # So does the far end of a curve that levels off, such as a high dose, and a log then serves as well.
    values = (numbers(study.design.table.columns[name]) for name in lead_columns(study))
    logs = (np.log(x if x.min() > 0 else x + 1) for x in values if x.min() >= 0)
    is_log = is_tight and any(fit.gain_from_columns(fit.weighted(log[:, None]))[0] >= _AS_GOOD * gain for log in logs)
    return (rows, distances) if is_tight and not is_log else (NO_ROWS, np.empty(0))


def _detached(study: Study) -> list[np.ndarray]:
    """Sets of rows that a gap parts from the rest of some predictor, and whose residuals are off as a set."""
    fit, sample, gaps = study.fit, fixed_rows(len(study.design)), []
    if (
        not (at := list(lead_columns(study).values()))
        or (most := _most_strays(fit) * len(sample) // len(fit.design)) < 2
    ):
        return []
    ordered = np.sort(study.design.matrix.take(sample)[:, at], axis=0)
    scales = ordered[3 * len(sample) // 4] - ordered[len(sample) // 4]
    for sign, values in ((1, ordered[::-1]), (-1, ordered)):
        widths = np.abs(np.diff(values[1 : most + 1], axis=0))
        for k in np.flatnonzero((widths.max(axis=0) > _DETACHING_GAP * scales) & (scales > 0)):
            place = widths[:, k].argmax() + 1
            gaps.append((widths[:, k].max() / scales[k], at[k], sign, values[place : place + 2, k].mean()))
    beyond = (sign * (study.design.matrix.column(j) - edge) > 0 for _, j, sign, edge in sorted(gaps)[-_GAPS_TRIED:])
    tests = ((marks, fit.test_added(*fit.gain_from_columns(fit.weighted(1.0 * marks[:, None])))) for marks in beyond)
    return [np.flatnonzero(marks) for marks, test in tests if test and test.p < _DETACHED_LEVEL]


def _distances_from_rest(fit: Fit, rows: np.ndarray) -> tuple[np.ndarray, float]:
    """Each row's error under the fit without all of them, over its standard error; and the largest among the rest."""
    q = fit.orthonormal(rows)
    inverse = np.linalg.inv((1 + 1e-12) * np.eye(fit.rank) - q.T @ q)
    errors = fit.residuals + fit.expand(inverse @ (fit.residuals[rows] @ q))
    others = np.delete(errors, rows)
    sd = max(np.sqrt(others @ others / (fit.df_residual - len(rows))), 1e-9 * np.sqrt(fit.dispersion))
    return errors[rows] / (sd * np.sqrt(1 + np.einsum("ij,ij->i", q @ inverse, q))), float(np.abs(others).max() / sd)


def _by_likelihood(study: Study) -> tuple[np.ndarray, np.ndarray]:
    """Trimming by residual would separate two outcomes, so the suspects are those far out in a predictor or alone."""
    fit, limits, y = study.fit, study.settings.thresholds, study.design.y
    bar = _bar(limits.stray_evidence, len(y), np.inf)
    is_gross = fit.family.unit_deviance(y, fit.linear_predictor) > bar**2
    gross = np.flatnonzero(is_gross & (np.abs(fit.standardised) > _SUSPECT * np.abs(fit.standardised).max()))
    for suspects in (*_detached(study), gross):
        if not 0 < len(suspects) <= _most_strays(fit):
            continue
        others = ~np.isin(np.arange(len(y)), suspects)
        means = fit.means(fit.refit(others))
        pearson = np.sum(((y - means) ** 2 / study.family.variance(means))[others]) / (fit.df_residual - len(suspects))
        noise = max(pearson, 1) if study.family.dispersion == "assumed" else 1
        sizes = np.sqrt(study.family.unit_deviance(y, study.family.link.predictor(means)) / noise)
        if suspects is gross:
            out = _clear_of_the_rest(sizes[suspects], sizes[others].max(), bar, limits.stray_gap)
        else:
            out = sizes[suspects] > limits.unlikely_outcome
            fall = fit.deviance / noise - sizes[others] @ sizes[others]
            out &= out.mean() > 0.5 and special.chdtrc(len(suspects), max(fall, 0)) < limits.stray_evidence
        if out.any():
            return suspects[out], np.sign(y - means)[suspects[out]] * sizes[suspects[out]]
    return NO_ROWS, np.empty(0)


def _on_a_curve(strays: StrayRows) -> bool:
    """Whether the rest bend, in a predictor or in the predictions, so as to halve most of the strays' errors."""
    rest, family = strays.rest, strays.study.family
    fit, y = rest.fit, strays.study.design.y[strays.rows]
    at = sorted(lead_columns(rest).values(), key=lambda j: -np.abs(strays.columns[:, j]).mean())[:_CURVES_TRIED]
    offers = [(rest.design.matrix.column(j), strays.columns[:, j]) for j in at]
    offers.append((rest.design.matrix.times(fit.coefficients), strays.columns @ fit.coefficients))
    worst = np.atleast_1d(fit.cooks_distance.argmax())
    for own, theirs in offers:
        square = own[:, None] ** 2
        if retest(fit, square, worst)[0] >= rest.settings.alpha:
            continue
        effects = fit.project(fit.weighted(square))
        beyond = (fit.weighted(square) - fit.expand(effects))[:, 0]
        bend = (
            (theirs**2 - strays.columns @ fit.whitener @ effects[:, 0]) * (beyond @ fit.residuals) / (beyond @ beyond)
        )
        # A square overshoots a gentler curve far out, so part of it may be enough.
        left = np.min([family.unit_deviance(y, strays.predictor + part * bend) for part in (0.25, 0.5, 1, 1.5)], axis=0)
        if np.mean(left <= family.unit_deviance(y, strays.predictor) / 4) >= 0.5:
            return True
    return False


def _where_errors_are_large(strays: StrayRows) -> bool:
    """Whether most of the strays are ordinary beside the rows nearest to them in what the spread follows."""
    study, rest = strays.study, strays.rest
    if not study.family.normal_errors:
        return False
    driver, limits = strongest_driver(rest), study.settings.thresholds
    if is_uneven(driver.p, driver.ratio, limits) and driver.columns:
        values = study.design.table.columns[driver.columns[0]].values.astype(float)
        own, theirs = np.delete(values, strays.rows), values[strays.rows]
    elif driver.p < study.settings.alpha:
        own, theirs = rest.fit.fitted, strays.predictor
    else:
        return False
    sample = fixed_rows(len(own))
    count = max(_FEWEST_NEIGHBOURS, len(sample) // 20)
    typical = fixed_rows(len(theirs))
    nearest = np.argsort(np.abs(theirs[typical, None] - own[sample]), axis=1, kind="stable")[:, :count]
    local = np.sqrt(np.mean(rest.fit.standardised[sample][nearest] ** 2, axis=1))
    bar = _bar(limits.stray_evidence, len(study.design), rest.fit.df_residual)
    return bool(np.mean((local > 1) & (np.abs(strays.distances[typical]) < bar * local)) >= 0.5)


def _in_a_long_tail(strays: StrayRows) -> bool:
    """Whether the rest call for a lower power of the target, which would draw in strays that lie above them."""
    power, limits = best_power(strays.rest), strays.study.settings.thresholds
    if power.box_cox_power is None or power.box_cox_own_power is None or not (strays.distances > 0).all():
        return False
    is_lower = power.box_cox_power <= power.box_cox_own_power - limits.power_shift
    return is_lower and (power.box_cox_p or 0) < limits.search_evidence


def _fill_a_region(strays: StrayRows) -> bool:
    """Whether they are many, and are simply the rows of some part of the predictors' range. That is a step."""
    study, rows = strays.study, strays.rows
    if len(rows) < _FEWEST_IN_A_REGION or any(np.isin(rows, each).mean() > 0.5 for each in _detached(study)):
        return False
    marks = np.isin(np.arange(len(study.design)), rows) - len(rows) / len(study.design)
    marks = study.fit.weighted(marks) if study.design.response.weights is not None else marks
    return bool(
        np.sum(study.fit.project(marks[:, None]) ** 2) >= study.settings.thresholds.step_share * (marks @ marks)
    )


_EXCUSES = (_fill_a_region, _on_a_curve, _where_errors_are_large, _in_a_long_tail)
