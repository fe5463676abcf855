"""Charts of an audit, with their words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reportgen.render.compose.context import about_model
from reportgen.render.document import Figure
from reportgen.render.wording import Wording, joined
from reportgen.results import CheckResult, ModelSummary, Panel
from reportgen.results.measurements.advice import Remedies, Remedy, Step
from reportgen.results.private.charts import FEWEST_IN_A_CELL


def candidate_label(wording: Wording, row: Remedy | Step) -> str:
    return wording.phrase(f"candidates.{row.kind}", c=row)


def rival_names(wording: Wording, names: Sequence[str]) -> list[str]:
    """The second is the user's model, which goes by its family's name."""
    return [wording.line(f"complexity.names.{'own' if k == 1 else name}") for k, name in enumerate(names)]


def _row_names(panel: Panel, result: CheckResult, wording: Wording) -> list[str]:
    if panel.name == "models":
        return rival_names(wording, panel.rows)
    if panel.name == "candidates" and isinstance(result.measurement, Remedies):
        rows = {row.name: row for row in result.measurement.candidates}
        return [wording.line(f"candidates.{rows[name].kind}", c=rows[name]) for name in panel.rows]
    return panel.rows


def _worded(panel: Panel, result: CheckResult, wording: Wording) -> Panel:
    def label(part: str) -> str:
        key = f"panels.{panel.name}.{part}"
        return wording.line(key, **panel.params) if wording.has(key) else ""

    def legend(code: str) -> str:
        kind, _, value = code.partition(":")
        return kind and wording.line(f"legends.{kind}", value=value)

    layers = [replace(layer, legend=legend(layer.legend)) for layer in panel.layers]
    rows = _row_names(panel, result, wording)
    return replace(panel, layers=layers, rows=rows, title=label("title"), x_label=label("x"), y_label=label("y"))


def worded_figures(check: str, result: CheckResult, wording: Wording, rows_used: int) -> Iterator[Figure]:
    """Not yet numbered. A caption is its panels' own sentences, and then any about the whole chart."""
    for name, chart in result.charts.items():
        key, params = f"charts.{check}.{name}", chart.params
        sentences = {p.name: wording.phrase(f"panels.{p.name}.caption", **p.params) for p in chart.panels}
        notes = [wording.phrase(f"{key}.caption", **params)] if wording.has(f"{key}.caption") else []
        if params.get("shown", rows_used) < rows_used:
            notes.append(wording.phrase("report.sampled-points", shown=params["shown"], total=rows_used))
        if any(layer.kind == "density" for panel in chart.panels for layer in panel.layers):
            notes.append(wording.phrase("report.density", fewest=FEWEST_IN_A_CELL))
        caption = joined([*sentences.values(), *notes])
        panels = [_worded(panel, result, wording) for panel in chart.panels]
        yield Figure(
            f"{check}-{name}", "", wording.line(f"{key}.title", **params), caption, replace(chart, panels=panels)
        )


def early_figures(check: str, result: CheckResult, model: ModelSummary, wording: Wording) -> Iterator[Figure]:
    """A check's figures before the audit is whole, so that drawing can start."""
    return worded_figures(check, result, about_model(wording, model), rows_used=0)
