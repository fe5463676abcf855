"""Stored audits of earlier schemas, brought up to date one version at a time.

A step works on the JSON alone and never looks at today's records or defaults, so that it stays true as they change.
"""

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


def migrated(audit: Json) -> Json:
    while step := _STEPS.get(audit["schema_version"]):
        step(audit)
        audit["schema_version"] += 1
    return audit


# The defaults of schema 1 that its reports quote. A threshold that no sentence quotes has done its work already.
_QUOTED_THRESHOLDS_1 = {
    "evidence": 0.001, "search_evidence": 0.01, "vif": 10, "condition_index": 30, "dfbetas": 1,
    "ample_rows_per_coefficient": 10, "borderline_factor": 2, "weak_r2": 0.2, "weak_auc": 0.65,
}  # fmt: skip
_REASONS_1 = {"logistic": "not-assumed", "linear": "other-family"}


def _to_schema_2(audit: Json) -> None:
    """Schema 1 knew two families, and kept in its metrics whatever a sentence happened to need."""
    binary = audit["model"]["family"] == "logistic"
    audit["model"] |= {"score": "auc", "effects": "odds_ratio"} if binary else {"score": "r2", "effects": "difference"}
    audit["thresholds"] = _QUOTED_THRESHOLDS_1 | audit["options"].get("thresholds", {})
    for finding in audit["findings"]:
        _rename(finding["params"], rarer="events")
    for name, check in audit["checks"].items():
        if reason := check["reason"]:
            reason["code"] = _REASONS_1.get(reason["code"], reason["code"])
        if check["status"] == "ran":
            _check_to_schema_2(name, check, binary)


def _check_to_schema_2(name: str, check: Json, binary: bool) -> None:
    metrics, tables, charts = check["metrics"], check["tables"], check["charts"]
    for panel in (panel for chart in charts.values() for panel in chart["panels"]) if binary else ():
        panel["name"] = {"probability": "binned_curve", "partial": "binned_partial"}.get(panel["name"], panel["name"])
    match name:
        case "fit":
            metrics["converged"] = True  # schema 1 did not look
            if "separating" in metrics:
                metrics["separates"] = "outcomes"
        case "comparison" if binary:
            del metrics["df_test"]
        case "sample_size":
            _rename(metrics, rarer="events")
        case "collinearity":
            _rename(metrics, predictors="predictor_count")
        case "linearity":
            metrics["fixed_dispersion"] = charts["residuals"]["params"]["binned"] = binary
            for row in tables["curvature"]:
                row["shape"] = row["shape"].replace("bends", "hinges")
        case "overfit":
            metrics["chance_score"] = 0.5 if binary else 0.0
        case "complexity":
            for row in tables["models"]:
                _rename(row, flattered_score="unnested_score")
            # The sentence about a negligible optimism was empty.
            check["remarks"] = [
                note | {"params": {}} if note["code"] == "optimism" else note
                for note in check["remarks"]
                if note["code"] != "optimism" or float(note["params"]["largest"] or 0) >= 0.0005
            ]
        case "sensitivity":
            for row in tables["terms"]:
                row["refits"] = {way: {"outcome": row[way], "p": row[f"{way}_p"]} for way in metrics["changed"]}
            for position, note in enumerate(note for note in check["remarks"] if note["code"].startswith("group-")):
                note["params"] = {"position": position}
        case "remedies":
            for row in tables["candidates"]:
                row["settings"] = _as_settings(row["options"])


def _rename(values: Json, **names: str) -> None:
    for old in names.keys() & values.keys():
        values[names[old]] = values.pop(old)


def _as_settings(options: list[str]) -> Json:
    """Schema 1 had `--formula F [--keep-blanks]`, or some `--drop NAME`, or nothing."""
    if options[:1] == ["--formula"]:
        return {"formula": options[1]} | ({"keep_blanks": True} if options[2:] else {})
    return {"drop": options[1::2]} if options else {}


_STEPS: dict[int, Callable[[Json], None]] = {1: _to_schema_2}
