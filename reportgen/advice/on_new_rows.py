"""What a remedy does on a test table or a holdout. It ends a failure there only by predicting those very rows."""

from dataclasses import replace

import numpy as np

from reportgen.advice import rescaling
from reportgen.advice.candidate import Candidate
from reportgen.checks.support import unseen
from reportgen.data.table import Table
from reportgen.errors import ReportgenError
from reportgen.explore.training import Training
from reportgen.model.solvers.fit import NotConverged
from reportgen.results import Finding
from reportgen.results.facts import NewRows
from reportgen.results.measurements.advice import Remedy
from reportgen.scoring.shift import compare, fails, is_in_doubt
from reportgen.study import Study


def on_new_rows(row: Remedy, candidate: Candidate, study: Study, failure: Finding | None) -> Remedy:
    """The row with its score on the new rows, if there are any. `failure` is the warning that they raised."""
    if unseen.scored_rows(study) not in ("test", "holdout"):
        return row
    new, limits = unseen.judged(study), study.settings.thresholds
    if row.kind != "current":
        try:
            new = new.with_means(_means(candidate, study, new.table.take(new.rows)))
        except (ReportgenError, NotConverged):  # as when the new rows have a value that a log can't take
            return replace(row, new_score=np.nan)
    row = replace(row, new_score=study.family.score(new.response, new.means))
    is_of_these_rows = failure and isinstance(failure.params, NewRows) and failure.params.is_of_the_score
    if not (failure and is_of_these_rows and (expected := unseen.expected(study))):
        return row
    shift = compare(expected, new, failure.columns, limits)
    if np.isnan(new.means).any() or fails(shift, limits) or is_in_doubt(shift, limits):
        return row
    return replace(row, removes=[*row.removes, failure.code], helps=row.helps or not row.adds)


def _means(candidate: Candidate, study: Study, table: Table) -> np.ndarray:
    """By the candidate as fitted to the sample, less any rows that are held out."""
    sample, held = candidate.study or study.sample, unseen.holdout(study)
    trained = np.ones(len(sample.design), dtype=bool)
    if held and unseen.scored_rows(study) == "holdout":
        trained = held.trained[study.design.table.positions_of(sample.design.table.row_numbers)]
    spec, table = sample.spec, sample.spec.read_alike(table)
    if not spec.can_encode(table).all():
        return np.full(len(table), np.nan)
    exposures = spec.target.exposures(table)
    if candidate.study is None:
        rates = _penalised_rates(candidate.name, study, trained, spec.encode(table))
    else:
        coefficients = sample.fit.coefficients if trained.all() else sample.fit.refit(trained)
        rates = spec.family.link.mean(spec.encode(table) @ coefficients + sample.fit.shift)
        if function := rescaling.function_between(study, sample):
            errors = (sample.design.y - sample.fit.means(coefficients))[trained]
            rates = rescaling.smeared(rates, errors, function, sample.design.y[trained].min())
    return rates if exposures is None else rates * exposures


def _penalised_rates(name: str, study: Study, trained: np.ndarray, x: np.ndarray) -> np.ndarray:
    exploration = study.exploration
    tuned, training, path = exploration.tuned[name], exploration.whole, exploration.tuned[name].final
    if not trained.all():
        training = Training(exploration.sample, np.flatnonzero(trained), exploration.budget.columns)
        path = exploration.linear_learners()[name][1](training)
    assert path.coefficients is not None
    intercept, *slopes = path.coefficients[:, tuned.best]
    return study.family.link.mean(intercept + (x[:, training.columns] - training.mean) @ (slopes / training.sd))
