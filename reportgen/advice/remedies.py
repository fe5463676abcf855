"""Remedies, scored on the same folds as the user's model, with the checks run again on each."""

from collections.abc import Iterator, Set
from dataclasses import replace

import numpy as np

from reportgen.advice import pruning, reshaping
from reportgen.advice.adoption import change_to, rows_regained
from reportgen.advice.candidate import Candidate
from reportgen.advice.penalties import PENALISED, after_penalty, coefficient_table, paths_chart, penalised
from reportgen.advice.verdicts import answered_by_errors
from reportgen.checks import needs
from reportgen.checks.base import Outcome, findings_of, remark
from reportgen.checks.battery import BATTERY
from reportgen.checks.support.layers import layer
from reportgen.model.parallel import thread_map
from reportgen.model.solvers.fit import NotConverged
from reportgen.results import FINDINGS, Chart, CheckResult, Finding, FindingCode, Note, Panel
from reportgen.results.measurements.advice import Remedies, Remedy, SettingsChange
from reportgen.settings import command_words
from reportgen.study import Study
from reportgen.thresholds import Thresholds

_MODEL_CHECKS = {check.name: check for check in BATTERY if check.judges_remedies}

Warnings = dict[FindingCode, Finding]


def try_remedies(study: Study, findings: list[Finding]) -> Outcome:
    if reason := needs.a_solution(study):
        return Outcome.skipped(reason)
    sample, limits = study.sample, study.settings.thresholds
    warnings = {finding.code: finding for finding in findings if finding.reaches("warning")}
    candidates = [*penalised(study), *_called_for(study, warnings)]
    if not candidates:
        return Outcome.skipped(Note("nothing-to-try"))

    checked = {code for code, finding in warnings.items() if finding.check in _MODEL_CHECKS}
    # A finding that the sample does not show can't be seen to go away.
    before = checked if sample is study or not any(c.study for c in candidates) else _warnings(sample)
    after = thread_map(
        lambda c: _warnings(c.study) if c.study else after_penalty(c, study, before),
        candidates,
        sample.design.matrix.size,
    )
    tried = [
        _row(candidate, study, (before & checked) - left, left - before - checked)
        for candidate, left in zip(candidates, after, strict=True)
    ]
    tried = [replace(row, helps=_helps(row, study, warnings)) for row in tried]
    current = _row(Candidate("current", "current", (), sample.validation.score, len(sample.fit.columns)), study)
    best = _recommended([row for row in tried if row.helps], limits)

    measurement = Remedies(
        recommended=best.name if best else None,
        rows=len(sample.design),
        sampled=sample is not study,
        candidates=[replace(current, difference=np.nan, difference_se=np.nan), *tried],
        penalised=coefficient_table(study) if study.exploration.possible else [],
    )
    charts = {"candidates": _candidates_chart(tried)} | ({"paths": paths_chart(study)} if measurement.penalised else {})
    if best:
        said = remark("penalised" if best.kind in PENALISED else "leak" if best.kind == "drop_leak" else "recommended")
    else:
        said = remark("none-helps" if warnings else "none-needed")
    return Outcome(CheckResult("ran", measurement, charts, [said]), [])


def _called_for(study: Study, warnings: Warnings) -> Iterator[Candidate]:
    if "leakage" in warnings:
        yield from pruning.without_leaks(study.sample, warnings["leakage"].columns)
        return  # nothing else can be judged while the answer is among the predictors
    if "aliased" in warnings:
        yield from pruning.without_aliases(study)
    if "collinearity" in warnings:
        yield from pruning.untangled(study.sample)
    yield from reshaping.with_intercept(study)
    if "nonlinearity" in warnings:
        yield from reshaping.reshaped(study, warnings["nonlinearity"].columns)
    elif not (study.fit.perfect or study.fit.saturated):
        yield from reshaping.reshaped(study, [])  # an interaction can hide from every test of one predictor
    if warnings.keys() & {"heteroscedasticity", "non-normal", "nonlinearity"}:
        yield from reshaping.rescaled_targets(study)
    if study.exploration.possible:
        yield from pruning.selected_subset(study, bool(warnings.keys() & {"overfit", "too-few-rows"}))


def _warnings(study: Study) -> set[FindingCode]:
    try:
        findings = [finding for check in _MODEL_CHECKS.values() for finding in findings_of(check, study)]
    except NotConverged:
        return {"not-converged"}
    return {f.code for f in findings if f.reaches("warning") and not answered_by_errors(f, study.settings)}


def _row(
    candidate: Candidate, study: Study, removes: Set[FindingCode] = frozenset(), adds: Set[FindingCode] = frozenset()
) -> Remedy:
    own, score, limits = study.sample.validation, candidate.score, study.settings.thresholds
    difference, difference_se = score.difference_from(own.score)
    gain, gain_se = score.gain_over(own.score)
    lift, lift_se = score.gain_over(own.scorer.baseline)
    error = max(1 - own.score.skill, 1e-9)
    change = change_to(candidate.study.spec.formula, study) if candidate.study else SettingsChange()
    return Remedy(
        **vars(candidate.details),
        name=candidate.name,
        kind=candidate.kind,
        cv_score=score.value,
        difference=difference,
        difference_se=difference_se,
        gain=gain / error,
        gain_se=gain_se / error,
        better=bool(gain > max(limits.clear_errors * gain_se, limits.worthwhile_gain * error)),
        beats_baseline=bool(lift > lift_se),
        coefficients=candidate.coefficients,
        answers=list(candidate.answers),
        # Dropping the predictor that an uneven spread follows only hides it, so a cure must be one that was meant.
        # Nor is anything cured by a fit whose checks could not run.
        removes=[] if "not-converged" in adds else sorted(code for code in candidate.answers if code in removes),
        adds=sorted(adds),
        settings=change,
        options=command_words(change.as_dict()),
        rows_regained=rows_regained(candidate.study.spec.formula, study) if candidate.study else 0,
    )


def _helps(row: Remedy, study: Study, warnings: Warnings) -> bool:
    """It clearly predicts better, or it removes a warning at no real cost."""
    limits = study.settings.thresholds
    if "leakage" in warnings:
        return row.kind == "drop_leak"
    if ("no-signal" in warnings and row.name != "interaction") or not row.beats_baseline or "not-converged" in row.adds:
        return False
    shrinks = row.kind in (*PENALISED, "subset")
    if shrinks and study.sample is not study and "overfit" not in warnings:
        return False  # a sample favours whatever guards against overfitting
    bearable = 0 if shrinks else max(min(row.gain_se, limits.bearable_loss), limits.worthwhile_gain)
    return bool(row.better or (row.gain > -bearable and len(row.removes) > len(row.adds)))


def _recommended(helpful: list[Remedy], limits: Thresholds) -> Remedy | None:
    """Among those that predict about as well as the best: a formula before a penalty, then cures, then size."""
    if not helpful:
        return None
    top = max(helpful, key=lambda row: row.gain)
    error_left = 1 - top.gain
    margin = max(min(top.gain_se, limits.tied_gain * error_left), limits.worthwhile_gain * error_left)
    close = [row for row in helpful if row.gain >= top.gain - margin]
    return min(close, key=lambda r: (r.kind in PENALISED, len(r.adds) - len(r.removes), r.coefficients, -r.gain))


def remedy_for(code: FindingCode, remedies: Remedies) -> str | None:
    """The helpful candidate that removes a finding, or failing that one that was meant for it."""

    def serves(row: Remedy) -> bool:
        return code in row.removes or (code == row.answers[0] and FINDINGS[code].worth_easing and row.better)

    def merit(row: Remedy) -> tuple[bool, bool, bool, float]:
        return code in row.removes, row.name == remedies.recommended, row.kind not in PENALISED, row.gain

    best = max((row for row in remedies.candidates if row.helps and serves(row)), key=merit, default=None)
    return best.name if best else None


def _candidates_chart(rows: list[Remedy]) -> Chart:
    difference, margin = np.nan_to_num([(row.difference, row.difference_se) for row in rows]).T
    reach = 1.0 if np.abs(difference).min() < 1 else np.inf
    bounds = [np.clip(difference + k * margin, -reach, np.inf) for k in (0, -2, 2)]
    layers = [layer("vline", [0], tone="muted"), layer("intervals", bounds[0], range(len(rows)), *bounds[1:])]
    return Chart([Panel("candidates", layers, rows=[row.name for row in rows])])
