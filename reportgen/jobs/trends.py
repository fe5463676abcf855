"""A job's small charts, as positions in a box of 200 by 60. The index's template draws them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from reportgen.jobs.history import Run
from reportgen.jobs.messages import about_run
from reportgen.jobs.state import Attempt
from reportgen.render import numbers
from reportgen.render.compose.changes import moment
from reportgen.render.wording import Wording

_WIDTH, _HEIGHT = 200, 60
# An axis spans at least this share of its largest value, so that noise looks like noise.
_LEAST_SPAN = 0.1


@dataclass(frozen=True)
class Mark:
    x: float
    y: float | None  # None for a failure
    label: str
    is_news: bool = False


@dataclass(frozen=True)
class Trend:
    title: str
    newest: str
    description: str
    guides: list[tuple[float, str]]
    marks: list[Mark]
    first_day: str
    last_day: str


def trends(wording: Wording, nights: Sequence[Run | Attempt]) -> list[Trend]:
    """`nights` are oldest first."""
    runs = [night for night in nights if isinstance(night, Run)]
    if not runs:
        return []
    # Runs from before a job's target was changed measure something else.
    nights = [night for night in nights if isinstance(night, Attempt) or night.question == runs[-1].question]
    wording = about_run(wording, runs[-1])

    def mean(value: float) -> str:
        return wording.line("index.mean", value=value)

    styles: dict[str, Callable[[float], str]] = {"score": numbers.score, "target_mean": mean, "rows": numbers.count}
    drawn = (_trend(wording, nights, field, written) for field, written in styles.items())
    return [trend for trend in drawn if trend]


def _trend(
    wording: Wording, nights: Sequence[Run | Attempt], field: str, written: Callable[[float], str]
) -> Trend | None:
    values = [value for night in nights if (value := getattr(night, field, None)) is not None]
    if not values:
        return None
    middle = (min(values) + max(values)) / 2
    span = max(max(values) - min(values), _LEAST_SPAN * max(map(abs, values))) or 1
    top = min(middle + span / 2, 1) if field == "score" else middle + span / 2
    marks = []
    for position, night in enumerate(nights):
        x, when = round(_WIDTH * (position + 0.5) / len(nights), 1), moment(wording, night.started)
        if isinstance(night, Attempt):
            marks.append(
                Mark(x, None, wording.line("index.point", when=when, value=wording.line("index.states.failed")))
            )
        elif (value := getattr(night, field)) is not None:
            label = wording.line("index.point", when=when, value=written(value))
            is_news = any(concern.is_news for concern in night.concerns)
            marks.append(Mark(x, round(_HEIGHT * (top - value) / span, 1), label, is_news))

    def day(when: datetime) -> str:
        return wording.line("jobs.short-date", month=when.month, day=when.day)

    title, newest = wording.line(f"index.trends.{field}"), written(values[-1])
    description = wording.line("index.chart", title=title, first=written(values[0]), last=newest, n=len(values))
    guides: list[tuple[float, str]] = [(0, written(top)), (_HEIGHT, written(top - span))]
    return Trend(title, newest, description, guides, marks, day(nights[0].started), day(nights[-1].started))
