"""Candidates with fewer terms."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.advice.candidate import Answers, Candidate
from reportgen.checks import leakage
from reportgen.checks.base import findings_of
from reportgen.results.measurements.advice import RemedyDetails, RemedyKind
from reportgen.study import Study

_OF_TOO_MANY_TERMS: Answers = ("overfit", "too-few-rows", "perfect-fit", "separation", "miscalibration")
_MOST_LEAKS = 6
_MOST_STEPWISE_DROPS = 12
# After dropping, predictors should sit well under the limit and not just scrape by.
_COMFORTABLE_SHARE_OF_VIF = 0.8
_TEMPTING_GAIN = 0.01  # in skill; under this a subset is not worth checking


def _dropping(sample: Study, kind: RemedyKind, answers: Answers, columns: list[str]) -> Iterator[Candidate]:
    formula = sample.spec.formula.without(set(columns))
    if formula.terms and formula != sample.spec.formula:
        variant = sample.variant(formula)
        if variant.fit.rank > variant.spec.first_slope:
            yield Candidate.of(variant, kind, answers, RemedyDetails(columns=columns))


def without_leaks(sample: Study, columns: list[str]) -> Iterator[Candidate]:
    """One leak often hides another, as a tax hides the subtotal."""
    for _ in range(_MOST_LEAKS):
        formula = sample.spec.formula.without(set(columns))
        found = findings_of(leakage.CHECK, sample.variant(formula)) if formula.terms else []
        if not found or not formula.without(set(found[0].columns)).terms:
            break
        columns = columns + found[0].columns
    return _dropping(sample, "drop_leak", ("leakage", "perfect-fit", "separation", "aliased", "collinearity"), columns)


def without_aliases(study: Study) -> Iterator[Candidate]:
    idle = [name for name, at in study.spec.own_columns.items() if study.factors.aliases.keys() >= set(at)]
    return _dropping(study.sample, "drop_aliased", ("aliased",), idle)


def untangled(sample: Study) -> Iterator[Candidate]:
    """Who stays is decided by the predictors alone, so the target has no say and the scores stay honest."""
    overlap, limits = sample.overlap, sample.settings.thresholds
    answers: Answers = ("collinearity", *_OF_TOO_MANY_TERMS)
    surplus = []
    for members in overlap.groups(limits):
        # The most central member stands for its group best; of equals, the first.
        central = members[int(np.round(np.sum(overlap.correlations(members) ** 2, axis=0), 9).argmax())]
        surplus += [name for name in members if name != central]
    yield from _dropping(sample, "one_per_group", answers, surplus)

    if 1 < len(surplus) <= _MOST_STEPWISE_DROPS:
        columns, vifs = dict(overlap.columns), overlap.vif
        while vifs and max(vifs.values()) >= _COMFORTABLE_SHARE_OF_VIF * limits.vif:
            del columns[max(vifs, key=vifs.__getitem__)]
            vifs = overlap.vifs(columns)
        fewest = [name for name in overlap.columns if name not in columns]
        if len(fewest) < len(surplus):
            yield from _dropping(sample, "drop_fewest", answers, fewest)


def selected_subset(study: Study, called_for: bool) -> Iterator[Candidate]:
    sample, forward = study.sample, study.exploration.tuned["forward"]
    terms = list(sample.spec.spans)
    kept = tuple(terms[term] for term in sorted(forward.final.order[: forward.best]))
    if (called_for or forward.nested.skill > sample.validation.score.skill + _TEMPTING_GAIN) and 0 < len(kept) < len(
        terms
    ):
        # Selection is always scored with an intercept.
        variant = sample.variant(replace(sample.spec.formula, terms=kept, intercept=True))
        candidate = Candidate.of(
            variant,
            "subset",
            (*_OF_TOO_MANY_TERMS, "collinearity", "aliased"),
            RemedyDetails(columns=[t.name for t in kept]),
        )
        yield replace(candidate, nested_score=forward.nested)
