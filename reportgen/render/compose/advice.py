"""The sections on complexity, on whether conclusions survive, and on what would help."""

from collections.abc import Iterator
from typing import get_args

from reportgen.render import numbers
from reportgen.render.compose.charts import candidate_label, rival_names
from reportgen.render.compose.checks import answer, check_section, figures, status_of, wording_for
from reportgen.render.compose.commands import command
from reportgen.render.compose.context import Context
from reportgen.render.compose.findings import is_offered, topics
from reportgen.render.compose.next_step import mended_model
from reportgen.render.compose.tables import Cells, Figures, cells, worded_table
from reportgen.render.document import Block, Code, Paragraph
from reportgen.render.wording import Wording
from reportgen.results import is_known
from reportgen.results.measurements.advice import Mending, Remedies, Remedy, Sensitivity, TermSensitivity
from reportgen.results.measurements.prediction import Complexity
from reportgen.results.registry import Refit

_MOST_PENALISED = 12


def complexity_section(context: Context) -> Iterator[Block]:
    wording = wording_for(context, "complexity")
    yield context.section(wording.line("complexity.title"), "size")
    yield context.subsection(wording.line("checks.complexity.title"), "complexity", status_of(context, "complexity"))
    yield Paragraph(wording.text("checks.complexity.question"), "question")
    if m := context.audit.measured(Complexity):
        yield Paragraph(
            wording.text("complexity.method" if context.audit.model.has_coefficients else "outside.complexity")
        )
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
        way: wording.line(f"sensitivity.outcomes.{refit.outcome}", refit=refit) for way, refit in row.refits.items()
    }
    return cells(row, folds_agreeing=Figures(f"{row.folds_agreeing}/{folds}"), **outcomes)


def remedies_section(context: Context) -> Iterator[Block]:
    audit, wording = context.audit, wording_for(context, "remedies")
    yield context.section(wording.line("remedies.title"), "remedies")
    if mending := audit.measured(Mending):
        yield context.subsection(wording.line("next.section"), "mending")
        yield from mended_model(context, mending, with_command=not context.command_given)
        yield context.subsection(wording.line("remedies.single"), "single-changes")
    elif "mending" in audit.checks and audit.checks["mending"].status == "failed":
        yield from answer(context, "mending")
    if not (m := audit.measured(Remedies)):
        yield from answer(context, "remedies")
        return
    best, before, complexity = m.named(m.recommended), m.candidates[0].cv_score, audit.measured(Complexity)
    wording = wording.sharing(
        rescaled=any(row.target for row in m.candidates),
        too_simple=complexity and complexity.conclusion == "too_simple",
        is_sound=audit.verdicts.coefficients == "sound",
        before=before,
        unchanged=best and numbers.score(before) == numbers.score(best.cv_score),
    )
    if any((f.code, f.variant) == ("suspect-values", "codes") for f in audit.findings):
        yield Paragraph(wording.text("remedies.data-first"))
    leading = best if best and is_offered(context, best) else None
    for note in audit.checks["remedies"].remarks if leading or not mending else ():
        yield Paragraph(
            (_about(context, wording, best) if best else wording).text(f"checks.remedies.remarks.{note.code}")
        )
    if leading:
        yield from _adoption(context, leading)
    yield from worded_table(
        context, "remedies.candidates", [_remedy_cells(context, wording, row) for row in m.candidates], wording,
        most=len(m.candidates), highlighted=[k for k, row in enumerate(m.candidates) if row is leading],
    )  # fmt: skip
    owed = {f.remedy for f in audit.findings if not (mending and f.code in mending.next_step.removes)}
    others = [row for row in m.candidates if row is not leading and row.name in owed and is_offered(context, row)]
    for row in others:
        yield Paragraph(_about(context, wording, row).text("remedies.also"))
        yield from _adoption(context, row)
    if any(row and row.code for row in (leading, *others)):
        yield from worded_table(context, "remedies.penalised", m.penalised, wording, _MOST_PENALISED)
    yield from figures(context, "remedies")


def _about(context: Context, wording: Wording, row: Remedy) -> Wording:
    removes, adds = topics(wording, context.audit, row.removes), topics(wording, context.audit, row.adds)
    return wording.sharing(remedy=candidate_label(wording, row), c=row, removes=removes, adds=adds)


def _adoption(context: Context, row: Remedy) -> Iterator[Block]:
    audit, wording = context.audit, context.wording
    yield Paragraph(wording.text("remedies.code" if row.code else "remedies.run"))
    options = row.settings.applied_to(audit.options)
    yield Code(row.code or command(audit, options, context.spelling.interface))
    if row.rows_regained:
        yield Paragraph(wording.text("remedies.rows-regained", n=row.rows_regained), "note")


def _remedy_cells(context: Context, wording: Wording, row: Remedy) -> Cells:
    wording, change = _about(context, wording, row), ""
    if abs(row.difference) > 10:
        change = Figures("> +10" if row.difference > 0 else "< −10")
    elif is_known(row.difference):
        change = Figures(f"{numbers.signed(row.difference)} ± {numbers.fixed(row.difference_se, 3)}")
    return cells(
        row, name=wording.line(f"candidates.{row.kind}"), change=change, effect=wording.line("remedies.effect")
    )
