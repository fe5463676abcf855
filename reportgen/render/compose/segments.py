"""The overview that compares the segments of one table, and the name that each segment's own report goes by."""

from collections.abc import Iterator
from dataclasses import replace

from reportgen.render.compose.changes import changes_section, changes_summary
from reportgen.render.compose.context import STATUS_OF_SEVERITY, STATUS_OF_VERDICT, Context
from reportgen.render.compose.findings import general_topics
from reportgen.render.compose.scoring import written_mean
from reportgen.render.compose.segments_apart import apart_summary, levels_section
from reportgen.render.compose.tables import Cells, cells, worded_table
from reportgen.render.document import Badge, Block, Bullets, Callout, Document, Figure, Heading, KeyFigures, Paragraph
from reportgen.render.numbers import count, score
from reportgen.render.theme import load_theme
from reportgen.render.wording import joined
from reportgen.results import Chart, Layer, Panel, Verdict, is_known
from reportgen.results.headline import prediction_score
from reportgen.results.measurements.fit import FitSummary
from reportgen.results.measurements.runs import Changes
from reportgen.results.measurements.scoring import Scoring
from reportgen.results.measurements.segments import (
    EffectDifference,
    Segment,
    SegmentCoefficient,
    SegmentFinding,
    Segments,
)

_MOST_SKIPPED = 10
_MOST_PANELS = 4
_MOST_DRAWN = 20


def named_for_segment(context: Context, document: Document) -> Document:
    """With a title that tells an overview or a segment's report from the others."""
    line, titles = context.wording.line, {"title": document.title, "subtitle": document.subtitle}
    if segments := context.audit.measured(Segments):
        return replace(document, subtitle=line("segments.subtitle", column=segments.column, **titles))
    if note := next((note for note in context.audit.data.reading if note.code == "segment"), None):
        title, subtitle = (line(f"segments.own-{key}", **titles, **note.params) for key in titles)
        return replace(document, title=title, subtitle=subtitle)
    return document


def overview(context: Context, m: Segments) -> Iterator[Block]:
    wording, model = context.wording, context.audit.model
    lead = "segments.lead" if model.has_coefficients else "outside.segments-lead"
    yield Paragraph(wording.text(lead, m=m, model=model, predictors=model.predictors), "lead")
    yield KeyFigures(tuple(_key_figures(context, m)))
    if changes := list(changes_summary(context)):
        yield from (changes[0], Paragraph(wording.text("segments.all-rows"), "note"), *changes[1:])
    yield from apart_summary(context, m)
    yield Heading(wording.line("segments.findings"), 2, "findings")
    yield from list(_findings(context, m)) or [Paragraph(wording.text("segments.no-findings"))]

    yield context.section(wording.line("segments.comparison"), "segments")
    rows = [_segment_cells(context, row) for row in m.segments]
    for table in worded_table(context, "segments.segments", rows, most=len(rows)):
        yield replace(table, slugs=tuple(row.slug or "" for row in m.segments))
    if skipped := skipped_sentences(context, m):
        yield Bullets(tuple(joined([sentence]) for sentence in skipped))
    if not model.has_coefficients:
        yield _score_figure(context, m)
    yield from levels_section(context, m)
    if model.has_coefficients:
        yield from _effects(context, m)
    elif m.differences:
        yield from _slopes(context, m)
    yield from changes_section(context)


def skipped_sentences(context: Context, m: Segments) -> list[str]:
    skipped, phrase = [row for row in m.segments if row.error], context.wording.phrase
    told, rest = skipped[:_MOST_SKIPPED], [row.name for row in skipped[_MOST_SKIPPED:]]
    sentences: list[str] = [phrase("segments.skipped", name=row.name, rows=row.rows, error=row.error) for row in told]
    return [*sentences, phrase("segments.more-skipped", names=rest)] if rest else sentences


def _key_figures(context: Context, m: Segments) -> Iterator[tuple[str, str]]:
    line, pooled = context.wording.line, prediction_score(context.audit.checks, context.audit.thresholds)
    differing = sum(row.differs for row in m.differences)
    yield count(m.audited), line("segments.audited", total=len(m.segments), all_audited=m.audited == len(m.segments))
    sound = sum(row.predictions == "sound" and row.coefficients in ("sound", None) for row in m.segments)
    yield count(sound), line("segments.sound")
    if context.audit.model.has_coefficients:
        yield count(differing), line("segments.differing", n=differing)
    yield score(pooled.value if pooled else None), line("segments.pooled")


def _findings(context: Context, m: Segments) -> Iterator[Block]:
    wording, compared = context.wording, context.audit.measured(Changes)
    by_code: dict[str, list[SegmentFinding]] = {}
    for row in sorted(m.findings, key=lambda row: row.severity != "critical"):
        by_code.setdefault(row.name, []).append(row)
    for topic, rows in zip(general_topics(wording, by_code), by_code.values(), strict=True):
        where = wording.phrase(
            "segments.found-in",
            segments=[row.segment for row in rows],
            critical=[row.segment for row in rows if row.severity == "critical"],
            news=[row.segment for row in rows if row.change in ("new", "worse") and compared],
        )
        body = joined([where, wording.phrase("finding.muted") if rows[0].muted else ""])
        badge = context.badge(STATUS_OF_SEVERITY[rows[0].severity])
        yield Callout(badge, wording.line("segments.finding", topic=topic), body)


def _segment_cells(context: Context, row: Segment) -> Cells:
    line, scoring = (
        context.wording.line,
        None if context.audit.model.has_coefficients else context.audit.measured(Scoring),
    )

    def worded(verdict: Verdict | None) -> str:
        if verdict is None:
            return line("tables.segments.segments.not-audited")
        return load_theme().badge_text(Badge(STATUS_OF_VERDICT[verdict], line(f"verdicts.words.{verdict}")))

    return cells(
        row,
        cv_score=row.cv_score,
        file=f"-{row.slug}" if row.slug else "",
        predicted=written_mean(scoring, row.predicted) if scoring and scoring.form != "ranks" else "",
        observed=written_mean(scoring, row.observed) if scoring else "",
        coefficients=worded(row.coefficients) if context.audit.model.has_coefficients else "",
        predictions=worded(row.predictions),
    )


def _score_figure(context: Context, m: Segments) -> Figure:
    scored = [row for row in m.segments if is_known(row.cv_score)]
    rows = [row for row in scored if row in sorted(scored, key=lambda row: -row.rows)[:_MOST_DRAWN]]
    scores, margins = (
        [row.cv_score or 0 for row in rows],
        [2 * (row.cv_se or 0) if is_known(row.cv_se) else 0 for row in rows],
    )
    x, low, high = (
        [min(max(value + side * margin, -1), 1) for value, margin in zip(scores, margins, strict=True)]
        for side in (0, -1, 1)
    )
    pooled = prediction_score(context.audit.checks, context.audit.thresholds)
    guide = [Layer("vline", [max(pooled.value, -1)], tone="muted")] if pooled and is_known(pooled.value) else []
    layers, wording = [*guide, Layer("intervals", x, list(range(len(rows))), low, high)], context.wording
    panel = Panel("segments", layers, rows=[row.name for row in rows], x_label=wording.line("front.score", rows=None))
    caption = wording.text("outside.segments-caption", shown=len(rows), total=len(scored))
    return context.numbered(
        Figure("segments-scores", "", wording.line("outside.segments-figure"), caption, Chart([panel]))
    )


def _effects(context: Context, m: Segments) -> Iterator[Block]:
    wording, tests = context.wording, m.differences
    yield context.section(wording.line("segments.effects"), "effects")
    if not tests:
        yield Paragraph(wording.text("segments.incomparable"))
        return
    differing = [row.name for row in tests if row.differs]
    yield Paragraph(wording.text("segments.differ" if differing else "segments.alike", names=differing))
    estimates: dict[str, list[SegmentCoefficient]] = {}
    for row in m.coefficients:
        estimates.setdefault(row.name, []).append(row)
    yield _figure(context, m, {test.name: estimates[test.name] for test in tests[:_MOST_PANELS]}, "segments.figure")

    def test_cells(test: EffectDifference) -> Cells:
        values, judged = [row.estimate for row in estimates[test.name]], "yes" if test.differs else "no"
        return cells(test, count=test.segments, lowest=min(values), highest=max(values), differs=judged)

    rows = [test_cells(test) for test in tests]
    yield from worded_table(context, "segments.differences", rows, highlighted=range(len(differing)))


def _slopes(context: Context, m: Segments) -> Iterator[Block]:
    """Of the outcomes on a column of predictions."""
    wording, (test,), scoring = context.wording, m.differences, context.audit.measured(Scoring)
    yield context.section(wording.line("segments.slopes"), "effects")
    has_scale = bool(scoring and scoring.form in ("numbers", "chances"))
    yield Paragraph(wording.text("segments.slopes-lead", test=test, has_scale=has_scale))
    yield _figure(context, m, {test.name: m.coefficients}, "segments.slopes-figure")


def _figure(context: Context, m: Segments, estimates: dict[str, list[SegmentCoefficient]], title: str) -> Figure:
    audited, fit = [row for row in m.segments if not row.error], context.audit.measured(FitSummary)
    largest = {row.name for row in sorted(audited, key=lambda row: -row.rows)[:_MOST_DRAWN]}
    names = [row.name for row in audited if row.name in largest]
    pooled = {row.name: row.estimate for row in fit.coefficients if is_known(row.estimate)} if fit else {}
    if (scoring := context.audit.measured(Scoring)) and scoring.line:
        pooled = dict.fromkeys(estimates, scoring.line.slope)

    def panel(term: str) -> Panel:
        rows = [row for row in estimates[term] if row.segment in largest]
        x, low, high = [row.estimate for row in rows], [row.ci_low for row in rows], [row.ci_high for row in rows]
        intervals = Layer("intervals", x, [names.index(row.segment) for row in rows], low, high)
        guide = [Layer("vline", [pooled[term]], tone="muted")] if term in pooled else []
        return Panel("segments", [*guide, intervals], rows=names, title=term)

    caption = context.wording.text("segments.caption", shown=len(names), total=len(audited))
    chart = Chart(list(map(panel, estimates)))
    return context.numbered(Figure("segments-effects", "", context.wording.line(title), caption, chart))
