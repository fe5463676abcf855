"""The rules for columns and for volume, on readings alone."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from reportgen.data.reading import read_table
from reportgen.jobs.watch.column_readings import column_readings, distance, summarise
from reportgen.jobs.watch.memory import Night, key_of, parts_of
from reportgen.jobs.watch.signals import Signal, least_gap
from reportgen.jobs.watch.units import conversion
from reportgen.jobs.watch.volume import ROWS, is_usual_rest_day, odd_volume
from reportgen.results import ColumnSummary
from reportgen.settings import Settings
from reportgen.thresholds import Thresholds

LIMITS = Thresholds()
POPULATIONS = {
    "normal": lambda random, rows: random.normal(size=rows),
    "skewed": lambda random, rows: random.lognormal(0, 1.5, rows),
    "heavy": lambda random, rows: random.standard_t(2, rows),
    "coin": lambda random, rows: random.integers(0, 2, rows) * 1.0,
    "rare": lambda random, rows: (random.random(rows) < 0.03) * 1.0,
    "counts": lambda random, rows: random.poisson(1, rows) * 1.0,
    "levels": lambda random, rows: random.choice(list("abcd"), rows, p=[0.7, 0.2, 0.09, 0.01]),
    "many levels": lambda random, rows: np.char.add("L", np.minimum(random.zipf(1.5, rows), 60).astype(str)),
}


def night(number, **fields):
    started = datetime(2030, 1, 7, tzinfo=UTC) + timedelta(days=number)
    return Night(**{"run": str(number), "started": started, "baseline": "0", "total": 1} | fields)


def summaries(columns):
    table = read_table(pd.DataFrame(columns), Settings())
    return summarise(table, [ColumnSummary(n, c.kind, "predictor") for n, c in table.columns.items()], set(columns))


def signals(*samples):
    """Of the last sample, with the first as the baseline."""
    every = list(map(summaries, samples))
    sizes = [len(next(iter(sample.values()))) for sample in samples]
    *recent, tonight = (
        night(n, rows=rows, readings=column_readings(columns, rows, every[0]))
        for n, (columns, rows) in enumerate(zip(every, sizes, strict=True))
    )
    keys = tonight.readings.keys() & recent[0].readings.keys()
    least = {key: least_gap(parts_of(key)[0], LIMITS, is_ratio=False) for key in keys}
    return {
        key: Signal(key, tonight, recent[:7], recent, 0, least[key], len(keys), LIMITS.drift_evidence) for key in keys
    }


def departing(*samples):
    return {parts_of(key)[0] for key, signal in signals(*({"x": each} for each in samples)).items() if signal.departure}


@pytest.mark.parametrize("sizes", [(15, 15), (100, 100), (40, 2000), (2000, 40), (2000, 2000)])
def test_two_samples_of_one_population_stay_quiet(sizes):
    random, alarms = np.random.default_rng(0), 0
    for _ in range(60):
        samples = ({name: draw(random, rows) for name, draw in POPULATIONS.items()} for rows in sizes)
        alarms += any(signal.departure for signal in signals(*samples).values())
    assert alarms <= 1


@pytest.mark.parametrize(
    ("rows", "mean", "sd", "found"),
    [(1000, 0.5, 1, {"mean"}), (1000, 0, 2.5, {"shape"}), (100_000, 0.1, 1, set()), (12, 1, 1, set())],
)
def test_a_move_needs_evidence_and_size(rows, mean, sd, found):
    random = np.random.default_rng(2)
    assert departing(random.normal(0, 1, rows), random.normal(mean, sd, rows)) == found


def test_a_column_that_always_moves_between_nights_must_move_further():
    random = np.random.default_rng(0)
    calm, restless = ([random.normal(random.normal(0, sd), 1, 2000) for _ in range(12)] for sd in (0, 0.4))
    tonight = random.normal(0.6, 1, 2000)
    assert (departing(*calm, tonight), departing(*restless, tonight)) == ({"mean"}, set())


def test_shares_are_sized_as_cohens_h():
    found = signals(*({"x": np.repeat(["no", "yes"], counts)} for counts in ([900, 100], [750, 250])))
    assert found[key_of("share", "x", "yes")].departure.size == pytest.approx(
        2 * np.arcsin(0.5) - 2 * np.arcsin(0.1**0.5)
    )


def test_the_distance_from_quantiles_is_near_the_true_one_and_never_above_it():
    random = np.random.default_rng(3)
    old, new = random.normal(0, 1, 5000), random.normal(0.3, 2, 5000)
    true = sum(stats.ks_2samp(old, new, alternative=side).statistic for side in ("less", "greater"))
    assert true - 0.15 < distance(*(np.quantile(each, np.linspace(0, 1, 21)) for each in (old, new))) <= true


@pytest.mark.parametrize(
    ("convert", "expected"),
    [
        (lambda x: x / 1000, (0.001, None)),
        (lambda x: x / 1.60934, (1 / 1.60934, ["km", "mi"])),
        (lambda x: 1.8 * x + 32, (1.8, ["°C", "°F"])),
        (lambda x: x + 20, None),
        (lambda x: 20 + 3 * (x - 20), None),
    ],
)
def test_a_conversion_scales_the_level_and_the_spread_alike(convert, expected):
    old, new = np.random.default_rng(0).normal(20, 4, (2, 1000))
    assert conversion(*(summaries({"x": each})[0] for each in (old, convert(new))), 1000) == expected


def odd_nights(totals):
    recent, odd = [night(0, total=totals[0])], []
    for number, total in enumerate(totals[1:], start=1):
        is_odd = odd_volume(night(number, total=total), recent, [n for n in recent if not n.faults], recent[0], LIMITS)
        recent.append(night(number, total=total, faults={ROWS: "row-count"} if is_odd else {}))
        odd += [number] if is_odd else []
    return odd


WEEK = [5000, 5200, 4900, 5100, 4800, 1600, 1400]


@pytest.mark.parametrize(
    ("totals", "odd"),
    [
        (WEEK * 3, []),
        (WEEK[5:] + WEEK * 2, []),
        ([*WEEK, 5000, 1500, 5000], [8]),  # a weekend's rows on a Tuesday
        ([5000, 500, 500, 5000], [1, 2]),
        ([*WEEK, 15_000], [7]),
        ([5000] * 3 + [500] * 20, list(range(3, 23))),  # never becomes the norm
        ([*WEEK[:6], 200] * 4, [6, 13]),  # twice a fault, and then a habit
        ([8, 3, 12, 2], []),
        ([600] * 3 + [1250] + [600] * 15, []),  # the double load passed for a first Thursday
    ],
)
def test_volume_is_judged_against_the_same_day_of_the_week(totals, odd):
    assert odd_nights(totals) == odd


def test_a_feed_that_rests_each_sunday_is_stale_only_twice_but_a_dead_one_stays_so():
    resting = [night(n, arrived=0 if n % 7 == 6 else 100) for n in range(21)]
    dead = [night(n, arrived=0 if n > 4 else 100) for n in range(21)]
    assert [is_usual_rest_day(resting[n], resting[:n]) for n in (6, 13, 20)] == [False, False, True]
    assert not is_usual_rest_day(dead[20], dead[:20])
