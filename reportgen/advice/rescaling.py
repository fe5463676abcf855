"""Candidates that put the target on another scale, and their scores back on its own."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.advice.candidate import Answers, Candidate
from reportgen.advice.reshaping import factor_of, is_far_from_constant, substituted
from reportgen.checks.support.powers import best_power
from reportgen.model.spec.terms import Factor, Term
from reportgen.model.validation.scores import Score
from reportgen.results.measurements.advice import RemedyDetails
from reportgen.study import Study

OF_THE_TARGET: Answers = (
    "heteroscedasticity", "non-normal", "nonlinearity", "interaction", "influential-rows", "outlier", "overfit",
)  # fmt: skip
_TEMPLATES = {"log": "log(x)", "log1p": "log1p(x)", "sqrt": "sqrt(x)", "reciprocal": "I(1 / x)"}
_FEWEST_VALUES = 5
_RECIPROCAL_POWER = -0.5  # Box and Cox's, from which the reciprocal is worth trying
_RESIDUAL_QUANTILES = (np.arange(50) + 0.5) / 50


def rescaled_targets(study: Study) -> Iterator[Candidate]:
    """Other families' targets already have the scale that their link gives them, and weights hold on one scale only."""
    target, formula, lowest = study.spec.target, study.spec.formula, study.design.y.min()
    if not study.family.normal_errors or target.factor.form != "plain" or target.event is not None or lowest < 0:
        return
    if target.weights:
        return
    log, sample, power = "log" if lowest > 0 else "log1p", study.sample, best_power(study.sample).box_cox_power
    for function in (log, "sqrt", *(["reciprocal"] if power is not None and power <= _RECIPROCAL_POWER else [])):
        factor = factor_of(_TEMPLATES[function], target.factor.name)
        variant, name = sample.variant(replace(formula, target=factor)), f"{function.removesuffix('1p')}_target"
        yield Candidate.of(variant, "rescale_target", OF_THE_TARGET, RemedyDetails(target=factor.name), name)
    if logs := {Term((Factor.of(name),)): [Term((factor_of("log(x)", name),))] for name in _spanning_powers(study)}:
        factor = factor_of(_TEMPLATES[log], target.factor.name)
        variant = sample.variant(replace(substituted(formula, logs), target=factor))
        details = RemedyDetails(target=factor.name, added=[term.name for [term] in logs.values()])
        yield Candidate.of(variant, "log_both", OF_THE_TARGET, details)


def _spanning_powers(study: Study) -> list[str]:
    """The predictors that enter once, as they are, and that are above zero and far from constant on a log scale."""
    uses = [name for term in study.spec.spans for name in term.columns]
    plain = [name for name in study.spec.numeric_predictors if Term((Factor.of(name),)) in study.spec.spans]
    columns = [study.design.table.columns[name] for name in plain if uses.count(name) == 1]
    return [
        column.name
        for column in columns
        if column.kind == "numeric"
        and column.values.min() > 0
        and is_far_from_constant(column)
        and len(np.unique(column.values[:1000])) >= _FEWEST_VALUES
    ]


def function_between(origin: Study, variant: Study) -> str | None:
    """The one that takes the origin's target to the variant's; None where they are on one scale."""
    own, theirs = origin.spec.target.factor, variant.spec.target.factor
    return None if own == theirs else next(f for f, text in _TEMPLATES.items() if factor_of(text, own.name) == theirs)


def score_as(origin: Study, variant: Study) -> Score:
    """A model on the same rows and folds, scored as the origin is: by its measure, on its target's scale."""
    if origin.spec.target == variant.spec.target:
        return variant.validation.score
    if (function := function_between(origin, variant)) is None:
        return origin.validation.scorer(variant.validation.out_of_fold)
    return variant.once("smeared", lambda: origin.validation.scorer(_smeared_out_of_fold(variant, function)))


def _smeared_out_of_fold(variant: Study, function: str) -> np.ndarray:
    folds, y, by_fold = variant.folds, variant.design.y, []
    for split, predicted in zip(folds.outer, variant.validation.predictions, strict=True):
        trained = folds.mask(split.train)
        by_fold.append(smeared(predicted[folds.mask(split.test)], (y - predicted)[trained], function, y[trained].min()))
    return variant.validation.scorer.gather(by_fold)


def smeared(predicted: np.ndarray, errors: np.ndarray, function: str, lowest: float) -> np.ndarray:
    """Predictions on the original scale, by Duan's (1983) smearing.

    For the inverse g of the function, that is the mean of g(prediction + e) over the training residuals e.
    """
    if function == "sqrt":
        return predicted**2 + 2 * predicted * errors.mean() + np.mean(errors**2)
    if function == "reciprocal":
        # Near zero the inverse has no mean, so nothing beyond the largest target seen is predicted.
        return np.mean(1 / np.maximum(predicted[:, None] + np.quantile(errors, _RESIDUAL_QUANTILES), lowest), axis=1)
    return np.exp(np.minimum(predicted, 300)) * np.exp(errors).mean() - (function == "log1p")
