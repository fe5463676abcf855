"""Tables of 50 and 150 rows, redrawn until they are plainly harmless or their defects are clear.

A defect is *clear* when it is planted large and the one textbook test aimed exactly at it, by someone who knows where
it is, has p < 0.0001 on that very table. Where no such test exists, a plain fact about the table stands for it:

- a leak: the predictor's levels cut the target into ranges that don't overlap;
- a cap or floor: 15% to 30% of rows share the extreme value of an otherwise continuous target;
- counts, proportions and ratings: 5% or more of the fitted values are ones that the target can't take;
- collinearity: a VIF of 20 or more.

With two defects, each must be clear on the same table. Where the other is a term that the model lacks (a curve, a
product, a dummy for stray rows), the test allows for it, as someone who knew of both would. A kind is left out at a
size where fewer than about one draw in ten is clear.

A table is *harmless* when its model is right and its overall test has p < 0.01. No logistic table, harmless or not, is
separated. None of these rules consults reportgen.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import formulaic
import numpy as np
import pandas as pd

from benchmarks.warnings_evidence import Fit, fit_of
from benchmarks.warnings_tables import Draft, Values, standardised

SIZES = (50, 150)
CLEAR = 1e-4
REAL_SIGNAL = 0.01
MOST_DRAWS = 500

Condition = Callable[[Fit], bool]


@dataclass(frozen=True)
class Lacks:
    """The condition that a model clearly needs these columns."""

    columns: list[Values]

    def __call__(self, fit: Fit) -> bool:
        return fit.p_adding(*self.columns) < CLEAR


@dataclass
class SmallDraft(Draft):
    """A draft that can also hold effects of a set size, columns outside the model, and a target of any form."""

    unused: dict[str, Any] = field(default_factory=dict)  # a formula leaves these out
    codes: dict[str, Any] = field(default_factory=dict)  # no predictors, but it is left to the audit to see that
    target: Values | None = None
    shuffled: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.shift = np.zeros(self.rows)  # in error SDs

    @property
    def latent(self) -> Values:
        return super().latent + self.shift

    @property
    def y(self) -> Values:
        return super().y if self.target is None else self.target

    def size(self, low: float, high: float) -> float:
        """An effect of either sign."""
        return self.random.uniform(low, high) * self.random.choice([-1, 1])

    def balanced(self, levels: int) -> Values:
        return self.random.permutation(self.rows) % levels

    def labels(self, codes: Values) -> Values:
        return self.random.permutation(list("ABCDEFGH"))[codes]

    def years(self) -> Values:
        return np.arange(self.rows) + self.random.integers(2000, 2025) - self.rows

    def groups(self) -> Values:
        """Codes from 0, in runs of 5, 10 or 15 rows that make ten groups or more."""
        return np.arange(self.rows) // self.random.choice([n for n in (5, 10, 15) if self.rows >= 10 * n])

    def name_groups(self, groups: Values, numeric: bool) -> None:
        if numeric:
            first = self.random.choice([1, 101, 308])
            self.codes["subject"] = first + groups
        else:
            self.unused[self.random.choice(["site", "school", "batch", "plot"]).item()] = [f"G{g:02}" for g in groups]

    def walk(self, drift: bool) -> Values:
        return np.cumsum(self.normal() + drift * self.size(0.2, 0.6))

    def far_rows(self, count: int) -> tuple[Values, Values]:
        """A new predictor, `far`, on which so many rows lie together 4 to 7 SDs out; and a mask of those rows."""
        marked = self.random.permutation(self.rows) < count
        self.columns["far"] = np.where(marked, self.size(4, 7) + 0.3 * self.normal(), self.normal())
        return self.columns["far"], marked

    def straight(self, name: str, values: Values, low: float = 0.5, high: float = 1) -> Values:
        """A further predictor whose SD is worth `low` to `high` error SDs. Returns it standardised."""
        self.columns[name] = values
        self.shift += self.size(low, high) * standardised(values)
        return standardised(values)

    def fit(self) -> Fit:
        """The model that the audit is asked about, with the rows in the order that they were drawn in."""
        predictors = pd.DataFrame(self.columns).select_dtypes(exclude="datetime")
        if formula := self.options.get("formula"):
            terms = formula.partition("~")[2].replace("^", "**")
            predictors = pd.DataFrame(formulaic.model_matrix(terms, predictors)).drop(columns="Intercept")
        return fit_of(self.y, predictors, self.logistic)

    def finished(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        frame, options = self.frame().assign(**self.unused, **self.codes), dict(self.options)
        if self.unused:
            del options["target"]
            options["formula"] = "y ~ " + " + ".join(self.columns)
        if self.shuffled:
            frame = frame.iloc[self.random.permutation(self.rows)].reset_index(drop=True)
        return frame, options


# Alters a draft, and may return what must then hold of the table.
Alteration = Callable[[SmallDraft], Condition | None]


@dataclass(frozen=True)
class SmallKind:
    name: str
    alterations: tuple[Alteration, ...]
    defects: tuple[frozenset[str], ...] = ()  # for each planted defect, the findings that would name it
    logistic: bool = False
    sizes: tuple[int, ...] = SIZES

    @property
    def label(self) -> str:
        return self.name + " (logistic)" * self.logistic

    def attempt(self, random: np.random.Generator, rows: int) -> SmallDraft | None:
        """One draw, if it meets the rules above."""
        draft = SmallDraft(random, rows, self.logistic)
        conditions = [alter(draft) for alter in self.alterations]
        fit = draft.fit()
        if fit.separated:
            return None
        for holds in filter(None, conditions):
            others = [other for other in conditions if isinstance(other, Lacks) and other is not holds]
            if not holds(fit.plus(*(column for other in others for column in other.columns))):
                return None
        return draft if self.defects or fit.p_overall() < REAL_SIGNAL else None

    def table(self, rows: int, seed: int) -> tuple[pd.DataFrame, dict[str, Any]]:
        """A table, and the options to audit it with."""
        random = np.random.default_rng([seed, rows, zlib.crc32(f"small {self.label}".encode())])
        for _ in range(MOST_DRAWS):
            if draft := self.attempt(random, rows):
                return draft.finished()
        raise RuntimeError(f"None of {MOST_DRAWS} draws of '{self.label}' at {rows} rows met its rule.")
