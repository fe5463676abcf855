"""What each segment's outcomes are at one set of predictor values, on the scale of the link.

An intercept won't do: it lies where every predictor is zero, so a difference in slope alone moves it.
"""

import math
from collections import Counter
from contextlib import suppress

import numpy as np

from reportgen.data.table import Column, Table
from reportgen.errors import ReportgenError
from reportgen.jobs.coefficients import coefficients_of, error_factor, same_question
from reportgen.jobs.contrasts import Estimate
from reportgen.model.estimates import FittedModel
from reportgen.model.spec.coding import CategoryCoding
from reportgen.results import AuditRecord, ColumnSummary
from reportgen.results.measurements.scoring import OutcomeLine, Scoring

_ROWS = 1000  # enough to give a category's levels their shares
_ZERO = 1e-9


def levels(whole: AuditRecord, audits: dict[str, AuditRecord]) -> dict[str, Estimate]:
    """Of the segments that can say."""
    if whole.model.has_coefficients:
        return _at_average_row(whole, {name: audit for name, audit in audits.items() if same_question(audit, whole)})
    if (scoring := whole.measured(Scoring)) is None or scoring.line is None:
        return {}
    return {name: _on_line(line, scoring.line.centre) for name, line in outcome_lines(whole, audits).items()}


def outcome_lines(whole: AuditRecord, audits: dict[str, AuditRecord]) -> dict[str, OutcomeLine]:
    """Those whose predictions were read as the whole column's were: as chances, say, and not as ranks."""
    overall = whole.measured(Scoring)
    scorings = {name: audit.measured(Scoring) for name, audit in audits.items() if same_question(audit, whole)}
    return {name: m.line for name, m in scorings.items() if m and m.line and overall and m.form == overall.form}


def _on_line(line: OutcomeLine, prediction: float) -> Estimate:
    distance = prediction - line.centre
    along = distance * line.slope_se
    se = math.hypot(line.level_se + line.correlation * along, math.sqrt(max(1 - line.correlation**2, 0)) * along)
    return Estimate(line.level + line.slope * distance, se, line.df)


def _at_average_row(whole: AuditRecord, audits: dict[str, AuditRecord]) -> dict[str, Estimate]:
    # A segment that lacks a predictor has one value of it, and can't say what another would give.
    restored = {
        name: FittedModel.restore(audit.model)
        for name, audit in audits.items()
        if set(audit.model.predictors) == set(whole.model.predictors)
    }
    models = {name: model for name, model in restored.items() if model and model.estimates.covariance_factor.size}
    if (pooled := FittedModel.restore(whole.model)) is None:
        return {}
    shared = {}
    for name in pooled.spec.categories:
        held = {segment: _levels_estimated(model, name) for segment, model in models.items()}
        widest = Counter(level for each in held.values() for level in each).most_common(1)
        models = {segment: model for segment, model in models.items() if widest and widest[0][0] in held[segment]}
        if len(models) < 2:
            return {}
        shared[name] = sorted(set.intersection(*(set(held[segment]) for segment in models)))
    if (rows := _average_rows(whole, pooled, shared)) is None:
        return {}
    redundant, found = {row.name for row in coefficients_of(whole) if row.aliased}, {}
    for name, model in models.items():
        with suppress(ReportgenError):  # a transform that is undefined at the mean
            if level := _predicted(model, rows, redundant):
                found[name] = level._replace(se=level.se * error_factor(audits[name]))
    return found


def _levels_estimated(model: FittedModel, column: str) -> list[str]:
    untested = {name for name, is_so in zip(model.spec.names, model.estimates.untested, strict=True) if is_so}
    codings = (c for c in model.spec.codings.values() if isinstance(c, CategoryCoding) and column in c.factor.columns)
    return [level for c in codings for level in c.levels if f"{c.factor.name}[{level}]" not in untested]


def _average_rows(whole: AuditRecord, pooled: FittedModel, shared: dict[str, list[str]]) -> Table | None:
    """Numbers are at their means, and the levels in `shared` have the shares that they have in the whole table."""
    spec, random, columns = pooled.spec, np.random.default_rng(0), {}
    for summary in (column for column in whole.data.columns if column.name in whole.model.predictors):
        name = summary.name
        if name in shared:
            columns[name] = _mixture(summary, shared[name], random)
        elif summary.mean is not None:
            columns[name] = Column(name, "numeric", np.full(_ROWS, summary.mean))
        elif name in spec.names and spec.intercept:  # a date, in days, whose summary has no mean
            columns[name] = Column(name, "numeric", np.full(_ROWS, spec.centre[spec.names.index(name)]))
        else:
            return None
    return Table(columns, np.arange(_ROWS), whole.data.source)


def _mixture(summary: ColumnSummary, names: list[str], random: np.random.Generator) -> Column:
    ends = np.cumsum([summary.levels.get(level, 1) for level in names])
    codes = np.searchsorted(ends / ends[-1], (np.arange(_ROWS) + 0.5) / _ROWS)
    return Column(summary.name, "categorical", random.permutation(codes), tuple(names))


def _predicted(model: FittedModel, rows: Table, redundant: set[str]) -> Estimate | None:
    """None if it rests on a coefficient that the segment could not estimate, though the whole table could."""
    spec, estimates = model.spec, model.estimates
    x = spec.encode(rows).mean(axis=0)
    is_used = np.abs(x + spec.centre / spec.scale) > _ZERO
    if (estimates.untested & is_used & ~np.isin(spec.names, list(redundant))).any():
        return None
    se = float(np.linalg.norm(x @ estimates.covariance_factor))
    return Estimate(float(x @ estimates.coefficients), se, estimates.df) if 0 < se < math.inf else None
