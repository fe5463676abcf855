"""Whether tonight has far fewer or far more rows than the job's own history leads one to expect."""

import math
import statistics
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from reportgen.jobs.watch.memory import WEEK, Fault, Night
from reportgen.thresholds import Thresholds

ROWS, STALE = "rows", "stale"  # subjects
_FIRST_TIME_RATIO = 2.5  # times the usual one, for a day of the week that the job has not met yet
_ERRORS = 4
_SHRUNK = 0.9
_ALIKE = 1.3

Count = Callable[[Night], int | None]


class OddVolume(NamedTuple):
    variant: str
    usual: float
    rows: int


def odd_volume(
    tonight: Night, recent: list[Night], sound: list[Night], accepted: Night, limits: Thresholds
) -> OddVolume | None:
    """`sound` are the last nights whose volume was no fault, and `accepted` is the baseline's night."""
    if _is_weekly_habit(tonight, recent):
        return None
    earlier = [night for night in sound if night.baseline != tonight.baseline and night.run != accepted.run]
    since = [night for night in sound if night.baseline == tonight.baseline and night.run != accepted.run]
    since = since if len(since) >= 2 * WEEK else [accepted, *since]
    grew = [bool(new.arrived) and new.total - old.total >= (new.arrived or 0) for old, new in pairwise(since)]
    if len(grew) > 1 and all(grew) and tonight.total < _SHRUNK * since[-1].total:
        return OddVolume("shrunk", since[-1].total, tonight.total)
    total = _compared(tonight, since, earlier, lambda night: night.total, limits)
    if tonight.arrived is None or (total and total.variant == "few"):
        return total
    # In a feed of fresh files, every row is a new one.
    is_of_files = not any(night.arrived for night in since)

    def new_rows(night: Night) -> int | None:
        return night.total if is_of_files and night.is_fresh else night.arrived

    arrived = _compared(tonight, since, earlier, new_rows, limits)
    return arrived and arrived._replace(variant=f"{arrived.variant}-new")


def has_not_moved(fault: Fault, tonight: Night, recent: list[Night]) -> bool:
    """A volume that is as it was during the fault has not recovered, whatever its weekday has come to allow."""
    before, after = fault.facts.before, fault.facts.after
    if fault.variant == "shrunk":
        nightly = statistics.median(night.arrived or 0 for night in recent)
        return tonight.total - recent[-1].total < 0.8 * (before - after) + nightly / 2
    rows = tonight.arrived if fault.variant.endswith("-new") else tonight.total
    return rows is not None and tonight.arrived != 0 and _ratio(rows, after) < min(_ALIKE, _ratio(rows, before))


def _ratio(one: float, other: float) -> float:
    return (1 + max(one, other)) / (1 + min(one, other))


def _is_weekly_habit(tonight: Night, recent: list[Night]) -> bool:
    """Such a volume was a fault on this day in two earlier weeks, and passed each time."""
    alike = [n for n in _weeks_before(tonight, recent) if ROWS in n.faults and _is_about_the_same(n, tonight)]
    if len(alike) < 2:
        return False
    spans = pairwise(night.started for night in (*alike[-2:], tonight))
    return all(any(start < n.started < end and ROWS not in n.faults for n in recent) for start, end in spans)


def is_usual_rest_day(tonight: Night, recent: list[Night]) -> bool:
    """Nothing came on this day in the last two weeks either, though the feed is alive."""
    days = _weeks_before(tonight, recent)[-2:]
    is_alive = any(night.arrived != 0 for night in recent if days and night.started > days[-1].started)
    return len(days) == 2 and is_alive and all(night.arrived == 0 for night in days)


def _weeks_before(tonight: Night, recent: list[Night]) -> list[Night]:
    return [night for night in _same_weekday(tonight, recent) if night.started.date() != tonight.started.date()]


def _is_about_the_same(one: Night, other: Night) -> bool:
    return _ratio(*(night.total if night.arrived is None else night.arrived for night in (one, other))) < 2


def _same_weekday(tonight: Night, nights: list[Night]) -> list[Night]:
    return [night for night in nights if night.started.weekday() == tonight.started.weekday()]


def _compared(
    tonight: Night, since: list[Night], earlier: list[Night], count: Count, limits: Thresholds
) -> OddVolume | None:
    """`earlier` are from before the baseline was accepted, and speak only for a weekday that has not come since."""

    def counts(nights: list[Night]) -> list[int]:
        return [rows for night in nights if (rows := count(night))]

    rows, every, same_day = count(tonight) or 0, counts(since), counts(_same_weekday(tonight, since))
    if not every:
        return None
    steps = [abs(math.log(new / old)) for old, new in pairwise(every)]
    # The median step is not that into or out of a weekend.
    ratio = max(limits.volume_ratio, math.exp(_ERRORS * statistics.median(steps)) if len(steps) > 2 else 1)
    if not same_day and any(old / ratio < rows < old * ratio for old in counts(_same_weekday(tonight, earlier))):
        return None
    usual, lowest, highest = statistics.median(same_day or every), min(same_day or every) / ratio, max(every) * ratio
    lowest = min(lowest, sorted(every)[-2:][0] / _ALIKE)  # one doubled load sets no standard for its weekday
    if not same_day:
        wide = _FIRST_TIME_RATIO * limits.volume_ratio
        lowest, highest = min(lowest, usual / wide), max(highest, usual * wide)
    if tonight.arrived is not None:  # rows that a missed night left waiting come all at once
        highest *= max(round((tonight.started - since[-1].started).total_seconds() / 86_400), 1)
    if abs(rows - usual) <= _ERRORS * math.sqrt(max(rows, usual)):
        return None
    return None if lowest < rows < highest else OddVolume("few" if rows <= lowest else "many", usual, rows)
