"""Seeded tables of known truth: harmless ones, and ones with exactly one planted defect."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

Values = np.ndarray
Draw = Callable[[np.random.Generator, int], Values]

PREDICTORS: dict[str, Draw] = {
    "normal": lambda random, rows: random.normal(size=rows),
    "uniform": lambda random, rows: random.uniform(size=rows),
    "skewed": lambda random, rows: random.gamma(random.uniform(1, 3), size=rows),
    "lognormal": lambda random, rows: random.lognormal(0, random.uniform(0.5, 1), size=rows),
    "count": lambda random, rows: random.poisson(random.uniform(2, 9), size=rows).astype(float),
    "binary": lambda random, rows: (random.permutation(rows) < rows * random.uniform(0.2, 0.5)).astype(float),
}
CONTINUOUS = ("normal", "uniform", "skewed")
ORDINARY = (*CONTINUOUS, "normal", "count", "binary")
SKEWED_ERRORS: dict[str, Draw] = {
    "exponential": lambda random, rows: random.exponential(size=rows),
    "lognormal": lambda random, rows: random.lognormal(0, random.uniform(0.6, 1), size=rows),
    "chi-squared, to the left": lambda random, rows: -random.chisquare(random.integers(1, 5), size=rows),
}
CURVES: dict[str, Callable[[Values], Values]] = {
    "quadratic": np.square,
    "absolute": np.abs,
    "logarithmic": lambda z: np.log(z - z.min() + 0.1),
    "exponential": np.exp,
    "S-shaped": lambda z: np.tanh(2 * z),
    "stepped": lambda z: (z > np.median(z)).astype(float),
    "wavy": lambda z: np.sin(2 * z),
}


def standardised(values: Values) -> Values:
    return (values - values.mean()) / values.std()


@dataclass
class Draft:
    """A well-specified table, which each kind then alters. The errors have unit variance."""

    random: np.random.Generator
    rows: int
    logistic: bool
    columns: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=lambda: {"target": "y"})
    sort_by_target: bool = False

    def __post_init__(self) -> None:
        self.r2 = self.random.uniform(0.25, 0.6 if self.logistic else 0.9)
        self.errors = standardised(self.random.logistic(size=self.rows)) if self.logistic else self.normal()
        self.base_rate = self.random.uniform(0.25, 0.6)
        most = max(2, min(15, self.rows // (40 if self.logistic else 15)))
        self.width = int(self.random.integers(1, most + 1))
        self.draw_predictors(ORDINARY)

    def normal(self) -> Values:
        return self.random.normal(size=self.rows)

    def draw(self, *shapes: str) -> Values:
        return PREDICTORS[self.random.choice(shapes)](self.random, self.rows)

    def draw_predictors(self, shapes: tuple[str, ...]) -> None:
        self.columns = {f"x{k}": self.draw(*shapes) for k in range(self.width)}
        effects = self.random.uniform(0.3, 1, self.width) * self.random.choice([-1, 1], self.width)
        effects[1:] *= self.random.uniform(size=self.width - 1) < 0.8
        self.signal = standardised(effects @ np.array([standardised(x) for x in self.columns.values()]))

    def add(self, name: str, values: Any, effect: Values | None = None) -> Any:
        """A further predictor, whose effect is a straight line unless given."""
        self.columns[name] = values
        shape = standardised(values if effect is None else effect)
        self.signal = standardised(self.signal + self.random.uniform(0.3, 0.9) * shape)
        return values

    def use_formula(self, *terms: str) -> None:
        self.options = {"formula": "y ~ " + " + ".join([*self.columns, *terms])}

    @property
    def latent(self) -> Values:
        return self.signal * np.sqrt(self.r2 / (1 - self.r2)) + self.errors

    @property
    def y(self) -> Values:
        if self.logistic:
            return (self.latent > np.quantile(self.latent, 1 - self.base_rate)).astype(int)
        return 50 + 4 * self.latent

    def frame(self) -> pd.DataFrame:
        frame = pd.DataFrame({"y": self.y} | self.columns)
        return frame.sort_values("y", ignore_index=True) if self.sort_by_target else frame


def well_specified(draft: Draft) -> None:
    """The draft as it stands."""


def close_fit(draft: Draft) -> None:
    draft.r2 = draft.random.uniform(0.9, 0.995)


def wide(draft: Draft) -> None:
    draft.width = min(draft.rows // 10, 60)
    draft.draw_predictors(ORDINARY)
    draft.r2 = max(draft.r2, 0.5)


def mixed_units(draft: Draft) -> None:
    draft.add("amount", draft.normal())
    for name, values in draft.columns.items():
        draft.columns[name] = (values + draft.random.choice([0, 10, 1000])) * 10.0 ** draft.random.integers(-6, 10)


def calendar_years(draft: Draft) -> None:
    draft.add("year", draft.random.integers(draft.random.integers(1960, 2018), 2025, draft.rows))


def skewed_predictors(draft: Draft) -> None:
    draft.draw_predictors(("lognormal", "lognormal", "skewed"))


def related_predictors(draft: Draft) -> None:
    shared = draft.normal() * draft.random.uniform(0.7, 1.8)
    for name in "abc":
        draft.add(name, shared + draft.normal())


def small_categories(draft: Draft) -> None:
    levels = draft.random.integers(3, 5 if draft.logistic or draft.rows < 100 else 8)
    codes = draft.random.integers(0, levels - 1, draft.rows)
    codes[: draft.random.integers(2, 6)] = levels - 1
    codes[-draft.random.integers(1, 9) :] = levels
    draft.add("kind", draft.random.permutation(list("ABCDEFGHI"))[codes], draft.random.normal(size=9)[codes])


def with_square(draft: Draft, as_column: bool) -> None:
    z = standardised(draft.draw(*CONTINUOUS))
    x = (z + draft.random.choice([0, 3, 10])) * draft.random.choice([1, 12])
    draft.add("a", x, z + draft.random.uniform(-1, 1) * z**2)
    if as_column:
        draft.columns["a_squared"] = np.round(x**2 / draft.random.choice([1, 10]), 3)
    else:
        draft.use_formula("I(a^2)")


def with_interaction(draft: Draft) -> None:
    a, b = draft.add("a", draft.normal() + 5), draft.add("b", draft.draw("binary", "uniform"))
    draft.signal = standardised(draft.signal + 0.4 * standardised(a) * standardised(b))
    draft.use_formula("a:b")


def sorted_by_target(draft: Draft) -> None:
    draft.sort_by_target = True


def dated(draft: Draft, correlation: float = 0, given: bool = False, shuffled: bool = False) -> None:
    from scipy.signal import lfilter

    draft.errors = lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], draft.errors)
    order = draft.random.permutation(draft.rows) if shuffled else np.arange(draft.rows)
    draft.errors = draft.errors[order]
    draft.columns["date"] = pd.date_range("2001-01-01", periods=draft.rows, freq="D" if draft.rows < 5e4 else "h")[
        order
    ]
    draft.options |= {"time": "date"} if given else {}


def slightly_heavy_tails(draft: Draft) -> None:
    draft.errors = standardised(draft.random.standard_t(draft.random.uniform(6, 15), draft.rows))


def slightly_skewed(draft: Draft) -> None:
    draft.errors = standardised(draft.random.gamma(draft.random.uniform(16, 60), size=draft.rows))


def _scale_errors(draft: Draft, driver: Values, ratio: float) -> None:
    """The error SD grows in a straight line, `ratio`-fold from the driver's least value to its greatest."""
    spread = 1 + (ratio - 1) * (driver - driver.min()) / np.ptp(driver)
    draft.errors = draft.errors * spread / np.sqrt(np.mean(spread**2))


def slightly_uneven(draft: Draft) -> None:
    _scale_errors(draft, draft.add("a", draft.draw("binary", *CONTINUOUS)), draft.random.uniform(1.1, 1.4))


def uneven_across(draft: Draft, shape: str) -> None:
    _scale_errors(draft, draft.add("a", draft.draw(shape)), 3)


def uneven_along_fit(draft: Draft) -> None:
    draft.add("a", draft.draw("uniform"))
    _scale_errors(draft, np.clip(draft.signal, *np.quantile(draft.signal, [0.05, 0.95])), 3)


def uneven_in_one_level(draft: Draft) -> None:
    codes = draft.random.integers(0, draft.random.integers(3, 7), draft.rows)
    draft.add("kind", draft.random.permutation(list("ABCDEF"))[codes], draft.random.normal(size=6)[codes])
    _scale_errors(draft, (codes == 0).astype(float), 3)


def uneven_at_both_ends(draft: Draft) -> None:
    _scale_errors(draft, np.abs(draft.add("a", draft.draw("uniform")) - 0.5), 3)


def curved(draft: Draft, *shapes: str) -> None:
    """What no straight line can take of the curve is a tenth of the variance of the target, or of its latent score."""
    z = standardised(draft.add("a", draft.draw(*CONTINUOUS)))
    curve = standardised(CURVES[draft.random.choice(shapes)](z))
    bend = standardised(curve - z * np.mean(z * curve))
    draft.signal = np.sqrt(0.9 * draft.r2) * draft.signal + np.sqrt(0.1) * bend
    draft.signal /= np.sqrt(0.9 * draft.r2 + 0.1)
    draft.r2 = 0.9 * draft.r2 + 0.1


def collinear(draft: Draft, parts: int) -> None:
    total = standardised(sum(standardised(draft.add(f"a{k}", draft.draw(*CONTINUOUS))) for k in range(parts)))
    draft.add("near", total + draft.normal() / np.sqrt(draft.random.choice([20, 20, 50, 500]) - 1))


def exact_sum(draft: Draft) -> None:
    draft.columns["total"] = draft.add("a", draft.normal()) + 2.5 * draft.columns["x0"]


def every_dummy(draft: Draft) -> None:
    codes = draft.random.integers(0, 3, draft.rows)
    for level in range(3):
        draft.add(f"is{level}", (codes == level).astype(float))


def skewed_errors(draft: Draft, shape: str) -> None:
    draft.errors = standardised(SKEWED_ERRORS[shape](draft.random, draft.rows))


def stray_row(draft: Draft, leverage: tuple[float, float]) -> None:
    """The first row, with about this leverage, moves one coefficient by 2 to 6 standard errors."""
    a, h = draft.normal(), draft.random.uniform(*leverage)
    a[0] = max(np.sqrt(draft.rows * h / (1 - h)), 2.5)
    draft.add("a", a)
    h = a[0] ** 2 / (a @ a)
    draft.errors[0] = draft.random.choice([-1, 1]) * draft.random.uniform(2, 6) / np.sqrt(h)


def slipped_decimal(draft: Draft) -> None:
    a = draft.add("a", draft.normal() + 5)
    draft.columns["a"] = np.r_[10 * a[0], a[1:]]


def stray_outcome(draft: Draft) -> None:
    """A row far out on a strong predictor has the outcome that the rest rule out."""
    a = draft.normal()
    draft.columns["a"], draft.signal = np.r_[np.sqrt(draft.rows), a[1:]], standardised(draft.signal + 1.5 * a)
    draft.errors[0] = -20


def noise_columns(draft: Draft, share: tuple[float, float]) -> None:
    draft.r2 = min(draft.r2, 0.7)
    count = int(draft.rows * draft.random.uniform(*share))
    draft.columns |= {f"noise{k}": draft.normal() for k in range(count)}


def no_signal(draft: Draft) -> None:
    draft.r2 = 0


def leaked(draft: Draft, noise: float = 0, rescale: Callable[[Values], Values] = np.copy) -> None:
    draft.columns["later"] = rescale(draft.y + noise * draft.y.std() * draft.normal())


def leaked_parts(draft: Draft) -> None:
    part = draft.y.std() * draft.draw("uniform") * 3
    draft.columns |= {"part": part, "rest": draft.y - part}


def separated(draft: Draft, parts: int) -> None:
    draft.signal, draft.errors = 0 * draft.signal, 0 * draft.errors
    for k in range(parts):
        draft.add(f"a{k}", draft.normal())


def separated_level(draft: Draft) -> None:
    codes = draft.random.choice(3, draft.rows, p=[0.45, 0.45, 0.1])
    draft.columns["kind"] = draft.random.permutation(list("ABC"))[codes]
    draft.errors[codes == 2] = -50


@dataclass(frozen=True)
class Kind:
    name: str
    alter: Callable[[Draft], None]
    code: str | None = None  # the finding that names its defect; None when harmless
    logistic: bool = False
    rows: tuple[int, int] = (30, 100_000)

    @property
    def label(self) -> str:
        return self.name + " (logistic)" * self.logistic

    def table(self, rows: int, seed: int) -> tuple[pd.DataFrame, dict[str, Any]]:
        """A table, and the options to audit it with."""
        draft = Draft(np.random.default_rng([seed, rows, zlib.crc32(self.label.encode())]), rows, self.logistic)
        self.alter(draft)
        return draft.frame(), draft.options


def _both(name: str, alter: Callable[[Draft], None], code: str | None = None) -> list[Kind]:
    return [Kind(name, alter, code), Kind(name, alter, code, logistic=True)]


_THOUSANDS = (2000, 100_000)
_HUNDREDS = (30, 500)
_UNEVEN = "heteroscedasticity"

HARMLESS = [
    *_both("well specified", well_specified),
    Kind("R² of 0.9 to 0.995", close_fit),
    Kind("ten rows a predictor", wide, rows=(30, 5000)),
    *_both("wildly different units", mixed_units),
    *_both("calendar years", calendar_years),
    *_both("skewed predictors", skewed_predictors),
    Kind("related predictors, VIF under 4", related_predictors),
    *_both("small categories", small_categories),
    *_both("x² in the formula", partial(with_square, as_column=False)),
    Kind("x² as a column", partial(with_square, as_column=True)),
    Kind("an interaction", with_interaction),
    *_both("sorted by the target", sorted_by_target),
    Kind("dated, independent rows", dated),
    Kind("slightly heavy tails", slightly_heavy_tails, rows=_THOUSANDS),
    Kind("slightly skewed errors", slightly_skewed, rows=_THOUSANDS),
    Kind("slightly uneven spread", slightly_uneven, rows=_THOUSANDS),
]
HARMFUL = [
    Kind("SD ×3 between two groups", partial(uneven_across, shape="binary"), _UNEVEN),
    Kind("SD ×3 in one level", uneven_in_one_level, _UNEVEN),
    *(Kind(f"SD ×3 across a {s} predictor", partial(uneven_across, shape=s), _UNEVEN) for s in CONTINUOUS),
    Kind("SD ×3 along the fitted values", uneven_along_fit, _UNEVEN),
    Kind("SD ×3 from the middle outwards", uneven_at_both_ends, _UNEVEN),
    *(Kind(f"{shape} curve", lambda draft, shape=shape: curved(draft, shape), "nonlinearity") for shape in CURVES),
    Kind("any of those curves", lambda draft: curved(draft, *CURVES), "nonlinearity", logistic=True),
    *_both("VIF 20 or more in a pair", partial(collinear, parts=1), "collinearity"),
    Kind("VIF 20 or more among five", partial(collinear, parts=4), "collinearity"),
    *_both("an exact sum", exact_sum, "aliased"),
    Kind("a dummy for every level", every_dummy, "aliased"),
    *(Kind(f"skewed errors: {s}", partial(skewed_errors, shape=s), "non-normal") for s in SKEWED_ERRORS),
    Kind("stray target value", partial(stray_row, leverage=(0, 0.02)), "influential-rows"),
    Kind("stray row, far out", partial(stray_row, leverage=(0.05, 0.5)), "influential-rows"),
    Kind("slipped decimal point", slipped_decimal, "influential-rows", rows=(30, 5000)),
    Kind("stray outcome", stray_outcome, "influential-rows", logistic=True),
    Kind("noise columns, 20–60% of rows", partial(noise_columns, share=(0.2, 0.6)), "overfit", rows=_HUNDREDS),
    Kind("noise columns, 10–25% of rows", partial(noise_columns, share=(0.1, 0.25)), "overfit", True, _HUNDREDS),
    Kind("AR(1) 0.5, with --time", partial(dated, correlation=0.5, given=True), "autocorrelation"),
    Kind("AR(1) 0.5, dated and shuffled", partial(dated, correlation=0.5, shuffled=True), "autocorrelation"),
    *_both("no signal", no_signal, "no-signal"),
    *_both("leak, exact", leaked, "leakage"),
    *_both("leak, with 1–10% noise", lambda draft: leaked(draft, draft.random.uniform(0.01, 0.1)), "leakage"),
    Kind("leak, rescaled and rounded", partial(leaked, rescale=lambda y: np.round(1.8 * y + 32)), "leakage"),
    Kind("leak, transformed", partial(leaked, rescale=lambda y: special.expit(standardised(y))), "leakage"),
    Kind("leak, in two parts", leaked_parts, "leakage"),
    Kind("separation by one column", partial(separated, parts=1), "separation", logistic=True),
    Kind("separation by two together", partial(separated, parts=2), "separation", logistic=True),
    Kind("separation in one level", separated_level, "separation", logistic=True),
]
