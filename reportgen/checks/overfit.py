"""Overfitting: the fit on its own rows against k-fold cross-validation, leave-one-out, a holdout and a test table."""

from dataclasses import replace

import numpy as np

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, remark
from reportgen.checks.support.layers import layer
from reportgen.errors import ReportgenError
from reportgen.model.parallel import thread_map
from reportgen.model.validation.scores import standard_error
from reportgen.results import Chart, Finding, Panel
from reportgen.results.facts import ScoreGap
from reportgen.results.measurements.prediction import (
    FoldScore,
    FurtherScores,
    Holdout,
    Overfit,
    TestScores,
    UnseenError,
)
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

_PAIRED_ROWS = 200


def measure(study: Study) -> Overfit:
    fit, folds, family, validation = study.fit, study.folds, study.family, study.validation
    response, score = study.design.response, validation.score
    train_score = family.score(response, fit.fitted)

    def fold_row(k: int) -> FoldScore:
        trained, rows = folds.mask(folds.outer[k].train), len(validation.scorer.test_rows[k])
        own = family.score(response.take(trained), validation.predictions[k][trained])
        return FoldScore(name=str(k + 1), rows=rows, train_score=own, cv_score=score.by_fold[k])

    return Overfit(
        **vars(_unseen_error(study)),
        **vars(_further_scores(study)),
        **vars(_holdout(study)),
        **vars(_test(study)),
        train_score=train_score,
        cv_score=score.value,
        cv_se=standard_error(score.by_fold),
        gap=train_score - score.value,
        chance_score=family.chance_score,
        fold_kind=folds.kind,
        small_folds=validation.scorer.small_folds,
        columns_per_row=len(fit.columns) / len(response),
        folds=thread_map(fold_row, range(len(folds.outer)), len(response)) if study.is_reported else [],
    )


def _unseen_error(study: Study) -> UnseenError:
    """Where rows are interchangeable this is leave-one-out, so that neither the seed nor the rows' order has a say."""
    fit, family, response, validation = study.fit, study.family, study.design.response, study.validation
    left_out = None if fit.saturated or fit.diverging.any() else fit.left_out_means
    if left_out is not None and study.folds.kind in ("shuffled", "stratified"):
        rows, unseen = np.arange(len(response)), family.loss(response.y, left_out)
        score = _left_pair_auc(study) if family.two_outcomes else family.score(response, left_out)
        beats_baseline = unseen.mean() < family.null_loss(response)
    else:
        rows, unseen, score = validation.scorer.tested, family.loss(*study.held_out), validation.score.value
        lift, lift_se = validation.score.gain_over(validation.scorer.baseline)
        beats_baseline = lift > np.nan_to_num(lift_se) and not np.isnan(score)
    own, floor = family.loss(response.y, fit.fitted), 1e-12 * family.null_loss(response)
    worst = (unseen - own[rows]).argmax()
    others = np.arange(len(rows)) != worst
    return UnseenError(
        judged_score=score,
        beats_baseline=bool(beats_baseline),
        error_ratio=unseen.mean() / max(own.mean(), floor),
        error_ratio_of_others=unseen[others].sum() / max(own[rows][others].sum(), floor),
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
    y, predicted = study.held_out
    squared_error = np.mean((y - predicted) ** 2)
    if not study.family.two_outcomes:
        is_rounding_error = squared_error < np.finfo(float).eps * y.var() / 4
        return FurtherScores(cv_rmse=0.0 if is_rounding_error else np.sqrt(squared_error))
    return FurtherScores(
        cv_log_loss=-np.log(np.clip(np.where(y == 1, predicted, 1 - predicted), 1e-15, None)).mean(),
        cv_brier=squared_error,
        cv_accuracy=study.validation.score.accuracy,
        train_accuracy=np.mean((study.fit.fitted > 0.5) == study.design.y),
        majority_rate=max(y.mean(), 1 - y.mean()),
    )


def _holdout(study: Study) -> Holdout:
    share, response = study.settings.holdout, study.design.response
    if share is None or study.inputs is None:
        return Holdout()
    held = _holdout_rows(study, share)
    if not 2 <= len(held) <= len(response) - 2:
        raise ReportgenError("holdout-too-few-rows", share=share, rows=len(response))
    trained = ~np.isin(np.arange(len(response)), held)
    predicted = study.fit.means(study.fit.refit(trained))
    own, unseen = (study.family.score(response.take(rows), predicted[rows]) for rows in (trained, held))
    return Holdout(holdout_rows=len(held), holdout_train_score=own, holdout_score=unseen)


def _holdout_rows(study: Study, share: float) -> np.ndarray:
    from sklearn.model_selection import GroupShuffleSplit, train_test_split

    rows, seed, (time, group) = np.arange(len(study.design)), study.settings.seed, study.kept_whole
    if time is not None:
        return rows[time > np.quantile(time, 1 - share, method="lower")]
    try:
        if group is None:
            return train_test_split(rows, test_size=share, random_state=seed)[1]
        return next(GroupShuffleSplit(1, test_size=share, random_state=seed).split(rows, groups=group))[1]
    except ValueError:  # the share leaves nothing to train on
        return rows


def _test(study: Study) -> TestScores:
    if study.inputs is None or (test := study.inputs.test) is None:
        return TestScores()
    predicted, validation = study.model.means(test.table), study.validation
    losses = study.family.loss(test.response.y, predicted)
    expected = max(1 - validation.score.skill, 1e-12) * validation.scorer.null_loss
    return TestScores(
        test_rows=len(test.table),
        test_rows_skipped=test.rows_skipped,
        test_score=study.family.score(test.response, predicted),
        test_error_ratio=losses.mean() / expected,
        test_error_ratio_se=standard_error(losses) / expected,
    )


def overfits(gap: float, error_ratio: float, limits: Thresholds) -> bool:
    return gap >= limits.overfit_gap and error_ratio >= limits.overfit_ratio


def _fails_on_test_table(m: Overfit, limits: Thresholds) -> bool:
    if m.test_score is None or m.test_error_ratio is None or (m.test_rows or 0) < limits.test_rows:
        return False
    is_clear = m.test_error_ratio - limits.clear_errors * (m.test_error_ratio_se or 0) > 1
    return is_clear and overfits(m.cv_score - m.test_score, m.test_error_ratio, limits)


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
    if overfits(gap, m.error_ratio, limits) and beyond_chance and not one_row:
        yield Finding(
            "overfit", "critical" if lost_most else "warning", [], facts, m.fold_kind if structural else "default"
        )
    elif _fails_on_test_table(m, limits):
        yield Finding("overfit", "warning", [], replace(facts, score=m.test_score), "test")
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
    record=Overfit, access=Access.COEFFICIENTS, needs=(needs.a_solution,), measure=measure, judge=judge, plot=plot
)
