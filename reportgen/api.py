"""The Python interface. The command line and scheduled jobs are thin layers on it."""

import os
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Never, Self

from reportgen.choices import Errors, FamilyName
from reportgen.data.identity import InputFile, input_file
from reportgen.errors import OutputError, Phrase, ReportgenError, in_language, suggestion
from reportgen.global_state import quiet_libraries
from reportgen.render.document import Document, Figure
from reportgen.render.files import Rendering, reason_for
from reportgen.render.options import Interface
from reportgen.render.outputs import FORMATS, check_outputs, check_templates, with_segments
from reportgen.render.renderer import Renderer
from reportgen.render.theme import load_theme
from reportgen.results import AuditRecord, CheckResult, FindingCode
from reportgen.results.standing import faults, reaches_gate, segments_of
from reportgen.results.storage import from_json, to_json
from reportgen.settings import A_FRAME, Settings, options_in
from reportgen.thresholds import Thresholds

if TYPE_CHECKING:
    import datetime

    import matplotlib.figure
    import pandas as pd

    from reportgen.data.table import Table
    from reportgen.model.estimator import UserModel
    from reportgen.pipeline import Observer

PathLike = str | os.PathLike[str]

_ONE_FILE_FORMATS = sorted(extension.removeprefix(".") for extension in FORMATS if extension != ".md")


@contextmanager
def entry_point(lang: object) -> Iterator[None]:
    """Around a call from outside: its errors are in `lang`, and the libraries behind it print nothing."""
    with in_language(lang), quiet_libraries():
        yield


@dataclass(frozen=True, repr=False)
class Audit(AuditRecord):
    """The numbers, findings and verdicts of one audit, and the ways to show them."""

    inputs: tuple[InputFile, ...] = field(default=(), compare=False)  # never written over, and never stored

    @classmethod
    def of(cls, record: AuditRecord) -> Self:
        """Its files are looked for now, since the working folder may change before it is saved."""
        source = record.data.source
        inputs = (input_file(source.location, source.sha256), input_file(record.options.get("test")))
        values: dict[str, Any] = {each.name: getattr(record, each.name) for each in fields(record)}
        return cls(**{"inputs": inputs, **values})

    def check_outputs(self, paths: Iterable[Path], alone: bool = False) -> None:
        """Refuse paths at which a report, or unless it is `alone` a segment's, would replace an input or another."""
        slugs = [] if alone else [row.slug for row in segments_of(self) if row.slug]
        check_outputs(with_segments(list(paths), slugs), self.inputs, self.templates)

    @property
    def passed(self) -> bool:
        """Whether every check ran and nothing reached `fail_on`, as when the command line exits with 0."""
        return not (faults(self) or reaches_gate(self, self.options.get("fail_on")))

    def table(self, check: str, name: str) -> "pd.DataFrame":
        """One of a check's tables at full precision, such as table("fit", "coefficients")."""
        with entry_point(_language(self)):
            import pandas as pd

            tables = self._check(check).tables
            if name not in tables:
                raise ReportgenError("no-such-result-table", name=name, offer=_offer(name, tables))
            rows = tables[name]
            frame = pd.DataFrame([{k: float("nan") if v is None else v for k, v in row.items()} for row in rows])
            return frame if rows else pd.DataFrame({"name": []})

    def figure(self, check: str, name: str | None = None, **report_options: Any) -> "matplotlib.figure.Figure":
        """A check's figure, such as figure("normality"); `name` picks one where the check has several."""
        with entry_point(_language(self, report_options)):
            from reportgen.render.figures import draw

            charts = self._check(check).charts
            name = next(iter(charts), check) if name is None else name
            if name not in charts:
                raise ReportgenError("no-such-figure", name=name, offer=_offer(name, charts))
            styled = self.restyled(**report_options)
            figures = {block.name: block for block in styled.document().blocks if isinstance(block, Figure)}
            return draw(figures[f"{check}-{name}"].chart, load_theme(styled.templates))

    def save(self, *paths: PathLike, **report_options: Any) -> None:
        """Write reports; each path's extension picks its format. Takes the report options, such as lang="ko"."""
        for message in write_reports(self, paths, report_options, alone=True):
            warnings.warn(message, stacklevel=2)

    def to_bytes(self, format: str, **report_options: Any) -> bytes:
        """What `save` would write for "pdf", "html", "docx", "json" or "zip". Takes the same report options."""
        with entry_point(_language(self, report_options)):
            styled, extension = self.restyled(**report_options), str(format).lower().removeprefix(".")
            if extension == "md":
                raise ReportgenError("markdown-is-several-files")
            if extension not in _ONE_FILE_FORMATS:
                raise ReportgenError("no-such-format", name=format, offer=_offer(extension, _ONE_FILE_FORMATS))
            check_templates(styled.templates)
            path = Path(f"report.{extension}")
            with Renderer([path]) as renderer:
                rendering = styled.render_with(renderer, "python", alone=True)
            if error := rendering.failures.get(path):
                raise OutputError("format-not-rendered", format=extension.upper(), reason=reason_for(error)) from error
        for message in rendering.warnings:
            warnings.warn(message, stacklevel=2)
        return rendering.files()[path]

    def restyled(self, **report_options: Any) -> Self:
        """The same audit with other report options: title, author, course, date, lang, paper or templates."""
        allowed = options_in("Report")
        for key in report_options.keys() - allowed:
            raise ReportgenError("not-a-report-option", name=key, offer=suggestion(key, allowed))
        given = {key: value for key, value in report_options.items() if value is not None}
        if not given:
            return self
        parsed = Settings.parse(given)
        return replace(self, options=self.options | {key: getattr(parsed, key) for key in given})

    @property
    def templates(self) -> Path | None:
        return Path(self.options["templates"]) if "templates" in self.options else None

    def document(self, interface: Interface = "python") -> Document:
        """Its advice is spelt for `interface`: as keywords, or as the options of a command."""
        from reportgen.render.compose import compose

        return compose(self, interface)

    def render_with(self, renderer: Renderer, interface: Interface = "command", alone: bool = False) -> Rendering:
        """The formats that the renderer was set up for, in memory. An overview written `alone` links to no segment."""
        from reportgen.render.script import reproduction_script

        bundled = ".zip" in renderer.formats
        return renderer.render(
            self.document(interface) if renderer.needs_document else Document(),
            to_json(self) if bundled or ".json" in renderer.formats else "",
            reproduction_script(self) if bundled else "",
            self.templates,
            alone,
        )

    def _check(self, name: str) -> CheckResult:
        if name not in self.checks:
            raise ReportgenError("no-such-check", name=name, offer=_offer(name, self.checks))
        return self.checks[name]

    def _repr_html_(self) -> str:
        with entry_point(_language(self)):
            from reportgen.render.writers.html import notebook_html

            return notebook_html(self.document(), self.templates)

    def __repr__(self) -> str:
        codes = ", ".join(finding.code for finding in self.findings if finding.reaches("warning")) or "none"
        verdicts = ", ".join(f"{question} {getattr(self.verdicts, question)}" for question in self.questions)
        return f"<Audit of {self.model.target.name}: {verdicts}; warnings: {codes}>"


def write_reports(
    audit: Audit, paths: Iterable[PathLike], report_options: Mapping[str, Any], alone: bool = False
) -> list[str]:
    """`Audit.save`, but its warnings are returned."""
    with entry_point(_language(audit, report_options)):
        styled, outputs = audit.restyled(**report_options), [Path(path) for path in paths]
        if not outputs:
            raise ReportgenError("save-needs-path")
        styled.check_outputs(outputs, alone)
        with Renderer(outputs) as renderer:
            rendering = styled.render_with(renderer, "python", alone)
        rendering.write()
        return rendering.warnings


def _language(audit: Audit, report_options: Mapping[str, Any] | None = None) -> object:
    return (report_options or {}).get("lang") or audit.options.get("lang")


def _offer(name: str, choices: Collection[str]) -> Phrase | None:
    return suggestion(name, choices) or (Phrase("the-choices-are", choices=choices) if choices else None)


def audit(
    data: "PathLike | pd.DataFrame | Any",
    target: str | None = None,
    *,
    formula: str | None = None,
    predictions: str | None = None,
    model: Any = None,
    drop: str | Iterable[str] = (),
    categorical: str | Iterable[str] = (),
    keep_blanks: bool = False,
    reduced: str | None = None,
    family: FamilyName | None = None,
    exposure: str | None = None,
    weights: str | None = None,
    positive: str | float | None = None,
    errors: Errors = "classic",
    private: bool = False,
    time: str | None = None,
    group: str | None = None,
    by: str | None = None,
    id: str | None = None,
    folds: int = 10,
    seed: int = 0,
    holdout: float | None = None,
    test: "PathLike | pd.DataFrame | Any" = None,
    alpha: float = 0.05,
    thorough: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header_row: int | None = None,
    na: str | float | Iterable[str | float] = (),
    query: str | None = None,
    lang: Literal["en", "ko"] = "en",
    title: str | None = None,
    author: str | None = None,
    course: str | None = None,
    date: "str | datetime.date | None" = None,
    paper: Literal["a4", "letter"] = "a4",
    templates: PathLike | None = None,
    fail_on: Literal["warning", "critical"] | None = None,
    mute: FindingCode | Iterable[FindingCode] = (),
    thresholds: Mapping[str, float] | Thresholds | None = None,
    **misspelt: Never,
) -> Audit:
    """Fit a regression to a table and check it, as in audit("houses.csv", "price").

    Nothing is printed or written, and a DataFrame is left as it was. A check that crashes is left out with a
    RuntimeWarning, and keeps its traceback as `checks[NAME].traceback`.

    Args:
        data: A frame (pandas, polars or Arrow), a file, a database URL with `query`, or a fitted statsmodels result.
        target: The column to explain; the other usable columns predict it.
        formula: In place of `target`, an R-style formula such as "y ~ a + log(b)".
        predictions: A column of predictions of `target`, to be judged as they are, with no fit.
        model: A scikit-learn estimator or Pipeline to audit in place of a regression. Only clones of it are fitted.
        drop: Columns to leave out.
        categorical: Columns to treat as categories.
        keep_blanks: With `formula`, make a blank category a level, as `target` does.
        reduced: The formula of a smaller model to test this one against.
        family: By default, "logistic" for a two-valued target, "poisson" with `exposure`, and otherwise "linear".
        exposure: For counts, the column of the time, area or number at risk behind each.
        weights: For a linear model, the column of each row's precision: its variance is in proportion to 1 / weight.
        positive: The event of a two-valued target. By default, the last level.
        errors: The standard errors. "cluster" needs `group`, and "hac" needs `time`.
        private: Show no row, cell, extreme or query, and pool levels under ten rows, so that outputs can be shared.
        time: The column that puts rows in time order.
        group: The column that marks related rows.
        by: Refused here, since it gives several audits: call `audit_by`.
        id: The column that names rows in the report.
        folds: Cross-validation folds.
        seed: For folds and samples.
        holdout: Also refit without this share of the rows, and judge the predictions on it.
        test: Judge the predictions on this file or frame.
        alpha: The significance level of tests and intervals.
        thorough: Try more models, on every row and column.
        sheet: The sheet of a workbook.
        encoding: The text encoding. By default, detected.
        delimiter: The field delimiter. By default, detected.
        decimal: The decimal mark. By default, decided column by column.
        header_row: The row that holds the column names; 0 for none.
        na: Values that mean missing, such as -200.
        query: The SQL to run, when `data` is a database.
        lang: The language of reports and errors.
        title: For the title block.
        author: For the title block.
        course: For the title block: a course or department.
        date: The date to print. By default, the day of the audit.
        paper: The paper size.
        templates: A folder of templates and styles that override the built-in ones.
        fail_on: The severity at which the audit has not `passed`. An unreliable verdict is critical.
        mute: Accepted findings: reported, but never failed on.
        thresholds: Where measurements become findings, such as {"vif": 5}.

    Raises:
        ReportgenError: The data or an option can't be used, or a keyword is none of these.
    """
    options = dict(locals())
    del options["data"], options["misspelt"]
    with entry_point(lang):
        if by:
            raise ReportgenError("by-needs-audit-by")
        result = read_call(data, options | misspelt).examine()
    warn_of_failed_checks(result)
    return result


def warn_of_failed_checks(result: AuditRecord) -> None:
    """A report says that a check failed, but a program that only reads the numbers would never know."""
    for name, check in result.checks.items():
        if check.status == "failed":
            message = Phrase("check-crashed", name=name, detail=f"\n{check.traceback}")
            warnings.warn(message.worded(result.options.get("lang", "en")), RuntimeWarning, stacklevel=3)


@dataclass(frozen=True)
class Call:
    """One audit's table and settings, and the objects that settings can only name."""

    table: "Table"
    settings: Settings
    test: object = None
    model: "UserModel | None" = None
    predictors: list[str] | None = None  # of a job, in place of those that the table would suggest

    def examine(self, observer: "Observer | None" = None) -> Audit:
        from reportgen.pipeline import examine

        return Audit.of(examine(self.table, self.settings, observer, self.test, self.model, self.predictors))

    @classmethod
    def of(cls, data: object, settings: Settings) -> Self:
        from reportgen.data.reading import read_table

        table = read_table(data, settings)
        if settings.target and (name := table.in_other_case(settings.target)):
            settings = replace(settings, target=name)
        return cls.on(table, settings)

    @classmethod
    def on(cls, table: "Table", settings: Settings) -> Self:
        """A private audit's rare segments are pooled here, before anything splits the table."""
        if settings.private and settings.by:
            from reportgen.model.pooling import pooled

            column = table.column(settings.by)
            table = replace(table, columns=table.columns | {column.name: pooled(column)})
        return cls(table, settings)


def read_call(data: object, keywords: Mapping[str, Any]) -> Call:
    """From Python's arguments. A statsmodels result sets the options that they leave at their defaults."""
    from reportgen.data.frames import as_arrow, is_frame, is_stream
    from reportgen.from_statsmodels import is_result, translate
    from reportgen.model.prepare_outside import user_model

    options = dict(keywords)
    estimator, test = options.pop("model", None), options["test"] if is_frame(options.get("test")) else None
    options |= {} if test is None else {"test": A_FRAME}
    data, test = (as_arrow(each) if is_stream(each) else each for each in (data, test))  # which can be read only once
    if is_result(data):
        result = translate(data)
        given = {name: value for name, value in options.items() if value is not None}
        given = given if given.get("errors") != "classic" else given | {"errors": result.options.get("errors")}
        if reading := [name for name in options_in("Reading") if given.get(name)]:
            raise ReportgenError("result-already-read", name=reading[0])
        if given.get("test") and result.lost_formula:
            raise ReportgenError("result-test-needs-formula")
        own = {name: value for name, value in result.options.items() if name != "formula" or "target" not in given}
        call = Call.on(result.table, Settings.parse(own | given))
    else:
        call = Call.of(data, Settings.parse(options))
    return replace(call, test=test, model=None if estimator is None else user_model(estimator, data, call.table))


def load(path: PathLike) -> Audit:
    """An audit from the JSON that `save` or `reportgen audit -o NAME.json` wrote."""
    try:
        text = Path(path).read_bytes()
    except OSError as error:
        raise ReportgenError("stored-unreadable", path=path, detail=error.strerror) from None
    with quiet_libraries():
        record = from_json(text, str(path))
        try:
            Settings.parse(record.options)
        except ReportgenError as error:
            raise ReportgenError("stored-damaged", name=str(path), place="options", problem=error) from None
    # A stored file must not choose which templates run on the machine that opens it.
    stored = Audit.of(
        replace(record, options={key: value for key, value in record.options.items() if key != "templates"})
    )
    # It does not say which folder its data is in, so that file is known by its content too.
    return replace(stored, inputs=(replace(stored.inputs[0], sha256=record.data.source.sha256), *stored.inputs[1:]))


def default_outputs(data: str, formats: Iterable[str] = ("pdf", "html")) -> list[Path]:
    """NAME-audit.pdf and NAME-audit.html, in the current folder."""
    name = "stdin" if data == "-" else "query" if "://" in data else Path(data).name
    stem = Path(name.removesuffix(".gz").removesuffix(".zip")).stem
    return [Path(f"{stem}-audit.{extension}") for extension in formats]
