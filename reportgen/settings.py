"""Every option and threshold, defined once for the command line, the Python API and job files."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal, Self, get_args

from reportgen.choices import Errors, FamilyName
from reportgen.errors import Phrase, ReportgenError, suggestion
from reportgen.thresholds import Thresholds
from reportgen.validation import objection

A_FRAME = "DataFrame"  # what `test` holds when the table was given as one
_DEFAULT_THRESHOLDS = Thresholds()


def _option(group: str, text: str, metavar: str | None = None, default: Any = None) -> Any:
    return field(default=default, metadata={"group": group, "help": text, "metavar": metavar})


@dataclass(frozen=True)
class Settings:
    """The options of one audit."""

    target: str | None = _option("Model", "The column to explain; the other usable columns predict it.", "COLUMN")
    formula: str | None = _option("Model", "An R-style formula, such as 'y ~ a + log(b)'.", "FORMULA")
    predictions: str | None = _option("Model", "Judge this column of predictions as they are, with no fit.", "COLUMN")
    drop: tuple[str, ...] = _option("Model", "Leave a column out.", "COLUMN", ())
    categorical: tuple[str, ...] = _option("Model", "Treat a column as categories.", "COLUMN", ())
    keep_blanks: bool = _option(
        "Model", "With --formula, make a blank category a level, as --target does.", None, False
    )
    reduced: str | None = _option("Model", "A smaller model to test this one against.", "FORMULA")
    family: FamilyName | None = _option(
        "Model", "Default: logistic for a two-valued target, poisson with --exposure, and otherwise linear."
    )
    exposure: str | None = _option("Model", "For counts: the time, area or number at risk behind each.", "COLUMN")
    weights: str | None = _option("Model", "For a linear model: each row's precision, as 1 / variance.", "COLUMN")
    positive: str | None = _option("Model", "The event of a two-valued target. Default: the last level.", "LEVEL")
    errors: Errors = _option("Model", "Standard errors; cluster needs --group and hac needs --time.", default="classic")
    private: bool = _option(
        "Model", "Outputs that show no row, cell, extreme or query. Levels under ten rows are pooled.", None, False
    )

    time: str | None = _option("Row structure", "The column that puts rows in time order.", "COLUMN")
    group: str | None = _option("Row structure", "The column that marks related rows.", "COLUMN")
    by: str | None = _option("Row structure", "Audit each value of this column apart, and compare them.", "COLUMN")
    id: str | None = _option("Row structure", "The column that names rows in the report.", "COLUMN")

    folds: int = _option("Validation", "Cross-validation folds.", "N", 10)
    seed: int = _option("Validation", "Seed for folds and samples.", "N", 0)
    holdout: float | None = _option("Validation", "Also refit without this share of rows, and judge on it.", "FRACTION")
    test: str | None = _option("Validation", "Judge the predictions on this table.", "FILE")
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

    fail_on: Literal["warning", "critical"] | None = _option(
        "Gate", "Exit with 1 when a finding is this severe, or a verdict is unreliable."
    )
    mute: tuple[str, ...] = _option("Gate", "An accepted finding: reported, but never failed on.", "CODE", ())

    thresholds: Thresholds = _DEFAULT_THRESHOLDS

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
        if self.predictions:
            self._require_unset(("formula", "reduced", "errors", "weights", "holdout", "test"), "--predictions")
            if not self.target:
                raise ReportgenError("predictions-need-target")
        for code in self.mute:
            require_finding_code(code)

    def require_without_coefficients(self, given: str) -> None:
        """For a model that can only be refitted."""
        self._require_unset(("predictions", "reduced", "errors", "exposure", "weights"), given)

    def _require_unset(self, names: tuple[str, ...], given: str) -> None:
        if clash := next((name for name in names if name in self.changed()), None):
            raise ReportgenError("options-clash", given=given, option=flag_of(clash))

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


def require_finding_code(code: str) -> None:
    from reportgen.results.registry import FINDING_CODES  # --help does without the records

    if code not in FINDING_CODES:
        offer = suggestion(code, FINDING_CODES) or Phrase("explain-lists-them")
        raise ReportgenError("no-such-finding", name=code, offer=offer)


def command_words(options: Mapping[str, Any]) -> list[str]:
    """Fields of Settings as the words of a command."""
    words = []
    for name, value in options.items():
        for item in value if isinstance(value, list) else [value]:
            words += [flag_of(name)] if item is True else [flag_of(name), str(item)]
    return words


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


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
