"""Influence: leverage, studentised residuals, Cook's (1977) distance and DFBETAS (Belsley, Kuh and Welsch, 1980).

A row is influential when it moves a coefficient and also disagrees with the others: far-out rows that agree with the
rest are common with skewed predictors, and only sharpen the fit. Nor is a row to blame for lying on a curve that the
others show too, or where all errors are large.
"""

import numpy as np

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, remark
from reportgen.checks.support.curves import curve_through, lead_columns
from reportgen.checks.support.deletion import Deletion, deletion_from
from reportgen.checks.support.layers import layer, marked, points, shown_rows
from reportgen.checks.support.spread import local_spread
from reportgen.results import Chart, Finding, Panel
from reportgen.results.facts import InfluentialRows
from reportgen.results.measurements.residuals import Excuse, Influence, InfluentialRow
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

_CANDIDATES = 1000
_ALWAYS_LISTED = 10
_MOST_LISTED = 100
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

    # With few rows the test has little power, so its level is eased in proportion.
    level = limits.outlier_evidence * max(limits.many_rows / len(study.design), 1)
    suspects = [k for k in listed if moving[k] and allowing_for_search(surprise[k]) < level]
    excuses: dict[int, Excuse] = {}
    if suspects and study.family.normal_errors:
        if (spread := local_spread(study)) is not None:
            evened = deletion.chance_of(rows, deletion.studentised[rows] / np.maximum(spread[rows], 1))
            excuses |= {k: "spread" for k in suspects if allowing_for_search(evened[k]) >= level}
        on_curve = _on_a_curve(study, rows[suspects], moved[suspects])
        excuses |= {k: "curve" for k, lies in zip(suspects, on_curve, strict=True) if lies}

    deleted = deletion.deleted_residuals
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
        max_cooks_distance=fit.cooks_distance.max(),
        max_leverage=fit.leverage.max(),
        max_abs_studentized=np.abs(deleted).max(),
        max_abs_dfbetas=largest.max(),
        pinned=int(fit.pinned.sum()),
        pinned_rows=[study.structure.label(row) for row in np.flatnonzero(fit.pinned)[:_ALWAYS_LISTED]],
        outlier_level=level,
        widened=fit.excess_variance > 1,
        rows=table,
    )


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
    residuals = design.y - fit.means(fit.refit(~np.isin(np.arange(len(design)), rows)))
    for column in [j for j in dict.fromkeys(moved.tolist()) if j in numeric][:_CURVES_TRIED]:
        if (curve := curve_through(study, design.matrix.column(column), rows, residuals)) is not None:
            on_curve |= (moved == column) & (curve[rows] / residuals[rows] >= enough)
    return on_curve


def judge(m: Influence, limits: Thresholds) -> Judgement:
    movers = sorted((row for row in m.rows if abs(row.dfbetas) >= limits.dfbetas), key=lambda row: -abs(row.dfbetas))
    outlying = [row for row in movers if row.adjusted_p < m.outlier_level]
    influential = [row for row in outlying if not row.explained_by]
    if rows := influential or outlying or movers:
        facts = InfluentialRows(
            labels=[row.name for row in rows],
            rows=[row.row for row in rows],
            coefficient=rows[0].coefficient,
            dfbetas=abs(rows[0].dfbetas),
        )
        columns = list(dict.fromkeys(name for row in rows for name in row.columns))
        variant = "default" if influential else rows[0].explained_by or "agreeing"
        yield Finding("influential-rows", "warning" if influential else "info", columns, facts, variant)
    else:
        yield remark("none")
    if m.widened:
        yield remark("widened")
    if m.pinned:
        yield remark("pinned")


def plot(study: Study, m: Influence, findings: list[Finding]) -> dict[str, Chart]:
    fit, numbers = study.fit, study.design.table.row_numbers
    shown = np.union1d(shown_rows(study), np.searchsorted(numbers, [row.row for row in m.rows])).astype(int)
    shown = shown[~fit.pinned[shown]]
    told = [finding.params for finding in findings if isinstance(finding.params, InfluentialRows)]
    labels = [label for facts in told for label in facts.labels]
    named = np.searchsorted(numbers, [row for facts in told for row in facts.rows]).astype(int)
    leverage = [
        layer("hline", y=[0], tone="muted"),
        points(fit.leverage[shown], fit.standardised[shown]),
        *marked(fit.leverage[named], fit.standardised[named], labels),
    ]
    cooks = [
        points(numbers[shown], fit.cooks_distance[shown]),
        *marked(numbers[named], fit.cooks_distance[named], labels),
    ]
    panels = [Panel("leverage", leverage), Panel("cooks", cooks, x_scale="integer")]
    return {"influence": Chart(panels, {"shown": len(shown_rows(study))})}


CHECK = Check(
    record=Influence, access=Access.COEFFICIENTS, needs=(needs.residuals,), measure=measure, judge=judge, plot=plot
)
