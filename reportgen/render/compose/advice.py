"""The sections on complexity, on whether conclusions survive, and on what would help."""

from collections.abc import Iterator

from reportgen.render import numbers
from reportgen.render.compose.charts import candidate_label
from reportgen.render.compose.checks import answer, check_section, figures, status_of, wording_for
from reportgen.render.compose.context import Context
from reportgen.render.compose.findings import side_effects
from reportgen.render.compose.tables import Figures, worded_table
from reportgen.render.document import Block, Code, Paragraph
from reportgen.render.shell import command_line
from reportgen.render.wording import joined
from reportgen.results import Row

_MOST_PENALISED = 12


def complexity_section(context: Context) -> Iterator[Block]:
    wording, result = wording_for(context, "complexity"), context.audit.checks["complexity"]
    yield context.section(wording.line("complexity.title"), "size")
    yield context.subsection(wording.line("checks.complexity.title"), "complexity", status_of(context, "complexity"))
    yield Paragraph(wording.text("checks.complexity.question"), "question")
    if result.status == "ran":
        yield Paragraph(wording.text("complexity.method"))
        models = [
            row
            | {"choice": wording.line(f"complexity.choices.{row['name']}", size=row["size"]) if "size" in row else ""}
            for row in result.tables["models"]
        ]
        yield from worded_table(context, "complexity.models", models, wording, highlighted=[1])
        yield from figures(context, "complexity")
    yield from answer(context, "complexity")
    if context.audit.checks["worth"].status != "not_applicable":
        yield from check_section(context, "worth", graded=False)


def sensitivity_section(context: Context) -> Iterator[Block]:
    wording, result = wording_for(context, "sensitivity"), context.audit.checks["sensitivity"]
    yield context.subsection(wording.line("checks.sensitivity.title"), "sensitivity")
    yield Paragraph(wording.text("checks.sensitivity.question"), "question")
    yield from answer(context, "sensitivity")
    if result.status != "ran":
        return
    ways, changed = result.metrics["changed"], {name for names in result.metrics["changed"].values() for name in names}
    rows = [
        row
        | {way: wording.line(f"sensitivity.outcomes.{row[way]}", p=row[f"{way}_p"]) for way in ways}
        | {"folds_agreeing": Figures(f"{row['folds_agreeing']}/{result.metrics['folds']}")}
        for row in result.tables["terms"]
    ]
    highlighted = [position for position, row in enumerate(rows) if row["name"] in changed]
    yield from worded_table(context, "sensitivity.terms", rows, wording, highlighted=highlighted)
    yield from figures(context, "sensitivity")


def remedies_section(context: Context) -> Iterator[Block]:
    result = context.audit.checks["remedies"]
    wording, candidates = wording_for(context, "remedies"), result.tables.get("candidates", [])
    yield context.section(wording.line("remedies.title"), "remedies")
    if result.status != "ran":
        yield from answer(context, "remedies")
        return
    wording = wording.sharing(rescaled=any(row["kind"] == "rescale_target" for row in candidates))
    best = next((row for row in candidates if row["name"] == result.metrics["recommended"]), None)
    wording = wording.sharing(too_simple=context.metrics("complexity").get("conclusion") == "too_simple")
    if any((f.code, f.variant) == ("suspect-values", "codes") for f in context.audit.findings):
        yield Paragraph(wording.text("remedies.data-first"))
    values = {"before": candidates[0]["cv_score"], **(_described(context, best) if best else {})}
    yield Paragraph(wording.text(f"checks.remedies.remarks.{result.remarks[0].code}", **values))
    if best:
        yield from _adoption(context, best)
    yield from worded_table(
        context, "remedies.candidates", [_table_row(context, row) for row in candidates], wording,
        most=len(candidates), highlighted=[candidates.index(best)] if best else [],
    )  # fmt: skip
    promised = {finding.remedy for finding in context.audit.findings}
    for row in candidates:
        if row["name"] in promised and row is not best:
            yield Paragraph(wording.text("remedies.also", **_described(context, row)))
            yield from _adoption(context, row)
    if any("code" in row and (row is best or row["name"] in promised) for row in candidates):
        yield from worded_table(context, "remedies.penalised", result.tables["penalised"], wording, _MOST_PENALISED)
    yield from figures(context, "remedies")


def _topics(context: Context, codes: list[str]) -> list[str]:
    return [context.wording.line(f"findings.{code}.topic") for code in codes]


def _described(context: Context, row: Row) -> Row:
    effects = {key: _topics(context, row[key]) for key in ("removes", "adds")}
    return {"remedy": candidate_label(context.wording, row), "c": row, **effects}


def _adoption(context: Context, row: Row) -> Iterator[Block]:
    how = "code" if "code" in row else "replace" if row["options"][0] == "--formula" else "add"
    yield Paragraph(context.wording.text(f"remedies.{how}"))
    yield Code(row.get("code") or command_line(row["options"]))
    if sentences := side_effects(context, row):
        yield Paragraph(joined(sentences), "note")


def _table_row(context: Context, row: Row) -> Row:
    wording, change = context.wording, ""
    if row["difference"] is not None:
        huge = abs(row["difference"]) > 10
        change = Figures(
            ("> +10" if row["difference"] > 0 else "< −10")
            if huge
            else f"{numbers.signed(row['difference'])} ± {numbers.fixed(row['difference_se'], 3)}"
        )
    effect = wording.line(
        "remedies.effect", removes=_topics(context, row["removes"]), adds=_topics(context, row["adds"])
    )
    return row | {"name": wording.line(f"candidates.{row['kind']}", c=row), "change": change, "effect": effect}
