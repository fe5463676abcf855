"""The section on the model: equation, coefficients, effects, analysis of variance, and text for a paper."""

from collections.abc import Iterator

from reportgen.render import numbers
from reportgen.render.compose.checks import answer, check_section, figures, wording_for
from reportgen.render.compose.context import Context
from reportgen.render.compose.effects import effect_sentences
from reportgen.render.compose.tables import Figures, worded_table
from reportgen.render.document import Block, Bullets, Paragraph, Span
from reportgen.render.wording import joined
from reportgen.results import Row

MOST_COEFFICIENTS = 24
_MOST_IN_A_PAPER = 40
_EQUATION_TERMS = 14
_NAMED_IN_A_PAPER = 3
_LONG_NAME = 40


def model_section(context: Context) -> Iterator[Block]:
    wording, rows = wording_for(context, "fit"), context.rows("fit", "coefficients")
    yield context.section(wording.line("model.title"), "fit")
    if rows:
        yield Paragraph(wording.text("model.logistic-fit" if context.logistic else "model.linear-fit"))
        yield _equation(context, rows)
    yield from answer(context, "fit")
    yield from coefficient_table(context, "fit.coefficients", MOST_COEFFICIENTS)
    if sentences := effect_sentences(context):
        yield Paragraph(wording.text("effects.lead", several=len(context.audit.model.predictors) > 1))
        yield Bullets(tuple(sentences))
    yield from figures(context, "fit")
    yield from _anova(context)
    if "reduced" in context.audit.options:
        yield from check_section(context, "comparison", graded=False)
    yield from _for_a_paper(context)


def _equation(context: Context, rows: list[Row]) -> Paragraph:
    wording, fitted = context.wording, [row for row in rows if row["estimate"] is not None]
    runs = list(wording.text("model.left-side"))
    for position, row in enumerate(fitted[:_EQUATION_TERMS]):
        sign = (
            ("−" if row["estimate"] < 0 else "") if position == 0 else "−\u00a0" if row["estimate"] < 0 else "+\u00a0"
        )
        runs.append(Span(f" {sign}{numbers.num(abs(row['estimate']), 4)}"))
        if position or not context.audit.model.intercept:
            runs += [Span("\u00a0×\u00a0" if len(row["name"]) < _LONG_NAME else " × "), Span(row["name"], "name")]
    if len(fitted) > _EQUATION_TERMS:
        runs += [Span(" "), *wording.text("model.more-terms", n=len(fitted) - _EQUATION_TERMS)]
    return Paragraph(tuple(runs), "equation")


def _weightiest(context: Context, rows: list[Row], most: int) -> list[Row]:
    """The intercept and the clearest coefficients, in the model's order."""
    if len(rows) <= most + 2:
        return rows
    intercept = context.audit.model.intercept
    ranked = sorted(range(intercept, len(rows)), key=lambda j: -abs(rows[j]["statistic"] or rows[j]["beta"] or 0))
    return [rows[j] for j in sorted([*range(intercept), *ranked[: most - intercept]])]


def _named(context: Context, rows: list[Row]) -> list[Row]:
    intercept = [rows[0] | {"name": context.wording.line("model.intercept")}] if context.audit.model.intercept else []
    return [*intercept, *rows[len(intercept) :]]


def _interval(context: Context, low: float | None, high: float | None) -> str | None:
    written = numbers.ratio if context.logistic else numbers.num
    return (
        None if low is None else Figures(context.wording.line("model.interval", low=written(low), high=written(high)))
    )


def coefficient_table(context: Context, name: str, most: int) -> Iterator[Block]:
    every = context.rows("fit", "coefficients")
    rows, classic = [], context.metrics("fit").get("errors") == "classic"
    for row in _named(context, _weightiest(context, every, most)) if every else []:
        ends = ("odds_ratio_low", "odds_ratio_high") if context.logistic else ("ci_low", "ci_high")
        shown = row | {"interval": _interval(context, *(row[end] for end in ends))}
        shown["robust_se"] = row["robust_se"] if classic and not context.logistic else None
        rows.append(shown | ({"estimate": Figures(context.wording.line("model.aliased"))} if row["aliased"] else {}))
    references = [
        context.wording.phrase("model.reference", column=factor["name"], label=factor["levels"][0])
        for term in context.audit.model.terms
        for factor in term["factors"]
        if len(term["factors"]) == 1 and len(term["coefficients"]) < len(factor.get("levels", ()))
    ]
    wording = wording_for(context, "fit").sharing(references=references, any_aliased=any(r["aliased"] for r in rows))
    yield from worded_table(context, "fit.coefficients", rows, wording, most, len(every), file_name=name)


def _anova(context: Context) -> Iterator[Block]:
    wording, result = wording_for(context, "anova"), context.audit.checks["anova"]
    yield context.subsection(wording.line("checks.anova.title"), "anova")
    if result.status != "ran":
        yield from answer(context, "anova")
        return
    if result.metrics["p"] is not None:
        yield Paragraph(wording.text("checks.anova.overall"))
    yield from worded_table(context, "anova.summary", result.tables.get("summary", []), wording)
    if len(terms := result.tables["terms"]) > 1:
        clearest = (
            terms
            if len(terms) <= MOST_COEFFICIENTS
            else sorted(terms, key=lambda row: (row["p"] is None, row["p"], -(row["statistic"] or 0)))
        )
        yield from worded_table(context, "anova.terms", clearest, wording, MOST_COEFFICIENTS - 2)


def _for_a_paper(context: Context) -> Iterator[Block]:
    model, every, anova = context.audit.model, context.rows("fit", "coefficients"), context.metrics("anova")
    if anova.get("p") is None or all(row["p"] is None for row in every):
        return
    independence = context.metrics("independence")
    wording = wording_for(context, "fit").sharing(a=anova, durbin_watson=independence.get("durbin_watson"))
    yield context.subsection(wording.line("paper.title"), "paper")
    clear = [
        row for row in every[model.intercept :] if row["p"] is not None and row["p"] < context.metrics("fit")["alpha"]
    ]
    named = sorted(clear, key=lambda row: -abs(row["beta"]))[:_NAMED_IN_A_PAPER]
    family, results = model.family, [wording.phrase(f"paper.{model.family}-term", row=row) for row in named]
    sentences = [
        wording.phrase(f"paper.{family}", predictors=model.predictors),
        wording.phrase("paper.terms" if clear else "paper.no-terms", results=results, n=len(clear)),
    ]
    yield Paragraph(joined(sentences), "quote")
    if context.audit.verdicts.coefficients != "sound":
        yield Paragraph(wording.text("paper.caveat"), "note")
    inflation = {row["name"]: row for row in context.rows("collinearity", "vif")}
    by_coefficient = {name: inflation.get(term["name"], {}) for term in model.terms for name in term["coefficients"]}
    rows = [
        row
        | {key: by_coefficient.get(row["name"], {}).get(key, "") for key in ("vif", "tolerance")}
        | {"beta": "" if context.logistic or row["beta"] is None else row["beta"]}
        | {"p": Figures(numbers.academic(numbers.p_value(row["p"])))}
        for row in _weightiest(context, [row for row in every if not row["aliased"]], _MOST_IN_A_PAPER)
    ]
    wording = wording.sharing(grouped=any(row["df"] > 1 for row in inflation.values()))
    yield from worded_table(
        context, "paper", _named(context, rows), wording, _MOST_IN_A_PAPER, sum(not r["aliased"] for r in every)
    )
