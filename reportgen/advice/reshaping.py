"""Candidates that change how the predictors enter: as curves, as categories, or with an interaction."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from reportgen.advice.candidate import Answers, Candidate
from reportgen.checks import linearity
from reportgen.checks.base import findings_of, measurement_of
from reportgen.data.table import Column
from reportgen.errors import ReportgenError
from reportgen.model.spec.expressions import read_factor
from reportgen.model.spec.terms import Factor, Formula, Term
from reportgen.results import Finding
from reportgen.results.facts import Product
from reportgen.results.measurements.advice import RemedyDetails
from reportgen.study import Study

Change = dict[Term, list[Term]]  # what to put in place of some terms

_OF_ANY_SHAPE: Answers = (
    "heteroscedasticity", "overdispersion", "non-normal", "miscalibration", "influential-rows", "outlier",
    "autocorrelation", "overfit",
)  # fmt: skip
_OF_CURVES: Answers = ("nonlinearity", "interaction", *_OF_ANY_SHAPE)
_MOST_CURVES = 4
_HIGHER_POWERS = (4, 5, 6)  # only ever to see behind a curve, and never advised
_ROWS_A_COEFFICIENT = 3
_WIDE_RANGE = 1.25
# How many of its standard deviations a predictor's mean must lie from zero for centring to be worth the longer formula.
_FAR_IN_A_PRODUCT, _FAR_IN_A_POWER = 3, 10


@lru_cache(maxsize=1024)
def factor_of(template: str, column: str) -> Factor:
    return read_factor(template, {"x": column})


def substituted(formula: Formula, change: Change) -> Formula:
    return with_terms(formula, [new for old in formula.terms for new in change.get(old, [old])])


def with_terms(formula: Formula, terms: list[Term]) -> Formula:
    """In the order that reading the formula again would give them."""
    return replace(formula, terms=tuple(sorted(dict.fromkeys(terms), key=lambda term: len(term.factors))))


def _can_compute(study: Study, term: Term) -> bool:
    """A power or a product of very large or very small numbers may be out of range."""
    try:
        study.sample.design.with_formula(with_terms(study.spec.formula, [term]))
    except ReportgenError:
        return False
    return True


def _new_terms(variant: Study, study: Study) -> list[str]:
    return [term.name for term in variant.spec.spans if term not in study.spec.spans]


def curved(study: Study, columns: list[str]) -> Iterator[Candidate]:
    """The best shape for each of some predictors, and all of them together."""
    changes = Change()
    for name in columns[:_MOST_CURVES]:
        if best := _best_curve(study, name):
            shape, change, variant = best
            changes |= change
            if shape == "category":
                yield Candidate.of(variant, "categorical", _OF_CURVES, RemedyDetails(column=name), f"{shape}:{name}")
            else:
                details = RemedyDetails(
                    added=_new_terms(variant, study), replaced=shape in ("log", "sqrt"), column=name
                )
                yield Candidate.of(variant, "reshape", _OF_CURVES, details, f"{shape}:{name}")
    if len({term.columns for term in changes}) > 1:
        together = study.sample.variant(substituted(study.spec.formula, changes))
        yield Candidate.of(together, "reshape_all", _OF_CURVES, RemedyDetails(added=_new_terms(together, study)))


def crossed(study: Study, product: Product) -> Iterator[Candidate]:
    formula = study.spec.formula
    term = _product(formula, product)
    if not _can_compute(study, term):
        return
    variant = study.sample.variant(with_terms(formula, [*formula.terms, term]))
    answers: Answers = ("interaction", "nonlinearity", *_OF_ANY_SHAPE)
    yield Candidate.of(variant, "reshape", answers, RemedyDetails(added=[term.name], replaced=False), "interaction")


def straightened(study: Study, warnings: list[Finding]) -> Study | None:
    """The model with room for every curve and interaction that was found, with no search for the neatest."""
    formula, change = study.spec.formula, Change()
    curved = [name for f in warnings if f.code == "nonlinearity" for name in f.columns[:_MOST_CURVES]]
    for name in curved:
        change |= next((each for _, each in reversed(list(_curves(study, name)))), {})
    products = [
        _product(formula, f.params)
        for f in warnings
        if isinstance(f.params, Product) and not _is_replaced(f.params, change)
    ]
    products = [term for term in products if _can_compute(study, term)]
    wider = with_terms(formula, [*substituted(formula, change).terms, *products])
    if wider == formula:
        return None
    variant = study.variant(wider)
    further = [term for name in curved if _outruns_a_cubic(variant, name) for term in _higher_powers(name)]
    further = [term for term in further if _can_compute(study, term)]
    has_room = len(study.design) >= _ROWS_A_COEFFICIENT * (variant.spec.width + len(further))
    return study.variant(with_terms(wider, [*wider.terms, *further])) if further and has_room else variant


def _is_replaced(product: Product, change: Change) -> bool:
    return any(old.name in product.terms and old not in new for old, new in change.items())


def _higher_powers(name: str) -> list[Term]:
    return [Term((factor_of(f"I(center(x)**{power})", name),)) for power in _HIGHER_POWERS]


def _outruns_a_cubic(study: Study, name: str) -> bool:
    if name not in study.spec.numeric_predictors or study.design.table.columns[name].kind != "numeric":
        return False
    values = study.design.table.columns[name].values
    powers = ((values - values.mean()) / values.std())[:, None] ** np.array(_HIGHER_POWERS)
    test = study.fit.test_added(*study.fit.gain_from_columns(study.fit.weighted(powers)))
    return test is not None and test.p < study.settings.alpha


def _product(formula: Formula, product: Product) -> Term:
    return Term(tuple(factor for part in formula.terms if part.name in product.terms for factor in part.factors))


def with_intercept(study: Study) -> Iterator[Candidate]:
    if not study.spec.intercept and len(study.centred.kept) > study.fit.rank:
        variant = study.sample.variant(replace(study.spec.formula, intercept=True))
        yield Candidate.of(variant, "intercept", _OF_CURVES, RemedyDetails())


def _curves(study: Study, name: str) -> Iterator[tuple[str, Change]]:
    """Each way to bend one predictor."""
    spans, column = study.spec.spans, study.design.table.columns[name]
    uses = [term for term in spans if name in term.columns]
    base = next(
        (template for template in ("x", "center(x)", "log(x)") if Term((factor_of(template, name),)) in spans), ""
    )
    if not base:
        return
    line, square, cube = (Term((factor_of(t, name),)) for t in (base, f"I({base}**2)", f"I({base}**3)"))
    if base == "x" and _behaves_as_category(study, name):
        category = Factor.category(name)
        yield "category", {t: [Term(tuple(category if f in line.factors else f for f in t.factors))] for t in uses}
        return
    if square not in spans and _can_compute(study, square):
        yield "log_square" if base == "log(x)" else "square", {line: [line, square]}
    if base == "x" and len(uses) == 1 and column.kind == "numeric" and is_far_from_constant(column):
        yield "log", {line: [Term((factor_of("log(x)" if column.values.min() > 0 else "log1p(x)", name),))]}
        yield "sqrt", {line: [Term((factor_of("sqrt(x)", name),))]}
    if cube not in spans and base != "log(x)" and _can_compute(study, cube):
        yield "cube", {line: [line, square, cube]}


def is_far_from_constant(column: Column) -> bool:
    """As a ratio. Over a narrow range, such as some calendar years, a log is only another straight line."""
    return bool(0 <= _WIDE_RANGE * column.values.min() <= column.values.max())


def _behaves_as_category(study: Study, name: str) -> bool:
    m = measurement_of(linearity.CHECK, study)
    return m is not None and any((row.name, row.shape) == (name, "levels") for row in m.curvature)


def _best_curve(study: Study, name: str) -> tuple[str, Change, Study] | None:
    """The best scorer among those that leave no curve. A cube extrapolates badly, so it is the last resort."""
    tried = [
        (shape, change, study.sample.variant(substituted(study.spec.formula, change)))
        for shape, change in _curves(study, name)
    ]
    tried.sort(key=lambda entry: (entry[0] == "cube", entry[0] != "cube" and -entry[2].validation.score.skill))
    straight = (each for each in tried if all(name not in f.columns for f in findings_of(linearity.CHECK, each[2])))
    return next(straight, tried[0] if tried else None)


def centred(study: Study, before: Formula) -> Candidate | None:
    """Where a new product or power leaves a predictor's own coefficient describing a zero that is far from any row.

    It is the same model, with the same predictions, whose coefficients can be read.
    """
    spec, limits = study.spec, dict[str, int]()
    for term in (term for term in spec.spans if term not in before.terms):
        for factor in term.factors:
            if len(term.factors) > 1 or factor.form == "power":
                limit = _FAR_IN_A_PRODUCT if len(term.factors) > 1 else _FAR_IN_A_POWER
                limits[factor.columns[0]] = min(limit, limits.get(factor.columns[0], limit))
    columns = [study.design.table.columns[name] for name in limits if name in spec.numeric_predictors]
    far = [c.name for c in columns if c.kind == "numeric" and abs(c.values.mean()) > limits[c.name] * c.values.std()]
    far = [name for name in far if all(f.form in ("plain", "power") for f in spec.codings if name in f.columns)]
    if not far or not spec.intercept:
        return None

    def moved(factor: Factor) -> Factor:
        if factor.columns[0] not in far:
            return factor
        return factor_of("center(x)" if factor.form == "plain" else f"I(center(x)**{factor.degree})", factor.columns[0])

    variant = study.variant(with_terms(spec.formula, [Term(tuple(map(moved, term.factors))) for term in spec.spans]))
    is_same_model = abs(variant.fit.deviance - study.fit.deviance) <= 1e-6 * study.fit.deviance
    return Candidate.of(variant, "centre", (), RemedyDetails(columns=far)) if is_same_model else None
