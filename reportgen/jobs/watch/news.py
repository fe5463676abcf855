"""Which findings are new, worse or over, and which of those the job's owner should hear of tonight."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from reportgen.checks.base import LEVELS_OF_EVIDENCE
from reportgen.checks.battery import BATTERY
from reportgen.jobs.watch.memory import Fault, Memory, Told
from reportgen.results import FINDINGS, SEVERITIES, AuditRecord, Finding, FindingCode
from reportgen.results.measurements.data import DataQuality
from reportgen.results.measurements.runs import FindingChange, FindingChangeKind

_DOUBT = 1_000  # a finding that holds on this many times the evidence needs no second night
_LEVELS_OF_EVIDENCE = (*LEVELS_OF_EVIDENCE, "stray_evidence", "outlier_evidence")


def _rank(faults: Iterable[Fault]) -> int:
    return max(SEVERITIES.index(fault.severity) for fault in faults)


def fault_changes(before: list[Fault], after: list[Fault], mute: Iterable[str]) -> Iterator[FindingChange]:
    # Drift that turns out to be another fault, or another's consequence, has not ended.
    explained = any(fault.key and fault.code != "drift" for fault in after)
    for code in dict.fromkeys(fault.code for fault in (*after, *before)):
        old, new = ({fault.subject: fault for fault in faults if fault.code == code} for faults in (before, after))
        ended = [
            fault for subject, fault in old.items() if subject not in new or _has_only_left_rows(fault, new[subject])
        ]
        arrived = [fault for subject, fault in new.items() if _is_further(fault, old.get(subject))]
        change: FindingChangeKind
        if not old:
            change, told = "new", list(new.values())
        elif new and (arrived or _rank(new.values()) > _rank(old.values())):
            change, told = "worse", arrived or list(new.values())
        elif ended and (code != "drift" or not (new or explained)):
            change, told = "eased" if new else "resolved", ended
        else:
            continue
        columns = list(dict.fromkeys(column for fault in told for column in fault.columns))
        severity = SEVERITIES[_rank((new or old).values())]
        yield FindingChange(name=code, change=change, severity=severity, columns=columns, muted=code in mute)


def _has_only_left_rows(was: Fault, now: Fault) -> bool:
    return now.variant == "remain" != was.variant


def _is_further(now: Fault, was: Fault | None) -> bool:
    """Columns that move together drift over the line one by one, so only a sudden move of another is news."""
    if was is None:
        return now.code != "drift" or now.is_sudden
    return bool(now.columns and not was.columns) or _has_only_left_rows(now, was)


def warnings_of(audit: AuditRecord) -> dict[FindingCode, Told]:
    """For each code that reaches a warning about the model, its worst finding with the columns of them all."""
    merged: dict[FindingCode, Told] = {}
    for finding in audit.findings:
        if finding.reaches("warning") and not finding.kind.of_a_job:
            worst = merged.get(finding.code, Told(severity=finding.severity, columns=[], check=finding.check))
            columns = list(dict.fromkeys(worst.columns + finding.columns))
            merged[finding.code] = worst.model_copy(update={"columns": columns})
    return merged


def model_changes(audit: AuditRecord, memory: Memory, mute: Iterable[str]) -> tuple[list[FindingChange], Memory]:
    """Against what was last told. A fault of the data causes such findings, so they wait for its end."""
    is_faulty = any(
        (FINDINGS[fault.code].breaks_data or fault.code == "changed-relationship") and fault.code not in mute
        for fault in memory.faults
    )
    told, now, changes, unconfirmed = dict(memory.told), warnings_of(audit), [], []
    for code, warning in (memory.told | now).items():
        if (change := _change(code, told.get(code), now.get(code), audit)) is None:
            continue
        is_news, waits = change in ("new", "worse"), is_faulty and warning.check != DataQuality.check
        if is_news and not (waits or code in memory.unconfirmed or _is_beyond_doubt(code, audit)):
            unconfirmed.append(code)
        held = waits or code in unconfirmed
        if is_news or not held:
            severity, columns = warning.severity, warning.columns
            changes.append(
                FindingChange(
                    name=code, change=change, severity=severity, columns=columns, muted=code in mute, held=held
                )
            )
        if not held and change != "eased":  # or it would be news each time that it is as bad again
            told = {each: was for each, was in told.items() if each != code} | ({code: warning} if code in now else {})
    return changes, memory.model_copy(update={"told": told, "unconfirmed": unconfirmed})


def _change(code: FindingCode, was: Told | None, now: Told | None, audit: AuditRecord) -> FindingChangeKind | None:
    if was is None:
        return "new"
    if now is None:
        return "resolved" if (check := audit.checks.get(was.check)) and check.status == "ran" else None
    rise = SEVERITIES.index(now.severity) - SEVERITIES.index(was.severity)
    if rise > 0 or (FINDINGS[code].about_columns and set(now.columns) - set(was.columns)):
        return "worse"
    return "eased" if rise < 0 else None


def _is_beyond_doubt(code: FindingCode, audit: AuditRecord) -> bool:
    """One sound table in fifty raises some warning by chance, which would be a message every few weeks."""
    limits = audit.thresholds
    strict = replace(limits, **{name: getattr(limits, name) / _DOUBT for name in _LEVELS_OF_EVIDENCE})
    checks = {finding.check for finding in audit.findings if finding.code == code}
    return any(
        isinstance(said, Finding) and said.code == code and said.reaches("warning")
        for check in BATTERY
        if check.name in checks and check.judge and (measurement := audit.checks[check.name].measurement)
        for said in check.judge(measurement, strict)
    )
