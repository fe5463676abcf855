"""The order of the report."""

from collections.abc import Iterator

from reportgen.render.compose.advice import complexity_section, remedies_section, sensitivity_section
from reportgen.render.compose.appendix import appendix
from reportgen.render.compose.changes import changes_section
from reportgen.render.compose.checks import check_section, diagnostics
from reportgen.render.compose.context import Context
from reportgen.render.compose.data import data_section
from reportgen.render.compose.front import front_page
from reportgen.render.compose.model import model_section
from reportgen.render.compose.segments import named_for_segment, overview
from reportgen.render.document import Block, Document, Paragraph
from reportgen.render.options import Interface
from reportgen.results import AuditRecord
from reportgen.results.measurements.scoring import Scoring
from reportgen.results.measurements.segments import Segments
from reportgen.results.private.withholding import for_output
from reportgen.settings import Settings

_OF_PREDICTIONS = ("scoring", "classification")


def compose(audit: AuditRecord, interface: Interface = "command") -> Document:
    audit = for_output(audit)
    context, options = Context.of(audit, interface), audit.options
    wording, (year, month, day) = context.wording, map(int, audit.created[:10].split("-"))
    date = options.get("date") or wording.line("report.date", year=year, month=month, day=day)
    kind = "report" if audit.model.has_coefficients else "outside"
    document = Document(
        title=options.get("title") or wording.line(f"{kind}.title"),
        subtitle=wording.line(f"{kind}.subtitle", source=audit.data.source.name, titled="title" in options),
        byline=tuple(filter(None, (options.get("author"), options.get("course"), date))),
        author=options.get("author", ""),
        created=audit.created,
        lang=wording.lang,
        paper=options.get("paper", Settings.paper),
        blocks=tuple(overview(context, segments) if (segments := audit.measured(Segments)) else _blocks(context)),
    )
    return named_for_segment(context, document)


def _blocks(context: Context) -> Iterator[Block]:
    model, scoring, checks = context.audit.model, context.audit.measured(Scoring), diagnostics(context)
    yield from front_page(context)
    yield from changes_section(context)
    yield from data_section(context)
    if model.has_coefficients:
        yield from model_section(context)
    if scoring and (scoring.is_new or not model.has_coefficients):
        yield context.section(context.wording.line(f"scoring.section.{scoring.scored}"), "scored")
        for check in (name for name in checks if name in _OF_PREDICTIONS):
            yield from check_section(context, check)
        checks = [name for name in checks if name not in _OF_PREDICTIONS]
    yield context.section(context.wording.line("report.checks"), "checks")
    if model.has_coefficients:
        yield Paragraph(context.wording.text("report.checks-lead"))
    for check in checks:
        yield from check_section(context, check)
    if model.has_coefficients:
        yield from sensitivity_section(context)
    if not model.predictions:
        yield from complexity_section(context)
    if model.has_coefficients:
        yield from remedies_section(context)
    yield from appendix(context)
