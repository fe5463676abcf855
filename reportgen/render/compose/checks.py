"""A section for any check: its question, the answer, the figures and the numbers, as the catalogue words them."""

from collections.abc import Iterator

from reportgen.render.compose.charts import worded_figures
from reportgen.render.compose.context import STATUS_OF_SEVERITY, Context
from reportgen.render.compose.findings import by_cause, callout, said
from reportgen.render.compose.scoring import scoring_tables
from reportgen.render.compose.tables import MOST_ROWS, worded_table
from reportgen.render.document import Badge, Block, Figure, Paragraph
from reportgen.render.wording import Wording, joined
from reportgen.results import AuditRecord, Finding
from reportgen.results.measurements.prediction import Complexity
from reportgen.results.measurements.scoring import Scoring
from reportgen.results.notes import EXPLAINED_BY, NOT_JUDGED, ON_A_SECOND_LOOK, UNPROVEN

# These have their place in other parts of the report.
_ELSEWHERE = ("fit", "anova", "comparison", "complexity", "worth", "sensitivity", "remedies", "mending", "changes")
# Reasons for which a check has nothing to ask of this model, and gets no section.
_NO_QUESTION = (
    "other-family", "lone-predictor", "nothing-to-cross", "no-series", "every-column-used", "nothing-to-reverse",
    "of-changes", "no-coefficients", "not-chances",
)  # fmt: skip
_WORTH_NOTING = ("under",)
# Where only the worst few rows are of interest.
_MOST_ROWS = {
    "linearity.curvature": 5,
    "influence.rows": 5,
    "influence.strays": 10,
    "trend.links": 6,
    "collinearity.aliased": 8,
    "collinearity.groups": 5,
    "collinearity.vif": 8,
}


def diagnostics(context: Context) -> list[str]:
    """The checks with a section of their own, in the battery's order."""
    checks = context.audit.checks.items()
    return [name for name, r in checks if name not in _ELSEWHERE and not (r.reason and r.reason.code in _NO_QUESTION)]


def explanation_of(audit: AuditRecord, check: str) -> Finding | None:
    """Another check's finding, which accounts for what this one measured."""
    codes = [code for note in audit.checks[check].remarks for code in EXPLAINED_BY.get(note.code, ())]
    return next((finding for finding in audit.findings if finding.code in codes), None)


def is_inconclusive(audit: AuditRecord, check: str) -> bool:
    doubted = any(note.code in (*UNPROVEN, *EXPLAINED_BY) for note in audit.checks[check].remarks)
    return doubted and not explanation_of(audit, check)


def is_unjudged(audit: AuditRecord, check: str) -> bool:
    return check in audit.checks and any(note.code in NOT_JUDGED for note in audit.checks[check].remarks)


def status_of(context: Context, check: str) -> Badge:
    result = context.audit.checks[check]
    if result.status == "failed":
        return Badge("problem", context.wording.line("status.failed"))
    finding = next((f for f in context.audit.findings if f.check == check), None)
    if finding and (finding.reaches("warning") or finding.variant not in finding.kind.unproven):
        return context.badge(STATUS_OF_SEVERITY[finding.severity])
    if result.reason and result.reason.code in ("not-assumed", "nothing-to-bend"):
        return Badge("unchecked", context.wording.line("status.inapplicable"))
    if explanation_of(context.audit, check):
        return Badge("info", context.wording.line("status.explained"))
    if is_inconclusive(context.audit, check):
        return Badge("unchecked", context.wording.line("status.inconclusive"))
    if result.status != "ran" or is_unjudged(context.audit, check):
        return context.badge("unchecked")
    is_off = isinstance(result.measurement, Complexity) and result.measurement.conclusion != "about_right"
    return context.badge("info" if is_off or any(note.code in _WORTH_NOTING for note in result.remarks) else "passed")


def wording_for(context: Context, check: str) -> Wording:
    return context.wording.sharing(m=context.audit.checks[check].measurement)


def answer(context: Context, check: str) -> Iterator[Block]:
    """Findings not yet told are told here; the others are only recalled."""
    result, wording = context.audit.checks[check], wording_for(context, check)
    if result.reason:
        yield Paragraph(wording.text(f"reasons.{result.reason.code}", **result.reason.params))
        return
    untold = [s for s in by_cause(context.audit.findings) if s[0].check == check and s[0] not in context.told]
    yield from (callout(context, story) for story in untold)
    own = [f for f in context.audit.findings if f.check == check and not any(f in story for story in untold)]
    recalled = [said(wording, finding, "found") for finding in own]
    remarks = [
        wording.phrase(
            f"second-look.{note.code}" if note.code in ON_A_SECOND_LOOK else f"checks.{check}.remarks.{note.code}",
            **note.params,
        )
        for note in result.remarks
    ]
    if recalled or remarks:
        yield Paragraph(joined([*recalled, *remarks]))


def undrawn_figures(context: Context, check: str) -> list[Figure]:
    result = context.audit.checks[check]
    rows = result.measurement.rows if isinstance(result.measurement, Scoring) else context.audit.data.rows_used
    return [
        figure for figure in worded_figures(check, result, context.wording, rows) if figure.name not in context.drawn
    ]


def figures(context: Context, check: str) -> Iterator[Block]:
    yield from map(context.numbered, undrawn_figures(context, check))


def tables(context: Context, check: str) -> Iterator[Block]:
    measurement, wording = context.audit.checks[check].measurement, wording_for(context, check)
    if isinstance(measurement, Scoring):
        yield from scoring_tables(context, measurement)
        return
    for name, rows in measurement.printed_tables() if measurement else ():
        key = f"{check}.{name}"
        yield from worded_table(context, key, rows, wording, _MOST_ROWS.get(key, MOST_ROWS))


def check_section(context: Context, check: str, graded: bool = True) -> Iterator[Block]:
    wording = context.wording
    yield context.subsection(
        wording.line(f"checks.{check}.title"), check, status_of(context, check) if graded else None
    )
    yield Paragraph(wording.text(f"checks.{check}.question"), "question")
    yield from answer(context, check)
    yield from figures(context, check)
    yield from tables(context, check)
