"""One night of one table or segment: its rows are profiled, set against the baseline, and remembered."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from reportgen.data.table import Table
from reportgen.jobs.watch.arrivals import Arrivals, digest_of
from reportgen.jobs.watch.column_readings import as_share, column_readings, is_watched
from reportgen.jobs.watch.faults import Comparison, faults_of
from reportgen.jobs.watch.memory import (
    NIGHTS_REMEMBERED,
    WEEK,
    Fault,
    Memory,
    Night,
    Profile,
    Reading,
    key_of,
    parts_of,
)
from reportgen.jobs.watch.model_readings import predicted_by, score_readings
from reportgen.jobs.watch.profiles import day_to_day, profile_of, readings_of, sampled
from reportgen.jobs.watch.signals import RELATIONSHIP, Signal, least_gap, subject_of
from reportgen.jobs.watch.volume import ROWS, STALE, has_not_moved, is_usual_rest_day, odd_volume
from reportgen.results import FINDINGS, AuditRecord
from reportgen.settings import Settings

_COMMON = 0.1  # where one value always fills more, a change in its share is ordinary drift


@dataclass(frozen=True)
class TonightsTable:
    """Tonight's table, or one segment of it."""

    run: str
    table: Table
    arrivals: Arrivals
    is_same_file: bool  # as the last run's
    places: int  # the tables and segments that are watched tonight, among which the allowance for chance is shared


@dataclass(frozen=True)
class Watched:
    memory: Memory
    comparison: Comparison | None = None  # None on the night that a baseline starts from nothing


def started_from(baseline: Profile, memory: Memory | None, night: Night | None = None) -> Memory:
    """With this baseline, and no fault standing. What is known of the feed's habits is kept."""
    night = night or Night(run=baseline.run, started=baseline.started, baseline=baseline.run, total=baseline.rows)
    readings = readings_of(baseline, baseline)
    fresh = {"baseline": baseline.run, "rows": baseline.rows, "readings": readings, "faults": {}, "shown": []}
    first = night.model_copy(update=fresh)
    if memory is None:
        return Memory(baseline=baseline, own=baseline, first_week=[first], recent=[first])
    former = memory.baseline
    predictors = [*former.resting, *(column for column in former.columns if column.name in former.model.predictors)]
    resting = [replace(column, missing=0) for column in predictors if column.name not in baseline.model.predictors]
    kept = {
        "day_to_day": baseline.day_to_day or former.day_to_day,
        "resting": resting if former.options == baseline.options else [],
    }
    recent = [first if each.run == first.run else each for each in memory.recent]
    update = {"baseline": baseline.model_copy(update=kept), "first_week": [first], "recent": recent, "faults": []}
    return memory.model_copy(update=update)


def watched_names(table: Table, audit: AuditRecord, memory: Memory | None) -> list[str]:
    columns = [*(memory.baseline.columns if memory else ()), *audit.data.columns]
    return list(dict.fromkeys(c.name for c in columns if is_watched(c) and c.name in table.columns))


def watch(source: TonightsTable, audit: AuditRecord, memory: Memory | None, settings: Settings) -> Watched:
    table, arrivals, names = source.table, source.arrivals, watched_names(source.table, audit, memory)
    memory = memory if memory and memory.baseline.model.target.columns == audit.model.target.columns else None
    digest = digest_of(table, sorted(names))
    is_stale = memory is not None and (source.is_same_file or any(night.digest == digest for night in memory.recent))
    has_news = not is_stale and arrivals.count != 0
    awaits_repair = memory is not None and any(fault.is_of_old_rows for fault in memory.faults)
    is_part = memory is not None and has_news and arrivals.new is not None and not awaits_repair
    rows = table.take(np.flatnonzero(arrivals.judged)) if is_part else table
    own = profile_of(rows, audit, source.run, set(names), settings)
    if not is_part:
        own = own.model_copy(update={"day_to_day": day_to_day(table, own, set(names), settings)})
    tonight = Night(run=own.run, started=own.started, baseline=own.run, total=len(table), digest=digest)
    if memory is None:
        return Watched(started_from(own, None, tonight))

    baseline = memory.baseline
    tonight = tonight.model_copy(
        update={
            "baseline": baseline.run,
            "arrived": 0 if is_stale else arrivals.count,
            "is_fresh": arrivals.new is None and not arrivals.has_earlier_rows,
            "rows": len(rows),
            "readings": _readings(own, baseline, rows, settings) if has_news else {},
        }
    )
    comparison = Comparison(
        baseline=baseline,
        own=own,
        tonight=tonight,
        last_night=next((night for night in reversed(memory.recent) if night.readings), None),
        signals=_signals(tonight, memory, settings, source.places),
        standing={f.subject: f for f in memory.faults if f.subject != RELATIONSHIP or _is_same_model(own, baseline)},
        spoilt_rows=int(arrivals.spoilt.sum()),
        limits=settings.thresholds,
    )
    of_the_table = _staleness(comparison, memory, source) if is_stale else _volume(comparison, memory)
    faults = [*faults_of(comparison), *of_the_table]
    return Watched(_remembered(memory, comparison, faults, is_short=is_part and arrivals.is_short), comparison)


def _is_same_model(own: Profile, baseline: Profile) -> bool:
    return own.options == baseline.options and set(own.model.predictors) <= set(baseline.model.predictors)


def _readings(own: Profile, baseline: Profile, rows: Table, settings: Settings) -> dict[str, Reading]:
    readings = column_readings(own.columns, own.rows, baseline.columns)
    for name in own.commonest:
        usual = baseline.readings.get(key := key_of("pile", name))
        if usual and as_share(usual.value) < _COMMON:
            readings[key] = own.readings[key]
    if not _is_same_model(own, baseline):
        return readings
    for name, meaning in own.meanings.items():
        key = key_of("coefficient", name)
        if key in own.readings and baseline.meanings.get(name) == meaning and own.model.event == baseline.model.event:
            readings[key] = own.readings[key]
    return readings | score_readings(predicted_by(baseline.model, sampled(rows), settings))


def _signals(tonight: Night, memory: Memory, settings: Settings, places: int) -> dict[str, Signal]:
    limits, usual = settings.thresholds, memory.first_week[0].readings
    keys = [key for key in tonight.readings if key in usual and key != key_of("score")]
    if (link := usual.get(key_of("link"))) and link.value <= 3 * link.se:  # there was none to lose
        keys = [key for key in keys if key != key_of("link")]
    # The columns have one allowance for chance, and the relationship another.
    tests = Counter(subject_of(key) == RELATIONSHIP for key in keys)
    return {
        key: Signal(
            key=key,
            tonight=tonight,
            first_week=memory.first_week,
            recent=memory.recent,
            day_to_day=0 if tonight.arrived is None else memory.baseline.day_to_day.get(key, 0),
            least=least_gap(parts_of(key)[0], limits, memory.baseline.model.effects != "difference"),
            tests=places * tests[subject_of(key) == RELATIONSHIP],
            evidence=limits.drift_evidence,
        )
        for key in keys
    }


def _volume(c: Comparison, memory: Memory) -> list[Fault]:
    if (was := c.standing.get(ROWS)) and was.variant == "shrunk":
        return [was] if has_not_moved(was, c.tonight, memory.recent) else []
    odd = odd_volume(c.tonight, memory.recent, memory.usual_volumes, memory.first_week[0], c.limits)
    if was and not odd and has_not_moved(was, c.tonight, memory.recent):
        return [was]
    return [c.fault(ROWS, "row-count", odd.variant, "warning", before=odd.usual, after=odd.rows)] if odd else []


def _staleness(c: Comparison, memory: Memory, source: TonightsTable) -> list[Fault]:
    """A table that has not changed ends no fault of its volume."""
    standing = [c.standing[ROWS]] if ROWS in c.standing else []
    if STALE not in c.standing and is_usual_rest_day(c.tonight, memory.recent):
        return standing
    changed = [night for night in memory.recent if night.digest == c.tonight.digest][:1] or memory.recent
    since = c.standing[STALE].facts.since if STALE in c.standing else changed[-1].started.isoformat()
    variant = "default" if source.is_same_file else "values"
    return [*standing, c.fault(STALE, "stale-data", variant, "warning", since=since)]


def _remembered(memory: Memory, c: Comparison, faults: list[Fault], is_short: bool) -> Memory:
    readings = {} if is_short else c.tonight.readings
    if any(FINDINGS[fault.code].breaks_data and fault.severity == "critical" for fault in faults):
        readings = {key: reading for key, reading in readings.items() if subject_of(key) != RELATIONSHIP}
    active = [fault for fault in faults if fault.variant != "remain"]
    night = c.tonight.model_copy(
        update={
            "readings": readings,
            "faults": {fault.subject: fault.code for fault in active},
            "shown": [fault.key for fault in active if fault.key],
        }
    )
    is_settling = len(memory.first_week) < WEEK and bool(readings) and not active
    is_usual_volume = ROWS not in night.faults and night.arrived != 0
    volumes = [*memory.usual_volumes, *([night.model_copy(update={"readings": {}})] if is_usual_volume else [])]
    memory = memory.model_copy(
        update={
            # A few rows would be a baseline against which nothing shows.
            "own": memory.own.model_copy(update={"run": c.own.run}) if is_short else c.own,
            "usual_volumes": volumes[-NIGHTS_REMEMBERED:],
            "first_week": [*memory.first_week, *([night] if is_settling else [])],
            "recent": [*memory.recent, night][-NIGHTS_REMEMBERED:],
            "faults": faults,
        }
    )
    return (
        started_from(c.own, memory, night) if _is_outdated(c.baseline, c.own) and not (faults or is_short) else memory
    )


def _is_outdated(baseline: Profile, own: Profile) -> bool:
    """A baseline that can't judge all of tonight's model gives way to the first run that agrees with it."""

    def covered(profile: Profile) -> set[str]:
        return {subject_of(key) for key in readings_of(profile, profile)}

    return not (baseline.is_whole and _is_same_model(own, baseline) and covered(own) <= covered(baseline))
