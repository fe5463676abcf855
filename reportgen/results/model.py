"""The fitted model as an audit stores it: enough to describe it, and to apply it to another table."""

from dataclasses import dataclass
from typing import Literal

from reportgen.choices import Errors, FamilyName
from reportgen.results.measurements.fit import EffectScale
from reportgen.results.record import Number, Record

Form = Literal["plain", "category", "log", "power", "poly", "other"]
ColumnKind = Literal["numeric", "categorical", "date", "text"]
ScoreName = Literal["r2", "auc", "d2"]


class FactorSummary(Record):
    """A column, or an expression of columns."""

    name: str
    columns: list[str]
    form: Form
    levels: list[str] | None = None
    every_level: bool | None = None  # whether the first level has a coefficient too
    expression: str | None = None  # in Python, on a DataFrame called `data`
    degree: int | None = None
    raw: bool | None = None


class TermSummary(Record):
    name: str
    factors: list[FactorSummary]
    coefficients: list[str]

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column for factor in self.factors for column in factor.columns))


class PolynomialBasis(Record):
    """The constants of an orthogonal polynomial's recurrence."""

    shifts: list[float]
    lengths: list[float]


class StoredSpec(Record):
    """What the terms leave unsaid about turning a table into the model's columns."""

    kinds: dict[str, ColumnKind]  # how each of the table's columns was read
    blanks_are_levels: bool
    polynomials: dict[str, PolynomialBasis]  # by factor
    means: dict[str, float] | None = None  # of each column inside center()
    names: list[str]  # of the model's columns, each of which is standardised as (value - centre) / scale
    centre: list[float]
    scale: list[float]


class StoredEstimates(Record):
    """Of the standardised columns, on which a prediction keeps its digits."""

    coefficients: list[Number]
    covariance_factor: list[list[Number]]  # the rows of lower-triangular L, with covariance L Lᵀ; none without tests
    untested: list[str]  # coefficients for which that covariance does not hold
    errors: Errors
    df: Number  # of the t distribution behind intervals; infinite for the normal
    dispersion: Number


@dataclass(frozen=True, kw_only=True)
class ModelSummary:
    family: FamilyName
    score: ScoreName
    effects: EffectScale
    formula: str
    target: FactorSummary
    intercept: bool
    predictors: list[str]
    terms: list[TermSummary]
    event: str | None = None
    other_level: str | None = None
    exposure: str | None = None
    weights: str | None = None
    predictions: str | None = None  # the column that was judged, where nothing was fitted
    estimator: str | None = None  # the names of the classes of a model that the user gave
    # An audit from schema 1 has neither.
    spec: StoredSpec | None = None
    estimates: StoredEstimates | None = None

    @property
    def has_coefficients(self) -> bool:
        return self.predictions is None and self.estimator is None
