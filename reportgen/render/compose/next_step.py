"""The one command to run next, and the user's model beside the mended one."""

from collections.abc import Iterator

from reportgen.render import numbers
from reportgen.render.compose.charts import candidate_label
from reportgen.render.compose.commands import command, with_this_look
from reportgen.render.compose.context import Context
from reportgen.render.compose.findings import general_topics, topics
from reportgen.render.compose.tables import Cells, Figures, cells, worded_table
from reportgen.render.document import Block, Bullets, Code, Paragraph, Text
from reportgen.render.wording import Marked, Wording
from reportgen.results.measurements.advice import CoefficientPair, Mending, ModelOutcome

_MOST_COEFFICIENTS = 20
_LONGEST_FORMULA = 160


def next_command(context: Context, m: Mending) -> str:
    audit = context.audit
    options = with_this_look(m.next_step.settings, audit)
    options |= {"test": audit.options["test"]} if "test" in audit.options else {}
    return command(audit, options, context.spelling.interface)


def promise(context: Context, m: Mending) -> Text:
    """What the command changes, what that ends, and what it does to the score."""
    wording, (own, mended) = context.wording, m.models
    return wording.text(
        "next.promise",
        steps=[candidate_label(wording, step) for step in m.steps],
        removes=topics(wording, context.audit, m.next_step.removes),
        stays=general_topics(wording, [code for code in mended.warnings if code in own.warnings]),
        brings=general_topics(wording, [code for code in mended.warnings if code not in own.warnings]),
        doubtful=[
            name
            for step in m.steps
            if "confounding" in step.removes and step.kind == "add_column"
            for name in step.added or []
        ],
        rows="" if own.rows == mended.rows else wording.phrase("next.rows", before=own.rows, after=mended.rows),
        drops_reduced="reduced" in context.audit.options and "reduced" not in m.next_step.settings,
        score=_score_sentence(context, m),
    )


def _score_sentence(context: Context, m: Mending) -> str:
    before, after = (row.cv_score for row in m.models)
    if not m.comparable:
        measure = context.wording.phrase(f"families.{m.family}.measure")
        return context.wording.phrase("next.other-score", own_measure=measure, new_target=m.target, after=after)
    unchanged = numbers.score(before, 2) == numbers.score(after, 2)
    folds = m.fold_kind if any(step.kind in ("by_time", "by_group") for step in m.steps) else None
    sentence = context.wording.phrase("next.score", before=before, after=after, unchanged=unchanged, folds=folds)
    own, mended = (row.new_score for row in m.models)
    if own is None or mended is None:
        return sentence
    return Marked(f"{sentence} {context.wording.phrase('next.new-score', before=own, after=mended)}")


def mended_model(context: Context, m: Mending, with_command: bool) -> Iterator[Block]:
    wording, model = context.wording, context.audit.model
    same_scale = (m.target, m.family) == (model.target.name, model.family)
    wording = wording.sharing(m=m, same_scale=same_scale, own_measure=wording.phrase(f"families.{m.family}.measure"))
    yield Paragraph(wording.text("next.method"))
    yield Bullets(
        tuple(
            wording.text(
                "next.step", change=candidate_label(wording, step), removes=topics(wording, context.audit, step.removes)
            )
            for step in m.steps
        )
    )
    if with_command:
        yield Code(next_command(context, m))
    yield from worded_table(context, "mending.models", [_model_cells(context, row) for row in m.models], wording)
    rows = [_coefficient_cells(wording, row) for row in m.coefficients]
    yield from worded_table(context, "mending.coefficients", rows, wording, _MOST_COEFFICIENTS)


def _model_cells(context: Context, row: ModelOutcome) -> Cells:
    wording = context.wording
    formula = row.formula if len(row.formula) <= _LONGEST_FORMULA else f"{row.formula[:_LONGEST_FORMULA]}…"
    return cells(
        row,
        formula=formula,
        coefficients_verdict=wording.line(f"verdicts.words.{row.coefficients_verdict}"),
        predictions_verdict=wording.line(f"verdicts.words.{row.predictions_verdict}"),
        warnings=general_topics(wording, row.warnings) or wording.line("next.no-warnings"),
    )


def _coefficient_cells(wording: Wording, row: CoefficientPair) -> Cells:
    written = {} if row.mended_estimate is None else {"mended_p": Figures(numbers.p_value(row.mended_p))}
    return cells(row, name=wording.line("model.intercept") if row.name == "Intercept" else row.name, **written)
