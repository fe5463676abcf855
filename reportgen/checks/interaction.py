"""Interactions: a search of the strongest predictors for two whose effects depend on each other.

A product of related predictors can stand in for a curve in one of them, so where either is found to be curved it must
hold beside their squares. Like a curve, it must also hold without a row that sways the fit.
"""

import itertools
from dataclasses import replace

import numpy as np

from reportgen.checks import linearity, needs
from reportgen.checks.base import Check, Judgement, NotApplicable, findings_of, remark
from reportgen.checks.support.curves import confirmed, share_taken, share_that_matters
from reportgen.checks.support.layers import fixed_rows, layer
from reportgen.model.bins import equal_bins
from reportgen.model.response import ALL_ROWS
from reportgen.model.spec.coding import numbers
from reportgen.model.spec.terms import Term
from reportgen.results import Chart, Finding, Layer, Panel
from reportgen.results.charts import Tone
from reportgen.results.facts import Product
from reportgen.results.measurements.residuals import CrossedTerms, Interaction
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

_MOST_CROSSED = 12
_SMALL_DESIGN = 20_000  # cells; a larger one has half as many predictors crossed
_RELATED = 0.3  # a correlation
_WIDEST_PRODUCT = 25
_ROWS_A_COLUMN = 3
_MOST_CONFIRMED = 3
_WORTH_CONFIRMING = 0.05
_TONES: tuple[Tone, ...] = ("main", "second", "third", "alert", "muted")
_POINTS_A_LINE = 5


def _pairs(study: Study) -> list[tuple[Term, Term]]:
    spec, fit = study.spec, study.fit
    main = [term for term in spec.spans if len(term.factors) == 1 and term.factors[0].power == 1]
    main.sort(key=lambda term: -np.linalg.norm(fit.coefficients[spec.spans[term]]))
    count = _MOST_CROSSED if study.sample.design.matrix.size <= _SMALL_DESIGN else _MOST_CROSSED // 2
    room = min(_WIDEST_PRODUCT, len(study.design) / _ROWS_A_COLUMN - fit.rank)
    crossed = [set(term.columns) for term in spec.spans if len(term.columns) > 1]
    return [
        (a, b)
        for a, b in itertools.combinations(sorted(main[:count], key=lambda term: spec.spans[term].start), 2)
        if set(a.columns).isdisjoint(b.columns)
        and len(spec.spans[a]) * len(spec.spans[b]) <= max(room, 1)
        and not any({*a.columns, *b.columns} <= columns for columns in crossed)
    ]


def _clearest(study: Study, pairs: list[tuple[Term, Term]]) -> list[tuple[Term, Term]]:
    """The few that are worth a test of their own. Products of one width are screened together."""
    fit, spans, x = study.fit, study.spec.spans, study.design.matrix.take(ALL_ROWS).T
    positions = [list(itertools.product(spans[a], spans[b])) for a, b in pairs]
    ordinary = np.zeros(len(pairs))
    for width in set(map(len, positions)):
        alike = [k for k, each in enumerate(positions) if len(each) == width]
        left, right = np.moveaxis(np.array([positions[k] for k in alike]), 2, 0)
        products = x[left] * x[right] * (1 if fit.root_weights is None else fit.root_weights)
        cross = fit.project(products.reshape(-1, len(fit.design)).T).T.reshape(len(alike), width, -1).swapaxes(1, 2)
        gains, dfs = fit.gain_from(products @ products.swapaxes(1, 2), cross, products @ fit.residuals)
        # Wilson and Hilferty's cube root ranks χ² of any df, without the underflow of a p-value.
        ratio, spread = (
            gains / np.maximum(dfs, 1) / (fit.dispersion * fit.excess_variance),
            2 / (9 * np.maximum(dfs, 1)),
        )
        ordinary[alike] = np.where(dfs > 0, (1 - spread - np.cbrt(ratio)) / np.sqrt(spread), np.inf)
    return [pairs[k] for k in np.argsort(ordinary, kind="stable")[:_MOST_CONFIRMED]]


def _products(study: Study, a: Term, b: Term) -> np.ndarray:
    column, spans = study.design.matrix.column, study.spec.spans
    return np.array([column(j) * column(k) for j in spans[a] for k in spans[b]]).T


def _squares_if_related(study: Study, a: Term, b: Term) -> np.ndarray | None:
    curved = {name for finding in findings_of(linearity.CHECK, study) for name in finding.columns}
    if curved.isdisjoint([*a.columns, *b.columns]):
        return None
    spec, sample = study.spec, study.design.matrix.take(fixed_rows(len(study.design)))
    correlations = np.corrcoef(sample[:, spec.spans[a]].T, sample[:, spec.spans[b]].T)
    if not (np.abs(correlations[: len(spec.spans[a]), len(spec.spans[a]) :]) >= _RELATED).any():
        return None
    numeric = [spec.spans[term][0] for term in (a, b) if term.columns[0] in spec.numeric_predictors]
    return np.array([study.design.matrix.column(j) ** 2 for j in numeric]).T if numeric else None


def _tested(study: Study, a: Term, b: Term) -> CrossedTerms | None:
    fit = study.fit
    gain, df = fit.gain_from_columns(fit.weighted(_products(study, a, b)))
    if (test := fit.test_added(gain, df)) is None:
        return None
    return CrossedTerms(
        name=Term(a.factors + b.factors).name,
        terms=[a.name, b.name],
        columns=[*a.columns, *b.columns],
        statistic=test.statistic,
        df=test.df,
        p=test.p,
        share=share_taken(fit, gain, df),
        adjusted_p=np.nan,
    )


def measure(study: Study) -> Interaction:
    fit, pairs = study.fit, _pairs(study)
    enough = share_that_matters(study.family.fixed_dispersion, fit.explained / fit.deviance, study.settings.thresholds)
    table = []
    for a, b in _clearest(study.sample, pairs):
        if (row := _tested(study, a, b)) is None:
            continue
        p, share = row.p, row.share
        if p * len(pairs) < _WORTH_CONFIRMING and share > enough / 2:
            p, share = confirmed(study, _products(study, a, b), p, share, _squares_if_related(study, a, b))
        table.append(replace(row, share=share, adjusted_p=min(p * len(pairs), 1)))
    if not table:
        raise NotApplicable("nothing-to-cross")
    return Interaction(
        pairs_tried=len(pairs),
        explained_to_unexplained=fit.explained / fit.deviance,
        fixed_dispersion=study.family.fixed_dispersion,
        alpha=study.settings.alpha,
        pairs=sorted(table, key=lambda row: (row.adjusted_p, -row.share)),
    )


def judge(m: Interaction, limits: Thresholds) -> Judgement:
    enough = share_that_matters(m.fixed_dispersion, m.explained_to_unexplained, limits)
    large = [row for row in m.pairs if row.share >= enough]
    if clear := [row for row in large if row.adjusted_p < limits.interaction_evidence]:
        yield Finding("interaction", "warning", clear[0].columns, Product(terms=clear[0].terms, share=clear[0].share))
    elif large:
        yield remark("inconclusive", terms=large[0].terms, share=large[0].share, position=m.pairs.index(large[0]))
    else:
        yield remark("slight" if m.pairs[0].adjusted_p < m.alpha else "additive")


def plot(study: Study, m: Interaction, findings: list[Finding]) -> dict[str, Chart]:
    """The mean residual along one predictor, for each level or third of the other."""
    if not findings:
        return {}
    first, *_, last = (study.design.table.columns[name] for name in findings[0].columns)
    along, apart = (last, first) if first.levels and not last.levels else (first, last)
    classes = apart.values if apart.levels else equal_bins(numbers(apart), 3)
    x = along.values + 1.0 if along.levels else numbers(along)
    lines: list[Layer] = []
    for code, tone in zip(
        np.argsort(-np.bincount(classes), kind="stable")[: len(np.unique(classes))], _TONES, strict=False
    ):
        rows = np.flatnonzero(classes == code)
        bins = np.unique(x[rows], return_inverse=True)[1] if along.levels else equal_bins(x[rows], _POINTS_A_LINE)
        means = (np.bincount(bins, values[rows]) / np.bincount(bins) for values in (x, study.fit.residuals))
        ends = rows[[apart.values[rows].argmin(), apart.values[rows].argmax()]]
        label = " – ".join(
            dict.fromkeys(apart.label(row) if apart.kind != "numeric" else f"{apart.values[row]:.4g}" for row in ends)
        )
        lines.append(layer("line", *means, tone=tone, legend=f"column:{label}", marked=True))
    layers = [layer("hline", y=[0], tone="muted"), *lines]
    panel = Panel("crossed", layers, {"column": along.name, "other": apart.name, "binned": bool(along.levels)})
    return {"crossed": Chart([replace(panel, x_scale="integer") if along.levels else panel])}


CHECK = Check(
    record=Interaction,
    access=Access.COEFFICIENTS,
    needs=(needs.several_predictors, needs.residuals),
    measure=measure,
    judge=judge,
    plot=plot,
    yields_to_rows=True,
)
