"""The plain answer to how complex the model should be, which needs several checks to agree."""

from dataclasses import replace

import numpy as np

from reportgen.checks.base import remark
from reportgen.checks.complexity import shows_signal
from reportgen.model.families import FAMILIES
from reportgen.results import CheckResult, Finding, Note, measured
from reportgen.results.facts import ScoreGap
from reportgen.results.measurements.prediction import Complexity, Conclusion, Overfit, RivalModel
from reportgen.results.measurements.scoring import Scoring
from reportgen.study import Study
from reportgen.thresholds import Thresholds

_FLEXIBLE = ("tree", "tree_by_leaf", "tree_pruned", "polynomial")
_SPARING = ("forward", "backward", *FAMILIES)  # a plain regression is an estimator's rival


def _decisive_winner(rows: list[RivalModel], names: tuple[str, ...], limits: Thresholds) -> RivalModel | None:
    def is_decisive(row: RivalModel) -> bool:
        return row.gain > max(limits.clear_errors * np.nan_to_num(row.gain_se), limits.decisive_gain)

    return max((row for row in rows if row.name in names and is_decisive(row)), key=lambda row: row.gain, default=None)


def needs_rivals(study: Study, findings: list[Finding]) -> bool:
    """Whether the rival models could raise a warning, or turn one of the other checks' notes into one."""
    is_mild = any((finding.code, finding.variant) == ("overfit", "mild") for finding in findings)
    return study.fit.converged and (is_mild or not shows_signal(study))


def confirm_overfit(findings: list[Finding], checks: dict[str, CheckResult], limits: Thresholds) -> list[Finding]:
    """A mild gap becomes a warning once fewer terms are seen to predict clearly better, or the chances to be off.

    No gap is overfitting where one row fixes a slope, and so can't be predicted without itself.
    """
    if alone := next((f.params for f in findings if (f.code, f.variant) == ("influential-rows", "alone")), None):
        return [_laid_to(alone["labels"][0], f) if f.code == "overfit" else f for f in findings]
    rivals = complexity.models if (complexity := measured(checks, Complexity)) else []
    is_own_fit = not ((scores := measured(checks, Overfit)) and scores.of_estimator)
    is_miscalibrated = any(f.code == "miscalibration" for f in findings) and not _has_new_rows(checks)
    harmful = _decisive_winner(rivals, _SPARING, limits) or (is_own_fit and is_miscalibrated)
    return [
        replace(f, severity="warning", variant="default")
        if harmful and (f.code, f.variant) == ("overfit", "mild")
        else f
        for f in findings
    ]


def _has_new_rows(checks: dict[str, CheckResult]) -> bool:
    return (scoring := measured(checks, Scoring)) is not None and scoring.is_new


def without_chance_faintness(
    findings: list[Finding], checks: dict[str, CheckResult], limits: Thresholds
) -> list[Finding]:
    """A few small folds can make a link look too faint to predict with, though leaving out each row shows it is not."""
    scores = measured(checks, Overfit)
    predicts = scores is not None and scores.beats_baseline and not scores.is_weak(limits)
    return [f for f in findings if not (predicts and (f.code, f.variant) == ("no-signal", "faint"))]


def with_signal_elsewhere(findings: list[Finding], checks: dict[str, CheckResult], limits: Thresholds) -> list[Finding]:
    """A link that the folds miss may show on new rows, or on the early ones, which folds in time order never score."""
    if (scoring := measured(checks, Scoring)) is None or scoring.scored == "given":
        return findings
    has_faded = scoring.held_earlier and any(finding.code == "fails-on-new-data" for finding in findings)
    if has_faded or scoring.clearly_predicts(limits):
        return [finding for finding in findings if finding.code != "no-signal"]
    if not scoring.held_earlier:
        return findings
    return [replace(f, severity="info", variant="faint") if f.code == "no-signal" else f for f in findings]


def _laid_to(row: str, overfit: Finding) -> Finding:
    assert isinstance(overfit.params, ScoreGap)
    return replace(overfit, severity="info", variant="one-row", params=replace(overfit.params, label=row))


def conclude_size(result: CheckResult, findings: list[Finding], limits: Thresholds) -> CheckResult:
    if not isinstance(m := result.measurement, Complexity):
        return result
    conclusion, note = _conclusion(m, findings, limits)
    return replace(result, measurement=replace(m, conclusion=conclusion), remarks=[*result.remarks, note])


def _conclusion(m: Complexity, findings: list[Finding], limits: Thresholds) -> tuple[Conclusion, Note]:
    warned = {f.code: f.variant for f in findings if f.reaches("warning")}
    # At degree 1 the polynomial is no more flexible than the model, only written differently.
    rivals = [row for row in m.models if (row.name, row.size) != ("polynomial", 1)]
    other = _decisive_winner(m.models, ("baseline", "polynomial", *_SPARING), limits)
    if any(finding.code == "no-signal" for finding in findings):
        return "no_signal", remark("no-signal")
    if "fails-on-new-data" in warned and m.lift <= m.lift_se:
        return "faded", remark("faded")
    if "leakage" in warned:
        return "unknown", remark("leaking")
    if warned.get("influential-rows") in ("together", "alone"):
        return "swayed", remark("swayed")
    if warned.get("overfit") == "default" or warned.get("too-few-rows") == "saturated":
        return "too_complex", remark("too-complex")
    if flexible := _decisive_winner(rivals, _FLEXIBLE, limits):
        return "too_simple", remark("too-simple", winner=flexible.name, score=flexible.cv_score)
    if warned.keys() & {"nonlinearity", "interaction"}:
        return "too_simple", remark("too-straight")
    if m.of_estimator and m.lift > 0:
        return ("misshapen", remark("loses-to-regression")) if other else ("about_right", remark("holds-its-own"))
    if other and other.name in _SPARING:
        return "too_complex", remark("too-complex")
    if other or m.lift <= 0:
        return "misshapen", remark("misshapen")
    return "about_right", remark("about-right")
