"""The main effects in sentences: right for logs, categories, curves and interactions, and never causal."""

import math
from collections import Counter

from reportgen.render.compose.context import Context
from reportgen.render.document import Text
from reportgen.results import ColumnSummary, Row

_MOST_SENTENCES = 5
_MOST_SLOPES = 4
_RELATIVE_STEP = 1.1


def effect_sentences(context: Context) -> list[Text]:
    """The clearest effects first, and then the terms that show none."""
    wording, terms = context.wording, context.audit.model.terms
    coefficients = {row["name"]: row for row in context.rows("fit", "coefficients")}
    tests = {row["name"]: row for row in context.rows("anova", "terms") if row["p"] is not None}
    tested = [
        t for t in terms if t["name"] in tests and any(coefficients[c]["p"] is not None for c in t["coefficients"])
    ]
    tested.sort(key=lambda term: (tests[term["name"]]["p"], -tests[term["name"]]["statistic"]))
    alpha = context.metrics("fit").get("alpha", 0)
    clear = [term for term in tested if tests[term["name"]]["p"] < alpha]
    uses = Counter(column for term in terms for column in _columns(term))

    # A slope that a finding says can't be read alone gets no sentence of its own.
    warned = {finding.code: finding.columns for finding in context.audit.findings if finding.reaches("warning")}
    curved = warned.get("nonlinearity", [])
    unreadable = {*curved, *warned.get("collinearity", [])}
    tested, clear = ([t for t in group if unreadable.isdisjoint(_columns(t))] for group in (tested, clear))

    sentences: dict[tuple[str, ...], Text] = {}
    for term in clear:
        if len(sentences) == _MOST_SENTENCES:
            break
        if all(uses[column] == 1 for column in _columns(term)) and len(term["factors"]) == 1:
            sentences[_columns(term)] = _simple(context, term, coefficients)
        else:
            widest = max((t for t in terms if set(_columns(term)) <= set(_columns(t))), key=lambda t: len(_columns(t)))
            sentences.setdefault(_columns(widest), _joint(context, widest, coefficients))
    unclear = [t["name"] for t in tested if tests[t["name"]]["p"] >= alpha and all(uses[c] == 1 for c in _columns(t))]
    rest = {"bent": curved if tests else [], "unclear": unclear}
    return [*sentences.values(), *(wording.text(f"effects.{key}", terms=names) for key, names in rest.items() if names)]


def _columns(term: Row) -> tuple[str, ...]:
    return tuple(dict.fromkeys(column for factor in term["factors"] for column in factor["columns"]))


def _summary(context: Context, name: str) -> ColumnSummary:
    return next(column for column in context.audit.data.columns if column.name == name)


def _outcome(context: Context, row: Row, step: float) -> str:
    """What a step in a predictor goes with, on the scale that a reader thinks in."""
    model, values = context.audit.model, [row[key] * step for key in ("estimate", "ci_low", "ci_high")]
    if context.logistic or model.target["form"] == "log":
        ratio, low, high = (math.exp(min(value, 700)) for value in values)
        key = "odds" if context.logistic else "percent" if 0.5 < ratio < 2 else "times"
        return context.wording.phrase(
            f"effects.outcome.{key}", ratio=ratio, low=low, high=high, column=model.target["columns"][0]
        )
    change, low, high = values
    return context.wording.phrase("effects.outcome.amount", change=change, low=low, high=high)


def _simple(context: Context, term: Row, coefficients: dict[str, Row]) -> Text:
    wording, [factor] = context.wording, term["factors"]
    row = min((coefficients[c] for c in term["coefficients"]), key=lambda row: -abs(row["statistic"] or 0))
    column = _summary(context, factor["columns"][0])
    if factor["form"] == "poly":
        return wording.text("effects.curve", column=column.name)
    if factor["form"] == "category":
        levels, position = factor["levels"], term["coefficients"].index(row["name"])
        if len(term["coefficients"]) == len(levels):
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
    if factor["form"] == "log":
        return wording.text(
            "effects.relative", column=column.name, outcome=_outcome(context, row, math.log(_RELATIVE_STEP))
        )
    if column.kind == "date" and factor["form"] == "plain":
        return wording.text("effects.day", column=column.name, outcome=_outcome(context, row, 1))
    step = 1.0
    if factor["form"] == "plain" and column.sd and set(column.quantiles) != {0, 1} and not 0.3 <= column.sd <= 50:
        step = 10.0 ** math.floor(math.log10(column.sd) + 0.2)
    return wording.text("effects.unit", column=factor["name"], step=step, outcome=_outcome(context, row, step))


def _joint(context: Context, term: Row, coefficients: dict[str, Row]) -> Text:
    """A predictor that enters through several terms has no single slope."""
    wording, columns = context.wording, _columns(term)
    related = [t for t in context.audit.model.terms if set(_columns(t)) & set(columns)]
    by_shape = {tuple(sorted((f["form"], f.get("degree", 1)) for f in t["factors"])): t for t in related}

    def estimates(*shape: tuple[str, int]) -> list[float | None]:
        return [coefficients[name]["estimate"] for name in by_shape[shape]["coefficients"]]

    line, square, category = ("plain", 1), ("power", 2), ("category", 1)
    if len(columns) == 1:
        if len(related) == 2 and by_shape.keys() == {(line,), (square,)}:
            [slope], [bend], spread = estimates(line), estimates(square), _summary(context, columns[0]).quantiles
            if slope is not None and bend and spread and spread[0] < (turn := -slope / (2 * bend)) < spread[-1]:
                return wording.text("effects.peak" if bend < 0 else "effects.trough", column=columns[0], turn=turn)
        return wording.text("effects.curve", column=columns[0])
    if len(related) == 3 and by_shape.keys() == {(line,), (category,), (category, line)}:
        [base], shifts = estimates(line), estimates(category, line)
        [grouping], [number] = by_shape[category,]["factors"], by_shape[line,]["factors"]
        if base is not None and None not in shifts and len(shifts) + 1 == len(grouping["levels"]) <= _MOST_SLOPES:
            pairs = zip(grouping["levels"], [0.0, *shifts], strict=True)
            slopes = [wording.phrase("effects.slope", label=level, slope=base + (shift or 0)) for level, shift in pairs]
            return wording.text("effects.slopes", column=number["name"], other=grouping["columns"][0], slopes=slopes)
    return wording.text("effects.interaction", columns=columns)
