"""Collinearity: generalised VIFs (Fox and Monette, 1992), condition indices (Belsley, Kuh and Welsch, 1980), aliases.

The VIFs by term are the textbook's. The judgement rests on VIFs by predictor, which no choice of origin, units or
reference level can change: see `reportgen.model.overlap`.
"""

import numpy as np
from scipy import linalg

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, remark
from reportgen.checks.support.layers import layer
from reportgen.model.overlap import Overlap, generalised_vifs
from reportgen.model.solvers.factorisation import triangle
from reportgen.results import Chart, Finding, Panel
from reportgen.results.facts import Aliases, Inflation
from reportgen.results.measurements.data import (
    AliasedColumn,
    CollinearGroup,
    Collinearity,
    ConditionIndex,
    PredictorInflation,
    TermInflation,
)
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

_DRAWN = 14
_INDICES_KEPT = 10
_MOSTLY = 0.5  # of a coefficient's variance


def measure(study: Study) -> Collinearity:
    overlap, by_term = study.overlap, _by_term(study)
    number, index, indices = _conditioning(study) if study.is_reported else (np.nan, np.nan, [])
    ranked = sorted(overlap.vif.items(), key=lambda item: -item[1])
    groups = [
        CollinearGroup(
            name=members[0],
            columns=members,
            size=len(members),
            correlation=overlap.typical_correlation(members),
            vif=max(overlap.vif.get(name, np.inf) for name in members),
        )
        for members in overlap.groups(study.settings.thresholds)
    ]
    return Collinearity(
        condition_number=number,
        condition_index=index,
        max_vif=max((row.vif for row in by_term if not np.isinf(row.vif)), default=np.nan),
        max_predictor_vif=max(overlap.vif.values(), default=np.nan),
        predictor_count=len(study.spec.formula.predictors),
        saturated=study.fit.saturated,
        vif=by_term,
        predictors=[PredictorInflation(name=name, vif=vif) for name, vif in ranked],
        groups=groups,
        aliased=[] if study.fit.saturated else _aliased(study),
        condition_indices=indices,
    )


def _aliased(study: Study) -> list[AliasedColumn]:
    spec, rows = study.spec, []
    for j, partners in study.factors.aliases.items():
        slopes = [k for k in partners if k >= spec.first_slope]
        columns = dict.fromkeys(name for k in (j, *slopes) for name in spec.term_at[k].columns)
        rows.append(AliasedColumn(name=spec.names[j], depends_on=[spec.names[k] for k in slopes], columns=[*columns]))
    return rows


def _by_term(study: Study) -> list[TermInflation]:
    """From the coefficients' covariance, as R's car::vif has it, so the fit's weights count."""
    spec, fit = study.spec, study.fit
    slopes = fit.kept[spec.first_slope :]
    if fit.saturated or not slopes.size:
        return []
    place = {int(j): position for position, j in enumerate(slopes)}
    positions = [[place[j] for j in span if j in place] for span in spec.spans.values()]
    rows = []
    for term, at, gvif in zip(
        spec.spans, positions, generalised_vifs(triangle(fit.whitener[slopes].T), positions), strict=True
    ):
        vif = gvif ** (1 / max(len(at), 1))
        rows.append(TermInflation(name=term.name, gvif=gvif, df=len(at), vif=vif, tolerance=1 / vif))
    return sorted(rows, key=lambda row: -row.vif)


def _conditioning(study: Study) -> tuple[float, float, list[ConditionIndex]]:
    """σ_max / σ_min of the raw columns; the same of the columns at unit length; and the latter's σ_max / σ_k."""
    spec, r = study.spec, study.factors.whole[:, :-1]
    if study.fit.rank < spec.width:
        return np.inf, np.inf, []
    raw = r * spec.scale + np.outer(r[:, 0], spec.centre)
    unit = raw / np.linalg.norm(raw, axis=0)
    # The inverse keeps the digits of the small singular values, which are the ones that matter.
    inverse = spec.unscale(study.factors.whitener)
    scaled = inverse * np.linalg.norm(raw, axis=0)[:, None]
    variances, axes = _leading(scaled, _INDICES_KEPT)
    indices = np.sqrt(variances * _leading(unit, 1)[0][0])
    shares = axes**2 * variances / np.einsum("ij,ij->i", scaled, scaled)[:, None]
    table = [
        ConditionIndex(
            name=str(spec.width - k),
            condition_index=index,
            columns=[spec.names[j] for j in np.argsort(-share)[:_INDICES_KEPT] if share[j] > _MOSTLY],
        )
        for k, (index, share) in enumerate(zip(indices, shares.T, strict=True))
    ]
    return np.sqrt(_leading(raw, 1)[0][0]) * np.sqrt(_leading(inverse, 1)[0][0]), indices[0], table


def _leading(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues of M M', with their vectors."""
    size = len(matrix)
    values, vectors = linalg.eigh(matrix @ matrix.T, subset_by_index=[max(size - count, 0), size - 1])
    return np.maximum(values[::-1], 0), vectors[:, ::-1]


def judge(m: Collinearity, limits: Thresholds) -> Judgement:
    if m.aliased:
        columns = list(dict.fromkeys(column for row in m.aliased for column in row.columns))
        aliases = Aliases(names=[row.name for row in m.aliased], depends_on=m.aliased[0].depends_on)
        yield Finding("aliased", "warning", columns, aliases)
    if m.groups:
        worst, columns = m.groups[0], [name for group in m.groups for name in group.columns]
        # The reader will look for the number in the table, so it is the table's where the members are plain terms.
        printed = max((row.vif for row in m.vif if row.name in worst.columns and row.df), default=0)
        vif = printed if printed >= limits.vif else worst.vif
        facts = Inflation(members=worst.columns, groups=len(m.groups), correlation=worst.correlation, vif=vif)
        if m.saturated:
            yield Finding("collinearity", "critical", columns, facts, "saturated")
        else:
            yield Finding("collinearity", "warning", columns, facts)
    elif m.predictor_count == 1:
        yield remark("lone")
    elif m.saturated:
        yield remark("saturated")
    elif m.max_vif >= limits.vif:
        yield remark("by-construction")
    else:
        yield remark("rest-low" if m.aliased else "low")
    if not m.groups and limits.condition_index < m.condition_index < np.inf:
        yield remark("condition-index")


def plot(study: Study, m: Collinearity, findings: list[Finding]) -> dict[str, Chart]:
    panels = [_correlations(study.overlap, m)]
    if len(m.vif) > 1:
        drawn = [row for row in m.vif if row.df][:_DRAWN]
        layers = [
            layer("bars", [min(row.vif, 1e15) for row in drawn], range(len(drawn))),
            layer("vline", [study.settings.thresholds.vif], tone="alert"),
        ]
        names = [row.name for row in drawn]
        panels.append(Panel("vif", layers, rows=names, x_scale="log" if drawn[0].vif > 100 else "linear"))
    drawable = [panel for panel in panels if panel]
    return {"collinearity": Chart(drawable, {"limit": _DRAWN, "total": len(study.spec.spans)})} if drawable else {}


def _correlations(overlap: Overlap, m: Collinearity) -> Panel | None:
    spec = overlap.factors.spec
    numeric = [name for name in spec.numeric_predictors if name in spec.own_columns]
    grouped = [name for group in m.groups for name in group.columns[: _DRAWN - 4]]
    ranked = dict.fromkeys([*grouped, *(row.name for row in m.predictors), *numeric])
    chosen = list(filter(set(numeric).__contains__, ranked))[:_DRAWN]
    names = [name for name in numeric if name in chosen]
    if len(names) < 2:
        return None
    unit = overlap.factors.unit_columns[:, [spec.own_columns[name][0] for name in names]]
    return Panel("correlation", [layer("heatmap", np.clip(unit.T @ unit, -1, 1).round(3).ravel())], rows=names)


CHECK = Check(
    record=Collinearity, access=Access.COEFFICIENTS, needs=(needs.a_solution,), measure=measure, judge=judge, plot=plot
)
