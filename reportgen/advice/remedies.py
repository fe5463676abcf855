"""Remedies, scored on the same folds as the user's model, with the checks run again on each."""

from collections.abc import Iterator

import numpy as np

from reportgen.advice.adoption import options_for, scikit_learn_lines
from reportgen.advice.candidates import Candidate, called_for
from reportgen.advice.verdicts import answered_by_errors
from reportgen.checks import (
    classification,
    collinearity,
    fit,
    independence,
    influence,
    leakage,
    linearity,
    normality,
    overfit,
    sample_size,
    variance,
)
from reportgen.checks.base import remark
from reportgen.checks.battery import Outcome, assess, name_of
from reportgen.checks.layers import curve, layer
from reportgen.model.parallel import thread_map
from reportgen.model.scores import plain_score
from reportgen.model.study import Study
from reportgen.results import Chart, CheckResult, Finding, Layer, Note, Panel, Row

PENALISED = ("ridge", "lasso", "elastic_net", "components")
_MODEL_CHECKS = (
    fit, leakage, sample_size, collinearity, linearity, variance, normality, independence, influence, overfit,
    classification,
)  # fmt: skip
# Findings about prediction, where a better score is worth having even if the warning stays.
_WORTH_EASING = ("nonlinearity", "overfit")
_PATHS_DRAWN = 10
_PATHS_NAMED = 3


def try_remedies(study: Study, findings: list[Finding]) -> Outcome:
    sample, warnings = study.sample, {f.code: f for f in findings if f.reaches("warning")}
    aliased = set(warnings["aliased"].params["names"]) if "aliased" in warnings else set()
    candidates = [*_penalised(study), *called_for(study, warnings, aliased)]
    if not candidates:
        return Outcome(CheckResult("not_applicable", reason=Note("nothing-to-try")), [])

    checked = {code for code, finding in warnings.items() if finding.check in map(name_of, _MODEL_CHECKS)}
    # A finding that the sample does not show can't be seen to go away.
    before = checked if sample is study or not any(c.study for c in candidates) else _warnings(sample)
    after = thread_map(
        lambda c: _warnings(c.study) if c.study else _after_penalty(c, study, before),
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
        tables["penalised"] = _penalised_coefficients(study)
        charts["paths"] = Chart([_path(study, name) for name in ("ridge", "lasso")])
    if best:
        said = remark(
            "penalised" if best["kind"] in PENALISED else "leak" if best["kind"] == "drop_leak" else "recommended"
        )
    else:
        said = remark("none-helps" if warnings else "none-needed")
    return Outcome(CheckResult(metrics=metrics, tables=tables, charts=charts, remarks=[said]), [])


def _penalised(study: Study) -> Iterator[Candidate]:
    exploration = study.exploration
    for name in PENALISED if exploration.possible else ():
        if tuned := exploration.tuned.get(name):
            assert tuned.final.coefficients is not None
            size, screened = tuned.grid[tuned.best], len(exploration.whole.columns)
            is_screened = screened < len(exploration.design.names) - exploration.design.intercept
            code = scikit_learn_lines(
                name, size, len(exploration.design), study.design.logistic, screened * is_screened
            )
            count = int(size) + 1 if name == "components" else np.count_nonzero(tuned.final.coefficients[:, tuned.best])
            params = {"penalty": size, "code": code, "optimism": tuned.flattered.value - tuned.nested.value}
            yield Candidate(name, name, ("overfit",), tuned.nested, int(count), params=params)


def _warnings(study: Study) -> set[str]:
    findings = [finding for check in _MODEL_CHECKS for finding in assess(check, study, charts=False).findings]
    return {f.code for f in findings if f.reaches("warning") and not answered_by_errors(f, study.settings)}


def _after_penalty(candidate: Candidate, study: Study, before: set[str]) -> set[str]:
    """A penalty can cure overfitting; the other findings are about the data and stay."""
    design, tuned = study.sample.design, study.exploration.tuned[candidate.name]
    fitted = tuned.final.predictions[:, tuned.best]
    gap = plain_score(design.y, fitted, design.logistic) - candidate.score.value
    ratio = (1 - candidate.score.skill) * study.sample.scorer.variance / np.mean((design.y - fitted) ** 2)
    return before if overfit.overfits(gap, ratio, study.settings.thresholds) else before - {"overfit"}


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
        "beats_baseline": bool(lift > lift_se),
        "coefficients": candidate.coefficients,
        "answers": candidate.answers,
        "removes": sorted(removes),
        "adds": sorted(adds),
        "options": options_for(candidate.study.design.formula, study) if candidate.study else [],
    } | candidate.params


def _helps(row: Row, study: Study, warnings: dict[str, Finding]) -> bool:
    """It clearly predicts better, or it removes a warning at no real cost."""
    worthwhile = study.settings.thresholds.worthwhile_gain
    if "leakage" in warnings:
        return row["kind"] == "drop_leak"
    if "no-signal" in warnings or not row["beats_baseline"]:
        return False
    shrinks = row["kind"] in (*PENALISED, "subset")
    if shrinks and study.sample is not study and "overfit" not in warnings:
        return False  # a sample flatters whatever guards against overfitting
    better = row["gain"] > max(2 * row["gain_se"], worthwhile)
    no_worse = row["gain"] > (0 if row["kind"] in PENALISED else -max(min(row["gain_se"], 0.1), worthwhile))
    return bool(better or (no_worse and len(row["removes"]) > len(row["adds"])))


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
        if code in row["removes"]:
            return code in row["answers"] or row["name"] == recommended
        return code == row["answers"][0] and code in _WORTH_EASING

    meant = [row for row in table if row["helps"] and serves(row)]
    best = max(
        meant,
        key=lambda r: (code in r["removes"], r["name"] == recommended, r["kind"] not in PENALISED, r["gain"]),
        default=None,
    )
    return best["name"] if best else None


def _candidates_chart(table: list[Row]) -> Chart:
    rows = table[1:]
    difference, margin = (np.nan_to_num([row[key] for row in rows]) for key in ("difference", "difference_se"))
    reach = 1.0 if np.abs(difference).min() < 1 else np.inf
    bounds = [np.clip(difference + k * margin, -reach, np.inf) for k in (0, -2, 2)]
    layers = [layer("vline", [0], tone="muted"), layer("intervals", bounds[0], range(len(rows)), *bounds[1:])]
    return Chart([Panel("candidates", layers, rows=[row["name"] for row in rows])])


def _penalised_coefficients(study: Study) -> list[Row]:
    """In the data's units; the largest effects first, after the intercept."""
    training, design = study.exploration.whole, study.sample.design
    columns, weight = {}, np.zeros(len(training.columns))
    for name, tuned in study.exploration.tuned.items():
        if name in PENALISED and tuned.final.coefficients is not None:
            chosen = tuned.final.coefficients[:, tuned.best]
            slopes = chosen[1:] / training.sd / design.scale[training.columns]
            means = training.mean * design.scale[training.columns] + design.centre[training.columns]
            columns[name], weight = np.r_[chosen[0] - means @ slopes, slopes], weight + np.abs(chosen[1:])
    names = ["Intercept", *(design.names[j] for j in training.columns)]
    order = [0, *(1 + np.argsort(-weight, kind="stable"))]
    return [{"name": names[k]} | {name: values[k] for name, values in columns.items()} for k in order]


def _path(study: Study, name: str) -> Panel:
    tuned, training, design = study.exploration.tuned[name], study.exploration.whole, study.sample.design
    assert tuned.final.coefficients is not None
    paths = tuned.final.coefficients[1:] / (1 if design.logistic else design.y.std())
    leading = np.lexsort((-np.abs(paths[:, -1]), -np.abs(paths[:, tuned.best])))[:_PATHS_DRAWN]
    lines = [curve(tuned.grid, paths[j], tone="muted") for j in leading[_PATHS_NAMED:]]
    lines += [
        curve(tuned.grid, paths[j], tone=tone, legend=f"column:{design.names[training.columns[j]]}")
        for j, tone in zip(leading, ("main", "second", "third"), strict=False)
    ]
    return Panel(name, [*lines, Layer("vline", [float(tuned.grid[tuned.best])], tone="alert")], x_scale="log")
