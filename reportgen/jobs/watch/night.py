"""One night of one table or segment: its rows are profiled, set against the baseline, and remembered."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from reportgen.data.table import Table
from reportgen.jobs.watch.arrivals import Arrivals, digest_of
from reportgen.jobs.watch.column_readings import column_readings, is_watched
from reportgen.jobs.watch.faults import Comparison, faults_of
from reportgen.jobs.watch.memory import NIGHTS_REMEMBERED, Fault, Memory, Night, Profile, Reading, key_of, parts_of
from reportgen.jobs.watch.model_readings import predicted_by, score_readings
from reportgen.jobs.watch.profiles import day_to_day, profile_of, readings_of, sampled
from reportgen.jobs.watch.signals import RELATIONSHIP, WEEK, Signal, least_gap, subject_of
from reportgen.jobs.watch.volume import ROWS, STALE, is_usual_rest_day, odd_volume
from reportgen.results import FINDINGS, AuditRecord
from reportgen.settings import Settings


@dataclass(frozen=True)
class Delivery:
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
    baseline = baseline.model_copy(update={"day_to_day": baseline.day_to_day or memory.baseline.day_to_day})
    recent = [first if each.run == first.run else each for each in memory.recent]
    return memory.model_copy(update={"baseline": baseline, "first_week": [first], "recent": recent, "faults": []})


def watched_names(table: Table, audit: AuditRecord, memory: Memory | None) -> list[str]:
    columns = [*(memory.baseline.columns if memory else ()), *audit.data.columns]
    return list(dict.fromkeys(c.name for c in columns if is_watched(c) and c.name in table.columns))


def watch(delivery: Delivery, audit: AuditRecord, memory: Memory | None, settings: Settings) -> Watched:
    run, table, arrivals = delivery.run, delivery.table, delivery.arrivals
    names = watched_names(table, audit, memory)
    digest = digest_of(table, sorted(names))
    is_stale = delivery.is_same_file or (memory is not None and memory.digest == digest)
    memory = memory if memory and memory.baseline.model.target.columns == audit.model.target.columns else None
    has_news = not is_stale and arrivals.count != 0
    is_part = memory is not None and has_news and arrivals.new is not None
    rows = table.take(np.flatnonzero(arrivals.judged)) if is_part else table
    own = profile_of(rows, audit, run, set(names), settings)
    if not is_part:
        own = own.model_copy(update={"day_to_day": day_to_day(table, own, set(names), settings)})
    if memory is None:
        return Watched(started_from(own, None).model_copy(update={"digest": digest}))

    baseline = memory.baseline
    tonight = Night(
        run=run,
        started=own.started,
        baseline=baseline.run,
        total=len(table),
        arrived=0 if is_stale else arrivals.count,
        rows=len(rows),
        readings=_readings(own, baseline, rows, settings) if has_news else {},
    )
    comparison = Comparison(
        baseline=baseline,
        own=own,
        tonight=tonight,
        last_night=next((night for night in reversed(memory.recent) if night.readings), None),
        signals=_signals(tonight, memory, settings, delivery.places),
        standing={fault.subject: fault for fault in memory.faults},
        spoilt_rows=int(arrivals.spoilt.sum()),
        limits=settings.thresholds,
    )
    of_the_table = _staleness(comparison, memory, delivery) if is_stale else _volume(comparison, memory)
    faults = [*faults_of(comparison), *of_the_table]
    return Watched(_remembered(memory, comparison, faults, arrivals, digest), comparison)


def _readings(own: Profile, baseline: Profile, rows: Table, settings: Settings) -> dict[str, Reading]:
    readings = column_readings(own.columns, own.rows, baseline.columns)
    if own.options != baseline.options:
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
    odd = odd_volume(c.tonight, memory.recent, memory.first_week[0], c.limits)
    return [c.fault(ROWS, "row-count", odd.variant, "warning", before=odd.usual, after=odd.rows)] if odd else []


def _staleness(c: Comparison, memory: Memory, delivery: Delivery) -> list[Fault]:
    """A table that has not changed ends no fault of its volume."""
    standing = [c.standing[ROWS]] if ROWS in c.standing else []
    if STALE not in c.standing and is_usual_rest_day(c.tonight, memory.recent):
        return standing
    changed = [night for night in memory.recent if night.arrived != 0] or memory.recent
    since = c.standing[STALE].facts.since if STALE in c.standing else changed[-1].started.isoformat()
    variant = "default" if delivery.is_same_file else "values"
    return [*standing, c.fault(STALE, "stale-data", variant, "warning", since=since)]


def _remembered(memory: Memory, c: Comparison, faults: list[Fault], arrivals: Arrivals, digest: str) -> Memory:
    readings = {} if arrivals.is_short else c.tonight.readings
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
    memory = memory.model_copy(
        update={
            "own": c.own,
            "first_week": [*memory.first_week, *([night] if is_settling else [])],
            "recent": [*memory.recent, night][-NIGHTS_REMEMBERED:],
            "faults": faults,
            "digest": digest,
        }
    )
    # A baseline that can't judge tonight's model gives way to the first run that agrees with it.
    is_outdated = not c.baseline.is_whole or c.baseline.options != c.own.options
    return started_from(c.own, memory, night) if is_outdated and not faults else memory
