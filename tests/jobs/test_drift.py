import numpy as np
import pytest
from scipy import stats

from reportgen.jobs.drift import measure_drift
from reportgen.results import ColumnSummary, DataSummary, Source
from reportgen.thresholds import Thresholds

POPULATIONS = {
    "normal": lambda random, rows: random.normal(size=rows),
    "skewed": lambda random, rows: random.lognormal(0, 1.5, rows),
    "heavy": lambda random, rows: random.standard_t(2, rows),
    "coin": lambda random, rows: random.integers(0, 2, rows) * 1.0,
    "rare": lambda random, rows: (random.random(rows) < 0.03) * 1.0,
    "counts": lambda random, rows: random.poisson(1, rows) * 1.0,
    "levels": lambda random, rows: random.choice(list("abcd"), rows, p=[0.7, 0.2, 0.09, 0.01]),
    "many levels": lambda random, rows: np.minimum(random.zipf(1.5, rows), 60).astype(str),
}


def summary(columns):
    def described(name, values):
        if values.dtype.kind == "U":
            levels, counts = np.unique(values, return_counts=True)
            return ColumnSummary(name, "categorical", "predictor", levels=dict(zip(levels, counts, strict=True)))
        quantiles = np.quantile(values, np.linspace(0, 1, 21)).tolist()
        return ColumnSummary(name, "numeric", "predictor", 0, None, values.mean(), values.std(ddof=1), quantiles)

    rows = len(next(iter(columns.values())))
    return DataSummary(Source("", ""), rows, rows, [described(*column) for column in columns.items()])


def drift(before, after):
    return measure_drift(summary({"x": before}), summary({"x": after}), Thresholds())[0]


@pytest.mark.parametrize("sizes", [(15, 15), (100, 100), (40, 2000), (2000, 2000)])
def test_two_samples_of_one_population_stay_quiet(sizes):
    random = np.random.default_rng(0)
    alarms = 0
    for _ in range(100):
        before, after = (summary({name: draw(random, rows) for name, draw in POPULATIONS.items()}) for rows in sizes)
        alarms += any(row.drifted for row in measure_drift(before, after, Thresholds()))
    assert alarms <= 1


def test_a_shift_too_small_to_matter_stays_quiet_however_significant():
    random = np.random.default_rng(1)
    row = drift(random.normal(0, 1, 200_000), random.normal(0.05, 1, 200_000))
    assert row.p < 1e-10
    assert not row.drifted


def test_a_large_shift_on_too_few_rows_stays_quiet():
    row = drift(np.array([1.0, 2, 3, 4, 5]), np.array([3.0, 4, 5, 6, 7]))
    assert row.size > 1
    assert not row.drifted


@pytest.mark.parametrize(("mean", "sd", "kind"), [(0.5, 1, "mean"), (0, 2.5, "shape")])
def test_a_moved_mean_or_spread_is_found(mean, sd, kind):
    random = np.random.default_rng(2)
    row = drift(random.normal(0, 1, 1000), random.normal(mean, sd, 1000))
    assert (row.drifted, row.kind) == (True, kind)


def test_shares_are_sized_as_cohens_h_and_name_the_level_that_grew():
    row = drift(np.repeat(["no", "yes"], [900, 100]), np.repeat(["no", "yes"], [750, 250]))
    assert row.size == pytest.approx(2 * np.arcsin(0.25**0.5) - 2 * np.arcsin(0.1**0.5))
    assert row.p == pytest.approx(stats.chi2_contingency([[900, 100], [750, 250]]).pvalue)
    assert (row.drifted, row.level, row.before, row.after) == (True, "yes", 0.1, 0.25)


def test_the_distance_from_quantiles_is_near_the_true_one_and_never_above_it():
    random = np.random.default_rng(3)
    before, after = random.normal(0, 1, 5000), random.normal(0, 4, 5000)
    true = sum(stats.ks_2samp(before, after, alternative=side).statistic for side in ("less", "greater"))
    assert true - 0.15 <= drift(before, after).size <= true


def test_a_constant_drifts_only_when_it_changes():
    assert not drift(np.full(50, 0.1), np.full(70, 0.1)).drifted
    assert drift(np.full(50, 1.0), np.full(70, 2.0)).drifted
