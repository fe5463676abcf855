"""What changed since the last run of a scheduled job."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from reportgen.render import numbers
from reportgen.render.compose.context import Context
from reportgen.render.compose.findings import callout
from reportgen.render.compose.tables import Figures, worded_table
from reportgen.render.document import Block, Bullets, Heading, Paragraph, Text
from reportgen.render.wording import Wording, joined
from reportgen.results import Row

_MOST_TOLD = 2


def moment(wording: Wording, when: datetime) -> str:
    date = wording.line("report.date", year=when.year, month=when.month, day=when.day)
    return wording.line("jobs.moment", date=date, time=f"{when:%H:%M}")


def topics(wording: Wording, codes: Iterable[str]) -> list[str]:
    return [wording.phrase(f"findings.{code}.topic") for code in dict.fromkeys(codes)]


def _last_run(context: Context) -> str:
    return moment(context.wording, datetime.fromisoformat(context.metrics("changes")["previous"]))


def changes_summary(context: Context) -> Iterator[Block]:
    if "changes" not in context.audit.checks:
        return
    if not context.metrics("changes"):
        yield Paragraph(context.wording.text("changes.failed"))
        return
    yield Heading(context.wording.line("changes.heading", when=_last_run(context)), 2, "what-changed")
    yield from (callout(context, [finding]) for finding in context.audit.findings if finding.check == "changes")
    yield Bullets(tuple(change_sentences(context)))


def change_sentences(context: Context) -> list[Text]:
    """A few sentences each on the findings, the coefficients, the score and rows, and the columns."""
    if not context.metrics("changes"):
        return []
    parts = [_coefficients(context), _score_and_rows(context), _columns(context)]
    # An overview tells its segments' findings instead of these.
    parts = parts if "segments" in context.audit.checks else [_findings(context), *parts]
    return [text for part in parts if (text := joined(part))]


def _findings(context: Context) -> Iterator[str]:
    wording, rows = context.wording, context.rows("changes", "findings")
    for change in ("new", "worse", "resolved", "eased"):
        if codes := [row["name"] for row in rows if row["change"] == change]:
            yield wording.phrase(f"changes.{change}", topics=topics(wording, codes))
    if not rows:
        yield wording.phrase("changes.same-findings")
    if (drift := context.rows("changes", "drift")) and not any(row["drifted"] for row in drift):
        yield wording.phrase("changes.no-drift")


def _coefficients(context: Context) -> Iterator[str]:
    wording, rows = context.wording, context.rows("changes", "coefficients")
    # The intercept follows any slope that moves, so it is told last.
    changed = sorted(
        (r for r in rows if r["change"]), key=lambda r: (r["name"] == "Intercept", r["change"] != "flipped")
    )
    yield from (wording.phrase(f"changes.{row['change']}", **row) for row in changed[:_MOST_TOLD])
    if changed[_MOST_TOLD:]:
        yield wording.phrase("changes.more-moved", names=[row["name"] for row in changed[_MOST_TOLD:]])
    if rows and not changed:
        yield wording.phrase("changes.none-moved")
    if not context.metrics("changes")["same_question"]:
        yield wording.phrase("changes.other-question")


def _score_and_rows(context: Context) -> Iterator[str]:
    metrics = context.metrics("changes")
    if "score_after" in metrics:
        yield context.wording.phrase("changes.score", m=metrics)
    yield context.wording.phrase("changes.rows", m=metrics)


def _columns(context: Context) -> Iterator[str]:
    wording, levels = context.wording, context.rows("changes", "levels")
    for change in wording.keys_under("changes.columns"):
        if names := [row["name"] for row in context.rows("changes", "columns") if row["change"] == change]:
            yield wording.phrase(f"changes.columns.{change}", names=names)
    yield from (wording.phrase("changes.levels", **row) for row in levels[:_MOST_TOLD])
    if levels[_MOST_TOLD:]:
        yield wording.phrase("changes.more-levels", names=[row["name"] for row in levels[_MOST_TOLD:]])


def changes_section(context: Context) -> Iterator[Block]:
    if not context.metrics("changes"):
        return
    yield context.section(context.wording.line("changes.title"), "changes")
    yield Paragraph(context.wording.text("changes.lead", when=_last_run(context)))
    drift, coefficients = context.rows("changes", "drift"), context.rows("changes", "coefficients")
    drifted = [position for position, row in enumerate(drift) if row["drifted"]]
    yield from worded_table(context, "changes.drift", [_drift_row(context, row) for row in drift], highlighted=drifted)
    moved = [position for position, row in enumerate(coefficients) if row["change"]]
    shown = [row | {"statistic": row["errors"], "change": row["change"] or "steady"} for row in coefficients]
    yield from worded_table(context, "changes.coefficients", shown, highlighted=moved)


def _drift_row(context: Context, row: Row) -> Row:
    written = numbers.pct if row["kind"] == "shares" else numbers.short
    return row | {
        "what": context.wording.line(f"tables.changes.drift.what.{row['kind']}", level=row.get("level")),
        "before": Figures(written(row["before"])),
        "after": Figures(written(row["after"])),
        "effect": Figures(numbers.fixed(row["size"])),
        "drifted": "yes" if row["drifted"] else "no",
    }
