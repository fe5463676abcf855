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
from reportgen.results.measurements.runs import Segments
from reportgen.settings import Settings


def compose(audit: AuditRecord, interface: Interface = "command") -> Document:
    context, options = Context.of(audit, interface), audit.options
    wording, (year, month, day) = context.wording, map(int, audit.created[:10].split("-"))
    date = options.get("date") or wording.line("report.date", year=year, month=month, day=day)
    document = Document(
        title=options.get("title") or wording.line("report.title"),
        subtitle=wording.line("report.subtitle", source=audit.data.source.name, titled="title" in options),
        byline=tuple(filter(None, (options.get("author"), options.get("course"), date))),
        author=options.get("author", ""),
        created=audit.created,
        lang=wording.lang,
        paper=options.get("paper", Settings.paper),
        blocks=tuple(overview(context, segments) if (segments := audit.measured(Segments)) else _blocks(context)),
    )
    return named_for_segment(context, document)


def _blocks(context: Context) -> Iterator[Block]:
    yield from front_page(context)
    yield from changes_section(context)
    yield from data_section(context)
    yield from model_section(context)
    yield context.section(context.wording.line("report.checks"), "checks")
    yield Paragraph(context.wording.text("report.checks-lead"))
    for check in diagnostics(context):
        yield from check_section(context, check)
    yield from sensitivity_section(context)
    yield from complexity_section(context)
    yield from remedies_section(context)
    yield from appendix(context)
