"""What in an audit calls for someone's attention, whether it is of one model or the overview of several."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from reportgen.errors import Phrase
from reportgen.results import SEVERITIES, AuditRecord, Severity

_RUNS_REMEMBERED = 14
_TIMES_TOLD = 2
_EVENTS = ("drift", "stale-data")


@dataclass(frozen=True)
class Concern:
    """A finding that reaches a warning."""

    code: str
    severity: Severity
    muted: bool
    change: str | None  # new, worse, eased or recurring, since the last run
    segment: str | None = None

    @property
    def is_news(self) -> bool:
        return self.change in ("new", "worse") and not self.muted


def concerns(audit: AuditRecord) -> list[Concern]:
    """One for each code, worst first. Until there is a run to compare with, every one is new."""
    compared = audit.checks.get("changes")
    changes = {row["name"]: row["change"] for row in compared.tables.get("findings", [])} if compared else {}
    own: dict[str, Concern] = {}
    for finding in audit.findings:
        # The segments' own models are what an overview answers for; of all the rows together, only their changes.
        if finding.reaches("warning") and ("segments" not in audit.checks or finding.check == "changes"):
            change = changes.get(finding.code) if compared else "new"
            own.setdefault(finding.code, Concern(finding.code, finding.severity, finding.muted, change))
    theirs = audit.checks["segments"].tables["findings"] if "segments" in audit.checks else []
    every = [*own.values(), *(Concern(r["name"], r["severity"], r["muted"], r["change"], r["segment"]) for r in theirs)]
    return sorted(every, key=lambda concern: -SEVERITIES.index(concern.severity))


def without_flapping(current: list[Concern], earlier: Sequence[list[Concern]]) -> list[Concern]:
    """A finding near its threshold comes and goes with each sample. Once it has been news twice, it is not again.

    `earlier` holds the concerns of past runs, newest first.
    """
    arrivals = Counter(
        (concern.code, concern.segment, concern.severity)
        for past in earlier[:_RUNS_REMEMBERED]
        for concern in past
        if (concern.is_news or concern.change == "recurring") and concern.code not in _EVENTS
    )
    return [
        replace(c, change="recurring") if c.is_news and arrivals[c.code, c.segment, c.severity] >= _TIMES_TOLD else c
        for c in current
    ]


def reaches_gate(audit: AuditRecord, gate: Severity | None) -> bool:
    counted = SEVERITIES[SEVERITIES.index(gate) :] if gate else ()
    return any(concern.severity in counted and not concern.muted for concern in concerns(audit))


def faults(audit: AuditRecord) -> list[str]:
    """A sentence for each part of the audit that crashed."""
    segments = audit.checks["segments"].tables["segments"] if "segments" in audit.checks else []
    crashes = [
        Phrase("check-crashed", name=name, detail=check.reason.params["error"] if check.reason else None)
        for name, check in audit.checks.items()
        if check.status == "failed"
    ] + [Phrase("segment-crashed", name=row["name"], detail=row["fault"]) for row in segments if row["fault"]]
    return [crash.worded(audit.options.get("lang", "en")) for crash in crashes]
