"""Overfitting: the fit on its own rows against k-fold cross-validation, leave-one-out, a holdout and a test table."""

from dataclasses import replace

import numpy as np

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, remark
from reportgen.checks.support import unseen
from reportgen.checks.support.layers import layer
from reportgen.errors import ReportgenError
from reportgen.model.parallel import thread_map
from reportgen.model.response import Response
from reportgen.model.validation.scores import standard_error
from reportgen.results import Chart, Finding, Panel
from reportgen.results.facts import ScoreGap
from reportgen.results.measurements.prediction import (
    FoldScore,
    FurtherScores,
    Holdout,
    Overfit,
    Refolded,
    TestScores,
    UnseenError,
)
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

_PAIRED_ROWS = 200
_MOST_GROUPINGS = 2


def measure(study: Study) -> Overfit:
    folds, family, validation = study.folds, study.family, study.folded
    response, score = study.design.response, validation.score
    train_score = family.score(response, study.own_means)

    def fold_row(k: int) -> FoldScore:
        trained, rows = folds.mask(folds.outer[k].train), len(validation.scorer.test_rows[k])
        own = family.score(response.take(trained), validation.predictions[k][trained])
        return FoldScore(name=str(k + 1), rows=rows, train_score=own, cv_score=score.by_fold[k])

    return Overfit(
        **vars(_unseen_error(study)),
        **vars(_further_scores(study)),
        **vars(_holdout(study)),
        **vars(_test(study)),
        **vars(_refolded(study)),
        train_score=train_score,
        cv_score=score.value,
        cv_se=standard_error(score.by_fold),
        gap=train_score - score.value,
        chance_score=family.chance_score,
        fold_kind=folds.kind,
        small_folds=validation.scorer.small_folds,
        columns_per_row=(study.spec.width if study.estimator else len(study.fit.columns)) / len(response),
        of_estimator=bool(study.estimator) or None,
        folds=thread_map(fold_row, range(len(folds.outer)), len(response)) if study.is_reported else [],
    )


def _held_out(study: Study) -> tuple[Response, np.ndarray]:
    tested = study.folded.scorer.tested
    return study.design.response.take(tested), study.folded.out_of_fold[tested]


def _unseen_error(study: Study) -> UnseenError:
    """Where rows are interchangeable this is leave-one-out, so that neither the seed nor the rows' order has a say."""
    family, response, validation = study.family, study.design.response, study.folded
    left_out = None if study.estimator or study.fit.saturated or study.fit.diverging.any() else study.fit.left_out_means
    if left_out is not None and study.folds.kind in ("shuffled", "stratified"):
        rows, losses = np.arange(len(response)), family.losses(response, left_out)
        score = _left_pair_auc(study) if family.two_outcomes else family.score(response, left_out)
        beats_baseline = losses.mean() < family.null_loss(response)
    else:
        rows, score = validation.scorer.tested, validation.score.value
        losses = family.losses(*_held_out(study))
        beats_baseline = validation.beats_baseline
    own, floor = family.losses(response, study.own_means), 1e-12 * family.null_loss(response)
    worst = (losses - own[rows]).argmax()
    others = np.arange(len(rows)) != worst
    return UnseenError(
        judged_score=score,
        beats_baseline=bool(beats_baseline),
        error_ratio=losses.mean() / max(own.mean(), floor),
        error_ratio_of_others=losses[others].sum() / max(own[rows][others].sum(), floor),
        worst_row=study.structure.label(rows[worst]),
        loo_r2=(np.nan if left_out is None else family.score(response, left_out)) if family.least_squares else None,
    )


def _left_pair_auc(study: Study) -> float:
    """The AUC, less what it loses when each pair is ranked by a fit without both rows (Airola and others, 2011).

    Leaving out single rows would part equal ones, and always the wrong way round.
    """
    fit, y = study.fit, study.design.y
    rng = np.random.default_rng(0)
    events, others = (rng.permutation(np.flatnonzero(y == outcome))[:_PAIRED_ROWS] for outcome in (1, 0))
    a, b = (study.design.matrix.take(rows) @ fit.whitener for rows in (events, others))
    pull, shared = np.where(fit.pinned, 0, (y - fit.fitted) / (1 - fit.leverage)), a @ b.T
    lead = fit.linear_predictor[events, None] - fit.linear_predictor[others]
    lost = (np.sum(a**2, axis=1)[:, None] - shared) * pull[events, None] - (np.sum(b**2, axis=1) - shared) * pull[
        others
    ]
    optimism = np.mean(np.sign(lead.round(9)) - np.sign((lead - lost).round(9))) / 2
    return study.family.score(study.design.response, fit.fitted) - float(optimism)


def _further_scores(study: Study) -> FurtherScores:
    response, predicted = _held_out(study)
    y, squared_error = response.y, response.mean((response.y - predicted) ** 2)
    if not study.family.two_outcomes:
        is_rounding_error = squared_error < np.finfo(float).eps * y.var() / 4
        return FurtherScores(cv_rmse=0.0 if is_rounding_error else np.sqrt(squared_error))
    return FurtherScores(
        cv_log_loss=-np.log(np.clip(np.where(y == 1, predicted, 1 - predicted), 1e-15, None)).mean(),
        cv_brier=squared_error,
        cv_accuracy=study.folded.score.accuracy,
        train_accuracy=np.mean((study.own_means > 0.5) == study.design.y),
        majority_rate=max(y.mean(), 1 - y.mean()),
    )


def _holdout(study: Study) -> Holdout:
    if (held := unseen.holdout(study)) is None:
        return Holdout()
    p = held.predictions
    return Holdout(
        holdout_rows=len(p), holdout_train_score=held.train_score, holdout_score=study.family.score(p.response, p.means)
    )


def _test(study: Study) -> TestScores:
    if not (study.inputs and study.inputs.test) or (p := unseen.on_test_table(study)) is None:
        return TestScores()
    score = study.family.score(p.response, p.means)
    return TestScores(test_rows=len(p), test_rows_skipped=study.inputs.test.rows_skipped, test_score=score)


def _refolded(study: Study) -> Refolded:
    """A flexible model can learn related rows by heart, and then leaves no trace of their relation in its errors."""
    roles, worst = study.roles, Refolded()
    if not study.estimator or roles.placing:
        return worst
    options = [replace(roles, group=name) for name in roles.evident_groups[:_MOST_GROUPINGS]]
    options += [replace(roles, time=roles.evident_time)] if roles.evident_time else []
    for option in options:
        other = Study(study.design, study.settings, option, estimator=study.estimator)
        try:
            score = other.folded.score
        except ReportgenError:  # as when the estimator refuses a level that it has not seen
            continue
        tested = other.folded.scorer.tested
        own, theirs = (study.family.loss(study.design.y[tested], s.folded.out_of_fold[tested]) for s in (study, other))
        ratio = theirs.mean() / max(own.mean(), 1e-12 * other.folded.scorer.null_loss)
        if ratio > (worst.refolded_error_ratio or 0):
            worst = Refolded(
                refolded_by=option.placing[0],
                refolded_kind=other.folds.kind,
                refolded_score=score.value,
                refolded_error_ratio=ratio,
            )
    return worst


def overfits(gap: float, error_ratio: float, limits: Thresholds) -> bool:
    return gap >= limits.overfit_gap and error_ratio >= limits.overfit_ratio


def _leans_on_related_rows(m: Overfit, limits: Thresholds) -> bool:
    if m.refolded_score is None or m.refolded_error_ratio is None:
        return False
    # A Brier score moves less than a squared error does.
    least_ratio = limits.mild_overfit_ratio if m.chance_score else limits.overfit_ratio
    return m.cv_score - m.refolded_score >= limits.overfit_gap and m.refolded_error_ratio >= least_ratio


def judge(m: Overfit, limits: Thresholds) -> Judgement:
    facts = ScoreGap(train=m.train_score, cv=m.cv_score)
    # A model that never fitted its own rows has not overfitted them, however badly it predicts.
    gap = m.train_score - max(m.judged_score, m.chance_score)
    ample = m.columns_per_row * limits.ample_rows_per_coefficient <= 1
    one_row = ample and m.error_ratio_of_others is not None and m.error_ratio_of_others < limits.mild_overfit_ratio
    lost_most = m.train_score - m.judged_score > limits.critical_overfit_share * (m.train_score - m.chance_score)
    # With rows to spare, a gap under ordered or grouped folds comes from the structure, not from too many terms.
    structural = m.fold_kind in ("ordered", "grouped") and m.columns_per_row * limits.spare_rows_per_coefficient < 1
    thin = m.columns_per_row * limits.thin_rows_per_coefficient >= 1
    beyond_chance = thin or structural or lost_most or m.error_ratio >= limits.sure_overfit_ratio
    if _leans_on_related_rows(m, limits):
        variant = "new-groups" if m.refolded_kind == "grouped" else "later-rows"
        yield Finding("overfit", "warning", [str(m.refolded_by)], replace(facts, score=m.refolded_score), variant)
    # Many estimators are meant to fit their own rows closely, so for them a gap alone is only a note.
    elif overfits(gap, m.error_ratio, limits) and beyond_chance and not one_row and not m.of_estimator:
        yield Finding(
            "overfit", "critical" if lost_most else "warning", [], facts, m.fold_kind if structural else "default"
        )
    elif overfits(gap, m.error_ratio, limits) and one_row:
        yield Finding("overfit", "info", [], replace(facts, label=m.worst_row), "one-row")
    elif gap >= limits.overfit_gap and m.error_ratio >= limits.mild_overfit_ratio:
        yield Finding("overfit", "info", [], facts, "mild")
    else:
        yield remark("weak" if not m.beats_baseline or (lost_most and m.gap >= limits.overfit_gap) else "holds")
    yield remark("scores")
    if m.holdout_score is not None:
        yield remark("holdout")
    if m.test_score is not None:
        yield remark("test")


def plot(study: Study, m: Overfit, findings: list[Finding]) -> dict[str, Chart]:
    place, (trained, held_out) = np.arange(len(m.folds)) + 1, np.array([(f.train_score, f.cv_score) for f in m.folds]).T
    layers = [
        layer("line", place[~np.isnan(scores)], scores[~np.isnan(scores)], tone=tone, legend=legend, marked=True)
        for scores, tone, legend in ((trained, "muted", "train_score"), (held_out, "main", "cv_score"))
    ]
    limits = [-1.0, 1.1] if min(layers[1].y, default=0) < -1 else []
    return {"folds": Chart([Panel("folds", layers, x_scale="integer", y_limits=limits)], {"clipped": bool(limits)})}


CHECK = Check(
    record=Overfit, access=Access.REFITTING, needs=(needs.a_solution,), measure=measure, judge=judge, plot=plot
)
