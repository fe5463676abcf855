"""The plain answer to how complex the model should be, which needs several checks to agree."""

from dataclasses import replace

from reportgen.results import CheckResult, Finding, Note, Row
from reportgen.settings import Thresholds

_FLEXIBLE = ("tree", "tree_by_leaf", "tree_pruned", "polynomial")
_SPARING = ("forward", "backward")


def _decisive_winner(rows: list[Row], names: tuple[str, ...], limits: Thresholds) -> Row | None:
    winners = [r for r in rows if r["name"] in names and r["gain"] > max(2 * (r["gain_se"] or 0), limits.decisive_gain)]
    return max(winners, key=lambda row: row["gain"], default=None)


def confirm_overfit(findings: list[Finding], checks: dict[str, CheckResult], limits: Thresholds) -> list[Finding]:
    """A mild gap becomes a warning once fewer terms are seen to predict clearly better, or the chances to be off."""
    rivals = checks["complexity"].tables.get("models", [])
    harmful = _decisive_winner(rivals, _SPARING, limits) or any(f.code == "miscalibration" for f in findings)
    return [
        replace(f, severity="warning", variant="default")
        if harmful and (f.code, f.variant) == ("overfit", "mild")
        else f
        for f in findings
    ]


def conclude_size(complexity: CheckResult, findings: list[Finding], limits: Thresholds) -> CheckResult:
    if complexity.status != "ran":
        return complexity
    warned = {f.code: f for f in findings if f.reaches("warning")}
    # At degree 1 the polynomial is no more flexible than the model, only written differently.
    rivals = [row for row in complexity.tables["models"] if (row["name"], row.get("size")) != ("polynomial", 1)]
    flexible = _decisive_winner(rivals, _FLEXIBLE, limits)
    other = _decisive_winner(complexity.tables["models"], ("baseline", "polynomial", *_SPARING), limits)
    if any(finding.code == "no-signal" for finding in findings):
        conclusion, note = "no_signal", Note("no-signal")
    elif "leakage" in warned:
        conclusion, note = "unknown", Note("leaking")
    elif {("overfit", "default"), ("too-few-rows", "saturated")} & {(f.code, f.variant) for f in warned.values()}:
        conclusion, note = "too_complex", Note("too-complex")
    elif flexible:
        conclusion, note = "too_simple", Note("too-simple", {"winner": flexible["name"], "score": flexible["cv_score"]})
    elif "nonlinearity" in warned:
        conclusion, note = "too_simple", Note("too-straight")
    elif other and other["name"] in _SPARING:
        conclusion, note = "too_complex", Note("too-complex")
    elif other or complexity.metrics["lift"] <= 0:
        conclusion, note = "misshapen", Note("misshapen")
    else:
        conclusion, note = "about_right", Note("about-right")
    return replace(
        complexity, metrics=complexity.metrics | {"conclusion": conclusion}, remarks=[*complexity.remarks, note]
    )
