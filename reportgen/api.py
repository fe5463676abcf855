"""The Python interface. The command line and scheduled jobs are thin layers on it."""

import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from reportgen.errors import ReportgenError, did_you_mean
from reportgen.render.document import Document, Figure
from reportgen.render.outputs import Press, check_outputs
from reportgen.render.theme import load_theme
from reportgen.results import AuditRecord
from reportgen.results.plain import from_json, to_json
from reportgen.settings import Settings, options_in

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas as pd

    from reportgen.advice.examine import Observer

PathLike = str | os.PathLike[str]


class Audit(AuditRecord):
    """The numbers, findings and verdicts of one audit, and the ways to show them."""

    @classmethod
    def of(cls, record: AuditRecord) -> Self:
        return cls(**{field.name: getattr(record, field.name) for field in fields(record)})

    def table(self, check: str, name: str) -> "pd.DataFrame":
        """One of a check's tables at full precision, such as table("fit", "coefficients")."""
        import pandas as pd

        rows = _look_up("table", name, _look_up("check", check, self.checks).tables)
        frame = pd.DataFrame([{k: float("nan") if v is None else v for k, v in row.items()} for row in rows])
        return frame if rows else pd.DataFrame({"name": []})

    def figure(self, check: str, name: str | None = None, **report_options: Any) -> "matplotlib.figure.Figure":
        """A check's figure, such as figure("normality"); `name` picks one where the check has several."""
        from reportgen.render.figures import draw

        charts = _look_up("check", check, self.checks).charts
        name = next(iter(charts), check) if name is None else name
        _look_up("figure", name, charts)
        styled = self.restyled(**report_options)
        figures = {block.name: block for block in styled.document().blocks if isinstance(block, Figure)}
        return draw(figures[f"{check}-{name}"].chart, load_theme(styled.templates))

    def save(self, *paths: PathLike, **report_options: Any) -> None:
        """Write reports; each path's extension picks its format. Takes the report options, such as lang="ko"."""
        styled, outputs = self.restyled(**report_options), [Path(path) for path in paths]
        if not outputs:
            raise ReportgenError("Give save() at least one path, such as 'report.pdf'.")
        inputs = [self.data.source.location, self.options.get("test")]
        check_outputs(outputs, [Path(path) for path in inputs if path], styled.templates)
        with Press(outputs, parallel=False) as press:
            for message in styled.publish(press):
                warnings.warn(message, stacklevel=2)

    def restyled(self, **report_options: Any) -> Self:
        """The same audit with other report options: title, author, course, date, lang, paper or templates."""
        allowed = options_in("Report")
        for key in report_options.keys() - allowed:
            raise ReportgenError(f"{key!r} is not a report option.{did_you_mean(key, allowed)}")
        given = {key: value for key, value in report_options.items() if value is not None}
        if not given:
            return self
        parsed = Settings.parse(given)
        return replace(self, options=self.options | {key: getattr(parsed, key) for key in given})

    @property
    def templates(self) -> Path | None:
        return Path(self.options["templates"]) if "templates" in self.options else None

    def document(self) -> Document:
        from reportgen.render.compose import compose

        return compose(self)

    def publish(self, press: Press) -> list[str]:
        """Write through a press that the caller has set up, and return its warnings."""
        from reportgen.render.script import reproduction_script

        bundled = ".zip" in press.formats
        return press.write(
            self.document() if press.draws else Document(),
            to_json(self) if bundled or ".json" in press.formats else "",
            reproduction_script(self) if bundled else "",
            self.templates,
        )

    def _repr_html_(self) -> str:
        from reportgen.render.writers.html import notebook_html

        return notebook_html(self.document(), self.templates)

    def __repr__(self) -> str:
        codes = ", ".join(finding.code for finding in self.findings if finding.reaches("warning")) or "none"
        return (
            f"<Audit of {self.model.target['name']}: coefficients {self.verdicts.coefficients}, "
            f"predictions {self.verdicts.predictions}; warnings: {codes}>"
        )


def _look_up(kind: str, name: str, among: Mapping[str, Any]) -> Any:
    if name not in among:
        offer = did_you_mean(name, among) or (f" The choices are {', '.join(among)}." if among else "")
        raise ReportgenError(f"There is no {kind} {name!r}.{offer}")
    return among[name]


def audit(data: "PathLike | pd.DataFrame", **options: Any) -> Audit:
    """Audit a file, a database URL or a DataFrame. The keywords are the command line's options."""
    frame = options.get("test") if hasattr(options.get("test"), "columns") else None
    settings = Settings.parse(options if frame is None else options | {"test": "DataFrame"})
    if settings.by:
        raise ReportgenError("by= gives one audit for each segment, so call reportgen.audit_by() instead.")
    return run_audit(data, settings, test=frame)


def run_audit(
    data: "PathLike | pd.DataFrame",
    settings: Settings,
    observer: "Observer | None" = None,
    test: "pd.DataFrame | None" = None,
) -> Audit:
    from reportgen.advice.examine import examine
    from reportgen.data.reading import read_table

    return Audit.of(examine(read_table(data, settings), settings, observer, test))


def load(path: PathLike) -> Audit:
    """An audit from the JSON that `save` or `reportgen audit -o NAME.json` wrote."""
    try:
        text = Path(path).read_bytes()
    except OSError as error:
        raise ReportgenError(f"Can't read {path}: {error.strerror}.") from None
    record = from_json(text, str(path))
    # A stored file must not choose which templates run on the machine that opens it.
    return Audit.of(
        replace(record, options={key: value for key, value in record.options.items() if key != "templates"})
    )


def default_outputs(data: str, formats: Iterable[str] = ("pdf", "html")) -> list[Path]:
    """NAME-audit.pdf and NAME-audit.html, in the current folder."""
    name = "stdin" if data == "-" else "query" if "://" in data else Path(data).name
    stem = Path(name.removesuffix(".gz").removesuffix(".zip")).stem
    return [Path(f"{stem}-audit.{extension}") for extension in formats]
