"""The tables of predictions against outcomes."""

from collections.abc import Iterator

from reportgen.render import numbers
from reportgen.render.compose.context import Context
from reportgen.render.compose.tables import Cells, Figures, cells, worded_table
from reportgen.render.document import Block
from reportgen.render.wording import Wording
from reportgen.results.measurements.scoring import ErrorSegment, Period, Scoring

_MOST_SEGMENTS = 5


def scoring_tables(context: Context, m: Scoring) -> Iterator[Block]:
    """On a regression's own rows the other checks say more, so only what stands out is printed."""
    wording, is_brief = context.wording.sharing(m=m), m.own_fit and not m.is_new
    if m.form == "calls":
        yield from worded_table(context, "scoring.confusion", m.confusion, wording)
    if not is_brief:
        yield from worded_table(context, "scoring.lift", m.lift, wording)
    segments = [_segment_cells(wording, m, row) for row in m.clear_segments[:_MOST_SEGMENTS]]
    yield from worded_table(context, "scoring.segments", segments, wording)
    if "periods" in context.audit.checks[m.check].charts:
        periods = [_period_cells(wording, m, k, row) for k, row in enumerate(m.periods, 1)]
        yield from worded_table(context, "scoring.periods", periods, wording)


def written_mean(m: Scoring, value: float | None) -> Figures:
    return Figures(numbers.num(value) if m.form == "numbers" else numbers.pct(value))


def _segment_cells(wording: Wording, m: Scoring, row: ErrorSegment) -> Cells:
    return cells(
        row,
        name=wording.line("scoring.segment", column=row.column, part=row),
        predicted=written_mean(m, row.predicted),
        observed=written_mean(m, row.observed),
        error_ratio=Figures(numbers.fixed(row.error_ratio, 1)),
        adjusted_p=row.adjusted_p,
    )


def _period_cells(wording: Wording, m: Scoring, place: int, row: Period) -> Cells:
    return cells(
        row,
        name=wording.line("scoring.period", place=place, first=row.name, last=row.last),
        score=Figures(numbers.score(row.score)),
        predicted="" if m.form == "ranks" else written_mean(m, row.predicted),
        observed=written_mean(m, row.observed),
    )
