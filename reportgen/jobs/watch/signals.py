"""Whether a reading stands apart from what is usual: tonight alone, over two nights, or over a week.

The error of a gap has three parts: sampling, how much the reading moves from one night to the next, and, for a table
that grows, how much it differed between the days that the baseline holds.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

from scipy import special

from reportgen.jobs.watch.memory import WEEK, Fault, Night, parts_of
from reportgen.results import FINDINGS
from reportgen.thresholds import Thresholds

_WINDOWS = (1, 2, WEEK)
_LEAST_WOBBLE = 0.15  # of the gap that matters; even a steady feed is taken to move so much between nights
_CLEARLY_BETTER = 3  # standard errors
_OF_THE_MODEL = ("coefficient", "level", "loss", "link", "score")
_ONE_WAY = {"blanks": 1, "shape": 1, "pile": 1, "new-levels": 1, "loss": 1, "link": -1}
RELATIONSHIP = "relationship"


def subject_of(key: str) -> str:
    """Readings that would tell one story share a subject."""
    measure, name, _ = parts_of(key)
    if measure in _OF_THE_MODEL:
        return RELATIONSHIP
    return f"blanks of {name}" if measure == "blanks" else f"values of {name}"


def least_gap(measure: str, limits: Thresholds, is_ratio: bool) -> float:
    return {
        "blanks": limits.blank_shift,
        "shape": limits.drift_distance,
        "coefficient": limits.coefficient_change,
        "level": math.log(limits.level_ratio) if is_ratio else limits.level_shift,
        "loss": math.log(limits.new_error_ratio),
        "link": 1 - limits.link_kept,
    }.get(measure, limits.drift_shift)


class Gap(NamedTuple):
    nights: int
    value: float  # the reading over those nights
    size: float  # its distance from the usual one, in its unit
    se: float
    p: float


class _Pooled(NamedTuple):
    value: float
    variance: float  # of one row
    rows: int

    @classmethod
    def of(cls, nights: list[Night], key: str) -> "_Pooled":
        rows = sum(night.rows for night in nights)
        value = sum(night.rows * night.readings[key].value for night in nights) / rows
        return cls(value, sum((night.rows * night.readings[key].se) ** 2 for night in nights) / rows, rows)


@dataclass(frozen=True)
class Signal:
    key: str
    tonight: Night
    first_week: list[Night]  # it starts with the baseline's, which has the reading
    recent: list[Night]
    day_to_day: float
    least: float  # the gap that matters
    tests: int  # that are made beside it
    evidence: float

    @property
    def measure(self) -> str:
        return parts_of(self.key)[0]

    @cached_property
    def subject(self) -> str:
        return subject_of(self.key)

    @cached_property
    def unit(self) -> float:
        return self.first_week[0].readings[self.key].unit

    @cached_property
    def _usual_nights(self) -> list[Night]:
        first, *others = self.first_week
        return [first, *(n for n in others if self.key in n.readings and self.subject not in n.faults)]

    @cached_property
    def _usual(self) -> _Pooled:
        return _Pooled.of(self._usual_nights, self.key)

    @property
    def usual(self) -> float:
        return self._usual.value

    @cached_property
    def _history(self) -> list[Night]:
        return [night for night in self.recent if self.key in night.readings]

    @cached_property
    def _wobble(self) -> float:
        """The variance of a night's own level, from the steps between nights, which a slow drift hardly adds to.

        A fault's start and end are the two largest steps. One that keeps coming back is taken for the feed's nature,
        unless it is broken data.
        """

        def is_sound(night: Night) -> bool:
            return self.subject not in night.faults or not FINDINGS[night.faults[self.subject]].breaks_data

        nights = list(filter(is_sound, self._history))
        steps = sorted(
            (((new.value - old.value) / unit) ** 2 / 2, (old.se**2 + new.se**2) / unit**2 / 2)
            for earlier, later in pairwise(nights)
            if earlier.baseline == later.baseline
            for old, new in [(earlier.readings[self.key], later.readings[self.key])]
            for unit in [self.unit if later.baseline == self.tonight.baseline else old.unit]
        )
        steps = steps[:-2] if any(self.subject in night.faults for night in nights) else steps
        seen, sampling = (sum(step[part] for step in steps) / max(len(steps), 1) for part in (0, 1))
        return max(seen - sampling * (1 + max(len(steps), 1) ** -0.5), (_LEAST_WOBBLE * self.least) ** 2)

    @cached_property
    def gaps(self) -> list[Gap]:
        """Tonight's comes first. A window never reaches back over the start or the end of a fault."""
        since = [n for n in self._history if n.baseline == self.tonight.baseline and n.run != n.baseline][::-1]
        stands = bool(since) and self.subject in since[0].faults
        nights = [self.tonight, *takewhile(lambda night: (self.subject in night.faults) == stands, since)]
        return [self._gap(nights[:count]) for count in sorted({min(count, len(nights)) for count in _WINDOWS})]

    def _gap(self, nights: list[Night]) -> Gap:
        window = {night.run for night in nights}
        usual_nights = [night for night in self._usual_nights if night.run not in window]
        new, old = _Pooled.of(nights, self.key), _Pooled.of(usual_nights, self.key)
        # A sample that missed the rare large values understates its own error, so both are taken as the noisier.
        sampling = max(new.variance, old.variance) * (1 / new.rows + 1 / old.rows) / self.unit**2
        old_nights = max(len(usual_nights), old.rows * len(nights) / new.rows if self.tonight.arrived else 0)
        se = math.sqrt(sampling + self._wobble * (1 / len(nights) + 1 / old_nights) + self.day_to_day)
        size = (new.value - old.value) / self.unit
        p = 2 * special.stdtr(min(new.rows, old.rows) - 1, -abs(size) / se) * self.tests * len(_WINDOWS)
        return Gap(len(nights), new.value, size, se, min(float(p), 1))

    def _harm(self, gap: Gap) -> float:
        return gap.size * _ONE_WAY[self.measure] if self.measure in _ONE_WAY else abs(gap.size)

    @cached_property
    def departure(self) -> Gap | None:
        """The shortest window in which the gap is clear and matters."""
        return next((gap for gap in self.gaps if gap.p < self.evidence and self._harm(gap) >= self.least), None)

    @property
    def telling_gap(self) -> Gap:
        """The one to show: that which departs, or else tonight's."""
        return self.departure or self.gaps[0]

    def has_recovered(self, fault: Fault) -> bool:
        """A gap that is merely no longer proven has not: it must be clearly smaller, or have stayed small a week."""

        def shows_it(gap: Gap) -> bool:
            is_better = gap.size * math.copysign(1, fault.gap) < abs(fault.gap) - _CLEARLY_BETTER * gap.se
            if is_better:
                return self._harm(gap) < max(self.least / 2, 2.5 * gap.se)
            return gap.nights == WEEK and self._harm(gap) < max(self.least / 2, 1.5 * gap.se)

        return not self.departs_tonight and any(map(shows_it, self.gaps))

    @property
    def departs_tonight(self) -> bool:
        return self.departure is self.gaps[0]
