"""Every option and threshold, defined once for the command line, the Python API and job files."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal, Self, get_args

from reportgen.errors import ReportgenError, suggestion
from reportgen.validation import objection

FindingCode = Literal[
    "leakage", "perfect-fit", "too-few-rows", "separation", "no-signal", "overfit", "suspect-values", "aliased",
    "nonlinearity", "influential-rows", "collinearity", "autocorrelation", "heteroscedasticity", "non-normal",
    "miscalibration", "imbalance", "missing-data", "duplicate-rows", "drift", "stale-data",
]  # fmt: skip
FINDING_CODES: tuple[str, ...] = get_args(FindingCode)


@dataclass(frozen=True)
class Thresholds:
    """Where a measurement becomes a finding. docs/checks.md gives the reason for each."""

    evidence: float = 0.001  # the p-value that a single test must be under
    search_evidence: float = 0.01  # the same for a search over predictors, after allowing for their number
    missing_share: float = 0.10
    duplicate_share: float = 0.02
    leak_r2: float = 0.999
    leak_r2_screening: float = 0.98  # enough when the column also makes the other predictors idle
    leak_r2_binary: float = 0.85
    leak_auc: float = 0.999
    rows_per_coefficient: float = 3
    ample_rows_per_coefficient: float = 10
    residual_df: float = 5
    events_per_coefficient: float = 3
    rare_share: float = 0.05
    separation_by_chance: float = 0.002
    vif: float = 10
    curve_share: float = 0.05
    curve_share_logistic: float = 0.015
    dominant_curve_share: float = 0.7
    spread_ratio: float = 1.7
    skew: float = 0.7
    kurtosis: float = 5
    autocorrelation: float = 0.25
    intraclass_correlation: float = 0.1
    dfbetas: float = 1
    outlier_evidence: float = 0.005  # after allowing for the rows that could move a coefficient
    overfit_gap: float = 0.05
    overfit_ratio: float = 1.5
    mild_overfit_ratio: float = 1.15
    calibration_error: float = 0.05
    worthwhile_gain: float = 0.02  # as a share of the squared error
    decisive_gain: float = 0.06
    drift_evidence: float = 0.001  # for a whole run, after allowing for the number of columns
    drift_shift: float = 0.2  # Cohen's d for a mean, and his h for the shares of categories
    drift_distance: float = 0.15  # Kuiper's V


def _option(group: str, text: str, metavar: str | None = None, default: Any = None) -> Any:
    return field(default=default, metadata={"group": group, "help": text, "metavar": metavar})


@dataclass(frozen=True)
class Settings:
    """The options of one audit."""

    target: str | None = _option("Model", "The column to explain; the other usable columns predict it.", "COLUMN")
    formula: str | None = _option("Model", "An R-style formula, such as 'y ~ a + log(b)'.", "FORMULA")
    drop: tuple[str, ...] = _option("Model", "Leave a column out.", "COLUMN", ())
    categorical: tuple[str, ...] = _option("Model", "Treat a column as categories.", "COLUMN", ())
    keep_blanks: bool = _option(
        "Model", "With --formula, make a blank category a level, as --target does.", None, False
    )
    reduced: str | None = _option("Model", "A smaller model to test this one against.", "FORMULA")
    family: Literal["linear", "logistic"] | None = _option("Model", "Default: logistic for a two-valued target.")
    positive: str | None = _option("Model", "The event of a two-valued target. Default: the last level.", "LEVEL")
    errors: Literal["classic", "hc3", "cluster", "hac"] = _option(
        "Model", "Standard errors; cluster needs --group and hac needs --time.", default="classic"
    )

    time: str | None = _option("Row structure", "The column that puts rows in time order.", "COLUMN")
    group: str | None = _option("Row structure", "The column that marks related rows.", "COLUMN")
    by: str | None = _option("Row structure", "Audit each value of this column apart, and compare them.", "COLUMN")
    id: str | None = _option("Row structure", "The column that names rows in the report.", "COLUMN")

    folds: int = _option("Validation", "Cross-validation folds.", "N", 10)
    seed: int = _option("Validation", "Seed for folds and samples.", "N", 0)
    holdout: float | None = _option("Validation", "Also refit without this share of rows, and score on it.", "FRACTION")
    test: str | None = _option("Validation", "Also score on this table.", "FILE")
    alpha: float = _option("Validation", "Significance level for tests and intervals.", "LEVEL", 0.05)
    thorough: bool = _option("Validation", "Try more models, on every row and column.", default=False)

    sheet: str | None = _option("Reading", "The sheet of a workbook.", "NAME")
    encoding: str | None = _option("Reading", "Text encoding. Default: detected.", "NAME")
    delimiter: str | None = _option("Reading", "Field delimiter. Default: detected.", "CHAR")
    decimal: Literal[".", ","] | None = _option("Reading", "Decimal mark. Default: decided column by column.")
    header_row: int | None = _option("Reading", "The row that holds the column names; 0 for none.", "N")
    na: tuple[str, ...] = _option("Reading", "A value that means missing, such as -200.", "VALUE", ())
    query: str | None = _option("Reading", "The query to run, when DATA is a database.", "SQL")

    lang: Literal["en", "ko"] = _option("Report", "Language.", default="en")
    title: str | None = _option("Report", "Title.", "TEXT")
    author: str | None = _option("Report", "Author.", "TEXT")
    course: str | None = _option("Report", "Course or department.", "TEXT")
    date: str | None = _option("Report", "The date to print. Default: the day of the audit.", "TEXT")
    paper: Literal["a4", "letter"] = _option("Report", "Paper size.", default="a4")
    templates: str | None = _option(
        "Report", "A folder of templates and styles that override the built-in ones.", "DIR"
    )

    fail_on: Literal["warning", "critical"] | None = _option("Gate", "Exit with 1 when a finding is this severe.")
    mute: tuple[FindingCode, ...] = _option("Gate", "An accepted finding: reported, but never failed on.", "CODE", ())

    thresholds: Thresholds = Thresholds()

    def __post_init__(self) -> None:
        if not 2 <= self.folds <= 100:
            raise ReportgenError("folds-out-of-range")
        if not 0 <= self.seed < 2**32:
            raise ReportgenError("seed-out-of-range")
        if not 0 < self.alpha < 0.5:
            raise ReportgenError("alpha-out-of-range")
        if self.holdout is not None and not 0 < self.holdout < 1:
            raise ReportgenError("holdout-out-of-range")
        if self.header_row is not None and self.header_row < 0:
            raise ReportgenError("header-row-negative")
        if self.errors == "cluster" and not self.group:
            raise ReportgenError("cluster-needs-group")
        if self.errors == "hac" and not self.time:
            raise ReportgenError("hac-needs-time")
        if self.target and self.formula:
            raise ReportgenError("target-and-formula")

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Self:
        """Settings from untrusted values, such as Python keywords or a job file's table."""
        import pydantic

        known = {option.name: option for option in fields(cls)}
        values = {}
        for key, value in options.items():
            if key not in known:
                raise ReportgenError("no-such-option", name=key, offer=suggestion(key, known))
            if value is not None:
                values[key] = _as_declared(value, known[key].type)
        if isinstance(limits := values.get("thresholds"), Mapping):
            names = [limit.name for limit in fields(Thresholds)]
            for key in limits.keys() - names:
                raise ReportgenError("no-such-threshold", name=key, offer=suggestion(key, names))
        try:
            return pydantic.TypeAdapter(cls).validate_python(values)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            raise ReportgenError("option-invalid", name=first["loc"][0], problem=objection(first)) from None

    @property
    def blanks_are_levels(self) -> bool:
        return self.keep_blanks or not self.formula

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return _changed(self)


def _changed(values: Any) -> dict[str, Any]:
    pairs = ((option.name, getattr(values, option.name), option.default) for option in fields(values))
    return {
        name: _changed(value) if is_dataclass(value) else value for name, value, default in pairs if value != default
    }


def _as_declared(value: Any, declared: Any) -> Any:
    """Accept the spellings that are natural in Python and TOML: one item for a list, a path or number for text."""
    if Ellipsis in get_args(declared):
        several = hasattr(value, "__iter__") and not isinstance(value, str)
        return tuple(str(item) for item in (value if several else [value]))
    if str in get_args(declared) and (isinstance(value, os.PathLike | int | float) or hasattr(value, "isoformat")):
        return str(value)
    return value


def options_in(*groups: str) -> list[str]:
    """The names of the options in some groups, such as "Report"."""
    return [option.name for option in fields(Settings) if option.metadata.get("group") in groups]
