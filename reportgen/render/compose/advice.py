"""The sections on complexity, on whether conclusions survive, and on what would help."""

from collections.abc import Iterator
from typing import get_args

from reportgen.render import numbers
from reportgen.render.compose.charts import candidate_label, rival_names
from reportgen.render.compose.checks import answer, check_section, figures, status_of, wording_for
from reportgen.render.compose.context import Context
from reportgen.render.compose.findings import side_effects
from reportgen.render.compose.tables import Cells, Figures, cells, worded_table
from reportgen.render.document import Block, Code, Paragraph
from reportgen.render.wording import Wording, joined
from reportgen.results import FindingCode, is_known
from reportgen.results.measurements.advice import Remedies, Remedy, Sensitivity, TermSensitivity
from reportgen.results.measurements.prediction import Complexity
from reportgen.results.registry import Refit

_MOST_PENALISED = 12


def complexity_section(context: Context) -> Iterator[Block]:
    wording = wording_for(context, "complexity")
    yield context.section(wording.line("complexity.title"), "size")
    yield context.subsection(wording.line("checks.complexity.title"), "complexity", status_of(context, "complexity"))
    yield Paragraph(wording.text("checks.complexity.question"), "question")
    if m := context.audit.measured(Complexity):
        yield Paragraph(wording.text("complexity.method"))
        models = [
            cells(
                row,
                name=name,
                choice="" if row.size is None else wording.line(f"complexity.choices.{row.name}", size=row.size),
            )
            for row, name in zip(m.models, rival_names(wording, [row.name for row in m.models]), strict=True)
        ]
        yield from worded_table(context, "complexity.models", models, wording, highlighted=[1])
        yield from figures(context, "complexity")
    yield from answer(context, "complexity")
    if context.audit.checks["worth"].status != "not_applicable":
        yield from check_section(context, "worth", graded=False)


def sensitivity_section(context: Context) -> Iterator[Block]:
    wording = wording_for(context, "sensitivity")
    yield context.subsection(wording.line("checks.sensitivity.title"), "sensitivity")
    yield Paragraph(wording.text("checks.sensitivity.question"), "question")
    yield from answer(context, "sensitivity")
    if m := context.audit.measured(Sensitivity):
        changed = {name for names in m.changed.values() for name in names}
        highlighted = [position for position, row in enumerate(m.terms) if row.name in changed]
        rows = [_sensitivity_cells(wording, row, m.folds) for row in m.terms]
        yield from worded_table(context, "sensitivity.terms", rows, wording, highlighted=highlighted)
        yield from figures(context, "sensitivity")


def _sensitivity_cells(wording: Wording, row: TermSensitivity, folds: int) -> Cells:
    outcomes = dict.fromkeys(get_args(Refit), "")
    outcomes |= {
        way: wording.line(f"sensitivity.outcomes.{refit.outcome}", p=refit.p) for way, refit in row.refits.items()
    }
    return cells(row, folds_agreeing=Figures(f"{row.folds_agreeing}/{folds}"), **outcomes)


def remedies_section(context: Context) -> Iterator[Block]:
    audit, wording = context.audit, wording_for(context, "remedies")
    yield context.section(wording.line("remedies.title"), "remedies")
    if not (m := audit.measured(Remedies)):
        yield from answer(context, "remedies")
        return
    best, before, complexity = m.named(m.recommended), m.candidates[0].cv_score, audit.measured(Complexity)
    wording = wording.sharing(
        rescaled=any(row.kind == "rescale_target" for row in m.candidates),
        too_simple=complexity and complexity.conclusion == "too_simple",
        before=before,
        unchanged=best and numbers.score(before) == numbers.score(best.cv_score),
    )
    if any((f.code, f.variant) == ("suspect-values", "codes") for f in audit.findings):
        yield Paragraph(wording.text("remedies.data-first"))
    for note in audit.checks["remedies"].remarks:
        yield Paragraph((_about(wording, best) if best else wording).text(f"checks.remedies.remarks.{note.code}"))
    if best:
        yield from _adoption(context, best)
    yield from worded_table(
        context, "remedies.candidates", [_remedy_cells(wording, row) for row in m.candidates], wording,
        most=len(m.candidates), highlighted=[k for k, row in enumerate(m.candidates) if row is best],
    )  # fmt: skip
    others = [row for row in m.candidates if row is not best and any(f.remedy == row.name for f in audit.findings)]
    for row in others:
        yield Paragraph(_about(wording, row).text("remedies.also"))
        yield from _adoption(context, row)
    if any(row and row.code for row in (best, *others)):
        yield from worded_table(context, "remedies.penalised", m.penalised, wording, _MOST_PENALISED)
    yield from figures(context, "remedies")


def _about(wording: Wording, row: Remedy) -> Wording:
    def topics(codes: list[FindingCode]) -> list[str]:
        return [wording.line(f"findings.{code}.topic") for code in codes]

    label = candidate_label(wording, row)
    return wording.sharing(remedy=label, c=row, removes=topics(row.removes), adds=topics(row.adds))


def _adoption(context: Context, row: Remedy) -> Iterator[Block]:
    how = "code" if row.code else "replace" if row.settings.formula else "add"
    yield Paragraph(context.wording.text(f"remedies.{how}"))
    yield Code(row.code or context.spelling.change(row.settings.as_dict()))
    if sentences := side_effects(context, row):
        yield Paragraph(joined(sentences), "note")


def _remedy_cells(wording: Wording, row: Remedy) -> Cells:
    wording, change = _about(wording, row), ""
    if abs(row.difference) > 10:
        change = Figures("> +10" if row.difference > 0 else "< −10")
    elif is_known(row.difference):
        change = Figures(f"{numbers.signed(row.difference)} ± {numbers.fixed(row.difference_se, 3)}")
    return cells(
        row, name=wording.line(f"candidates.{row.kind}"), change=change, effect=wording.line("remedies.effect")
    )
