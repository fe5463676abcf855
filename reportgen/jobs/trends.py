"""A job's small charts, as positions in a box of 200 by 60. The index's template draws them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from reportgen.jobs.manifest import Run
from reportgen.jobs.messages import about_run
from reportgen.jobs.state import Attempt
from reportgen.jobs.watch.memory import Track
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
    url: str | None = None


@dataclass(frozen=True)
class Trend:
    title: str
    newest: str
    description: str
    guides: list[tuple[float, str]]
    marks: list[Mark]
    first_day: str
    last_day: str
    usual: float | None = None  # the height of the baseline's value


@dataclass(frozen=True)
class _Series:
    title: str
    values: Mapping[str, float]  # by run
    written: Callable[[float], str]
    usual: float | None = None
    lowest: float = -math.inf  # this and the next are the most that the axis may show
    highest: float = math.inf


def trends(wording: Wording, nights: Sequence[Run | Attempt], urls: Mapping[str, str]) -> list[Trend]:
    """`nights` are oldest first, and `urls` has each run's report."""
    runs = [night for night in nights if isinstance(night, Run)]
    if not runs:
        return []
    # Runs from before a job's target was changed measure something else.
    nights = [night for night in nights if isinstance(night, Attempt) or night.question == runs[-1].question]
    wording = about_run(wording, runs[-1])

    def mean(value: float) -> str:
        return wording.line("index.mean", value=value)

    def of_the_runs(field: str, written: Callable[[float], str]) -> _Series:
        values = {run.name: value for run in runs if (value := getattr(run, field)) is not None}
        return _Series(
            wording.line(f"index.trends.{field}"), values, written, highest=1 if field == "score" else math.inf
        )

    def tracked(track: Track) -> _Series:
        title = wording.line(f"index.tracks.{track.measure}", name=track.name, level=track.level)
        title = wording.line("index.in-segment", title=title, segment=track.segment) if track.segment else title
        if track.is_share:
            return _Series(title, track.values, numbers.pct, track.usual, 0, 1)
        if track.measure == "score":
            return _Series(title, track.values, numbers.score, track.usual, highest=1)
        return _Series(title, track.values, numbers.num, track.usual)

    styles: dict[str, Callable[[float], str]] = {"score": numbers.score, "target_mean": mean, "rows": numbers.count}
    series = [*map(tracked, runs[-1].tracks), *(of_the_runs(field, written) for field, written in styles.items())]
    return [trend for each in series if (trend := _trend(wording, nights, each, urls))]


def _trend(wording: Wording, nights: Sequence[Run | Attempt], series: _Series, urls: Mapping[str, str]) -> Trend | None:
    values, written = [series.values[night.name] for night in nights if night.name in series.values], series.written
    if not values:
        return None
    drawn = values if series.usual is None else [*values, series.usual]
    span = max(max(drawn) - min(drawn), _LEAST_SPAN * max(map(abs, drawn))) or 1
    top = min(max((min(drawn) + max(drawn) + span) / 2, series.lowest + span), series.highest)

    def height(value: float) -> float:
        return round(_HEIGHT * (top - value) / span, 1)

    marks = []
    for position, night in enumerate(nights):
        x, when = round(_WIDTH * (position + 0.5) / len(nights), 1), moment(wording, night.started)
        if isinstance(night, Attempt):
            marks.append(
                Mark(x, None, wording.line("index.point", when=when, value=wording.line("index.states.failed")))
            )
        elif (value := series.values.get(night.name)) is not None:
            label = wording.line("index.point", when=when, value=written(value))
            is_news = any(concern.is_news for concern in night.concerns)
            marks.append(Mark(x, height(value), label, is_news, urls.get(night.name)))

    def day(when: datetime) -> str:
        return wording.line("jobs.short-date", month=when.month, day=when.day)

    title, newest = series.title, written(values[-1])
    description = wording.line("index.chart", title=title, first=written(values[0]), last=newest, n=len(values))
    guides: list[tuple[float, str]] = [(0, written(top)), (_HEIGHT, written(top - span))]
    usual = None if series.usual is None else height(series.usual)
    return Trend(title, newest, description, guides, marks, day(nights[0].started), day(nights[-1].started), usual)
