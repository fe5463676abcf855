"""Where the size of a linear model's errors changes, and by how much.

Glejser's (1969) test of the absolute residuals, with Im's (2000) correction for skewed errors, is run against the
fitted values, each column, and each category's reference level. A missed curve also makes residuals large in places,
so it is taken out before the spread is blamed.
"""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from scipy import special

from reportgen.checks.support.curves import NO_ROWS, missed_curve, standardised_fit
from reportgen.model.bins import equal_bins
from reportgen.model.design import Design
from reportgen.model.solvers.fit import Fit
from reportgen.model.solvers.significance import chi_squared_test
from reportgen.study import Study
from reportgen.thresholds import Thresholds

# Cut-offs, in standard deviations, that keep a few far rows from deciding the test.
_FARTHEST_VALUE = 2.5
_LARGEST_RESIDUAL = 3.5
# Shares of the false-alarm rate. Spread most often follows the fitted values, and seldom grows both ways.
_FITTED_WEIGHT = 0.25
_BOWL_WEIGHT = 0.2
_FEWEST_ROWS_A_SIDE = 6
_DRIVERS_SIZED = 4
_TILTING_COOKS_DISTANCE = 1


@dataclass(frozen=True)
class Driver:
    """What the spread changes with. `name` is None for the fitted values, and `p` allows for the search."""

    name: str | None
    columns: list[str]
    values: np.ndarray
    ratio: float
    p: float
    straightened: bool = False


def is_uneven(p: float, ratio: float, limits: Thresholds) -> bool:
    return p < limits.search_evidence and ratio >= limits.spread_ratio


def strongest_driver(study: Study) -> Driver:
    return study.once("spread", lambda: _strongest_driver(study))


def along_the_fit(study: Study) -> Driver:
    """The fitted values, taken alone, by the score test of Cook and Weisberg (1983) in Koenker's form."""
    fitted, (residuals, usable, _) = standardised_fit(study), _untilted(study.fit)
    statistic = usable.sum() * np.nan_to_num(np.corrcoef(fitted[usable], residuals[usable] ** 2)[0, 1]) ** 2
    ratio = _spread_ratio(fitted[usable], np.abs(residuals[usable]))
    return Driver(None, [], fitted, ratio, chi_squared_test(float(statistic), 1).p)


def _strongest_driver(study: Study) -> Driver:
    residuals, usable, tilting = _untilted(study.fit)
    driver = _search(study, residuals, usable)
    if _matters(study, driver) and (curve := missed_curve(study, tilting, residuals)) is not None:
        straight = np.where(usable, residuals - curve, 0)
        return replace(_search(study, straight / max(straight[usable].std(), 1e-9), usable), straightened=True)
    return driver


def _matters(study: Study, driver: Driver) -> bool:
    return is_uneven(driver.p, driver.ratio, study.settings.thresholds)


def _search(study: Study, residuals: np.ndarray, usable: np.ndarray) -> Driver:
    """The most convincing driver whose effect matters, or else the most convincing of all."""
    design, spec = study.centred.design, study.centred.spec
    levels = _reference_levels(design)
    further = np.array([standardised_fit(study), *levels.values()])
    sources: list[tuple[str | None, list[str]]] = [(None, []), *((name, [name]) for name in levels)]
    sources += [(spec.names[j], list(spec.term_at[j].columns)) for j in range(1, spec.width)]

    t = _glejser(design, further, residuals, usable)
    weights = np.full(len(sources), (1 - _FITTED_WEIGHT) / (len(sources) - 1))
    weights[0] = _FITTED_WEIGHT
    p = 2 * special.stdtr(len(design) - 2, -t) / np.outer([1 - _BOWL_WEIGHT, _BOWL_WEIGHT], weights)

    found = []
    for bowl, k in zip(*np.unravel_index(np.lexsort((-t.ravel(), p.ravel()))[:_DRIVERS_SIZED], t.shape), strict=True):
        values = further[k] if k < len(further) else design.matrix.column(k - len(further) + 1)
        ratio = _spread_ratio((np.abs(values) if bowl else values)[usable], np.abs(residuals[usable]))
        name, columns = sources[k]
        found.append(Driver(name, columns, values, ratio, min(p[bowl, k], 1)))
    return next((driver for driver in found if _matters(study, driver)), found[0])


def local_spread(study: Study) -> np.ndarray | None:
    """Each row's error SD as a multiple of the overall one; None where the spread is even enough."""
    driver = strongest_driver(study)
    if not _matters(study, driver):
        return None
    size = np.abs(study.fit.standardised)
    bins = equal_bins(driver.values, int(np.clip(len(size) // 30, 2, 20)))
    if not bins.any():  # a rare level
        bins = (driver.values > driver.values.min()).astype(int)
    spread = np.maximum(np.bincount(bins, size) / np.bincount(bins), 1e-3 * size.mean())[bins]
    return spread / np.sqrt(np.mean(spread**2))


def _untilted(fit: Fit) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Standardised residuals, the rows to judge them on, and any row left out because its pull fans out the rest."""
    worst, usable = fit.cooks_distance.argmax(), ~fit.pinned
    if fit.cooks_distance[worst] < _TILTING_COOKS_DISTANCE:
        return fit.standardised, usable, NO_ROWS
    others = np.arange(len(usable)) != worst
    usable &= others
    residuals = fit.weighted(fit.design.y - fit.means(fit.refit(others)))
    residuals = np.where(usable, residuals / np.sqrt(np.maximum(1 - fit.leverage, 1e-8)), 0)
    return residuals / max(residuals[usable].std(), 1e-6 * np.sqrt(fit.dispersion)), usable, np.array([worst])


def _reference_levels(design: Design) -> dict[str, np.ndarray]:
    """For each category of several levels, a standardised mark of the one level that has no column."""
    spec, marks = design.spec, {}
    for name in spec.categories:
        if len(own := spec.own_columns.get(name, [])) > 1:
            mark = -reduce(np.add, (design.matrix.column(j) * spec.scale[j] for j in own))
            marks[name] = mark / max(mark.std(), 1e-6)
    return marks


def _glejser(design: Design, further: np.ndarray, residuals: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """The size of t for each of the further drivers and then each column: as it is, and folded about its mean.

    `further` has shape (k, n), and the result (2, k + p - 1). t is that of a driver's correlation with |residual|.
    """
    rows = len(design)
    # With lopsided errors, a slope that is off by chance changes the residuals' size too.
    lean = np.mean(np.sign(residuals) * (np.abs(residuals) < _LARGEST_RESIDUAL))
    size = np.minimum(np.abs(residuals), _LARGEST_RESIDUAL) - lean * residuals
    size = np.where(usable, size - size[usable].mean(), 0)
    size /= max(size.std(), 1e-9)

    def sums(block: slice, x: np.ndarray) -> np.ndarray:
        values = np.vstack([further[:, block], x[:, 1:].T])
        np.clip(values, -_FARTHEST_VALUE, _FARTHEST_VALUE, out=values)
        weights = np.array([size[block], np.ones(values.shape[1])])
        return np.vstack([weights @ values.T, weights @ np.abs(values.T), np.einsum("ij,ij->i", values, values)])

    totals = design.matrix.sum(sums)
    spread = np.maximum(totals[4] - totals[[1, 3]] ** 2 / rows, 1e-6 * rows)
    correlation = np.clip(totals[[0, 2]] / np.sqrt(spread * rows), -0.999999, 0.999999)
    return np.abs(correlation) * np.sqrt((rows - 2) / (1 - correlation**2))


def _spread_ratio(driver: np.ndarray, size: np.ndarray) -> float:
    """How many times the typical residual changes across the middle 95% of the driver.

    It is measured between the top and bottom fifths, or more where rows are few, and carried on at the same rate.
    NaN where a side has too few rows.
    """
    end = min(max(0.2, (_FEWEST_ROWS_A_SIDE + 2) / len(driver)), 0.45)
    least, low, high, most = np.quantile(driver[:: max(1, len(driver) // 20_000)], [0.025, end, 1 - end, 0.975])
    sides = (driver <= low, driver >= high) if low < high else (driver == low, driver != low)
    if min(side.sum() for side in sides) < _FEWEST_ROWS_A_SIDE:
        return np.nan
    # Each side's largest residual is left out, so that one stray row is not taken for a wider spread.
    means = sorted((size[side].sum() - size[side].max()) / (side.sum() - 1) for side in sides)
    ratio = means[1] / max(means[0], 1e-3 * means[1], 1e-12)
    below, above = (np.clip(driver[side], least, most).mean() for side in sides)
    reach = np.clip((most - least) / (above - below), 1, 1.5) if low < high else 1
    # Beyond a doubling the rate is seldom steady, and the finding no longer hangs on it.
    return float(ratio * min(ratio, 2) ** (reach - 1))
