"""Overfitting: the fit on its own rows against k-fold cross-validation, leave-one-out, a holdout and a test table."""

import numpy as np

from reportgen.checks.base import Judgement, remark
from reportgen.checks.layers import layer
from reportgen.errors import ReportgenError
from reportgen.model.linear import LinearFit
from reportgen.model.parallel import thread_map
from reportgen.model.scores import log_loss, plain_score, standard_error
from reportgen.model.study import Study
from reportgen.results import Chart, CheckResult, Finding, Panel, Row
from reportgen.settings import Thresholds

_FEWEST_TEST_ROWS = 30


def measure(study: Study) -> CheckResult:
    design, fit, score, folds = study.design, study.fit, study.score, study.folds
    y, logistic = design.y, design.logistic
    train_score = plain_score(y, fit.fitted, logistic)
    lift, lift_se = score.gain_over(study.scorer.baseline)

    def fold_row(k: int) -> Row:
        trained = folds.mask(folds.outer[k].train)
        own = plain_score(y[trained], study.fold_predictions[k][trained], logistic)
        return {
            "name": str(k + 1),
            "rows": len(study.scorer.test_rows[k]),
            "train_score": own,
            "cv_score": score.by_fold[k],
        }

    metrics: Row = {
        "train_score": train_score,
        "cv_score": score.value,
        "cv_se": standard_error(score.by_fold),
        "gap": train_score - score.value,
        "beats_baseline": lift > np.nan_to_num(lift_se) and not np.isnan(score.value),
        "folds": len(folds.outer),
        "fold_kind": folds.kind,
        "small_folds": study.scorer.small_folds and not logistic,
        "logistic": logistic,
        "columns_per_row": len(fit.columns) / len(y),
    }
    if logistic:
        tested, predicted = y[study.scorer.tested], study.out_of_fold[study.scorer.tested]
        metrics |= {
            "judged_score": score.value,
            "error_ratio": np.mean((tested - predicted) ** 2) / max(np.mean((y - fit.fitted) ** 2), 1e-12),
            "cv_log_loss": log_loss(tested, predicted),
            "cv_brier": np.mean((tested - predicted) ** 2),
            "cv_accuracy": score.accuracy,
            "train_accuracy": np.mean((fit.fitted > 0.5) == y),
            "majority_rate": max(tested.mean(), 1 - tested.mean()),
        }
    else:
        assert isinstance(fit, LinearFit)
        press = np.nan if fit.saturated else np.mean(fit.left_out_residuals**2)
        metrics |= _unseen_errors(study, fit)
        metrics |= {"loo_r2": 1 - press / y.var(), "cv_rmse": np.sqrt((1 - score.skill) * study.scorer.variance)}
    table = thread_map(fold_row, range(len(folds.outer)), len(y))
    return CheckResult(metrics=metrics | _holdout(study) | _test(study), tables={"folds": table})


def _unseen_errors(study: Study, fit: LinearFit) -> Row:
    """What the judgement rests on, and the row that loses most when unseen.

    Where rows are interchangeable that is leave-one-out, so that neither the seed nor the rows' order has a say.
    """
    y = study.design.y
    if study.folds.kind == "shuffled" and not fit.saturated:
        rows, unseen = np.arange(len(y)), fit.left_out_residuals**2
    else:
        rows, unseen = study.scorer.tested, (y - study.out_of_fold)[study.scorer.tested] ** 2
    seen, floor = fit.residuals[rows] ** 2, 1e-12 * y.var()
    worst = (unseen - seen).argmax()
    others = np.arange(len(rows)) != worst
    return {
        "judged_score": 1 - unseen.mean() / study.scorer.variance,
        "error_ratio": unseen.mean() / max(np.mean(fit.residuals**2), floor),
        "error_ratio_of_others": unseen[others].sum() / max(seen[others].sum(), floor),
        "worst_row": study.row_label(rows[worst]),
    }


def _holdout(study: Study) -> Row:
    from sklearn.model_selection import GroupShuffleSplit, train_test_split

    share, seed, design = study.settings.holdout, study.settings.seed, study.design
    if share is None or study.extras.summary is None:
        return {}
    rows = np.arange(len(design))
    try:
        if study.roles.time and study.period is not None:
            held = rows[study.period > np.quantile(study.period, 1 - share, method="lower")]
        elif study.group is not None:
            held = next(GroupShuffleSplit(1, test_size=share, random_state=seed).split(rows, groups=study.group))[1]
        else:
            held = train_test_split(rows, test_size=share, random_state=seed)[1]
    except ValueError:
        held = rows
    if not 2 <= len(held) <= len(rows) - 2:
        raise ReportgenError("holdout-too-few-rows", share=share, rows=len(rows))
    trained = ~np.isin(rows, held)
    predicted = study.fit.predict(design.matrix, study.fit.refit(trained))
    return {
        "holdout_rows": len(held),
        "holdout_train_score": plain_score(design.y[trained], predicted[trained], design.logistic),
        "holdout_score": plain_score(design.y[held], predicted[held], design.logistic),
    }


def _test(study: Study) -> Row:
    if study.extras.test is None:
        return {}
    matrix, y, skipped = study.extras.test
    predicted = study.fit.predict(matrix, study.fit.coefficients)
    errors, expected = (y - predicted) ** 2, max(1 - study.score.skill, 1e-12) * study.scorer.variance
    return {
        "test_rows": len(y),
        "test_rows_skipped": skipped,
        "test_score": plain_score(y, predicted, study.design.logistic),
        "test_error_ratio": errors.mean() / expected,
        "test_error_ratio_se": standard_error(errors) / expected,
    }


def overfits(gap: float, error_ratio: float, limits: Thresholds) -> bool:
    return gap >= limits.overfit_gap and error_ratio >= limits.overfit_ratio


def judge(result: CheckResult, limits: Thresholds) -> Judgement:
    m = result.metrics
    params = {"train": m["train_score"], "cv": m["cv_score"]}
    floor = 0.5 * m["logistic"]
    # A model that never fitted its own rows has not overfitted them, however badly it predicts.
    gap = m["train_score"] - max(m["judged_score"], floor)
    ample = m["columns_per_row"] * limits.ample_rows_per_coefficient <= 1
    one_row = ample and m.get("error_ratio_of_others", np.inf) < limits.mild_overfit_ratio
    if overfits(gap, m["error_ratio"], limits) and not one_row:
        lost_most = m["judged_score"] - floor < (m["train_score"] - floor) / 2
        # With rows to spare, a gap under ordered or grouped folds comes from the structure, not from too many terms.
        structural = m["fold_kind"] in ("ordered", "grouped") and m["columns_per_row"] < 0.05
        yield Finding(
            "overfit", "critical" if lost_most else "warning", [], params, m["fold_kind"] if structural else "default"
        )
    elif (
        m.get("test_rows", 0) >= _FEWEST_TEST_ROWS
        and overfits(m["cv_score"] - m["test_score"], m["test_error_ratio"], limits)
        and m["test_error_ratio"] - 2 * m["test_error_ratio_se"] > 1
    ):
        yield Finding("overfit", "warning", [], params | {"score": m["test_score"]}, "test")
    elif overfits(gap, m["error_ratio"], limits):
        yield Finding("overfit", "info", [], params | {"label": m["worst_row"]}, "one-row")
    elif gap >= limits.overfit_gap and m["error_ratio"] >= limits.mild_overfit_ratio:
        yield Finding("overfit", "info", [], params, "mild")
    else:
        yield remark("weak" if m["cv_score"] < floor and m["gap"] >= limits.overfit_gap else "holds")
    yield remark("scores")
    yield from (remark(extra) for extra in ("holdout", "test") if f"{extra}_score" in m)


def plot(study: Study, result: CheckResult, findings: list[Finding]) -> dict[str, Chart]:
    table = result.tables["folds"]
    place, layers = np.arange(len(table)) + 1, []
    for key, tone in (("train_score", "muted"), ("cv_score", "main")):
        scores = np.array([row[key] for row in table])
        layers.append(
            layer("line", place[~np.isnan(scores)], scores[~np.isnan(scores)], tone=tone, legend=key, marked=True)
        )
    limits = [-1.0, 1.1] if min(layers[1].y, default=0) < -1 else []
    return {"folds": Chart([Panel("folds", layers, x_scale="integer", y_limits=limits)], {"clipped": bool(limits)})}
