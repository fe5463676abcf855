"""The appendix: long tables, methods, and all that repeats the run."""

from collections.abc import Iterator

from reportgen.render.compose.commands import command
from reportgen.render.compose.context import Context
from reportgen.render.compose.model import MOST_COEFFICIENTS, coefficient_table
from reportgen.render.document import Block, Bullets, Code, Paragraph
from reportgen.render.options import Interface
from reportgen.results import AuditRecord
from reportgen.results.measurements.fit import FitSummary
from reportgen.settings import Settings, options_in

_MOST_IN_APPENDIX = 110


def appendix(context: Context) -> Iterator[Block]:
    audit, wording = context.audit, context.wording
    yield context.section(wording.line("appendix.title"), "appendix")
    if (fit := audit.measured(FitSummary)) and MOST_COEFFICIENTS + 2 < fit.columns <= _MOST_IN_APPENDIX:
        yield context.subsection(wording.line("appendix.coefficients"), "all-coefficients")
        yield from coefficient_table(context, fit, "all-coefficients", _MOST_IN_APPENDIX)
    yield context.subsection(wording.line("appendix.methods-title"), "methods")
    if audit.model.has_coefficients:
        methods = [f"appendix.methods.{key}" for key in wording.keys_under("appendix.methods")]
    else:
        methods = [f"outside.methods.{key}" for key in ("estimator" if audit.model.estimator else "column", "scoring")]
    yield Bullets(tuple(map(wording.text, methods)))
    yield context.subsection(wording.line("appendix.repeat-title"), "repeat")
    yield Code(_repeating(audit, context.spelling.interface))
    versions = ", ".join(f"{name} {version}" for name, version in audit.versions.items())
    seed = audit.options.get("seed", Settings.seed)
    yield Paragraph(
        wording.text("appendix.provenance", seed=seed, sha256=audit.data.source.sha256, versions=versions), "note"
    )


def _repeating(audit: AuditRecord, interface: Interface) -> str:
    skipped = options_in("Report", "Gate")
    options = {name: value for name, value in audit.options.items() if name not in skipped}
    return command(audit, options, interface)
