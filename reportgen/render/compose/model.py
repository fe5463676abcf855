"""The section on the model: equation, coefficients, effects, analysis of variance, and text for a paper."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from reportgen.render import numbers
from reportgen.render.compose.checks import answer, check_section, figures, wording_for
from reportgen.render.compose.context import Context
from reportgen.render.compose.effects import effect_sentences, size_of
from reportgen.render.compose.tables import Cells, Figures, cells, worded_table
from reportgen.render.document import Block, Bullets, Paragraph, Span
from reportgen.render.wording import joined
from reportgen.results import is_known
from reportgen.results.measurements.data import Collinearity
from reportgen.results.measurements.fit import Anova, Coefficient, FitSummary
from reportgen.results.measurements.residuals import Independence

MOST_COEFFICIENTS = 24
_MOST_IN_A_PAPER = 40
_EQUATION_TERMS = 14
_NAMED_IN_A_PAPER = 3
_LONG_NAME = 40


def model_section(context: Context) -> Iterator[Block]:
    wording, fit, anova = wording_for(context, "fit"), context.audit.measured(FitSummary), context.audit.measured(Anova)
    yield context.section(wording.line("model.title"), "fit")
    if fit:
        yield Paragraph(wording.text("model.fit"))
        yield _equation(context, fit.coefficients)
    yield from answer(context, "fit")
    if fit:
        yield from coefficient_table(context, fit, "fit.coefficients", MOST_COEFFICIENTS)
    if sentences := effect_sentences(context):
        yield Paragraph(wording.text("effects.lead", several=len(context.audit.model.predictors) > 1))
        yield Bullets(tuple(sentences))
    yield from figures(context, "fit")
    yield context.subsection(wording.line("checks.anova.title"), "anova")
    yield from _anova(context, anova) if anova else answer(context, "anova")
    if "reduced" in context.audit.options:
        yield from check_section(context, "comparison", graded=False)
        if context.audit.verdicts.coefficients != "sound":
            yield Paragraph(wording.text("model.same-doubts"), "note")
    if fit and anova and is_known(anova.p) and any(is_known(row.p) for row in fit.coefficients):
        yield from _for_a_paper(context, fit, anova)


def _equation(context: Context, rows: list[Coefficient]) -> Paragraph:
    wording, fitted = context.wording, [row for row in rows if not row.aliased]
    runs = list(wording.text("model.left-side"))
    for position, row in enumerate(fitted[:_EQUATION_TERMS]):
        sign = ("−" if row.estimate < 0 else "") if position == 0 else "−\u00a0" if row.estimate < 0 else "+\u00a0"
        runs.append(Span(f" {sign}{numbers.num(abs(row.estimate), 4)}"))
        if position or not context.audit.model.intercept:
            runs += [Span("\u00a0×\u00a0" if len(row.name) < _LONG_NAME else " × "), Span(row.name, "name")]
    if len(fitted) > _EQUATION_TERMS:
        runs += [Span(" "), *wording.text("model.more-terms", n=len(fitted) - _EQUATION_TERMS)]
    return Paragraph(tuple(runs), "equation")


def _split_intercept(context: Context, rows: list[Coefficient]) -> tuple[list[Coefficient], list[Coefficient]]:
    return (rows[:1], rows[1:]) if context.audit.model.intercept else ([], rows)


def _weightiest(context: Context, rows: list[Coefficient], most: int) -> list[Coefficient]:
    """The intercept, in words, and the clearest coefficients, in the model's order."""
    intercept, slopes = _split_intercept(context, rows)
    if len(rows) > most + 2:
        ranked = sorted(range(len(slopes)), key=lambda j: -(size_of(slopes[j].statistic) or size_of(slopes[j].beta)))
        slopes = [slopes[j] for j in sorted(ranked[: most - len(intercept)])]
    return [*(replace(row, name=context.wording.line("model.intercept")) for row in intercept), *slopes]


def _as_ratios(context: Context) -> bool:
    return context.audit.model.effects != "difference"


def _coefficient_cells(context: Context, row: Coefficient, classic: bool) -> Cells:
    line, ratio, interval = context.wording.line, None, None
    written: Callable[[float], str] = numbers.num
    low, high = row.ci_low, row.ci_high
    if _as_ratios(context):
        written, (ratio, low, high) = numbers.ratio, row.ratios
    if is_known(low):
        interval = Figures(line("model.interval", low=written(low), high=written(high)))
    return cells(
        row,
        estimate=Figures(line("model.aliased")) if row.aliased else row.estimate,
        ratio=ratio,
        interval=interval,
        # Beside ratios there is no room for it.
        robust_se=row.robust_se if classic and ratio is None and is_known(row.robust_se) else None,
    )


def coefficient_table(context: Context, fit: FitSummary, name: str, most: int) -> Iterator[Block]:
    shown = _weightiest(context, fit.coefficients, most)
    references = [
        context.wording.phrase("model.reference", column=factor.name, label=factor.levels[0])
        for term in context.audit.model.terms
        for factor in term.factors
        if factor.levels and len(term.factors) == 1 and len(term.coefficients) < len(factor.levels)
    ]
    wording = wording_for(context, "fit").sharing(references=references, any_aliased=any(r.aliased for r in shown))
    rows = [_coefficient_cells(context, row, fit.errors == "classic") for row in shown]
    yield from worded_table(context, "fit.coefficients", rows, wording, most, len(fit.coefficients), file_name=name)


def _anova(context: Context, anova: Anova) -> Iterator[Block]:
    wording, terms = wording_for(context, "anova"), anova.terms
    if is_known(anova.p):
        yield Paragraph(wording.text("checks.anova.overall", significant=anova.p < context.alpha))
    yield from worded_table(context, "anova.summary", anova.summary, wording)
    if len(terms) > MOST_COEFFICIENTS:
        terms = sorted(terms, key=lambda row: (row.p if is_known(row.p) else 2, -size_of(row.statistic)))
    if len(terms) > 1:
        yield from worded_table(context, "anova.terms", terms, wording, MOST_COEFFICIENTS - 2)


def _for_a_paper(context: Context, fit: FitSummary, anova: Anova) -> Iterator[Block]:
    model, independence = context.audit.model, context.audit.measured(Independence)
    slopes = _split_intercept(context, fit.coefficients)[1]
    wording = wording_for(context, "fit").sharing(
        a=anova,
        significant=anova.p < context.alpha,
        multiple=len(slopes) > 1,
        durbin_watson=independence.durbin_watson if independence else None,
    )
    yield context.subsection(wording.line("paper.title"), "paper")
    clear = [row for row in slopes if row.p < context.alpha]
    named = sorted(clear, key=lambda row: -abs(row.beta))[:_NAMED_IN_A_PAPER]
    results = [wording.phrase("paper.term", row=row) for row in named]
    sentences = [
        wording.phrase("paper.model", predictors=model.predictors),
        wording.phrase("paper.terms" if clear else "paper.no-terms", results=results, n=len(clear)),
    ]
    yield Paragraph(joined(sentences), "quote")
    if context.audit.verdicts.coefficients != "sound":
        yield Paragraph(wording.text("paper.caveat"), "note")

    inflation = {row.name: row for row in m.vif} if (m := context.audit.measured(Collinearity)) else {}
    by_coefficient = {name: inflation.get(term.name) for term in model.terms for name in term.coefficients}

    def paper_cells(row: Coefficient) -> Cells:
        term = by_coefficient.get(row.name)
        return cells(
            row,
            vif=term.vif if term else "",
            tolerance=term.tolerance if term else "",
            beta=row.beta if is_known(row.beta) and not _as_ratios(context) else "",
            ratio=row.ratios[0] if _as_ratios(context) else "",
            p=Figures(numbers.academic(numbers.p_value(row.p))),
        )

    estimated = [row for row in fit.coefficients if not row.aliased]
    rows = [paper_cells(row) for row in _weightiest(context, estimated, _MOST_IN_A_PAPER)]
    wording = wording.sharing(grouped=any(row.df > 1 for row in inflation.values()))
    yield from worded_table(context, "paper", rows, wording, _MOST_IN_A_PAPER, len(estimated))
