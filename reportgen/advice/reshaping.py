"""Candidates that change the model's shape: curves, an interaction, or the scale of the target."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.advice.candidate import Answers, Candidate
from reportgen.checks import linearity
from reportgen.checks.base import findings_of
from reportgen.model.spec.expressions import read_factor
from reportgen.model.spec.terms import Factor, Formula, Term
from reportgen.results.measurements.advice import RemedyDetails
from reportgen.study import Study

Change = dict[Term, list[Term]]  # what to put in place of some terms

_OF_PREDICTORS: Answers = (
    "nonlinearity", "heteroscedasticity", "overdispersion", "non-normal", "miscalibration", "influential-rows",
)  # fmt: skip
_OF_THE_TARGET: Answers = ("heteroscedasticity", "non-normal", "nonlinearity", "influential-rows")
_MOST_CURVES = 4
_MOST_CROSSED = 5
_WIDEST_CROSSED = 5


def _factor(template: str, column: str) -> Factor:
    return read_factor(template, {"x": column})


def _substituted(formula: Formula, change: Change) -> Formula:
    return replace(formula, terms=tuple(dict.fromkeys(new for old in formula.terms for new in change.get(old, [old]))))


def _new_terms(variant: Study, study: Study) -> list[str]:
    return [term.name for term in variant.spec.spans if term not in study.spec.spans]


def reshaped(study: Study, curved: list[str]) -> Iterator[Candidate]:
    """The best curve for each of the `curved` predictors, the best interaction, and all of them together."""
    sample, changes, together = study.sample, Change(), study.sample
    for name in curved[:_MOST_CURVES]:
        if best := _best_curve(study, name):
            shape, change, together = best
            changes |= change
            details = RemedyDetails(added=_new_terms(together, study), replaced=shape in ("log", "sqrt"), column=name)
            yield Candidate.of(together, "reshape", _OF_PREDICTORS, details, f"{shape}:{name}")
    if crossed := _with_interaction(sample):
        details = RemedyDetails(added=_new_terms(crossed, study), replaced=False)
        yield Candidate.of(crossed, "reshape", _OF_PREDICTORS, details, "interaction")
    if len(changes) > 1:
        together = sample.variant(_substituted(sample.spec.formula, changes))
    crossed = _with_interaction(together) if changes else None
    if crossed or len(changes) > 1:
        together = crossed or together
        details = RemedyDetails(added=_new_terms(together, study), crossed=bool(crossed))
        yield Candidate.of(together, "reshape_all", _OF_PREDICTORS, details)


def with_intercept(study: Study) -> Iterator[Candidate]:
    if not study.spec.intercept and len(study.centred.kept) > study.fit.rank:
        variant = study.sample.variant(replace(study.spec.formula, intercept=True))
        yield Candidate.of(variant, "intercept", (*_OF_PREDICTORS, "overfit"), RemedyDetails())


def _curves(study: Study, name: str) -> Iterator[tuple[str, Change]]:
    """Each way to bend one predictor."""
    spans, column, plain = study.spec.spans, study.design.table.columns[name], Term((Factor.of(name),))
    uses = [term for term in spans if name in term.columns]
    if plain not in spans:
        if len(uses) == 1 and uses[0].factors[0].form == "log":
            yield "log_square", {uses[0]: [uses[0], Term((_factor("I(log(x)**2)", name),))]}
        return
    square, cube = (Term((_factor(f"I(x**{power})", name),)) for power in (2, 3))
    if square not in spans:
        yield "square", {plain: [plain, square]}
    if len(uses) == 1 and column.kind == "numeric" and (lowest := column.values.min()) >= 0:
        yield "log", {plain: [Term((_factor("log(x)" if lowest > 0 else "log1p(x)", name),))]}
        yield "sqrt", {plain: [Term((_factor("sqrt(x)", name),))]}
    if cube not in spans:
        yield "cube", {plain: [plain, square, cube]}


def _best_curve(study: Study, name: str) -> tuple[str, Change, Study] | None:
    """The best scorer among those that leave no curve. A cube extrapolates badly, so it is the last resort."""
    tried: list[tuple[tuple[bool, bool, float], tuple[str, Change, Study]]] = []
    for shape, change in _curves(study, name):
        if shape == "cube" and any(straight for (straight, _, _), _ in tried):
            break
        variant = study.sample.variant(_substituted(study.spec.formula, change))
        straight = all(name not in finding.columns for finding in findings_of(linearity.CHECK, variant))
        tried.append(((straight, shape != "cube", variant.validation.score.skill), (shape, change, variant)))
    return max(tried, key=lambda entry: entry[0])[1] if tried else None


def _with_interaction(study: Study) -> Study | None:
    """The model with the one product of two strong predictors that helps most, if any clearly does."""
    spec, fit, limits = study.spec, study.fit, study.settings.thresholds
    main = [
        t
        for t, s in spec.spans.items()
        if len(t.factors) == 1 and len(s) <= _WIDEST_CROSSED and t.factors[0].form != "power"
    ]
    main.sort(key=lambda term: -np.abs(fit.coefficients[spec.spans[term]]).max())
    pairs = [(a, b) for a, b in itertools.combinations(main[:_MOST_CROSSED], 2) if a.columns != b.columns]
    best, largest = (
        None,
        (limits.curve_share_logistic if spec.family.fixed_dispersion else limits.curve_share) * fit.deviance,
    )
    column = study.design.matrix.column
    for a, b in pairs:
        products = np.array([column(j) * column(k) for j in spec.spans[a] for k in spec.spans[b]])
        gain, df = fit.gain_from_columns(fit.weighted(products.T))
        if (test := fit.test_added(gain, df)) and test.p * len(pairs) < limits.evidence and gain > largest:
            best, largest = Term(a.factors + b.factors), gain
    return study.variant(replace(spec.formula, terms=(*spec.formula.terms, best))) if best else None


def rescaled_targets(study: Study) -> Iterator[Candidate]:
    """Other families' targets already have the scale that their link gives them."""
    sample, target, lowest = study.sample, study.spec.target, study.design.y.min()
    if not study.family.normal_errors or target.factor.form != "plain" or target.event is not None or lowest < 0:
        return
    for function in ("log" if lowest > 0 else "log1p", "sqrt"):
        factor = _factor(f"{function}(x)", target.factor.name)
        variant = sample.variant(replace(sample.spec.formula, target=factor))
        name = f"{function.removesuffix('1p')}_target"
        candidate = Candidate.of(variant, "rescale_target", _OF_THE_TARGET, RemedyDetails(target=factor.name), name)
        yield replace(candidate, score=sample.validation.scorer(_smeared(variant, function)))


def _smeared(variant: Study, function: str) -> np.ndarray:
    """Out-of-fold predictions on the original scale, by Duan's (1983) smearing over each fold's training rows.

    For the inverse g of the function, that is the mean of g(prediction + e) over the training residuals e.
    """
    folds, by_fold = variant.folds, []
    for split, predicted in zip(folds.outer, variant.validation.predictions, strict=True):
        errors, held_out = (variant.design.y - predicted)[folds.mask(split.train)], predicted[folds.mask(split.test)]
        if function == "sqrt":
            by_fold.append(held_out**2 + 2 * held_out * errors.mean() + np.mean(errors**2))
        else:
            by_fold.append(np.exp(np.minimum(held_out, 300)) * np.exp(errors).mean() - (function == "log1p"))
    return variant.validation.scorer.gather(by_fold)
