"""What in an audit calls for someone's attention, whether it is of one model or the overview of several."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from reportgen.errors import Phrase
from reportgen.results import FINDINGS, QUESTIONS, SEVERITIES, AuditRecord, Severity
from reportgen.results.headline import prediction_score
from reportgen.results.measurements.runs import Changes
from reportgen.results.measurements.segments import Segment, Segments

_RUNS_REMEMBERED = 14
_TIMES_TOLD = 2
_OF_A_JOB = {code for code, kind in FINDINGS.items() if kind.of_a_job}


@dataclass(frozen=True)
class Concern:
    """A finding that reaches a warning."""

    code: str
    severity: Severity
    muted: bool
    change: str | None  # new, worse, eased, resolved, held or recurring
    segment: str | None = None

    @property
    def is_news(self) -> bool:
        return self.change in ("new", "worse") and not self.muted

    @property
    def is_of_a_job(self) -> bool:
        """Found against a baseline, so that accepting the run ends it."""
        return self.code in _OF_A_JOB


def concerns(audit: AuditRecord) -> list[Concern]:
    """One for each code, worst first. Until there is a run to compare with, every one is new."""
    compared, segments = audit.measured(Changes), audit.measured(Segments)
    changes = {row.name: "held" if row.held else row.change for row in compared.findings} if compared else {}
    own: dict[str, Concern] = {}
    for finding in audit.findings:
        # The segments' own models are what an overview answers for; of all the rows together, only their changes.
        if finding.reaches("warning") and (not segments or finding.check == Changes.check):
            change = changes.get(finding.code) if Changes.check in audit.checks else "new"
            own.setdefault(finding.code, Concern(finding.code, finding.severity, finding.muted, change))
    theirs = segments.findings if segments else []
    every = [*own.values(), *(Concern(r.name, r.severity, r.muted, r.change, r.segment) for r in theirs)]
    return sorted(every, key=lambda concern: -SEVERITIES.index(concern.severity))


def without_flapping(current: list[Concern], earlier: Sequence[list[Concern]]) -> list[Concern]:
    """A finding near its threshold comes and goes with each sample. Once it has been news twice, it is not again.

    `earlier` holds the concerns of past runs, newest first.
    """
    arrivals = Counter(
        (concern.code, concern.segment, concern.severity)
        for past in earlier[:_RUNS_REMEMBERED]
        for concern in past
        if (concern.is_news or concern.change == "recurring") and concern.code not in _OF_A_JOB
    )
    return [
        replace(c, change="recurring") if c.is_news and arrivals[c.code, c.segment, c.severity] >= _TIMES_TOLD else c
        for c in current
    ]


def has_broken_data(audit: AuditRecord) -> bool:
    return any(finding.kind.breaks_data and not finding.muted for finding in audit.findings)


def reaches_gate(audit: AuditRecord, gate: Severity | None) -> bool:
    """An unreliable verdict is critical, whatever the severity of the findings behind it."""
    if gate is None:
        return False
    segments = segments_of(audit)
    if any(row.unreliable for row in segments) if segments else is_unreliable(audit):
        return True
    return any(c.severity in SEVERITIES[SEVERITIES.index(gate) :] and not c.muted for c in concerns(audit))


def is_unreliable(audit: AuditRecord) -> bool:
    """For a cause that was not accepted. Predictions that merely fail to beat guessing count as `no-signal`."""
    unreliable = [question for question in QUESTIONS if getattr(audit.verdicts, question) == "unreliable"]
    causes = {code for question in unreliable for code in audit.verdict_causes[question] or ["no-signal"]}
    scores = prediction_score(audit.checks, audit.thresholds)
    # Later rows that fail, or chances that are far off, are the very reason why guessing is not beaten.
    if scores and not scores.beats_baseline and causes.isdisjoint(["fails-on-new-data", "miscalibration"]):
        causes.add("no-signal")
    return not causes.issubset(audit.options.get("mute", ()))


def segments_of(audit: AuditRecord) -> list[Segment]:
    return segments.segments if (segments := audit.measured(Segments)) else []


def faults(audit: AuditRecord) -> list[str]:
    """A sentence for each part of the audit that crashed."""
    crashes = [
        Phrase("check-crashed", name=name, detail=check.reason.params["error"] if check.reason else None)
        for name, check in audit.checks.items()
        if check.status == "failed"
    ] + [Phrase("segment-crashed", name=row.name, detail=row.fault) for row in segments_of(audit) if row.fault]
    return [crash.worded(audit.options.get("lang", "en")) for crash in crashes]
