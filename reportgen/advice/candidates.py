"""The changes to the model that the findings call for, each refitted on the same rows and folds."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from reportgen.checks import linearity
from reportgen.checks.battery import assess
from reportgen.model.expressions import read_factor
from reportgen.model.scores import Score
from reportgen.model.study import Study
from reportgen.model.terms import Factor, Formula, Term
from reportgen.results import Finding

_MOST_CURVES = 4
_MOST_STEPWISE_DROPS = 12
# After dropping, predictors should sit well under the limit and not just scrape by.
_COMFORTABLE_SHARE_OF_VIF = 0.8


@dataclass(frozen=True)
class Candidate:
    name: str
    kind: str
    answers: tuple[str, ...]  # the finding codes that it is meant for
    score: Score  # on the scale of the user's target
    coefficients: int
    study: Study | None = None  # None for a model that is not a formula
    params: dict[str, Any] = field(default_factory=dict)


def _refitted(name: str, kind: str, answers: tuple[str, ...], study: Study, **params: Any) -> Candidate:
    return Candidate(name, kind, answers, study.score, len(study.fit.columns), study, params)


def called_for(study: Study, findings: dict[str, Finding], aliased: set[str]) -> Iterator[Candidate]:
    """`findings` holds the warnings by code, and `aliased` the names of the aliased coefficients."""
    sample = study.sample
    if leak := findings.get("leakage"):
        yield from _dropping(sample, "drop_leak", ("leakage", "perfect-fit", "separation"), leak.columns)
        return  # nothing else can be judged while the answer is among the predictors
    if "aliased" in findings:
        design = study.design
        idle = [name for name, at in design.own_columns.items() if aliased.issuperset(design.names[j] for j in at)]
        yield from _dropping(sample, "drop_aliased", ("aliased",), idle)
    if "collinearity" in findings:
        yield from _untangled(sample)
    if (curved := findings.get("nonlinearity")) and curved.columns:
        yield from _straightened(study, curved.columns[:_MOST_CURVES])
    if findings.keys() & {"heteroscedasticity", "non-normal", "nonlinearity"}:
        yield from _rescaled_targets(study)
    if study.exploration.possible:
        yield from _subset(study, findings)


def _dropping(sample: Study, kind: str, answers: tuple[str, ...], columns: list[str]) -> Iterator[Candidate]:
    formula = sample.design.formula.without(set(columns))
    if formula.terms and formula != sample.design.formula:
        yield _refitted(kind, kind, answers, sample.variant(formula), columns=columns)


def _untangled(sample: Study) -> Iterator[Candidate]:
    """Who stays is decided by the predictors alone, so the target has no say and the scores stay honest."""
    overlap, limits, answers = sample.overlap, sample.settings.thresholds, ("collinearity", "overfit", "too-few-rows")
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


def _factor(template: str, column: str) -> Factor:
    return read_factor(template, {"x": column})


def _reshapings(study: Study, name: str) -> Iterator[tuple[str, dict[Term, list[Term]]]]:
    """Each way to bend one predictor, as what to put in place of its own term."""
    column, plain = study.design.table.columns[name], Term((Factor.of(name),))
    if plain not in study.design.spans:
        own = [term for term in study.design.spans if term.columns == (name,)]
        if len(own) == 1 and own[0].factors[0].form == "log":
            yield "log_square", {own[0]: [own[0], Term((_factor("I(log(x)**2)", name),))]}
        return
    square, cube = (Term((_factor(f"I(x**{power})", name),)) for power in (2, 3))
    if square not in study.design.spans:
        yield "square", {plain: [plain, square]}
        alone = sum(name in term.columns for term in study.design.spans) == 1
        if alone and column.kind == "numeric" and (lowest := column.values.min()) >= 0:
            yield "log", {plain: [Term((_factor("log(x)" if lowest > 0 else "log1p(x)", name),))]}
            yield "sqrt", {plain: [Term((_factor("sqrt(x)", name),))]}
    if cube not in study.design.spans:
        yield "cube", {plain: [plain, square, cube]}


def _substituted(formula: Formula, changes: dict[Term, list[Term]]) -> Formula:
    return replace(formula, terms=tuple(dict.fromkeys(new for old in formula.terms for new in changes.get(old, [old]))))


def _straightened(study: Study, names: list[str]) -> Iterator[Candidate]:
    sample, answers = (
        study.sample,
        ("nonlinearity", "heteroscedasticity", "non-normal", "miscalibration", "influential-rows"),
    )
    chosen: list[tuple[Candidate, dict[Term, list[Term]]]] = []
    for name in names:
        tried: list[tuple[bool, float, Candidate, dict[Term, list[Term]]]] = []
        for shape, change in _reshapings(study, name):
            if shape == "cube" and any(straight for straight, *_ in tried):
                break
            variant = sample.variant(_substituted(sample.design.formula, change))
            straight = all(name not in finding.columns for finding in assess(linearity, variant, charts=False).findings)
            terms = [term.name for term in next(iter(change.values())) if term not in sample.design.spans]
            candidate = _refitted(
                f"{shape}:{name}",
                "reshape",
                answers,
                variant,
                added=terms,
                replaced=shape in ("log", "sqrt"),
                column=name,
            )
            # A cube has to do more than score a little better, since it extrapolates badly.
            tried.append((straight, variant.score.skill - (shape == "cube"), candidate, change))
        if tried:
            chosen.append(max(tried, key=lambda entry: entry[:2])[2:])
    yield from (candidate for candidate, _ in chosen)
    if len(chosen) > 1:
        formula = _substituted(sample.design.formula, {old: new for _, change in chosen for old, new in change.items()})
        added = [term for candidate, _ in chosen for term in candidate.params["added"]]
        yield _refitted("reshape_all", "reshape_all", answers, sample.variant(formula), added=added)


def _rescaled_targets(study: Study) -> Iterator[Candidate]:
    """Scored back on the original scale with Duan's (1983) smearing, from each fold's training rows."""
    sample, target = study.sample, study.design.formula.target
    lowest = study.design.y.min()
    if study.design.logistic or target.form != "plain" or lowest < 0 or study.design.table.columns[target.name].levels:
        return
    for function in ("log" if lowest > 0 else "log1p", "sqrt"):
        y = getattr(np, function)(sample.design.y)
        variant = sample.variant(replace(sample.design.formula, target=_factor(f"{function}(x)", target.name)), y)
        by_fold = []
        for split, rows, predicted in zip(
            sample.folds.outer, sample.scorer.test_rows, variant.fold_predictions, strict=True
        ):
            errors = (y - predicted)[sample.folds.mask(split.train)]
            if function == "sqrt":
                by_fold.append(predicted[rows] ** 2 + 2 * predicted[rows] * errors.mean() + np.mean(errors**2))
            else:
                by_fold.append(np.exp(np.minimum(predicted[rows], 300)) * np.exp(errors).mean() - (function == "log1p"))
        name, answers = (
            f"{function.removesuffix('1p')}_target",
            ("heteroscedasticity", "non-normal", "nonlinearity", "influential-rows"),
        )
        candidate = _refitted(name, "rescale_target", answers, variant, target=variant.design.formula.target.name)
        yield replace(candidate, score=sample.scorer(sample.scorer.gather(by_fold)))


def _subset(study: Study, findings: dict[str, Finding]) -> Iterator[Candidate]:
    sample, forward = study.sample, study.exploration.tuned["forward"]
    terms = list(sample.design.spans)
    kept = tuple(terms[term] for term in sorted(forward.final.order[: forward.best]))
    wanted = findings.keys() & {"overfit", "too-few-rows"} or forward.nested.skill > sample.score.skill + 0.01
    if wanted and 0 < len(kept) < len(terms):
        variant = sample.variant(replace(sample.design.formula, terms=kept))
        answers = ("overfit", "too-few-rows", "collinearity", "miscalibration", "perfect-fit", "separation")
        # The subset was chosen with the target, so only its nested score is honest.
        yield replace(
            _refitted("subset", "subset", answers, variant, columns=[t.name for t in kept]), score=forward.nested
        )
