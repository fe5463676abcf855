"""What is read of the relationship: how a model predicts some rows, and the coefficients that those rows give alone."""

import math
from dataclasses import replace

import numpy as np

from reportgen.checks import fit
from reportgen.checks.support import unseen
from reportgen.data.table import Table
from reportgen.errors import ReportgenError
from reportgen.jobs.watch.column_readings import FEWEST_ROWS
from reportgen.jobs.watch.memory import Reading, key_of
from reportgen.model.differences import named_changes, with_changes
from reportgen.model.estimates import FittedModel
from reportgen.model.prepare import TestTable, prepare, with_outcomes, with_roles
from reportgen.model.prepare_outside import prepare_predictions
from reportgen.model.solvers.fit import NotConverged
from reportgen.model.spec.stored import summarise_spec
from reportgen.results import ModelSummary
from reportgen.results.measurements.fit import Coefficient
from reportgen.scoring.levels import Means, shortfall
from reportgen.scoring.metrics import link_of, score_of
from reportgen.scoring.predictions import Predictions
from reportgen.settings import Settings
from reportgen.study import Study

_ROWS_A_COEFFICIENT = 5
_SLIGHT_EFFECT = 0.2  # error SDs for one SD of the predictor; a smaller coefficient's change is sized against this


def predicted_by(model: ModelSummary, table: Table, settings: Settings) -> Predictions | None:
    """The rows under a stored model, or with their own column of predictions. None where they can't be scored."""
    try:
        if model.predictions:
            design, roles, inputs = prepare_predictions(table, _as_audited(model, settings))
            return unseen.judged(Study(design, settings, roles, inputs))
        if (fitted := FittedModel.restore(model)) is None:
            return None
        table, roles, _ = with_roles(table, settings)
        table, spec = with_changes(table, named_changes(settings.formula or "", table)[1], roles), fitted.spec
        test = TestTable.of(with_outcomes(table, spec), len(table), spec, list(spec.codings.values()))
        made = Predictions.of(spec.family, test.table, test.response, fitted.means(test.table))
        return replace(made, group=roles.group)
    except ReportgenError:
        return None


def score_readings(p: Predictions | None) -> dict[str, Reading]:
    """The three things that the scoring check compares between sets of rows, and the score."""
    if p is None or len(p) < FEWEST_ROWS:
        return {}
    family, means, loss, link = p.family, Means.of(p), p.mean_of(p.losses), link_of(p)
    if family.effects == "difference":
        level = Reading(shortfall(means, family), p.bias.se, float(np.sqrt(np.mean(p.even_errors**2))))
    else:
        slope = family.variance(np.array([means.predicted + means.observed]) / 2)[0]  # of the mean in the link
        level = Reading(shortfall(means, family), p.bias.se / slope)
    readings = {key_of("link"): Reading(*link, abs(link.value)), key_of("score"): Reading(*score_of(p))}
    if p.form in ("numbers", "chances"):
        readings |= {key_of("level"): level, key_of("loss"): Reading(np.log(loss.value), np.divide(*loss[::-1]))}
    return _usable(readings)


def coefficient_readings(coefficients: list[Coefficient], rows: int) -> dict[str, Reading]:
    """The intercept follows any slope that moves, and the level stands in for it."""

    def reading(row: Coefficient) -> Reading:
        se = float(np.fmax(row.se, row.robust_se))
        return Reading(row.estimate, se, max(abs(row.estimate), _SLIGHT_EFFECT * se * math.sqrt(rows)))

    return _usable({key_of("coefficient", row.name): reading(row) for row in coefficients if row.name != "Intercept"})


class Refit:
    """The audit's model on some of its rows. Where they can't be fitted, it has no readings."""

    def __init__(self, model: ModelSummary, table: Table, settings: Settings) -> None:
        self.model, self.readings, self._study = model, {}, None
        if not model.has_coefficients or len(table) < FEWEST_ROWS:
            return
        constant = [
            name for name in model.predictors if name in table.columns and not np.ptp(table.columns[name].values)
        ]
        settings = replace(_as_audited(model, settings), drop=(*settings.drop, *constant))
        try:
            design, roles, _ = prepare(table, settings, predictors=model.predictors)
            study = Study(design, settings, roles if settings.errors == "hac" else replace(roles, time=None))
            events = study.family.events(design.y)
            if min(len(design), 2 * events if events else math.inf) >= _ROWS_A_COEFFICIENT * design.spec.width:
                self.readings = coefficient_readings(fit.measure(study).coefficients, len(design))
            self.model, self._study = summarise_spec(design.spec), study
        except (NotConverged, ReportgenError):
            return

    def held_out(self) -> Predictions | None:
        try:
            return unseen.out_of_fold(self._study) if self._study else None
        except (NotConverged, ReportgenError):
            return None


def _as_audited(model: ModelSummary, settings: Settings) -> Settings:
    return replace(settings, family=model.family, positive=model.event, holdout=None, test=None, reduced=None)


def _usable(readings: dict[str, Reading]) -> dict[str, Reading]:
    return {key: Reading(*map(float, each)) for key, each in readings.items() if np.isfinite(each).all() and each.unit}
