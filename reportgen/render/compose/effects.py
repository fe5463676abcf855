"""The main effects in sentences: right for logs, categories, curves and interactions, and never causal."""

import math
from collections import Counter

from reportgen.render.compose.context import Context
from reportgen.render.document import Text
from reportgen.results import ColumnSummary, is_known
from reportgen.results.measurements.fit import Anova, Coefficient, FitSummary
from reportgen.results.model import FactorSummary, TermSummary

_MOST_SENTENCES = 5
_MOST_SLOPES = 4
_RELATIVE_STEP = 1.1
# Within this factor of 1, a ratio reads better as a percentage.
_PERCENT_RANGE = 2

Coefficients = dict[str, Coefficient]
Shape = tuple[tuple[str, int], ...]  # the form and degree of each of a term's factors


def size_of(value: float) -> float:
    """For ranking: a number that doesn't exist comes last."""
    return abs(value) if is_known(value) else 0


def effect_sentences(context: Context) -> list[Text]:
    """The clearest effects first, and then the terms that show none."""
    wording, terms, alpha = context.wording, context.audit.model.terms, context.alpha
    fit, anova = context.audit.measured(FitSummary), context.audit.measured(Anova)
    if not (fit and anova):
        return []
    coefficients = {row.name: row for row in fit.coefficients}
    tests = {row.name: row for row in anova.terms if is_known(row.p)}
    tested = [t for t in terms if t.name in tests and any(is_known(coefficients[c].p) for c in t.coefficients)]
    tested.sort(key=lambda term: (tests[term.name].p, -tests[term.name].statistic))
    clear = [term for term in tested if tests[term.name].p < alpha]
    uses = Counter(column for term in terms for column in term.columns)

    # A slope that a finding says can't be read alone gets no sentence of its own.
    warned = {finding.code: finding.columns for finding in context.audit.findings if finding.reaches("warning")}
    curved = warned.get("nonlinearity", [])
    crossed = warned.get("interaction", [])
    unreadable = {*curved, *crossed, *warned.get("collinearity", [])}
    tested, clear = ([t for t in group if unreadable.isdisjoint(t.columns)] for group in (tested, clear))

    sentences: dict[tuple[str, ...], Text] = {}
    for term in clear:
        if len(sentences) == _MOST_SENTENCES:
            break
        if all(uses[column] == 1 for column in term.columns) and len(term.factors) == 1:
            sentences[term.columns] = _simple(context, term, coefficients)
        else:
            widest = max((t for t in terms if set(term.columns) <= set(t.columns)), key=lambda t: len(t.columns))
            sentences.setdefault(widest.columns, _joint(context, widest, coefficients))
    unclear = [t.name for t in tested if tests[t.name].p >= alpha and all(uses[c] == 1 for c in t.columns)]
    rest = {"bent": curved if tests else [], "crossed": crossed if tests else [], "unclear": unclear}
    return [*sentences.values(), *(wording.text(f"effects.{key}", terms=names) for key, names in rest.items() if names)]


def _summary(context: Context, name: str) -> ColumnSummary:
    return next(column for column in context.audit.data.columns if column.name == name)


def _outcome(context: Context, row: Coefficient, step: float) -> str:
    """What a step in a predictor goes with, on the scale that a reader thinks in."""
    model, wording = context.audit.model, context.wording
    change, low, high = (value * step for value in (row.estimate, row.ci_low, row.ci_high))
    rises, column = change > 0, model.target.columns[0]
    if model.effects == "difference" and model.target.form != "log":
        return wording.phrase("effects.outcome.amount", rises=rises, **_as_sizes(change, low, high))
    ratio, low, high = (math.exp(min(value, 700)) for value in (change, low, high))
    if model.effects == "difference" and 1 / _PERCENT_RANGE < ratio < _PERCENT_RANGE:
        sizes = _as_sizes(ratio - 1, low - 1, high - 1)
        return wording.phrase("effects.outcome.percent", rises=rises, column=column, **sizes)
    key = "times" if model.effects == "difference" else model.effects
    return wording.phrase(f"effects.outcome.{key}", rises=rises, column=column, ratio=ratio, low=low, high=high)


def _as_sizes(change: float, low: float, high: float) -> dict[str, float]:
    """A fall is told as "so much less", and its interval the same way round."""
    return {"size": change, "low": low, "high": high} if change > 0 else {"size": -change, "low": -high, "high": -low}


def _simple(context: Context, term: TermSummary, coefficients: Coefficients) -> Text:
    wording, [factor] = context.wording, term.factors
    row = min((coefficients[c] for c in term.coefficients), key=lambda row: -size_of(row.statistic))
    column = _summary(context, factor.columns[0])
    if factor.form == "poly":
        return wording.text("effects.curve", column=column.name)
    if levels := factor.levels:
        position = term.coefficients.index(row.name)
        if len(term.coefficients) == len(levels):
            return wording.text("effects.level-means", column=column.name)
        outcome = _outcome(context, row, 1)
        return wording.text(
            "effects.category",
            column=column.name,
            label=levels[position + 1],
            reference=levels[0],
            outcome=outcome,
            levels=len(levels),
        )
    if factor.form == "log":
        return wording.text(
            "effects.relative", column=column.name, outcome=_outcome(context, row, math.log(_RELATIVE_STEP))
        )
    if column.kind == "date" and factor.form == "plain":
        return wording.text("effects.day", column=column.name, outcome=_outcome(context, row, 1))
    if factor.form == "plain" and (values := _two_values(column, context.audit.data.rows_used)):
        outcome = _outcome(context, row, values[1] - values[0])
        return wording.text("effects.two-groups", column=column.name, low=values[0], high=values[1], outcome=outcome)
    step = 1.0
    if factor.form == "plain" and column.sd and not 0.3 <= column.sd <= 50:
        step = 10.0 ** math.floor(math.log10(column.sd) + 0.2)
    return wording.text("effects.unit", column=factor.name, step=step, outcome=_outcome(context, row, step))


def _two_values(column: ColumnSummary, rows: int) -> tuple[float, float] | None:
    """Only a column of two values has the largest variance that its range and mean allow (Bhatia and Davis)."""
    if column.mean is None or column.sd is None:
        return None
    low, high = column.quantiles[0], column.quantiles[-1]
    largest = (high - column.mean) * (column.mean - low)
    return (low, high) if math.isclose(column.sd**2 * (rows - 1) / rows, largest, rel_tol=1e-9) else None


def _shape(factor: FactorSummary) -> tuple[str, int]:
    """Centring changes no slope."""
    return "plain" if factor.name == f"center({factor.columns[0]})" else factor.form, factor.degree or 1


def _joint(context: Context, term: TermSummary, coefficients: Coefficients) -> Text:
    """A predictor that enters through several terms has no single slope."""
    wording, columns = context.wording, term.columns
    related = [t for t in context.audit.model.terms if set(t.columns) & set(columns)]
    by_shape: dict[Shape, TermSummary] = {tuple(sorted(map(_shape, t.factors))): t for t in related}

    def estimates(*shape: tuple[str, int]) -> list[float]:
        return [coefficients[name].estimate for name in by_shape[shape].coefficients]

    line, square, category = ("plain", 1), ("power", 2), ("category", 1)
    if len(columns) == 1:
        if len(related) == 2 and by_shape.keys() == {(line,), (square,)}:
            [slope], [bend], spread = estimates(line), estimates(square), _summary(context, columns[0]).quantiles
            if bend and spread and spread[0] < (turn := -slope / (2 * bend)) < spread[-1]:
                return wording.text("effects.peak" if bend < 0 else "effects.trough", column=columns[0], turn=turn)
        return wording.text("effects.curve", column=columns[0])
    if len(related) == 3 and by_shape.keys() == {(line,), (category,), (category, line)}:
        [base], shifts = estimates(line), estimates(category, line)
        [grouping], [number] = by_shape[category,].factors, by_shape[line,].factors
        levels = grouping.levels or []
        if all(map(is_known, [base, *shifts])) and len(shifts) + 1 == len(levels) <= _MOST_SLOPES:
            pairs = zip(levels, [0.0, *shifts], strict=True)
            slopes = [wording.phrase("effects.slope", label=level, slope=base + shift) for level, shift in pairs]
            return wording.text("effects.slopes", column=number.columns[0], other=grouping.columns[0], slopes=slopes)
    return wording.text("effects.interaction", columns=columns)
