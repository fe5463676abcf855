"""The overview that compares the segments of one table, and the name that each segment's own report goes by."""

from collections.abc import Iterator
from dataclasses import replace

from reportgen.render.compose.changes import changes_section, changes_summary, topics
from reportgen.render.compose.context import STATUS_OF_SEVERITY, STATUS_OF_VERDICT, Context
from reportgen.render.compose.tables import worded_table
from reportgen.render.document import Badge, Block, Bullets, Callout, Document, Figure, Heading, KeyFigures, Paragraph
from reportgen.render.numbers import count, score
from reportgen.render.theme import load_theme
from reportgen.render.wording import joined
from reportgen.results import Chart, Layer, Panel, Row

_MOST_SKIPPED = 10
_MOST_PANELS = 4
_MOST_DRAWN = 20
_QUESTIONS = ("coefficients", "predictions")


def named_for_segment(context: Context, document: Document) -> Document:
    """With a title that tells an overview or a segment's report from the others."""
    line, titles = context.wording.line, {"title": document.title, "subtitle": document.subtitle}
    if column := context.metrics("segments").get("column"):
        return replace(document, subtitle=line("segments.subtitle", column=column, **titles))
    if note := next((note for note in context.audit.data.reading if note.code == "segment"), None):
        title, subtitle = (line(f"segments.own-{key}", **titles, **note.params) for key in titles)
        return replace(document, title=title, subtitle=subtitle)
    return document


def overview(context: Context) -> Iterator[Block]:
    wording, segments = context.wording, context.rows("segments", "segments")
    predictors = context.audit.model.predictors
    yield Paragraph(wording.text("segments.lead", m=context.metrics("segments"), predictors=predictors), "lead")
    yield KeyFigures(tuple(_key_figures(context)))
    if changes := list(changes_summary(context)):
        yield from (changes[0], Paragraph(wording.text("segments.all-rows"), "note"), *changes[1:])
    yield Heading(wording.line("segments.findings"), 2, "findings")
    yield from list(_findings(context)) or [Paragraph(wording.text("segments.no-findings"))]

    yield context.section(wording.line("segments.comparison"), "segments")
    yield from worded_table(
        context, "segments.segments", [_cells(context, row) for row in segments], most=len(segments)
    )
    if skipped := skipped_sentences(context):
        yield Bullets(tuple(joined([sentence]) for sentence in skipped))
    yield from _effects(context)
    yield from changes_section(context)


def skipped_sentences(context: Context) -> list[str]:
    skipped = [row for row in context.rows("segments", "segments") if row["error"]]
    sentences: list[str] = [context.wording.phrase("segments.skipped", **row) for row in skipped[:_MOST_SKIPPED]]
    rest = [row["name"] for row in skipped[_MOST_SKIPPED:]]
    return [*sentences, context.wording.phrase("segments.more-skipped", names=rest)] if rest else sentences


def _key_figures(context: Context) -> Iterator[tuple[str, str]]:
    line, metrics = context.wording.line, context.metrics("segments")
    sound = sum(all(row.get(q) == "sound" for q in _QUESTIONS) for row in context.rows("segments", "segments"))
    differing = sum(row["differs"] for row in context.rows("segments", "differences"))
    yield count(metrics["audited"]), line("segments.audited", m=metrics)
    yield count(sound), line("segments.sound")
    yield count(differing), line("segments.differing", n=differing)
    yield score(context.metrics("overfit").get("cv_score")), line("segments.pooled")


def _findings(context: Context) -> Iterator[Block]:
    wording = context.wording
    by_code: dict[str, list[Row]] = {}
    for row in sorted(context.rows("segments", "findings"), key=lambda row: row["severity"] != "critical"):
        by_code.setdefault(row["name"], []).append(row)
    for topic, rows in zip(topics(wording, by_code), by_code.values(), strict=True):
        where = wording.phrase(
            "segments.found-in",
            segments=[row["segment"] for row in rows],
            critical=[row["segment"] for row in rows if row["severity"] == "critical"],
            news=[row["segment"] for row in rows if row["change"] in ("new", "worse") and context.metrics("changes")],
        )
        body = joined([where, wording.phrase("finding.muted") if rows[0]["muted"] else ""])
        badge = context.badge(STATUS_OF_SEVERITY[rows[0]["severity"]])
        yield Callout(badge, wording.line("segments.finding", topic=topic), body)


def _cells(context: Context, row: Row) -> Row:
    line = context.wording.line
    if row["error"]:
        return row | {"cv_score": None} | dict.fromkeys(_QUESTIONS, line("tables.segments.segments.not-audited"))
    badges = {q: Badge(STATUS_OF_VERDICT[row[q]], line(f"verdicts.words.{row[q]}")) for q in _QUESTIONS}
    return row | {"file": f"-{row['slug']}"} | {q: load_theme().badge_text(badge) for q, badge in badges.items()}


def _effects(context: Context) -> Iterator[Block]:
    wording, tests = context.wording, context.rows("segments", "differences")
    yield context.section(wording.line("segments.effects"), "effects")
    if not tests:
        yield Paragraph(wording.text("segments.incomparable"))
        return
    differing = [row["name"] for row in tests if row["differs"]]
    yield Paragraph(wording.text("segments.differ" if differing else "segments.alike", names=differing))
    estimates: dict[str, list[Row]] = {}
    for row in context.rows("segments", "coefficients"):
        estimates.setdefault(row["name"], []).append(row)
    yield _figure(context, {row["name"]: estimates[row["name"]] for row in tests[:_MOST_PANELS]})

    def cells(test: Row) -> Row:
        values = [row["estimate"] for row in estimates[test["name"]]]
        judged = "yes" if test["differs"] else "no"
        return test | {"count": test["segments"], "lowest": min(values), "highest": max(values), "differs": judged}

    yield from worded_table(context, "segments.differences", list(map(cells, tests)), highlighted=range(len(differing)))


def _figure(context: Context, estimates: dict[str, list[Row]]) -> Figure:
    audited = [row for row in context.rows("segments", "segments") if not row["error"]]
    largest = {row["name"] for row in sorted(audited, key=lambda row: -row["rows"])[:_MOST_DRAWN]}
    names = [row["name"] for row in audited if row["name"] in largest]
    pooled = {row["name"]: row["estimate"] for row in context.rows("fit", "coefficients")}

    def panel(term: str) -> Panel:
        rows = [row for row in estimates[term] if row["segment"] in largest]
        x, low, high = ([row[key] for row in rows] for key in ("estimate", "ci_low", "ci_high"))
        intervals = Layer("intervals", x, [names.index(row["segment"]) for row in rows], low, high)
        guide = [] if pooled[term] is None else [Layer("vline", [pooled[term]], tone="muted")]
        return Panel("segments", [*guide, intervals], rows=names, title=term)

    caption = context.wording.text("segments.caption", shown=len(names), total=len(audited))
    chart = Chart(list(map(panel, estimates)))
    return context.numbered(Figure("segments-effects", "", context.wording.line("segments.figure"), caption, chart))
