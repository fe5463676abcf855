"""From tonight's signals and the faults that stood, to the faults that stand now."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from reportgen.jobs.watch.column_readings import as_share, is_watched, kind_of
from reportgen.jobs.watch.memory import Fault, Night, Profile, key_of, parts_of
from reportgen.jobs.watch.signals import RELATIONSHIP, Gap, Signal, subject_of
from reportgen.jobs.watch.units import conversion
from reportgen.model.families import FAMILIES
from reportgen.results import FINDINGS, SEVERITIES, ColumnSummary, FindingCode, Severity
from reportgen.results.facts import Departure
from reportgen.thresholds import Thresholds

_FEWEST_ROWS_NAMED = 10  # a rarer label may be one person's note
# A coefficient says more than an error does, and a moved mean is easier to read than a shape.
_PRECEDENCE = {"pile": 2, "coefficient": 1, "mean": 1, "new-levels": 1}
_GRAVE_SHARE = 0.25  # of the rows
_SUDDEN = 2.5  # times the gap that matters
_LEAST_SPOILT = 0.01


@dataclass(frozen=True)
class Comparison:
    """Tonight's rows beside the baseline's."""

    baseline: Profile
    own: Profile
    tonight: Night
    last_night: Night | None
    signals: dict[str, Signal]
    standing: dict[str, Fault]  # by subject
    spoilt_rows: int
    limits: Thresholds

    @cached_property
    def old(self) -> dict[str, ColumnSummary]:
        return {column.name: column for column in self.baseline.columns}

    @cached_property
    def new(self) -> dict[str, ColumnSummary]:
        return {column.name: column for column in self.own.columns}

    @property
    def is_rewritten(self) -> bool:
        """Whether a table that was growing must be judged whole tonight."""
        return self.tonight.arrived is None and bool(self.last_night and self.last_night.arrived)

    def fault(
        self, subject: str, code: FindingCode, variant: str, severity: Severity, column: str = "", **facts: Any
    ) -> Fault:
        """While a fault stands it keeps its date and its worst severity, so that it can't worsen twice alike."""
        since = self.tonight.started.isoformat()
        if (was := self.standing.get(subject)) and was.code == code and was.variant != "remain":
            since, severity = was.facts.since or since, max(severity, was.severity, key=SEVERITIES.index)
        departure = replace(Departure(column=column, before=math.nan, after=math.nan, since=since), **facts)
        columns = [column] if column else []
        return Fault(subject=subject, code=code, variant=variant, severity=severity, columns=columns, facts=departure)


def faults_of(c: Comparison) -> list[Fault]:
    """Those of the columns and of the relationship. A fault that another explains is left out."""
    targets = {subject_of(key_of("mean", name)) for name in c.baseline.model.target.columns}
    subjects = dict.fromkeys([*(s.subject for s in c.signals.values()), *(s for s, f in c.standing.items() if f.key)])
    measured = {subject: fault for subject in subjects if (fault := _standing_on(c, subject))}
    faults = [*_of_the_columns(c), *(fault for subject, fault in measured.items() if subject != RELATIONSHIP)]
    lost = {f.facts.column for f in faults if f.variant in ("gone", "retyped")}
    faults = [fault for fault in faults if not (fault.key and fault.facts.column in lost)]
    faults += _left_the_model(c, faults)

    # Rows with defaults, in other units or with other labels say nothing of the relationship.
    is_unreadable = any(
        f.variant == "filled"
        or (f.code == "changed-units" and (f.variant != "remain" or c.tonight.arrived is None))
        or (f.variant in ("level-gone", "level-new") and f.subject in targets)
        for f in faults
    )
    if relationship := (c.standing if is_unreadable else measured).get(RELATIONSHIP):
        faults.append(relationship)
    is_explained = any(f.subject not in targets and f.key and f.variant != "remain" for f in faults)
    faults = [fault for fault in faults if not (is_explained and fault.subject in targets and fault.code == "drift")]
    return _with_old_rows_blamed(c, faults)


def _with_old_rows_blamed(c: Comparison, faults: list[Fault]) -> list[Fault]:
    """Whatever shows on the night that a growing table's earlier rows are rewritten is in those rows."""
    has_same_columns = not any(fault.variant in ("gone", "retyped") for fault in faults)

    def is_of_old_rows(fault: Fault) -> bool:
        was = c.standing.get(fault.subject)
        return bool(fault.key) and (was.is_of_old_rows if was else c.is_rewritten and has_same_columns)

    faults = [fault.model_copy(update={"is_of_old_rows": is_of_old_rows(fault)}) for fault in faults]
    columns = list(dict.fromkeys(column for fault in faults if fault.is_of_old_rows for column in fault.columns))
    rewritten = c.fault("old rows", "changed-columns", "rewritten", "critical").model_copy(update={"columns": columns})
    return [*faults, rewritten] if any(fault.is_of_old_rows for fault in faults) else faults


def _of_the_columns(c: Comparison) -> Iterator[Fault]:
    for name in c.old | c.new:
        old, new, subject = c.old.get(name), c.new.get(name), f"presence of {name}"
        if old is None:
            yield c.fault(subject, "changed-columns", "new", "warning", name)
        elif new is None:
            yield c.fault(subject, "changed-columns", "gone", "critical" if is_watched(old) else "warning", name)
        elif is_watched(old) and kind_of(old) != kind_of(new) and new.missing < c.own.rows:
            yield c.fault(subject, "changed-columns", "retyped", "critical", name, kinds=[kind_of(old), kind_of(new)])


def _left_the_model(c: Comparison, faults: list[Fault]) -> list[Fault]:
    """For a cause that no other fault gives. A rare level may be missing by chance, and leave its column constant."""
    if c.own.options != c.baseline.options:
        return []
    told = {fault.facts.column for fault in faults if FINDINGS[fault.code].breaks_data}
    as_usual = {parts_of(key)[1] for key in c.signals if parts_of(key)[0] in ("mean", "share")}
    told |= as_usual - {fault.facts.column for fault in faults}
    left = [name for name in c.baseline.model.predictors if name not in (*c.own.model.predictors, *told)]
    return [c.fault(f"presence of {name}", "changed-columns", "left", "critical", name) for name in left]


def _standing_on(c: Comparison, subject: str) -> Fault | None:
    was, signals = c.standing.get(subject), [s for s in c.signals.values() if s.subject == subject]
    if was and was.variant == "remain" and c.tonight.arrived is None and (left := _remains(c, was)):
        return left
    # Among all the rows, a fault of the new ones would only be diluted.
    can_end = was and was.key in c.signals and (was.is_of_old_rows or not c.is_rewritten)
    if was and (was.variant == "remain" or (can_end and c.signals[was.key].has_recovered(was))):
        departing = [s for s in signals if s.departs_tonight]
        was = _remains(c, was)
    else:
        departing = [s for s in signals if s.departure]
    if not departing:
        return was
    lead = max(departing, key=lambda s: (_PRECEDENCE.get(s.measure, 0), _clearness(s)))
    gap = lead.telling_gap
    describe = _relationship if subject == RELATIONSHIP else _blanks if lead.measure == "blanks" else _values
    fault = describe(c, lead, gap)
    if was and was.variant == "coefficient" and fault.variant != "coefficient":
        return was
    if was and FINDINGS[was.code].breaks_data and was.code != fault.code and not lead.departs_tonight:
        return was
    moved = [parts_of(s.key)[1] for s in sorted(departing, key=_clearness, reverse=True) if s.measure == "coefficient"]
    is_sudden = gap.nights == 1 and abs(gap.size) >= _SUDDEN * lead.least
    more = {"columns": _columns_behind(c, moved)} if moved else {}
    return fault.model_copy(update={"key": lead.key, "gap": gap.size, "is_sudden": is_sudden} | more)


def _clearness(signal: Signal) -> float:
    return max(abs(gap.size) / gap.se for gap in signal.gaps)


def _remains(c: Comparison, was: Fault) -> Fault | None:
    """A table that grows keeps the rows that came in other units, and its model goes on being fitted to them."""
    if was.code != "changed-units" or c.spoilt_rows < _LEAST_SPOILT * c.tonight.total:
        return None
    facts = replace(was.facts, rows=c.spoilt_rows)
    return was.model_copy(update={"variant": "remain", "severity": "warning", "facts": facts})


def _by_share(share: float) -> Severity:
    return "critical" if share >= _GRAVE_SHARE else "warning"


def _blanks(c: Comparison, signal: Signal, gap: Gap) -> Fault:
    before, after = as_share(signal.usual), as_share(gap.value)
    severity = _by_share(after - before)
    return c.fault(
        signal.subject, "new-blanks", "default", severity, parts_of(signal.key)[1], before=before, after=after
    )


def _values(c: Comparison, signal: Signal, gap: Gap) -> Fault:
    name = parts_of(signal.key)[1]
    old, new, subject = c.old[name], c.new[name], signal.subject
    severity: Severity = "critical" if abs(gap.size) >= c.limits.critical_drift else "warning"
    if old.levels:
        return _levels(c, signal, gap, severity)
    if (found := conversion(old, new, min(c.own.rows, c.baseline.rows))) and _is_another_unit(c, name, found.factor):
        facts = {"before": old.mean, "after": new.mean, "factor": found.factor, "units": found.units}
        return c.fault(subject, "changed-units", "default", "critical", name, **facts)
    if (was := c.standing.get(subject)) and (was.code, was.variant) == ("changed-units", "default"):
        return was
    if signal.measure == "pile":
        before, after = as_share(signal.usual), as_share(gap.value)
        facts = {"before": before, "after": after, "value": c.own.commonest[name]}
        return c.fault(subject, "new-blanks", "filled", _by_share(after - before), name, **facts)
    if signal.measure == "shape":
        return c.fault(subject, "drift", "shape", severity, name, before=old.sd, after=new.sd)
    return c.fault(subject, "drift", "default", severity, name, before=signal.usual, after=gap.value, size=gap.size)


def _is_another_unit(c: Comparison, name: str, factor: float) -> bool:
    """A unit changes overnight. A target's takes the errors with it, which a changed coefficient does not."""
    was, key = c.standing.get(subject_of(key_of("mean", name))), key_of("mean", name)
    if was and was.code == "drift" and c.last_night and (last := c.last_night.readings.get(key)):
        step = abs(c.tonight.readings[key].value - last.value)
        if step < abs(c.tonight.readings[key].value - (c.old[name].mean or 0)) / 4:
            return False
    model, losses = c.baseline.model, [each.readings.get(key_of("loss")) for each in (c.baseline, c.own)]
    is_plain_target = model.target.name == name and model.effects == "difference" and model.has_coefficients
    if not (is_plain_target and losses[0] and losses[1] and c.tonight.arrived is None):
        return True
    return abs((losses[1].value - losses[0].value) / 2 - math.log(factor)) < abs(math.log(factor)) / 2


def _levels(c: Comparison, signal: Signal, gap: Gap, severity: Severity) -> Fault:
    measure, name, level = parts_of(signal.key)
    old, new = c.old[name].levels, c.new[name].levels
    shares = {"before": as_share(signal.usual), "after": as_share(gap.value)}
    departing = [parts_of(s.key) for s in c.signals.values() if s.subject == signal.subject and s.departure]
    gone = [each for kind, _, each in departing if kind == "share" and each not in new]
    if measure == "new-levels":
        added = [each for each, rows in new.items() if each not in old and rows >= _FEWEST_ROWS_NAMED]
        return c.fault(
            signal.subject,
            "changed-columns",
            "level-new",
            _by_share(shares["after"]),
            name,
            added=added,
            gone=gone,
            **shares,
        )
    if gone:
        share = sum(old[each] for each in gone) / sum(old.values())
        return c.fault(
            signal.subject, "changed-columns", "level-gone", _by_share(share), name, gone=gone, before=share, after=0
        )
    return c.fault(signal.subject, "drift", "shares", severity, name, level=level, **shares)


def _relationship(c: Comparison, signal: Signal, gap: Gap) -> Fault:
    expected, score = (each.readings.get(key_of("score")) for each in (c.baseline, c.tonight))
    facts: dict[str, Any] = {"expected": expected.value, "score": score.value} if expected and score else {}
    lead = expected.value - FAMILIES[c.baseline.model.family].chance_score if expected else 0
    lost_most = (
        expected and score and lead > 0 and expected.value - score.value > c.limits.critical_overfit_share * lead
    )
    severity: Severity = "critical" if lost_most else "warning"
    if signal.measure == "coefficient":
        facts |= {"term": parts_of(signal.key)[1], "before": signal.usual, "after": gap.value}
    elif signal.measure == "level":
        shift, is_ratio = gap.value - signal.usual, c.baseline.model.effects != "difference"
        facts |= {"factor": math.exp(shift)} if is_ratio else {"size": shift}
    elif signal.measure == "loss":
        facts |= {"factor": math.exp(gap.size / 2)}
    return c.fault(RELATIONSHIP, "changed-relationship", signal.measure, severity, **facts)


def _columns_behind(c: Comparison, coefficients: list[str]) -> list[str]:
    terms = {name: term for term in c.baseline.model.terms for name in term.coefficients}
    return list(dict.fromkeys(column for name in coefficients if name in terms for column in terms[name].columns))
