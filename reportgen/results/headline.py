"""The one score that stands for an audit's predictions."""

from dataclasses import dataclass

from reportgen.results.audit import CheckResult, measured
from reportgen.results.measurements.prediction import Overfit
from reportgen.results.measurements.scoring import ScoredRows, Scoring
from reportgen.thresholds import Thresholds


@dataclass(frozen=True)
class PredictionScore:
    scored: ScoredRows
    value: float
    se: float
    judged: float  # for the folds, leave-one-out where rows are interchangeable
    beats_baseline: bool
    is_weak: bool
    is_unproven: bool  # too few rows, or new rows that look far worse


def prediction_score(checks: dict[str, CheckResult], limits: Thresholds) -> PredictionScore | None:
    """That of a column of predictions, or of enough new rows, or else of cross-validation."""
    folds, m = measured(checks, Overfit), measured(checks, Scoring)
    doubts = {"inconclusive", "few-rows"} if m and not m.own_fit and not m.is_new else {"inconclusive"}
    is_unproven = m is not None and any(note.code in doubts for note in checks[m.check].remarks)
    if m and m.decides(limits):
        # New rows that do no better than guessing have a finding, unless chance could explain that.
        beats_baseline = (folds.beats_baseline or m.clearly_predicts(limits)) if folds else m.beats_baseline
        return PredictionScore(m.scored, m.score, m.score_se, m.score, beats_baseline, m.is_weak(limits), is_unproven)
    if folds is None:
        return None
    return PredictionScore(
        "folds",
        folds.cv_score,
        folds.cv_se,
        folds.judged_score,
        folds.beats_baseline,
        folds.is_weak(limits),
        is_unproven,
    )
