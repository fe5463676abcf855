"""Whether one set of predictions did worse in some stretch of time than in the rest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.results.measurements.scoring import Shift
from reportgen.scoring.periods import Timeline
from reportgen.scoring.predictions import Predictions
from reportgen.scoring.shift import compare, fails, is_in_doubt, is_less_accurate
from reportgen.thresholds import Thresholds

_STRAY_ROWS = 2
_PERIODS_TRIED = 3


def over_time(timeline: Timeline, names: list[str], limits: Thresholds) -> Iterator[Shift]:
    """The first half against the last half, the last quarter and the last period, the clearest first."""
    count = timeline.count
    starts, earlier = sorted({count // 2, count - max(count // 4, 1), count - 1}), timeline.between(0, count // 2)

    def since(start: int) -> Shift:
        shift = compare(earlier, timeline.between(start, count), names, limits, tries=len(starts))
        return replace(shift, since=timeline.periods[start].name)

    def is_worse_than_the_last(start: int) -> bool:
        last, spell = timeline.between(count - 1, count), timeline.between(start, count - 1)
        return fails(compare(last, spell, [], limits), limits)

    shifts = {start: since(start) for start in starts}
    if not (fails(shifts[count - 1], limits) or is_in_doubt(shifts[count - 1], limits)):
        for start in starts[:-1]:
            if fails(shifts[start], limits) and is_worse_than_the_last(start):
                shifts[start] = replace(shifts[start], recovered=timeline.periods[-1].name)
    yield from sorted(shifts.values(), key=lambda shift: min(shift.error_p, shift.level.p, shift.link_p))
    if not any(fails(shift, limits) for shift in shifts.values()):
        yield from _worst_period(timeline, names, limits)


def _worst_period(timeline: Timeline, names: list[str], limits: Thresholds) -> Iterator[Shift]:
    """A short spell is lost in a half, and an early one spoils the comparison. Levels wander, so they don't count."""
    last = timeline.periods[-1]
    for place in np.argsort([period.score for period in timeline.periods])[:_PERIODS_TRIED].tolist():
        others, spell, period = timeline.without(place), timeline.between(place, place + 1), timeline.periods[place]
        others = _trimmed(others)
        shift = compare(others, spell, names, limits, tries=timeline.count)
        # A gross outlier has to fall in some period. It is no spell, and must not hide one elsewhere.
        if is_less_accurate(shift, limits) and is_less_accurate(compare(others, _trimmed(spell), [], limits), limits):
            is_over = (last.score - period.score) > limits.clear_errors * np.hypot(last.score_se, period.score_se)
            yield replace(shift, since=period.name, until=period.last, recovered=last.name if is_over else None)
            return


def _trimmed(p: Predictions) -> Predictions:
    return p.take(np.sort(np.argpartition(p.losses, -_STRAY_ROWS)[:-_STRAY_ROWS]))
