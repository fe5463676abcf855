"""Collinearity: generalised VIFs (Fox and Monette, 1992), condition indices (Belsley, Kuh and Welsch, 1980), aliases.

The VIFs by term are the textbook's. The judgement rests on VIFs by predictor, which no choice of origin, units or
reference level can change: see `reportgen.model.overlap`.
"""

import numpy as np
from scipy import linalg

from reportgen.checks.base import Judgement, remark
from reportgen.checks.layers import layer
from reportgen.model.factorisation import triangle
from reportgen.model.overlap import Overlap, generalised_vifs
from reportgen.model.study import Study
from reportgen.results import Chart, CheckResult, Finding, Panel, Row
from reportgen.settings import Thresholds

_DRAWN = 14
_INDICES_KEPT = 10
_TEXTBOOK_CONDITION_INDEX = 30


def measure(study: Study) -> CheckResult:
    design, fit, overlap = study.design, study.fit, study.overlap
    aliases = {} if fit.saturated else study.factors.aliases
    aliased = [
        {
            "name": design.names[j],
            "depends_on": [design.names[k] for k in partners if k >= design.intercept],
            "columns": list(
                dict.fromkeys(c for k in (j, *partners) if k in design.term_at for c in design.term_at[k].columns)
            ),
        }
        for j, partners in aliases.items()
    ]
    vif = _by_term(study)
    # They are printed and never judged, so a model that is only being tried does without.
    condition, indices = _conditioning(study) if study.extras.summary else ({"condition_index": np.nan}, [])
    predictors = [
        {"name": name, "vif": value} for name, value in sorted(overlap.vif.items(), key=lambda item: -item[1])
    ]
    groups = [
        {
            "name": members[0],
            "columns": members,
            "size": len(members),
            "correlation": overlap.typical_correlation(members),
        }
        | {"vif": max(overlap.vif.get(name, np.inf) for name in members)}
        for members in overlap.groups(study.settings.thresholds)
    ]
    metrics = condition | {
        "max_vif": max((row["vif"] for row in vif if not np.isinf(row["vif"])), default=np.nan),
        "max_predictor_vif": predictors[0]["vif"] if predictors else np.nan,
        "predictors": len(design.formula.predictors),
        "several_df": any(row["df"] != 1 for row in vif),
        "saturated": fit.saturated,
    }
    tables = {"vif": vif, "predictors": predictors, "groups": groups, "aliased": aliased, "condition_indices": indices}
    return CheckResult(metrics=metrics, tables=tables)


def _by_term(study: Study) -> list[Row]:
    """From the coefficients' covariance, as R's car::vif has it, so a logistic model's weights count."""
    design, fit = study.design, study.fit
    slopes = fit.kept[design.intercept :]
    if fit.saturated or not slopes.size:
        return []
    place = {int(j): position for position, j in enumerate(slopes)}
    positions = [[place[j] for j in span if j in place] for span in design.spans.values()]
    values = generalised_vifs(triangle(fit.whitener[slopes].T), positions)
    rows = [
        {
            "name": term.name,
            "gvif": gvif,
            "df": len(at),
            "vif": (vif := gvif ** (1 / max(len(at), 1))),
            "tolerance": 1 / vif,
        }
        for term, at, gvif in zip(design.spans, positions, values, strict=True)
    ]
    return sorted(rows, key=lambda row: -row["vif"])


def _conditioning(study: Study) -> tuple[Row, list[Row]]:
    design, r = study.design, study.factors.whole[:, :-1]
    if study.fit.rank < len(design.names):
        return {"condition_number": np.inf, "condition_index": np.inf}, []
    raw = r * design.scale + np.outer(r[:, 0], design.centre)
    unit = raw / np.linalg.norm(raw, axis=0)
    # The inverse keeps the digits of the small singular values, which are the ones that matter.
    inverse = design.unscale(study.factors.whitener)
    scaled = inverse * np.linalg.norm(raw, axis=0)[:, None]
    variances, axes = _leading(scaled, _INDICES_KEPT)
    indices = np.sqrt(variances * _leading(unit, 1)[0][0])
    shares = axes**2 * variances / np.einsum("ij,ij->i", scaled, scaled)[:, None]
    table = [
        {"name": str(len(design.names) - k), "condition_index": index}
        | {"columns": [design.names[j] for j in np.argsort(-share)[:10] if share[j] > 0.5]}
        for k, (index, share) in enumerate(zip(indices, shares.T, strict=True))
    ]
    number = np.sqrt(_leading(raw, 1)[0][0]) * np.sqrt(_leading(inverse, 1)[0][0])
    return {"condition_number": number, "condition_index": indices[0]}, table


def _leading(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues of M M', with their vectors."""
    size = len(matrix)
    values, vectors = linalg.eigh(matrix @ matrix.T, subset_by_index=[max(size - count, 0), size - 1])
    return np.maximum(values[::-1], 0), vectors[:, ::-1]


def judge(result: CheckResult, limits: Thresholds) -> Judgement:
    m, groups, aliased = result.metrics, result.tables["groups"], result.tables["aliased"]
    if aliased:
        columns = list(dict.fromkeys(column for row in aliased for column in row["columns"]))
        params = {"names": [row["name"] for row in aliased], "depends_on": aliased[0]["depends_on"]}
        yield Finding("aliased", "warning", columns, params)
    if groups:
        worst = groups[0]
        params = {"members": worst["columns"], "groups": len(groups), "correlation": worst["correlation"]}
        # The reader will look for the number in the table, so it is the table's where the members are plain terms.
        printed = [row["vif"] for row in result.tables["vif"] if row["name"] in worst["columns"] and row["df"]]
        params["vif"] = max(printed) if max(printed, default=0) >= limits.vif else worst["vif"]
        columns = [name for group in groups for name in group["columns"]]
        saturated = m["saturated"]
        yield Finding(
            "collinearity",
            "critical" if saturated else "warning",
            columns,
            params,
            "saturated" if saturated else "default",
        )
    elif m["predictors"] == 1:
        yield remark("lone")
    elif m["saturated"]:
        yield remark("saturated")
    elif m["max_vif"] >= limits.vif:
        yield remark("by-construction")
    else:
        yield remark("rest-low" if aliased else "low")
    if not groups and _TEXTBOOK_CONDITION_INDEX < m["condition_index"] < np.inf:
        yield remark("condition-index")


def plot(study: Study, result: CheckResult, findings: list[Finding]) -> dict[str, Chart]:
    panels = [_correlations(study.overlap, result.tables)]
    if len(result.tables["vif"]) > 1:
        drawn = [row for row in result.tables["vif"] if row["df"]][:_DRAWN]
        layers = [
            layer("bars", [min(row["vif"], 1e15) for row in drawn], range(len(drawn))),
            layer("vline", [study.settings.thresholds.vif], tone="alert"),
        ]
        scale = "log" if drawn[0]["vif"] > 100 else "linear"
        panels.append(Panel("vif", layers, rows=[row["name"] for row in drawn], x_scale=scale))  # type: ignore[arg-type]
    drawable = [panel for panel in panels if panel]
    return {"collinearity": Chart(drawable, {"limit": _DRAWN, "total": len(study.design.spans)})} if drawable else {}


def _correlations(overlap: Overlap, tables: dict[str, list[Row]]) -> Panel | None:
    design = overlap.factors.design
    numeric = [name for name in design.numeric_predictors if name in design.own_columns]
    grouped = [name for group in tables["groups"] for name in group["columns"][: _DRAWN - 4]]
    ranked = dict.fromkeys([*grouped, *(row["name"] for row in tables["predictors"]), *numeric])
    chosen = list(filter(set(numeric).__contains__, ranked))[:_DRAWN]
    names = [name for name in numeric if name in chosen]
    if len(names) < 2:
        return None
    unit = overlap.factors.unit_columns[:, [design.own_columns[name][0] for name in names]]
    return Panel("correlation", [layer("heatmap", np.clip(unit.T @ unit, -1, 1).round(3).ravel())], rows=names)
