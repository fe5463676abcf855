"""Does it change the conclusion? Each coefficient's sign and significance under other ways of fitting."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reportgen.checks import needs
from reportgen.checks.base import Outcome, remark
from reportgen.checks.support.layers import layer
from reportgen.model.solvers.covariance import Inference, infer
from reportgen.model.solvers.huber import huber
from reportgen.results import Chart, CheckResult, Finding, Note, Panel
from reportgen.results.facts import NamedRows
from reportgen.results.measurements.advice import JointEffect, RefitOutcome, RefittedTerm, Sensitivity, TermSensitivity
from reportgen.results.registry import Refit
from reportgen.settings import Settings
from reportgen.study import Study

_SAME_UNITS = 1.5
_MEMBERS_DRAWN = 12
_GROUPS_TOLD = 2


@dataclass(frozen=True)
class _Tested:
    estimates: np.ndarray
    p: np.ndarray

    @classmethod
    def under(cls, inference: Inference) -> "_Tested":
        fit = inference.fit
        p = inference.p
        return cls(fit.estimates, p if fit.converged else np.full(len(p), np.nan))


def assess_sensitivity(study: Study, findings: list[Finding]) -> Outcome:
    if reason := needs.coefficients(study):
        return Outcome.skipped(reason)
    by_fold = study.fit.in_data_units(study.validation.coefficients)
    collinear = study.overlap.groups(study.settings.thresholds)
    groups = [row for members in collinear if (row := _joint_effect(study, members, by_fold))]
    tested = [j for j in np.flatnonzero(~study.model.estimates.untested).tolist() if j >= study.spec.first_slope]
    if not (tested or groups):
        return Outcome.skipped(Note("no-tests"))

    refits = _refits(study, findings) if tested else {}
    table = _terms(study, tested, refits, by_fold) if tested else []
    table.sort(key=lambda row: (not any(_is_change(way, row) for way in refits), row.p))
    changed = {way: [row.name for row in table if _is_change(way, row)] for way in refits}
    m = Sensitivity(changed=changed, folds=by_fold.shape[1], terms=table, groups=groups)
    charts = {"group": _group_chart(study, groups[0], by_fold)} if groups and groups[0].sign_changers else {}
    return Outcome(CheckResult("ran", m, charts, list(_remarks(m))), [])


def _remarks(m: Sensitivity) -> Iterator[Note]:
    if m.terms:
        unsettled = list(dict.fromkeys(name for names in m.changed.values() for name in names))
        yield remark("changes" if unsettled else "holds", terms=unsettled)
    if unsteady := [row.name for row in m.terms if row.conclusion != "unclear" and row.folds_agreeing < m.folds]:
        yield remark("unsteady", terms=unsteady)
    for position, group in enumerate(m.groups[:_GROUPS_TOLD]):
        yield remark("group-sum" if group.same_units else "group-effect", position=position)


def _terms(study: Study, tested: list[int], refits: dict[Refit, _Tested], by_fold: np.ndarray) -> list[TermSensitivity]:
    own, settings, table = _Tested.under(study.inference), study.settings, []
    for j in tested:
        estimate, p = own.estimates[j], own.p[j]
        outcomes = {
            way: RefittedTerm(
                outcome=_compare(way, estimate, p, refit.estimates[j], refit.p[j], settings),
                p=refit.p[j],
                estimate=refit.estimates[j],
            )
            for way, refit in refits.items()
        }
        table.append(
            TermSensitivity(
                name=study.spec.names[j],
                conclusion="unclear" if not p < settings.alpha else "positive" if estimate > 0 else "negative",
                estimate=estimate,
                p=p,
                folds_agreeing=int(np.sum(by_fold[j] * np.sign(estimate) >= 0)),  # an absent level is zero
                refits=outcomes,
            )
        )
    return table


def _refits(study: Study, findings: list[Finding]) -> dict[Refit, _Tested]:
    fit, structure = study.fit, study.structure
    refits: dict[Refit, _Tested] = {}
    if study.settings.errors == "classic":
        refits["robust_errors"] = _Tested.under(infer(fit, "hc3", structure))
    for related in (f for f in findings if f.code == "autocorrelation" and f.reaches("warning")):
        if related.variant in ("clustered", "few-groups", "panel"):
            group = structure.series if related.variant == "panel" else related.columns[0]
            dependent = infer(fit, "cluster", replace(structure, roles=replace(study.roles, group=group)))
        else:
            dependent = infer(fit, "hac", structure)
        refits["dependent_errors"] = _Tested.under(dependent)
    if study.family.normal_errors and (study.is_reported or any(f.kind.tested_by == "robust_fit" for f in findings)):
        estimates, se = huber(fit)
        # Huber's errors are classic ones; they are widened as the chosen kind widens the least-squares errors.
        widening = study.inference.se / infer(fit, "classic", structure).se
        refits["robust_fit"] = _Tested(estimates, study.inference.p_values(estimates / (se * widening)))
    named = [row for f in findings if isinstance(f.params, NamedRows) for row in f.params.rows]
    gone = np.unique(study.design.table.positions_of(named))
    if named and fit.df_residual > len(gone) + 1 and np.ptp(np.delete(study.design.y, gone)):
        refits["without_rows"] = _Tested.under(study.without(gone).inference)
    return refits


def _compare(way: Refit, estimate: float, p: float, other: float, other_p: float, settings: Settings) -> RefitOutcome:
    if np.isnan(other_p):
        return "untestable"
    was, now = p < settings.alpha, other_p < settings.alpha
    if was and now:
        ratio, most = other / estimate, settings.thresholds.resized_ratio
        # Robust regression estimates something else where errors are lopsided, so its sizes may differ.
        is_resized = way == "without_rows" and not 1 / most < ratio < most
        return "reversed" if ratio < 0 else "resized" if is_resized else "same"
    if was == now:
        return "same"
    factor = settings.thresholds.borderline_factor
    if settings.alpha / factor**2 < min(p, other_p) and max(p, other_p) < factor * settings.alpha:
        return "borderline"
    return "lost" if was else "gained"


def _is_change(way: Refit, row: TermSensitivity) -> bool:
    # Under heavy tails robust regression has more power, so its finding more undermines nothing that was claimed.
    outcome = row.refits[way].outcome
    if outcome == "untestable":  # without some rows, nothing may be left of a predictor
        return way == "without_rows" and row.conclusion != "unclear" and row.refits[way].estimate == 0
    return outcome in ("lost", "reversed", "resized") or (outcome == "gained" and way != "robust_fit")


def _joint_effect(study: Study, members: list[str], by_fold: np.ndarray) -> JointEffect | None:
    """That of numbers that move together, which is often steady while each one's share swings."""
    spec = study.spec
    at = [spec.own_columns.get(name, []) for name in members]
    if len(members) < 2 or any(len(own) != 1 for own in at) or set(members) & set(spec.categories):
        return None
    columns = [own[0] for own in at]
    spread, signs = spec.scale[columns], np.sign(study.overlap.correlations(members)[0])
    same_units = bool((signs > 0).all() and spread.max() <= _SAME_UNITS * spread.min())
    weights = np.ones(len(members)) if same_units else signs * spread
    parts = by_fold[columns] * weights[:, None]
    total = study.fit.estimates[columns] @ weights
    totals = np.r_[parts.sum(axis=0), total]
    return JointEffect(
        name=members[0],
        columns=members,
        same_units=same_units,
        weights=weights.tolist(),
        total=total,
        total_low=totals.min(),
        total_high=totals.max(),
        member_low=parts.min(),
        member_high=parts.max(),
        member_swing=np.median(np.ptp(parts, axis=1)),
        sign_changers=int(np.sum((parts.min(axis=1) < 0) & (parts.max(axis=1) > 0))),
    )


def _group_chart(study: Study, group: JointEffect, by_fold: np.ndarray) -> Chart:
    parts = by_fold[[study.spec.own_columns[name][0] for name in group.columns]] * np.array(group.weights)[:, None]
    folds = np.arange(parts.shape[1]) + 1
    drawn = parts[:: -(-len(parts) // _MEMBERS_DRAWN)]
    lines = [layer("line", folds, part, tone="muted", legend="" if k else "member") for k, part in enumerate(drawn)]
    lines.append(layer("line", folds, parts.sum(axis=0), legend="total", marked=True))
    return Chart([Panel("group", lines, x_scale="integer")], {"drawn": len(drawn), "total": len(parts)})
