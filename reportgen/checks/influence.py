"""Influence: leverage, studentised residuals, Cook's (1977) distance and DFBETAS (Belsley, Kuh and Welsch, 1980).

A row is influential when it moves a coefficient and also disagrees with the others: far-out rows that agree with the
rest are common with skewed predictors, and only sharpen the fit. Nor is a row to blame for lying on a curve that the
others show too, or where all errors are large. But a row that alone fixes a slope has nothing to agree with.

Rows that hide one another, and outliers that move nothing, are found by `support.strays`.
"""

import numpy as np

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, remark
from reportgen.checks.support.curves import curve_through, lead_columns
from reportgen.checks.support.deletion import Deletion, deletion_from
from reportgen.checks.support.layers import layer, marked, points, shown_rows
from reportgen.checks.support.spread import local_spread
from reportgen.checks.support.strays import stray_rows
from reportgen.model.solvers.covariance import infer
from reportgen.results import Chart, Finding, Panel
from reportgen.results.facts import InfluentialRows, NamedRows, Outliers
from reportgen.results.measurements.residuals import Excuse, Influence, InfluentialRow, PivotalRow, StrayRow, Strays
from reportgen.results.record import RowName
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

_CANDIDATES = 1000
_ALWAYS_LISTED = 10
_MOST_LISTED = 100
_STRAYS_LISTED = 20
_MOST_PIVOTAL = 3
_CURVES_TRIED = 3
_MOST_ROWS_ON_A_CURVE = 20


def measure(study: Study) -> Influence:
    spec, fit, limits, deletion = study.spec, study.fit, study.settings.thresholds, deletion_from(study.fit)
    # No coefficient moves further than DFFITS allows, so only the rows that lead by it need their DFBETAS.
    rows = _leading(np.abs(deletion.studentised) * np.sqrt(fit.leverage / deletion.slack))
    rows = rows[np.argsort(-fit.cooks_distance[rows], kind="stable")]
    dfbetas, surprise = deletion.moves(rows)

    largest = np.abs(dfbetas).max(axis=1)
    moving, moved = largest >= limits.dfbetas, deletion.slopes[np.abs(dfbetas).argmax(axis=1)]
    listed = np.flatnonzero((moving | (np.arange(len(rows)) < _ALWAYS_LISTED)) & ~fit.pinned[rows])[:_MOST_LISTED]
    chances = _chances_of_moving(deletion, limits) if moving.any() else np.zeros(1)

    def allowing_for_search(p: float) -> float:
        """How many rows chance alone would make both move a coefficient and be this far out of line."""
        return float(np.clip(np.minimum(chances, p).sum(), p, 1))

    # With few rows the test has little power, so its level is eased.
    level = limits.outlier_evidence * max(limits.many_rows / len(study.design), 1) ** 0.5
    suspects = [k for k in listed if moving[k] and allowing_for_search(surprise[k]) < level]
    excuses: dict[int, Excuse] = {}
    if suspects and study.family.normal_errors:
        if (spread := local_spread(study)) is not None:
            evened = deletion.chance_of(rows, deletion.studentised[rows] / np.maximum(spread[rows], 1))
            excuses |= {k: "spread" for k in suspects if allowing_for_search(evened[k]) >= level}
        on_curve = _on_a_curve(study, rows[suspects], moved[suspects])
        excuses |= {k: "curve" for k, lies in zip(suspects, on_curve, strict=True) if lies}

    deleted = deletion.deleted_residuals
    furthest = np.atleast_1d(np.abs(deleted).argmax())
    table = [
        InfluentialRow(
            name=study.structure.label(row),
            row=study.design.table.row_numbers[row],
            leverage=fit.leverage[row],
            studentized=deleted[row],
            cooks_distance=fit.cooks_distance[row],
            dfbetas=dfbetas[k, np.abs(dfbetas[k]).argmax()],
            coefficient=spec.names[moved[k]],
            columns=list(term.columns) if (term := spec.term_at.get(int(moved[k]))) else [],
            p=surprise[k],
            adjusted_p=allowing_for_search(surprise[k]) if moving[k] else np.nan,
            explained_by=excuses.get(k),
        )
        for k, row in zip(listed, rows[listed], strict=True)
    ]
    return Influence(
        **vars(_strays(study, deletion)),
        pivotal=_pivotal(study, deletion),
        max_cooks_distance=fit.cooks_distance.max(),
        max_leverage=fit.leverage.max(),
        max_abs_studentized=np.abs(deleted).max(),
        max_abs_dfbetas=largest.max(),
        pinned=int(fit.pinned.sum()),
        pinned_rows=[study.structure.label(row) for row in np.flatnonzero(fit.pinned)[:_ALWAYS_LISTED]],
        outlier_level=level,
        outlier_p=min(deletion.chance_of(furthest, deleted[furthest])[0] * len(deleted), 1),
        outlier_share=fit.residuals[furthest[0]] ** 2 / (fit.residuals @ fit.residuals),
        outlier_row=study.structure.label(furthest[0]),
        alpha=study.settings.alpha if study.family.normal_errors else None,
        widened=fit.excess_variance > 1,
        rows=table,
    )


def _strays(study: Study, deletion: Deletion) -> Strays:
    if (strays := stray_rows(study)) is None:
        return Strays()
    fit, rest, numbers = study.fit, strays.rest.fit, study.design.table.row_numbers
    # As DFBETAS is: in the standard errors of the whole design, with the noise of the rest.
    noise = max(rest.dispersion * rest.excess_variance, 1e-12 * fit.dispersion)
    moves = np.abs(fit.estimates - rest.estimates)[deletion.slopes] / deletion.unit_errors / np.sqrt(noise)
    moved, expected = int(deletion.slopes[moves.argmax()]), study.family.link.mean(strays.predictor)
    return Strays(
        stray_rows=numbers[strays.rows].tolist(),
        stray_share=1 - rest.deviance / fit.deviance,
        stray_dfbetas=moves.max(),
        stray_coefficient=study.spec.names[moved],
        stray_columns=list(term.columns) if (term := study.spec.term_at.get(moved)) else [],
        strays=[
            StrayRow(
                name=study.structure.label(row),
                row=numbers[row],
                observed=study.design.y[row],
                expected=expected[k],
                distance=strays.distances[k],
            )
            for k, row in enumerate(strays.rows[:_STRAYS_LISTED])
        ],
    )


def _pivotal(study: Study, deletion: Deletion) -> list[PivotalRow]:
    """A category's or a 0/1 column's only row is meant to have a coefficient to itself, unless that is all there is."""
    fit, spec, limits = study.fit, study.spec, study.settings.thresholds
    rows = np.flatnonzero(fit.leverage > 1 - 1 / limits.pivotal_error_ratio**2)
    at = [k for k, j in enumerate(deletion.slopes) if len(deletion.slopes) == 1 or not _is_indicator(study, j)]
    if not (rows.size and at) or fit.diverging.any():
        return []
    ratios, table = np.sqrt(1 + deletion.reach(rows)[:, at] ** 2), []
    for k in np.argsort(-ratios.max(axis=1))[:_MOST_PIVOTAL]:
        j, ratio = int(deletion.slopes[at[ratios[k].argmax()]]), ratios[k].max()
        if ratio >= limits.pivotal_error_ratio and j in spec.term_at and _slope_in(study, j):
            table.append(
                PivotalRow(
                    name=study.structure.label(rows[k]),
                    row=study.design.table.row_numbers[rows[k]],
                    coefficient=spec.names[j],
                    columns=list(spec.term_at[j].columns),
                    error_ratio=np.inf if fit.pinned[rows[k]] else ratio,
                    confirmed=_slope_in(study.without(rows[[k]]), j, limits.borderline_factor) == _slope_in(study, j),
                )
            )
    return table


def _is_indicator(study: Study, j: int) -> bool:
    spec = study.spec
    is_level = j in spec.term_at and not set(spec.term_at[j].columns).isdisjoint(spec.categories)
    return is_level or bool(np.isclose(spec.scale[j] ** 2, spec.centre[j] * (1 - spec.centre[j]), atol=0))


def _slope_in(study: Study, j: int, easing: float = 1) -> int:
    """The sign of a coefficient where its classic test is significant, and otherwise 0."""
    p = infer(study.fit, "classic", study.structure).p[j]
    return int(np.sign(study.fit.estimates[j])) if p < easing * study.settings.alpha else 0


def _leading(values: np.ndarray) -> np.ndarray:
    return np.argpartition(-values, min(_CANDIDATES, len(values)) - 1)[:_CANDIDATES]


def _chances_of_moving(deletion: Deletion, limits: Thresholds) -> np.ndarray:
    """For the rows best placed to do so, the chance of moving a coefficient by the limit when the model is right."""
    fit = deletion.fit
    rows = _leading(np.where(fit.pinned, 0, fit.leverage / fit.family.weights(fit.linear_predictor).clip(1e-300)))
    rows = rows[~fit.pinned[rows]]
    reach = np.abs(deletion.reach(rows)).max(axis=1) * deletion.understatement
    return deletion.chance_of(rows, limits.dfbetas / np.maximum(reach, 1e-12))


def _on_a_curve(study: Study, rows: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """Marks the rows whose pull is on a predictor that the other rows show to be curved, and the same way."""
    design, fit, enough = study.design, study.fit, study.settings.thresholds.curve_part_of_residual
    on_curve = np.zeros(len(rows), dtype=bool)
    numeric = set(lead_columns(study).values())
    if len(rows) > _MOST_ROWS_ON_A_CURVE:
        return on_curve
    residuals = fit.weighted(design.y - fit.means(fit.refit(~np.isin(np.arange(len(design)), rows))))
    for column in [j for j in dict.fromkeys(moved.tolist()) if j in numeric][:_CURVES_TRIED]:
        if (curve := curve_through(study, design.matrix.column(column), rows, residuals)) is not None:
            on_curve |= (moved == column) & (curve[rows] / residuals[rows] >= enough)
    return on_curve


def judge(m: Influence, limits: Thresholds) -> Judgement:
    swaying = _alone(m) or _together(m, limits) or _one_by_one(m, limits)
    told = _rows_warned_of(swaying)
    outlier = _outlier(m, limits) if set(m.stray_rows) - told else None
    # A note that a row is in line with the rest must not stand beside a finding that it isn't.
    yield from filter(None, (swaying if told or not outlier else None, outlier))
    if not (swaying or outlier):
        yield remark("none")
        stands_out = (m.outlier_p or 0) < (m.alpha or 0) and (m.outlier_share or 0) >= limits.outlier_share
        yield remark("inconclusive" if stands_out else "no-cluster")
    if m.widened:
        yield remark("widened")
    if m.pinned and not m.pivotal:
        yield remark("pinned")


def _rows_warned_of(finding: Finding | None) -> set[RowName]:
    warns = finding is not None and finding.reaches("warning")
    return set(finding.params.rows) if warns and finding and isinstance(finding.params, NamedRows) else set()


def _alone(m: Influence) -> Finding | None:
    if not (rows := [row for row in m.pivotal if not row.confirmed and row.row not in m.stray_rows]):
        return None
    facts = InfluentialRows(labels=[rows[0].name], rows=[rows[0].row], coefficient=rows[0].coefficient, dfbetas=np.nan)
    return Finding("influential-rows", "critical", rows[0].columns, facts, "alone")


def _together(m: Influence, limits: Thresholds) -> Finding | None:
    count = len(m.stray_rows)
    if not count or m.stray_coefficient is None or (m.stray_dfbetas or 0) < limits.dfbetas:
        return None
    facts = InfluentialRows(
        labels=[row.name for row in m.strays],
        rows=m.stray_rows,
        coefficient=m.stray_coefficient,
        dfbetas=m.stray_dfbetas or 0,
    )
    singly = _one_by_one(m, limits)
    if _rows_warned_of(singly) >= set(m.stray_rows):
        return singly
    return Finding("influential-rows", "warning", m.stray_columns or [], facts, "together" if count > 1 else "default")


def _one_by_one(m: Influence, limits: Thresholds) -> Finding | None:
    movers = sorted((row for row in m.rows if abs(row.dfbetas) >= limits.dfbetas), key=lambda row: -abs(row.dfbetas))
    outlying = [row for row in movers if row.adjusted_p < m.outlier_level]
    influential = [row for row in outlying if not row.explained_by]
    if not (rows := influential or outlying or movers):
        return None
    facts = InfluentialRows(
        labels=[row.name for row in rows],
        rows=[row.row for row in rows],
        coefficient=rows[0].coefficient,
        dfbetas=abs(rows[0].dfbetas),
    )
    columns = list(dict.fromkeys(name for row in rows for name in row.columns))
    variant = "default" if influential else rows[0].explained_by or "agreeing"
    return Finding("influential-rows", "warning" if influential else "info", columns, facts, variant)


def _outlier(m: Influence, limits: Thresholds) -> Finding:
    first = m.strays[0]
    facts = Outliers(
        labels=[row.name for row in m.strays],
        rows=m.stray_rows,
        distance=abs(first.distance),
        observed=first.observed,
        expected=first.expected,
    )
    weighs = (m.stray_share or 0) >= limits.outlier_share
    gross = facts.distance >= (limits.least_outlier_sds if weighs else limits.outlier_sds)
    return Finding("outlier", "warning" if gross else "info", [], facts, "default" if gross else "mild")


def plot(study: Study, m: Influence, findings: list[Finding]) -> dict[str, Chart]:
    fit, table = study.fit, study.design.table
    shown = np.union1d(shown_rows(study), table.positions_of([row.row for row in m.rows]))
    shown = shown[~fit.pinned[shown]]
    told = [finding.params for finding in findings if isinstance(finding.params, NamedRows)]
    labels = [label for facts in told for label in facts.labels]
    named = table.positions_of([row for facts in told for row in facts.rows[: len(facts.labels)]])
    leverage = [
        layer("hline", y=[0], tone="muted"),
        points(fit.leverage[shown], fit.standardised[shown]),
        *marked(fit.leverage[named], fit.standardised[named], labels),
    ]
    numbers = table.row_numbers if table.row_numbers.dtype.kind == "i" else np.arange(len(table))
    cooks = [
        points(numbers[shown], fit.cooks_distance[shown]),
        *marked(numbers[named], fit.cooks_distance[named], labels),
    ]
    panels = [Panel("leverage", leverage), Panel("cooks", cooks, x_scale="integer")]
    charts = {"influence": Chart(panels, {"shown": len(shown_rows(study))})}
    return _without_strays(study) | charts


def _without_strays(study: Study) -> dict[str, Chart]:
    """One-row measures miss a cluster, which stands out only against the fit to the rest."""
    if (strays := stray_rows(study)) is None or study.family.two_outcomes:
        return {}
    rest, shown, rows = strays.rest, shown_rows(strays.rest), strays.rows[:_MOST_LISTED]
    x, y = study.family.link.mean(strays.predictor)[:_MOST_LISTED], study.design.y[rows]
    ends = [min(rest.fit.fitted.min(), x.min()), max(rest.fit.fitted.max(), x.max())]
    layers = [
        layer("line", ends, ends, tone="second"),
        points(rest.fit.fitted[shown], rest.design.y[shown]),
        points(x, y, tone="alert"),
        *marked(x, y, [study.structure.label(row) for row in rows]),
    ]
    return {"strays": Chart([Panel("strays", layers)])}


CHECK = Check(
    record=Influence, access=Access.COEFFICIENTS, needs=(needs.residuals,), measure=measure, judge=judge, plot=plot
)
