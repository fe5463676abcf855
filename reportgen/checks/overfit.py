"""Overfitting: the fit on its own rows against k-fold cross-validation, leave-one-out, a holdout and a test table."""

from dataclasses import replace

import numpy as np

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, remark
from reportgen.checks.support.layers import layer
from reportgen.errors import ReportgenError
from reportgen.model.parallel import thread_map
from reportgen.model.solvers.least_squares import LeastSquaresFit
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


def measure(study: Study) -> Overfit:
    fit, folds, family, validation = study.fit, study.folds, study.family, study.validation
    response, score = study.design.response, validation.score
    train_score = family.score(response, fit.fitted)
    lift, lift_se = score.gain_over(validation.scorer.baseline)

    def fold_row(k: int) -> FoldScore:
        trained, rows = folds.mask(folds.outer[k].train), len(validation.scorer.test_rows[k])
        own = family.score(response.take(trained), validation.predictions[k][trained])
        return FoldScore(name=str(k + 1), rows=rows, train_score=own, cv_score=score.by_fold[k])

    return Overfit(
        **vars(_left_out_errors(study, fit) if isinstance(fit, LeastSquaresFit) else _fold_errors(study)),
        **vars(_further_scores(study)),
        **vars(_holdout(study)),
        **vars(_test(study)),
        train_score=train_score,
        cv_score=score.value,
        cv_se=standard_error(score.by_fold),
        gap=train_score - score.value,
        chance_score=family.chance_score,
        beats_baseline=bool(lift > np.nan_to_num(lift_se) and not np.isnan(score.value)),
        fold_kind=folds.kind,
        small_folds=validation.scorer.small_folds,
        columns_per_row=len(fit.columns) / len(response),
        folds=thread_map(fold_row, range(len(folds.outer)), len(response)),
    )


def _fold_errors(study: Study) -> UnseenError:
    loss = study.family.loss
    ratio = loss(*study.held_out).mean() / max(loss(study.design.y, study.fit.fitted).mean(), 1e-12)
    return UnseenError(judged_score=study.validation.score.value, error_ratio=ratio)


def _left_out_errors(study: Study, fit: LeastSquaresFit) -> UnseenError:
    """Where rows are interchangeable this is leave-one-out, so that neither the seed nor the rows' order has a say."""
    y, scorer = study.design.y, study.validation.scorer
    if study.folds.kind == "shuffled" and not fit.saturated:
        rows, unseen = np.arange(len(y)), fit.left_out_residuals**2
    else:
        rows, unseen = scorer.tested, study.family.loss(*study.held_out)
    seen, floor = fit.residuals[rows] ** 2, 1e-12 * y.var()
    worst = (unseen - seen).argmax()
    others = np.arange(len(rows)) != worst
    return UnseenError(
        judged_score=1 - unseen.mean() / scorer.null_loss,
        error_ratio=unseen.mean() / max(np.mean(fit.residuals**2), floor),
        error_ratio_of_others=unseen[others].sum() / max(seen[others].sum(), floor),
        worst_row=study.structure.label(rows[worst]),
        loo_r2=np.nan if fit.saturated else 1 - np.mean(fit.left_out_residuals**2) / y.var(),
    )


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

    rows, seed, structure = np.arange(len(study.design)), study.settings.seed, study.structure
    if study.roles.time and structure.period is not None:
        return rows[structure.period > np.quantile(structure.period, 1 - share, method="lower")]
    try:
        if structure.group is None:
            return train_test_split(rows, test_size=share, random_state=seed)[1]
        return next(GroupShuffleSplit(1, test_size=share, random_state=seed).split(rows, groups=structure.group))[1]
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
    if overfits(gap, m.error_ratio, limits) and not one_row:
        lost_most = m.train_score - m.judged_score > limits.critical_overfit_share * (m.train_score - m.chance_score)
        # With rows to spare, a gap under ordered or grouped folds comes from the structure, not from too many terms.
        structural = m.fold_kind in ("ordered", "grouped") and m.columns_per_row * limits.spare_rows_per_coefficient < 1
        yield Finding(
            "overfit", "critical" if lost_most else "warning", [], facts, m.fold_kind if structural else "default"
        )
    elif _fails_on_test_table(m, limits):
        yield Finding("overfit", "warning", [], replace(facts, score=m.test_score), "test")
    elif overfits(gap, m.error_ratio, limits):
        yield Finding("overfit", "info", [], replace(facts, label=m.worst_row), "one-row")
    elif gap >= limits.overfit_gap and m.error_ratio >= limits.mild_overfit_ratio:
        yield Finding("overfit", "info", [], facts, "mild")
    else:
        yield remark("weak" if m.cv_score < m.chance_score and m.gap >= limits.overfit_gap else "holds")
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
