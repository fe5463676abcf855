"""A quick seeded part of the benchmark in docs/warnings.md, and the ways one defect could pose as another."""

from collections.abc import Callable
from statistics import fmean

import numpy as np
import pandas as pd
import pytest

import reportgen
from benchmarks.warnings_rates import Trial, run_trials
from benchmarks.warnings_small_rates import SMALL_KINDS, run_small_trials
from benchmarks.warnings_tables import HARMFUL, HARMLESS

SEED = 500
ROWS = 600


@pytest.fixture(scope="module")
def harmless() -> list[Trial]:
    large_only = [kind for kind in HARMLESS if kind.rows[0] > ROWS]
    return run_trials(HARMLESS, {100: 1, 300: 1}, SEED) + run_trials(large_only, {2000: 1}, SEED)


@pytest.fixture(scope="module")
def harmful() -> list[Trial]:
    return run_trials(HARMFUL, {300: 1}, SEED)


# On a few dozen tables the limits must leave room for chance: at the target rates, each fails under 5% of seeds.
def test_harmless_tables_seldom_get_a_warning(harmless: list[Trial]) -> None:
    alarms = [(trial.kind.label, trial.rows, trial.warnings) for trial in harmless if trial.warnings]
    assert len(alarms) <= 3, alarms
    assert sum(bool(trial.textbook) for trial in harmless) >= 10


def test_planted_defects_are_named(harmful: list[Trial]) -> None:
    missed = [trial.kind.label for trial in harmful if not trial.named]
    assert len(missed) <= 5, missed
    assert {trial.kind.code for trial in harmful if trial.named} == {kind.code for kind in HARMFUL}


def test_one_defect_makes_one_story(harmful: list[Trial]) -> None:
    assert fmean(len(trial.others) for trial in harmful) <= 0.5
    assert fmean(trial.stories for trial in harmful) <= 0.15


def test_every_check_runs(harmless: list[Trial], harmful: list[Trial]) -> None:
    assert [trial.kind.label for trial in harmless + harmful if trial.failed_checks] == []


def test_small_tables_are_seldom_warned_of_wrongly_and_seldom_pass_with_a_clear_defect() -> None:
    trials = run_small_trials([kind for kind in SMALL_KINDS if len(kind.defects) < 2], 1, SEED)
    assert fmean(bool(trial.warnings) for trial in trials if not trial.kind.defects) <= 0.08
    assert fmean(trial.named for trial in trials if trial.kind.defects) >= 0.9


def test_no_remedy_helps_on_pure_noise() -> None:
    trials = run_trials([kind for kind in HARMFUL if kind.code == "no-signal"], {200: 3}, SEED)
    assert trials
    assert not any(trial.remedy_helps for trial in trials)


Columns = dict[str, np.ndarray]


def curve(a: np.ndarray, b: np.ndarray, error: np.ndarray) -> Columns:
    return {"y": 2 * a + b + 0.6 * a**2 + 0.5 * error, "a": a, "b": b}


def wide_reference_level(a: np.ndarray, b: np.ndarray, error: np.ndarray) -> Columns:
    level = np.arange(ROWS) % 8
    return {"y": a + error * np.where(level == 0, 4, 1), "a": a, "level": np.array(list("ABCDEFGH"))[level]}


def slipped_decimal(a: np.ndarray, b: np.ndarray, error: np.ndarray) -> Columns:
    return {"y": 2 * a + b + error, "a": np.r_[50, a[1:]], "b": b}


def stray_outcome(a: np.ndarray, b: np.ndarray, error: np.ndarray) -> Columns:
    return {"y": np.r_[False, (2 * a + b + 1.7 * error > 0)[1:]], "a": np.r_[20, a[1:]], "b": b}


def leak_beside_a_weak_cause(a: np.ndarray, b: np.ndarray, error: np.ndarray) -> Columns:
    y = 0.4 * a + error
    return {"y": y, "a": a, "later": y + 0.05 * b}


def rounded_square(a: np.ndarray, b: np.ndarray, error: np.ndarray) -> Columns:
    age = 40 + 5 * a
    return {"y": a + a**2 + error, "age": age.round(1), "age2": (age**2 / 100).round(2)}


def lone_event_of_a_small_level(a: np.ndarray, b: np.ndarray, error: np.ndarray) -> Columns:
    level = np.where(np.arange(ROWS) < 4, "rare", np.where(b > 0, "high", "low"))
    return {"y": np.r_[True, False, False, False, (a + 1.7 * error > 0)[4:]], "a": a, "level": level}


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (curve, {"nonlinearity"}),
        (wide_reference_level, {"heteroscedasticity"}),
        (slipped_decimal, {"influential-rows"}),
        (stray_outcome, {"influential-rows"}),
        (leak_beside_a_weak_cause, {"leakage"}),
        (rounded_square, set()),
        (lone_event_of_a_small_level, set()),
    ],
)
def test_only_the_true_cause_is_warned_of(make: Callable[..., Columns], expected: set[str]) -> None:
    table = pd.DataFrame(make(*np.random.default_rng(SEED).normal(size=(3, ROWS))))
    findings = reportgen.audit(table, target="y").findings
    assert {finding.code for finding in findings if finding.reaches("warning")} == expected
