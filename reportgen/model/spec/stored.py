"""A spec as an audit stores it, and back."""

import numpy as np

from reportgen.data.table import Column, Table
from reportgen.model.families import FAMILIES
from reportgen.model.spec.coding import CategoryCoding, Coding, NumericCoding, PolynomialCoding
from reportgen.model.spec.expressions import as_python
from reportgen.model.spec.formula import parse_formula
from reportgen.model.spec.layout import contrasts
from reportgen.model.spec.model_spec import ModelSpec
from reportgen.model.spec.target import Target
from reportgen.model.spec.terms import Factor
from reportgen.results import ModelSummary, Source
from reportgen.results.model import FactorSummary, PolynomialBasis, StoredSpec, TermSummary


def summarise_spec(spec: ModelSpec) -> ModelSummary:
    terms = [
        TermSummary(
            name=term.name,
            factors=[_described(factor, spec.codings[factor], every_level) for factor, every_level in coded],
            coefficients=[spec.names[j] for j in spec.spans[term]],
        )
        for term, coded in contrasts(spec.formula, spec.codings)
    ]
    polynomials = {
        factor.name: PolynomialBasis(shifts=list(coding.shifts), lengths=list(coding.lengths))
        for factor, coding in spec.codings.items()
        if isinstance(coding, PolynomialCoding)
    }
    means = {k: v for c in spec.codings.values() if isinstance(c, NumericCoding) for k, v in c.means.items()}
    return ModelSummary(
        family=spec.family.name,
        score=spec.family.score_name,
        effects=spec.family.effects,
        formula=spec.formula.spelling,
        target=_described(spec.target.factor),
        intercept=spec.intercept,
        predictors=spec.formula.predictors,
        terms=terms,
        event=spec.target.event,
        other_level=spec.target.other_level,
        exposure=spec.target.exposure,
        weights=spec.target.weights,
        spec=StoredSpec(
            kinds=spec.kinds,
            blanks_are_levels=spec.blanks_are_levels,
            polynomials=polynomials,
            means=means or None,
            names=spec.names,
            centre=spec.centre.tolist(),
            scale=spec.scale.tolist(),
        ),
    )


def _described(factor: Factor, coding: Coding | None = None, every_level: bool = False) -> FactorSummary:
    name, columns = factor.name, list(factor.columns)
    if isinstance(coding, CategoryCoding):
        levels = list(coding.levels)
        return FactorSummary(name=name, columns=columns, form="category", levels=levels, every_level=every_level)
    degree, raw = (factor.degree, factor.raw) if factor.form in ("poly", "power") else (None, None)
    expression = as_python(factor, coding.means if isinstance(coding, NumericCoding) else {})
    return FactorSummary(name=name, columns=columns, form=factor.form, expression=expression, degree=degree, raw=raw)


def restore_spec(model: ModelSummary, stored: StoredSpec) -> ModelSpec:
    """The formula is read again as a user's would be, so nothing in a stored file is ever run."""
    no_rows = np.empty(0)
    columns = {name: Column(name, kind, no_rows) for name, kind in stored.kinds.items()}
    formula = parse_formula(model.formula, Table(columns, no_rows, Source("", "")), [])
    position = {name: j for j, name in enumerate(stored.names)}
    codings, spans = {}, {}
    for term, summary in zip(formula.terms, model.terms, strict=True):
        spans[term] = range(position[summary.coefficients[0]], position[summary.coefficients[-1]] + 1)
        for factor, described in zip(term.factors, summary.factors, strict=True):
            codings[factor] = _coding(factor, described, stored)
    target = Target(
        formula.target, FAMILIES[model.family], model.event, model.other_level, model.exposure, model.weights
    )
    centre, scale = np.array(stored.centre), np.array(stored.scale)
    return ModelSpec(
        formula, target, codings, stored.kinds, stored.blanks_are_levels, stored.names, spans, centre, scale
    )


def _coding(factor: Factor, described: FactorSummary, stored: StoredSpec) -> Coding:
    if described.levels is not None:
        return CategoryCoding(factor, tuple(described.levels))
    if basis := stored.polynomials.get(factor.name):
        return PolynomialCoding(factor, tuple(basis.shifts), tuple(basis.lengths))
    return NumericCoding(factor, stored.means or {})
