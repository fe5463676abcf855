import numpy as np
import pytest

from reportgen.data.quality import find_sentinel, repeated_rows
from reportgen.data.table import Column


def repeats(matrix):
    return repeated_rows([Column(str(j), "numeric", values) for j, values in enumerate(np.array(matrix, float).T)])


@pytest.mark.parametrize(
    ("draw", "codes"),
    [
        (lambda r: r.normal(18, 8, 500), [-200] * 20),
        (lambda r: r.gamma(1.5, 160, 5000).round(), [-200] * 300),
        (lambda r: r.normal(50, 10, 500), [9999]),
        (lambda r: r.normal(0, 1, 500), [-999.9] * 2),
        (lambda r: r.integers(1, 6, 500), [98, 99, 99]),
        (lambda r: r.integers(0, 2, 500), [-99] * 200),
        (lambda r: r.integers(18, 90, 500), [-1] * 9),
        (lambda r: r.integers(18, 90, 500), [999] * 9),
    ],
)
def test_a_code_far_from_the_rest_is_found(draw, codes):
    assert find_sentinel(np.r_[draw(np.random.default_rng(0)), np.nan, codes]) == codes[-1]


@pytest.mark.parametrize(
    "draw",
    [
        lambda r, n: r.lognormal(2, 1.5, n).round(),
        lambda r, n: (r.standard_t(2, n) * 5).round(),
        lambda r, n: r.pareto(1.2, n).round(),
        lambda r, n: r.lognormal(4, 1, n).round() * (r.random(n) < 0.1),
        lambda r, n: np.minimum(r.lognormal(5, 1.2, n).round(), 999),
        lambda r, n: np.minimum(r.normal(60, 25, n).round(), 99),
        lambda r, n: r.integers(-1, 2, n),
        lambda r, n: r.integers(-1, 30, n),
        lambda r, n: r.choice([0, 99], n),
        lambda r, n: r.choice([-100, -10, -1, 0], n),
        lambda r, n: r.choice([9, 19, 29, 99], n),
        lambda r, n: np.full(n, np.nan),
    ],
)
def test_ordinary_columns_raise_no_alarm(draw):
    generator = np.random.default_rng(0)
    found = {find_sentinel(draw(generator, n).astype(float)) for n in (0, 30, 200, 2000) for _ in range(25)}
    assert found == {None}


def test_repeats_are_found_whatever_the_spelling_of_zero_and_missing():
    positions, _ = repeats([[0.0, np.nan], [1, 2], [2, 1], [-0.0, -np.nan], [1, 2], [-1, -2]])
    assert positions.tolist() == [3, 4]


def test_copied_rows_are_far_beyond_chance():
    rows = np.random.default_rng(0).normal(size=(500, 4)).round(2)
    positions, chance = repeats(np.vstack([rows, rows[:40]]))
    assert positions.tolist() == list(range(500, 540))
    assert chance < 2


@pytest.mark.parametrize("columns", [1, 3, 6, 10])
def test_correlated_ratings_repeat_about_as_often_as_chance(columns):
    generator = np.random.default_rng(0)
    ratings = np.clip((generator.normal(size=(2000, 1)) + generator.normal(3, 0.8, (2000, columns))).round(), 1, 5)
    positions, chance = repeats(ratings)
    assert len(positions) == 2000 - len(np.unique(ratings, axis=0))
    assert len(positions) <= 2 * chance
