"""The part of an overview that names the segments that differ, in level or in an effect."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from reportgen.render import numbers
from reportgen.render.compose.context import Context
from reportgen.render.compose.tables import Cells, Figures, cells, worded_table
from reportgen.render.document import Block, Bullets, Heading, Paragraph
from reportgen.render.wording import Wording, joined
from reportgen.results import is_known
from reportgen.results.measurements.segments import SegmentLevel, Segments

_MOST_EFFECTS = 5
_FEWEST_DIGITS, _MOST_DIGITS = 3, 12


def apart_summary(context: Context, m: Segments) -> Iterator[Block]:
    wording, differing = context.wording, [test.name for test in m.differences if test.differs]
    if not (m.contrasted and (m.levels or m.differences)):
        return
    sentences = [*_level_sentences(context, m), *(_effect(wording, m, name) for name in differing[:_MOST_EFFECTS])]
    if more := differing[_MOST_EFFECTS:]:
        sentences.append(wording.phrase("segments.more-apart", names=more))
    yield Heading(wording.line("segments.apart"), 2, "apart")
    if sentences:
        yield Bullets(tuple(joined([sentence]) for sentence in sentences))
    else:
        yield Paragraph(wording.text("segments.none-apart", has_levels=bool(m.levels)))
    related = [row.segment for row in m.findings if row.name == "autocorrelation"]
    if sentences and related and context.audit.options.get("errors") not in ("cluster", "hac"):
        yield Paragraph(wording.text("segments.related-rows", names=related), "note")


def _level_sentences(context: Context, m: Segments) -> Iterator[str]:
    phrase, written = context.wording.phrase, _level_format(context, m)
    rest = phrase("segments.rest", names=[row.name for row in m.levels if not row.differs])
    for higher in (True, False):
        if rows := [row for row in m.levels if row.differs and row.is_higher == higher]:
            yield phrase(
                "segments.level-apart",
                higher=higher,
                names=[row.name for row in rows],
                values=[phrase("segments.valued", name=row.name, value=written(row.expected)) for row in rows],
                others=written(rows[0].others),
                rest=rest,
            )


def _effect(wording: Wording, m: Segments, name: str) -> str:
    apart, estimates = [row for row in m.apart if row.name == name], [row for row in m.coefficients if row.name == name]
    effect, written = wording.phrase("segments.effect", name=name), _telling([(r.estimate, r.others) for r in apart])

    def valued(segment: str, estimate: float) -> str:
        return wording.phrase("segments.valued", name=segment, value=written(estimate))

    if not apart:
        lowest, *_, highest = (valued(r.segment, r.estimate) for r in sorted(estimates, key=lambda r: r.estimate))
        return wording.phrase("segments.effect-spread", effect=effect, lowest=lowest, highest=highest)
    named = {row.segment for row in apart}
    return wording.phrase(
        "segments.effect-apart",
        effect=effect,
        values=[valued(row.segment, row.estimate) for row in apart],
        others=written(apart[0].others),
        rest=wording.phrase("segments.rest", names=[row.segment for row in estimates if row.segment not in named]),
    )


def levels_section(context: Context, m: Segments) -> Iterator[Block]:
    if not m.contrasted:
        return
    wording, written = context.wording, _level_format(context, m)
    yield context.section(wording.line("segments.levels"), "levels")
    if not m.levels:
        yield Paragraph(wording.text("segments.levels-incomparable"))
        return
    names, compared = [row.name for row in m.levels if row.differs], {row.name for row in m.levels}
    sentences = [
        wording.phrase("segments.levels-lead", names=names, slopes_differ=any(t.differs for t in m.differences))
    ]
    if left_out := [row.name for row in m.segments if not row.error and row.name not in compared]:
        sentences.append(wording.phrase("segments.levels-left-out", names=left_out))
    yield Paragraph(joined(sentences))
    gap = written if context.audit.model.effects == "difference" else numbers.ratio

    def level_cells(row: SegmentLevel) -> Cells:
        judged = ("higher" if row.is_higher else "lower") if row.differs else "no" if is_known(row.p) else "reference"
        expected, others = (Figures(written(value)) for value in (row.expected, row.others))
        return cells(row, expected=expected, others=others, gap=Figures(gap(row.gap)), differs=judged)

    rows = [level_cells(row) for row in m.levels]
    yield from worded_table(context, "segments.levels", rows, highlighted=range(len(names)))


def _level_format(context: Context, m: Segments) -> Callable[[float], str]:
    """One number of decimals for all, or a level near zero would look the most exact."""
    times, unit = (100, "%") if context.audit.model.effects == "odds_ratio" else (1, "")
    written = _telling([(row.expected, row.others) for row in m.levels if row.differs])
    largest = written(times * max((abs(row.expected) for row in m.levels), default=0))
    if "e" not in largest:
        written = partial(numbers.fixed, decimals=len(largest.partition(".")[2]))
    return lambda level: written(times * level) + unit if is_known(level) else numbers.ABSENT


def _telling(pairs: Sequence[tuple[float, float]]) -> Callable[[float], str]:
    """With enough digits to show the gap within each pair."""
    needed = [2 + int(math.log10(max(abs(a), abs(b)) / abs(a - b))) for a, b in pairs if a != b]
    return partial(numbers.num, digits=min(max([_FEWEST_DIGITS, *needed]), _MOST_DIGITS))
