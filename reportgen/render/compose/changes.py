"""What changed since the last run of a scheduled job."""

from collections.abc import Iterator
from datetime import datetime
from typing import get_args

from reportgen.render import numbers
from reportgen.render.compose.context import Context
from reportgen.render.compose.findings import callout, general_topics
from reportgen.render.compose.tables import Cells, Figures, cells, worded_table
from reportgen.render.document import Block, Bullets, Heading, Paragraph, Text
from reportgen.render.wording import Wording, joined
from reportgen.results.measurements.runs import Changes, ColumnChangeKind, ColumnDrift

_MOST_TOLD = 2
_WILD_CHANGE = 0.2  # in a score; its error may be as large, but that is no comfort


def moment(wording: Wording, when: datetime) -> str:
    date = wording.line("report.date", year=when.year, month=when.month, day=when.day)
    return wording.line("jobs.moment", date=date, time=f"{when:%H:%M}")


def _about(wording: Wording, m: Changes) -> Wording:
    """An audit from 0.1.0 was compared with the last run alone."""
    when = moment(wording, datetime.fromisoformat(m.baseline or m.previous))
    return wording.sharing(when=when, has_baseline=m.baseline is not None)


def changes_summary(context: Context) -> Iterator[Block]:
    if m := context.audit.measured(Changes):
        yield Heading(_about(context.wording, m).line("changes.heading"), 2, "what-changed")
        yield from (callout(context, [finding]) for finding in context.audit.findings if finding.check == m.check)
        yield Bullets(tuple(_sentences(context)))
    elif Changes.check in context.audit.checks:
        yield Paragraph(context.wording.text("changes.failed"))


def _sentences(context: Context) -> list[Text]:
    """A few sentences each on the findings, the coefficients, the score and rows, and the columns."""
    if not (m := context.audit.measured(Changes)):
        return []
    # An overview tells its segments' findings instead of these.
    parts = [] if "segments" in context.audit.checks else [_findings]
    parts += [_coefficients, score_and_rows, _columns]
    return [text for part in parts if (text := joined(part(_about(context.wording, m), m)))]


def _findings(wording: Wording, m: Changes) -> Iterator[str]:
    for change in ("new", "worse", "resolved", "eased"):
        if codes := [row.name for row in m.findings if row.change == change]:
            yield wording.phrase(f"changes.{change}", topics=general_topics(wording, codes))
    if not m.findings:
        yield wording.phrase("changes.same-findings")
    if m.drift and not any(row.drifted for row in m.drift):
        yield wording.phrase("changes.no-drift")


def _coefficients(wording: Wording, m: Changes) -> Iterator[str]:
    # The intercept follows any slope that moves, so it is told last.
    changed = sorted(
        (r for r in m.coefficients if r.change), key=lambda r: (r.name == "Intercept", r.change != "flipped")
    )
    for row in changed[:_MOST_TOLD]:
        yield wording.phrase(f"changes.{row.change}", name=row.name, before=row.before, after=row.after)
    if changed[_MOST_TOLD:]:
        yield wording.phrase("changes.more-moved", names=[row.name for row in changed[_MOST_TOLD:]])
    if m.coefficients and not changed:
        yield wording.phrase("changes.none-moved")
    if not m.same_question:
        yield wording.phrase("changes.other-question")


def score_and_rows(wording: Wording, m: Changes) -> Iterator[str]:
    if m.score_on_new_rows is not None:
        yield wording.phrase("changes.baseline-score", m=m)
    if m.score_before is not None and m.score_after is not None:
        if m.score_moved:
            how = "rose" if m.score_after > m.score_before else "fell"
        elif abs(m.score_after - m.score_before) > _WILD_CHANGE:
            how = "unsteady"
        else:
            how = "same" if numbers.score(m.score_before) == numbers.score(m.score_after) else "steady"
        yield wording.phrase("changes.score", m=m, how=how)
    yield wording.phrase("changes.rows", m=m)


def _columns(wording: Wording, m: Changes) -> Iterator[str]:
    for change in get_args(ColumnChangeKind):
        if names := [row.name for row in m.columns if row.change == change]:
            yield wording.phrase(f"changes.columns.{change}", names=names)
    for level in m.levels[:_MOST_TOLD]:
        yield wording.phrase("changes.levels", name=level.name, added=level.added, gone=level.gone)
    if m.levels[_MOST_TOLD:]:
        yield wording.phrase("changes.more-levels", names=[row.name for row in m.levels[_MOST_TOLD:]])


def changes_section(context: Context) -> Iterator[Block]:
    if not (m := context.audit.measured(Changes)):
        return
    wording = _about(context.wording, m)
    yield context.section(wording.line("changes.title"), "changes")
    yield Paragraph(wording.text("changes.lead", m=m))
    drifted = [position for position, row in enumerate(m.drift) if row.drifted]
    yield from worded_table(
        context, "changes.drift", [_drift_cells(wording, r) for r in m.drift], wording, highlighted=drifted
    )
    moved = [position for position, row in enumerate(m.coefficients) if row.change]
    shown = [cells(row, statistic=row.errors, change=row.change or "steady") for row in m.coefficients]
    yield from worded_table(context, "changes.coefficients", shown, wording, highlighted=moved)


def _drift_cells(wording: Wording, row: ColumnDrift) -> Cells:
    written = numbers.pct if row.kind == "shares" else numbers.short
    return cells(
        row,
        what=wording.line(f"tables.changes.drift.what.{row.kind}", level=row.level),
        before=Figures(written(row.before)),
        after=Figures(written(row.after)),
        effect=Figures(numbers.fixed(row.size)),
        drifted="yes" if row.drifted else "no",
    )
