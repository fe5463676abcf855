"""Remedies, scored on the same folds as the user's model, with the checks run again on each."""

from collections.abc import Iterator

import numpy as np

from reportgen.advice import pruning, reshaping
from reportgen.advice.adoption import options_for, rows_regained
from reportgen.advice.candidate import Candidate
from reportgen.advice.penalties import PENALISED, after_penalty, coefficient_table, paths_chart, penalised
from reportgen.advice.verdicts import answered_by_errors
from reportgen.checks.base import remark
from reportgen.checks.battery import BATTERY, Outcome, findings_of, name_of
from reportgen.checks.layers import layer
from reportgen.model.parallel import thread_map
from reportgen.model.study import Study
from reportgen.results import Chart, CheckResult, Finding, Note, Panel, Row

# These don't judge the model that is being tried, so they are not run again on it.
_NOT_REPEATED = ("anova", "comparison", "data_quality", "complexity", "worth")
_MODEL_CHECKS = tuple(check for check in BATTERY if name_of(check) not in _NOT_REPEATED)
# Findings about prediction, where a better score is worth having even if the warning stays.
_WORTH_EASING = ("nonlinearity", "overfit")


def try_remedies(study: Study, findings: list[Finding]) -> Outcome:
    sample, warnings = study.sample, {f.code: f for f in findings if f.reaches("warning")}
    candidates = [*penalised(study), *_called_for(study, warnings)]
    if not candidates:
        return Outcome(CheckResult("not_applicable", reason=Note("nothing-to-try")), [])

    checked = {code for code, finding in warnings.items() if finding.check in map(name_of, _MODEL_CHECKS)}
    # A finding that the sample does not show can't be seen to go away.
    before = checked if sample is study or not any(c.study for c in candidates) else _warnings(sample)
    after = thread_map(
        lambda c: _warnings(c.study) if c.study else after_penalty(c, study, before),
        candidates,
        sample.design.matrix.size,
    )
    current = Candidate("current", "current", (), sample.score, len(sample.fit.columns))
    table = [_row(current, study, set(), set())]
    table += [
        _row(c, study, (before & checked) - left, left - before - checked)
        for c, left in zip(candidates, after, strict=True)
    ]

    helpful = [row for row in table[1:] if _helps(row, study, warnings)]
    for row in table:
        row["helps"] = row in helpful
    best = _recommended(helpful)
    metrics = {"recommended": best and best["name"], "rows": len(sample.design), "sampled": sample is not study}
    tables, charts = {"candidates": table}, {"candidates": _candidates_chart(table)}
    if study.exploration.possible:
        tables["penalised"] = coefficient_table(study)
        charts["paths"] = paths_chart(study)
    if best:
        said = remark(
            "penalised" if best["kind"] in PENALISED else "leak" if best["kind"] == "drop_leak" else "recommended"
        )
    else:
        said = remark("none-helps" if warnings else "none-needed")
    return Outcome(CheckResult(metrics=metrics, tables=tables, charts=charts, remarks=[said]), [])


def _called_for(study: Study, warnings: dict[str, Finding]) -> Iterator[Candidate]:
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


def _warnings(study: Study) -> set[str]:
    findings = [finding for check in _MODEL_CHECKS for finding in findings_of(check, study)]
    return {f.code for f in findings if f.reaches("warning") and not answered_by_errors(f, study.settings)}


def _row(candidate: Candidate, study: Study, removes: set[str], adds: set[str]) -> Row:
    sample, score = study.sample, candidate.score
    difference, difference_se = score.difference_from(sample.score)
    gain, gain_se = score.gain_over(sample.score)
    lift, lift_se = score.gain_over(sample.scorer.baseline)
    error, changed = max(1 - sample.score.skill, 1e-9), candidate.kind != "current"
    return {
        "name": candidate.name,
        "kind": candidate.kind,
        "cv_score": score.value,
        "difference": difference if changed else None,
        "difference_se": difference_se if changed else None,
        "gain": gain / error,  # as a share of the current model's squared error
        "gain_se": gain_se / error,
        "better": bool(gain > max(2 * gain_se, study.settings.thresholds.worthwhile_gain * error)),
        "beats_baseline": bool(lift > lift_se),
        "coefficients": candidate.coefficients,
        "answers": candidate.answers,
        # Dropping the predictor that an uneven spread follows only hides it, so a cure must be one that was meant.
        "removes": sorted(removes.intersection(candidate.answers)),
        "adds": sorted(adds),
        "options": options_for(candidate.study.design.formula, study) if candidate.study else [],
        "rows_regained": rows_regained(candidate.study.design.formula, study) if candidate.study else 0,
    } | candidate.params


def _helps(row: Row, study: Study, warnings: dict[str, Finding]) -> bool:
    """It clearly predicts better, or it removes a warning at no real cost."""
    worthwhile = study.settings.thresholds.worthwhile_gain
    if "leakage" in warnings:
        return row["kind"] == "drop_leak"
    if ("no-signal" in warnings and row["name"] != "interaction") or not row["beats_baseline"]:
        return False
    shrinks = row["kind"] in (*PENALISED, "subset")
    if shrinks and study.sample is not study and "overfit" not in warnings:
        return False  # a sample flatters whatever guards against overfitting
    no_worse = row["gain"] > (0 if shrinks else -max(min(row["gain_se"], 3 * worthwhile), worthwhile))
    return bool(row["better"] or (no_worse and len(row["removes"]) > len(row["adds"])))


def _recommended(helpful: list[Row]) -> Row | None:
    """Among those that predict about as well as the best: a formula before a penalty, then cures, then size."""
    if not helpful:
        return None
    top = max(helpful, key=lambda row: row["gain"])
    margin = max(min(top["gain_se"], 0.1 * (1 - top["gain"])), 0.02 * (1 - top["gain"]))
    close = [row for row in helpful if row["gain"] >= top["gain"] - margin]
    return min(
        close, key=lambda r: (r["kind"] in PENALISED, len(r["adds"]) - len(r["removes"]), r["coefficients"], -r["gain"])
    )


def remedy_for(code: str, table: list[Row], recommended: str | None) -> str | None:
    """The helpful candidate that removes a finding, or failing that one that was meant for it."""

    def serves(row: Row) -> bool:
        return code in row["removes"] or (code == row["answers"][0] and code in _WORTH_EASING and row["better"])

    def merit(row: Row) -> tuple:
        return code in row["removes"], row["name"] == recommended, row["kind"] not in PENALISED, row["gain"]

    meant = [row for row in table if row["helps"] and serves(row)]
    best = max(meant, key=merit, default=None)
    return best["name"] if best else None


def _candidates_chart(table: list[Row]) -> Chart:
    rows = table[1:]
    difference, margin = (np.nan_to_num([row[key] for row in rows]) for key in ("difference", "difference_se"))
    reach = 1.0 if np.abs(difference).min() < 1 else np.inf
    bounds = [np.clip(difference + k * margin, -reach, np.inf) for k in (0, -2, 2)]
    layers = [layer("vline", [0], tone="muted"), layer("intervals", bounds[0], range(len(rows)), *bounds[1:])]
    return Chart([Panel("candidates", layers, rows=[row["name"] for row in rows])])
