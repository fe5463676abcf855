"""Does it change the conclusion? Each coefficient's sign and significance under other ways of fitting."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.checks.base import remark
from reportgen.checks.battery import Outcome
from reportgen.checks.layers import layer
from reportgen.model.covariance import Inference
from reportgen.model.huber import huber
from reportgen.model.study import Study
from reportgen.results import Chart, CheckResult, Finding, Note, Panel, Row

# The way of refitting that says whether each finding matters.
TESTED_BY = {
    "heteroscedasticity": "robust_errors",
    "autocorrelation": "dependent_errors",
    "non-normal": "robust_fit",
    "influential-rows": "without_rows",
}
# A p-value that only drifts across the line, such as 0.04 to 0.06, has not changed a conclusion.
_CLEAR_FACTOR = 2
_SAME_UNITS = 1.5
_MEMBERS_DRAWN = 12


@dataclass(frozen=True)
class _Refit:
    estimates: np.ndarray
    p: np.ndarray


def assess_sensitivity(study: Study, findings: list[Finding], fit_result: CheckResult) -> Outcome:
    design, alpha, coefficients = study.design, study.settings.alpha, fit_result.tables["coefficients"]
    by_fold = study.fit.in_data_units(study.fold_coefficients)
    collinear = study.overlap.groups(study.settings.thresholds)
    groups = [row for members in collinear if (row := _group(study, members, by_fold))]
    tested = [j for j, row in enumerate(coefficients) if j >= design.intercept and row["p"] is not None]
    if not (tested or groups):
        return Outcome(CheckResult("not_applicable", reason=Note("no-tests")), [])

    refits = _refits(study, findings) if tested else {}
    table: list[Row] = []
    for j in tested:
        estimate, p = coefficients[j]["estimate"], coefficients[j]["p"]
        outcomes = {way: _compare(estimate, p, refit.estimates[j], refit.p[j], alpha) for way, refit in refits.items()}
        agreeing = int(np.sum(by_fold[j] * np.sign(estimate) >= 0))  # a level absent from a fold is zero there
        table.append(
            {
                "name": design.names[j],
                "conclusion": "unclear" if p >= alpha else "positive" if estimate > 0 else "negative",
            }
            | outcomes
            | {f"{way}_p": refit.p[j] for way, refit in refits.items()}
            | {"folds_agreeing": agreeing, "p": p}
        )
    table.sort(key=lambda row: (not any(_is_change(way, row[way]) for way in refits), row["p"]))
    changed = {way: [row["name"] for row in table if _is_change(way, row[way])] for way in refits}
    unsteady = [r["name"] for r in table if r["conclusion"] != "unclear" and r["folds_agreeing"] < by_fold.shape[1]]
    everything = list(dict.fromkeys(name for names in changed.values() for name in names))
    remarks = [remark("changes" if everything else "holds", terms=everything)] if tested else []
    remarks += [remark("unsteady", terms=unsteady)] if unsteady else []
    remarks += [remark("group-sum" if row["same_units"] else "group-effect", **row) for row in groups[:2]]
    metrics = {"changed": changed, "folds": by_fold.shape[1]}
    charts = {"group": _group_chart(study, groups[0], by_fold)} if groups and groups[0]["sign_changers"] else {}
    return Outcome(
        CheckResult(metrics=metrics, tables={"terms": table, "groups": groups}, charts=charts, remarks=remarks), []
    )


def _under(inference: Inference) -> _Refit:
    estimates = inference.fit.estimates
    return _Refit(estimates, inference.p_values(estimates / inference.se))


def _refits(study: Study, findings: list[Finding]) -> dict[str, _Refit]:
    by_code, refits = {finding.code: finding for finding in findings}, {}
    if study.settings.errors == "classic":
        refits["robust_errors"] = _under(study.inference_by("hc3"))
    if (related := by_code.get("autocorrelation")) and related.reaches("warning"):
        refits["dependent_errors"] = _under(study.inference_by("cluster" if related.variant == "clustered" else "hac"))
    if not study.design.logistic:
        estimates, se = huber(study.fit)
        # Huber's errors are classic ones; they are widened as the chosen kind widens the least-squares errors.
        widening = study.inference.se / study.inference_by("classic").se
        refits["robust_fit"] = _Refit(
            estimates, 2 * special.stdtr(study.inference.df, -np.abs(estimates / (se * widening)))
        )
    if influential := by_code.get("influential-rows"):
        rest = np.flatnonzero(~np.isin(study.design.table.row_numbers, influential.params["rows"]))
        if len(rest) > study.fit.rank + 1 and np.ptp(study.design.y[rest]):
            refits["without_rows"] = _under(study.on_rows(rest).inference)
    return refits


def _compare(estimate: float, p: float, other: float, other_p: float, alpha: float) -> str:
    if np.isnan(other_p):
        return "untestable"
    was, now = p < alpha, other_p < alpha
    if was and now:
        return "same" if np.sign(estimate) == np.sign(other) else "reversed"
    if was == now:
        return "same"
    if max(p, other_p) < _CLEAR_FACTOR * alpha:
        return "borderline"
    return "lost" if was else "gained"


def _is_change(way: str, outcome: str) -> bool:
    # Under heavy tails robust regression has more power, so its finding more undermines nothing that was claimed.
    return outcome in ("lost", "reversed") or (outcome == "gained" and way != "robust_fit")


def _group(study: Study, members: list[str], by_fold: np.ndarray) -> Row | None:
    """The joint effect of numbers that move together, which is often steady while each one's share swings."""
    design = study.design
    at = [design.own_columns.get(name, []) for name in members]
    if len(members) < 2 or any(len(own) != 1 for own in at) or set(members) & set(design.categories):
        return None
    columns = [own[0] for own in at]
    spread, signs = design.scale[columns], np.sign(study.overlap.correlations(members)[0])
    same_units = bool((signs > 0).all() and spread.max() <= _SAME_UNITS * spread.min())
    weights = np.ones(len(members)) if same_units else signs * spread
    parts = by_fold[columns] * weights[:, None]
    total = study.fit.estimates[columns] @ weights
    totals = np.r_[parts.sum(axis=0), total]
    return {
        "name": members[0], "columns": members, "same_units": same_units, "weights": weights,
        "total": total, "total_low": totals.min(), "total_high": totals.max(),
        "member_low": parts.min(), "member_high": parts.max(), "member_swing": np.median(np.ptp(parts, axis=1)),
        "sign_changers": int(np.sum((parts.min(axis=1) < 0) & (parts.max(axis=1) > 0))),
    }  # fmt: skip


def _group_chart(study: Study, group: Row, by_fold: np.ndarray) -> Chart:
    parts = by_fold[[study.design.own_columns[name][0] for name in group["columns"]]] * group["weights"][:, None]
    folds = np.arange(parts.shape[1]) + 1
    drawn = parts[:: -(-len(parts) // _MEMBERS_DRAWN)]
    lines = [layer("line", folds, part, tone="muted", legend="" if k else "member") for k, part in enumerate(drawn)]
    lines.append(layer("line", folds, parts.sum(axis=0), legend="total", marked=True))
    return Chart([Panel("group", lines, x_scale="integer")], {"drawn": len(drawn), "total": len(parts)})
