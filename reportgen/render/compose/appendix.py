"""The appendix: long tables, methods, and all that repeats the run."""

from collections.abc import Iterator

from reportgen.render.compose.context import Context
from reportgen.render.compose.model import MOST_COEFFICIENTS, coefficient_table
from reportgen.render.document import Block, Bullets, Code, Paragraph
from reportgen.render.options import Interface, keywords, python_literal
from reportgen.render.shell import command_line
from reportgen.results import AuditRecord
from reportgen.results.measurements.fit import FitSummary
from reportgen.settings import Settings, command_words, options_in

_MOST_IN_APPENDIX = 110


def appendix(context: Context) -> Iterator[Block]:
    audit, wording = context.audit, context.wording
    yield context.section(wording.line("appendix.title"), "appendix")
    if (fit := audit.measured(FitSummary)) and MOST_COEFFICIENTS + 2 < fit.columns <= _MOST_IN_APPENDIX:
        yield context.subsection(wording.line("appendix.coefficients"), "all-coefficients")
        yield from coefficient_table(context, fit, "all-coefficients", _MOST_IN_APPENDIX)
    yield context.subsection(wording.line("appendix.methods-title"), "methods")
    yield Bullets(tuple(wording.text(f"appendix.methods.{key}") for key in wording.keys_under("appendix.methods")))
    yield context.subsection(wording.line("appendix.repeat-title"), "repeat")
    yield Code(command(audit, context.spelling.interface))
    versions = ", ".join(f"{name} {version}" for name, version in audit.versions.items())
    seed = audit.options.get("seed", Settings.seed)
    yield Paragraph(
        wording.text("appendix.provenance", seed=seed, sha256=audit.data.source.sha256, versions=versions), "note"
    )


def command(audit: AuditRecord, interface: Interface) -> str:
    """What repeats the numbers. It is a Python call too where the command line can't express the run."""
    source, skipped = audit.data.source, {*options_in("Report", "Gate")}
    options = {name: value for name, value in audit.options.items() if name not in skipped}
    # A file's own name is enough, and its folder may say more about its owner than they want handed in.
    data = "-" if source.name == "stdin" else source.location if "://" in (source.location or "") else source.name
    if interface == "python" or source.format == "dataframe" or "thresholds" in options:
        table = "frame" if source.format == "dataframe" else python_literal(data)
        return f"reportgen.{'audit_by' if 'by' in options else 'audit'}({table}, {keywords(options)})"
    return command_line(["reportgen", "audit", str(data), *command_words(options)])
