"""The segments of one table side by side: what their overview keeps as checks["segments"]."""

from dataclasses import asdict

from reportgen.errors import OutputError, ReportgenError
from reportgen.jobs.coefficients import comparable, disagreement, least_df
from reportgen.jobs.names import slugs
from reportgen.jobs.standing import concerns, faults
from reportgen.results import AuditRecord, CheckResult, Row


def compare_segments(
    whole: AuditRecord, column: str, sizes: dict[str, int], results: dict[str, AuditRecord | ReportgenError]
) -> CheckResult:
    audits = {name: result for name, result in results.items() if isinstance(result, AuditRecord)}
    files = slugs(sizes)
    estimates = {name: comparable(audit, whole) for name, audit in audits.items()}
    kept = ("name", "estimate", "se", "ci_low", "ci_high")
    tables = {
        "segments": [{"name": name, "rows": sizes[name]} | _standing(results[name], files[name]) for name in sizes],
        "findings": [
            {"name": concern.code, "segment": name} | {k: asdict(concern)[k] for k in ("severity", "muted", "change")}
            for name, audit in audits.items()
            for concern in concerns(audit)
        ],
        "coefficients": [
            {key: row[key] for key in kept} | {"segment": name}
            for name, rows in estimates.items()
            for row in rows.values()
        ],
        "differences": _differences(whole, audits, estimates),
    }
    return CheckResult(metrics={"column": column, "segments": len(sizes), "audited": len(audits)}, tables=tables)


def _standing(result: AuditRecord | ReportgenError, slug: str) -> Row:
    if isinstance(result, ReportgenError):
        return {"slug": None, "error": str(result), "fault": str(result) if isinstance(result, OutputError) else None}
    return {
        "slug": slug,
        "error": None,
        "fault": " ".join(faults(result)) or None,
        "rows_used": result.data.rows_used,
        "cv_score": result.checks["overfit"].metrics.get("cv_score"),
        "cv_se": result.checks["overfit"].metrics.get("cv_se"),
    } | asdict(result.verdicts)


def _differences(whole: AuditRecord, audits: dict[str, AuditRecord], estimates: dict[str, dict[str, Row]]) -> list[Row]:
    """Whether each effect differs between segments, the clearest first. `p` allows for the number of effects."""
    effects = [name for term in whole.model.terms for name in term["coefficients"]]
    holders = {effect: [name for name in audits if effect in estimates[name]] for effect in effects}
    testable = {effect: names for effect, names in holders.items() if len(names) > 1}
    rows = []
    for effect, names in testable.items():
        df = least_df([audits[name] for name in names])
        p = min(1.0, len(testable) * disagreement([estimates[name][effect] for name in names], df))
        rows.append(
            {"name": effect, "segments": len(names), "p": p, "differs": p < whole.checks["fit"].metrics["alpha"]}
        )
    return sorted(rows, key=lambda row: row["p"])
