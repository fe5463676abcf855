"""The predictions that an audit judges, and those that say what to expect of them."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.data.quality import repeats_among, shared_rows
from reportgen.data.table import Column
from reportgen.errors import ReportgenError
from reportgen.model.validation.folds import holdout_rows
from reportgen.results.measurements.scoring import ScoredRows
from reportgen.scoring.predictions import Predictions
from reportgen.study import Access, Study

_FEWEST_EARLIER_ROWS = 12
_FEWEST_EARLIER_EVENTS = 4


@dataclass(frozen=True)
class Holdout:
    trained: np.ndarray  # marks the rows that were not held out
    train_score: float
    predictions: Predictions


def scored_rows(study: Study) -> ScoredRows:
    """A test table comes before a holdout. A model that is only being tried has neither."""
    if study.inputs is None:
        return "folds"
    if study.inputs.given:
        return "given"
    return "test" if study.inputs.test else "holdout" if study.settings.holdout else "folds"


def judged(study: Study) -> Predictions:
    held = holdout(study) if scored_rows(study) == "holdout" else None
    return _given(study) or on_test_table(study) or (held.predictions if held else out_of_fold(study))


def judged_once_each(study: Study) -> Predictions:
    """The same without a test table's needless repeats, which are no further evidence of anything."""
    p = judged(study)
    repeats = needless_repeats(study) if scored_rows(study) == "test" else np.empty(0, np.intp)
    return p.take(np.delete(np.arange(len(p)), repeats)) if 0 < len(repeats) < len(p) - 2 else p


def expected(study: Study) -> Predictions | None:
    """For a test table or a holdout: honest predictions of the rows that the model was fitted to."""
    if (kind := scored_rows(study)) == "test":
        return out_of_fold(study)
    if kind != "holdout" or (held := holdout(study)) is None:
        return None
    if study.folds.kind == "ordered":
        return among_themselves(study, np.flatnonzero(held.trained))
    return out_of_fold(study).take(np.flatnonzero(held.trained))


def _of_every_row(study: Study, means: np.ndarray) -> Predictions:
    made = Predictions.of(study.family, study.design.table, study.design.response, means)
    return replace(made, group=study.roles.group)


def _given(study: Study) -> Predictions | None:
    if study.inputs is None or study.inputs.given is None:
        return None
    design, (values, form) = study.design, study.inputs.given
    return study.once(
        "given",
        lambda: replace(
            Predictions.of(study.family, design.table, design.response, values, form), group=study.roles.group
        ),
    )


def out_of_fold(study: Study) -> Predictions:
    def make() -> Predictions:
        made, tested = _of_every_row(study, study.folded.out_of_fold), study.folded.scorer.tested
        if _has_intervals(study):
            # A row's error without itself has variance σ² / (weight (1 - h)).
            fit, critical = study.fit, study.inference.critical_value(study.settings.alpha)
            precision = study.design.response.weighted(np.maximum(1 - fit.leverage, 1e-8))
            made = replace(made, margins=critical * np.sqrt(fit.dispersion / precision))
        return made if len(tested) == len(made) else made.take(tested)

    return study.once("out of fold", make)


def _has_intervals(study: Study) -> bool:
    return study.access == Access.COEFFICIENTS and study.family.normal_errors and not study.fit.perfect


def _conformal_margins(study: Study, rows: int) -> np.ndarray | None:
    """An estimator has no intervals of its own, so it gets those that would have covered its errors in the folds."""
    if not study.family.normal_errors:
        return None
    return np.full(rows, np.quantile(np.abs(out_of_fold(study).errors), 1 - study.settings.alpha, method="higher"))


def on_test_table(study: Study) -> Predictions | None:
    if study.inputs is None or (test := study.inputs.test) is None:
        return None

    def make() -> Predictions:
        if estimator := study.estimator:
            means, margins = estimator.whole(estimator.test_x), _conformal_margins(study, len(test.table))
        else:
            means = study.model.means(test.table)
            margins = study.model.margins(test.table, study.settings.alpha) if _has_intervals(study) else None
        made = Predictions.of(study.family, test.table, test.response, means)
        return replace(made, margins=margins, group=study.roles.group, widening=1 + len(made) / len(study.design))

    return study.once("test table", make)


def _shared_columns(study: Study) -> tuple[list[Column], list[Column]]:
    """Of the fitted rows and of the test table. A column that only counts or marks the rows would hide every copy."""
    assert study.inputs and study.inputs.test
    fitted, tested = study.design.table.columns, study.inputs.test.table.columns
    reasons = {column.name: column.reason.code for column in study.inputs.summary.columns if column.reason}
    names = [
        name
        for name, column in fitted.items()
        if name in tested and tested[name].kind == column.kind and reasons.get(name) not in ("row-counter", "constant")
    ]
    return [fitted[name] for name in names], [tested[name] for name in names]


def copied_shares(study: Study) -> tuple[float, float]:
    """As `shared_rows`, for the test table."""
    fitted, tested = _shared_columns(study)
    return shared_rows(fitted, tested) if fitted else (0, 0)


def needless_repeats(study: Study) -> np.ndarray:
    """The test rows that repeat an earlier one, where they are many and far more than chance gives."""
    (fitted, tested), limits, none = _shared_columns(study), study.settings.thresholds, np.empty(0, np.intp)
    if not fitted:
        return none
    repeats, chance = study.once("test repeats", lambda: repeats_among(fitted, tested))
    is_clear = len(repeats) > limits.duplicate_ratio * chance + limits.duplicate_errors * np.sqrt(chance)
    is_many = len(repeats) >= max(limits.duplicate_rows, limits.missing_share * len(tested[0].values))
    return repeats if is_clear and is_many else none


def known_group_share(study: Study) -> float:
    """Of the test rows, where cross-validation asks how the model does on new groups. NaN where they name none."""
    assert study.inputs and study.inputs.test
    tables, name = (study.design.table, study.inputs.test.table), study.roles.group
    if study.folds.kind != "grouped":
        return 0
    if name not in tables[1].columns:
        return np.nan
    fitted, tested = ([table.columns[name].as_categorical()] for table in tables)
    return shared_rows(fitted, tested)[0]


def holdout(study: Study) -> Holdout | None:
    if study.inputs is None or (share := study.settings.holdout) is None:
        return None
    return study.once("holdout", lambda: _holdout(study, share))


def _holdout(study: Study, share: float) -> Holdout:
    design, settings = study.design, study.settings
    held = np.sort(holdout_rows(len(design), share, settings.seed, *study.kept_whole))
    if not 2 <= len(held) <= len(design) - 2:
        raise ReportgenError("holdout-too-few-rows", share=share, rows=len(design))
    trained = ~np.isin(np.arange(len(design)), held)
    if estimator := study.estimator:
        means, margins = estimator.fit(np.flatnonzero(trained))(estimator.x), _conformal_margins(study, len(held))
    else:
        means, margins = study.fit.means(study.fit.refit(trained)), None
        if study.is_reported and _has_intervals(study) and not (rest := study.without(held)).fit.perfect:
            margins = rest.model.margins(design.table.take(held), settings.alpha)
    own_score = study.family.score(design.response.take(trained), means[trained])
    made = replace(_of_every_row(study, means).take(held), margins=margins, widening=1 + len(held) / trained.sum())
    return Holdout(trained, own_score, made)


def among_themselves(study: Study, rows: np.ndarray) -> Predictions | None:
    """Some early rows, cross-validated without regard to time: how well the model did before anything changed."""
    y = study.design.y[rows]
    events = study.family.events(y)
    if len(rows) < _FEWEST_EARLIER_ROWS or not np.ptp(y) or (events is not None and events < _FEWEST_EARLIER_EVENTS):
        return None
    roles, estimator = replace(study.roles, time=None, group=None), study.estimator and study.estimator.take(rows)
    return out_of_fold(
        Study(study.design.take(rows), replace(study.settings, seed=0, errors="classic"), roles, estimator=estimator)
    )
