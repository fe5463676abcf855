"""Findings in words: what was found, what follows from it, and what to do."""

from collections.abc import Iterable

from reportgen.render import numbers
from reportgen.render.compose.charts import candidate_label
from reportgen.render.compose.context import STATUS_OF_SEVERITY, Context
from reportgen.render.document import Callout, plain
from reportgen.render.wording import Wording, joined, spans
from reportgen.results import SEVERITIES, AuditRecord, Finding, FindingCode, is_known
from reportgen.results.facts import InfluentialRows, NamedRows, NewRows
from reportgen.results.measurements.advice import Mending, Remedies, Remedy, Sensitivity
from reportgen.results.standing import has_broken_data


def said(wording: Wording, finding: Finding, part: str) -> str:
    """One part of a finding's wording, from its variant or else from its code; empty where it has none."""
    for key in (f"findings.{finding.code}.{finding.variant}.{part}", f"findings.{finding.code}.{part}"):
        if wording.has(key):
            return wording.phrase(key, columns=finding.columns, f=finding.params)
    return ""


def title_of(wording: Wording, finding: Finding) -> str:
    return plain(spans(said(wording, finding, "title")))


def topics(wording: Wording, audit: AuditRecord, codes: list[FindingCode]) -> list[str]:
    """As this audit's own findings of those codes name them."""
    found = {finding.code: finding for finding in reversed(audit.findings)}
    return [said(wording, found[c], "topic") if c in found else wording.phrase(f"findings.{c}.topic") for c in codes]


def general_topics(wording: Wording, codes: Iterable[str]) -> list[str]:
    """For the findings of another audit, which may be of another variant."""
    return [wording.phrase(f"findings.{code}.topic") for code in dict.fromkeys(codes)]


def by_cause(findings: list[Finding]) -> list[list[Finding]]:
    """Findings gathered by cause, each cause first, and the worst story first."""
    by_head: dict[int, list[Finding]] = {}
    for finding in findings:
        head = next((f for f in findings if f.code == finding.cause), finding)
        story = by_head.setdefault(id(head), [head])
        if finding is not head:
            story.append(finding)
    return list(by_head.values())


def callout(context: Context, story: list[Finding]) -> Callout:
    wording, (head, *effects) = context.wording, story
    sentences = [said(wording, head, "found"), _without_the_rows(context, head), said(wording, head, "means")]
    if effects:
        sentences += [wording.phrase("finding.also"), *(said(wording, effect, "found") for effect in effects)]
    for finding in story:
        if finding.changed_terms or (
            finding.changed_terms is not None and finding is head and finding.variant != "alone"
        ):
            outcome = "changed" if finding.changed_terms else "unchanged"
            way = wording.phrase(f"findings.{finding.code}.refit")
            sentences.append(wording.phrase(f"finding.{outcome}", way=way, terms=finding.changed_terms))
    sentences.append(_what_to_do(context, story))
    # Robust errors are still owed for a consequence that nothing removes.
    owed = (f for f in effects if f.kind.answered_by and not (f.remedy or _is_mended(context, f)))
    sentences += [said(wording, finding, "advice") for finding in owed if not has_broken_data(context.audit)]
    if all(finding.muted for finding in story):
        sentences.append(wording.phrase("finding.muted"))
    context.told += story
    worst = max((finding.severity for finding in story), key=SEVERITIES.index)
    return Callout(context.badge(STATUS_OF_SEVERITY[worst]), title_of(wording, head), joined(sentences), head.check)


def _without_the_rows(context: Context, finding: Finding) -> str:
    """The coefficient that the rows move most, with and without them."""
    m, facts = context.audit.measured(Sensitivity), finding.params
    if not (m and isinstance(facts, InfluentialRows)):
        return ""
    term = next((row for row in m.terms if row.name == facts.coefficient), None)
    refit = term.refits.get("without_rows") if term else None
    if not (term and refit and is_known(refit.estimate) and is_known(refit.p)):
        return ""
    rows = {row for f in context.audit.findings if isinstance(f.params, NamedRows) for row in f.params.rows}
    return context.wording.phrase("finding.without-rows", term=term, refit=refit, n=len(rows))


def _is_mended(context: Context, finding: Finding) -> bool:
    return context.audit.next_step is not None and finding.code in context.audit.next_step.removes


def is_offered(context: Context, row: Remedy) -> bool:
    """Beside the next step no other command is, but a penalty is no command."""
    return context.audit.next_step is None or row.code is not None


def _tried_on_new_rows(context: Context, finding: Finding, remedies: Remedies) -> str:
    wording, row = context.wording, remedies.named(finding.remedy)
    if row and is_offered(context, row):
        scores = {"before": remedies.candidates[0].new_score, "after": row.new_score}
        tried = wording.phrase("finding.on-new-rows", remedy=candidate_label(wording, row), **scores)
        return f"{tried} {wording.phrase('finding.see')}"
    is_in_vain = not any(finding.code in each.removes for each in remedies.candidates)
    return (
        f"{wording.phrase('finding.none-on-new-rows') if is_in_vain else ''} {said(wording, finding, 'advice')}".strip()
    )


def _what_to_do(context: Context, story: list[Finding]) -> str:
    wording, head = context.wording, story[0]
    if has_broken_data(context.audit) and not head.kind.of_a_job:
        return wording.phrase("finding.data-first")
    if _is_mended(context, head) and (mending := context.audit.measured(Mending)):
        # A later step ends a warning only with the help of those before it.
        step = next((step for step in mending.steps[:1] if head.code in step.removes), None)
        return wording.phrase("finding.mended", remedy=candidate_label(wording, step) if step else None)
    remedies = context.audit.measured(Remedies)
    if (
        isinstance(head.params, NewRows)
        and head.params.is_of_the_score
        and remedies
        and remedies.candidates[0].new_score is not None
    ):
        return _tried_on_new_rows(context, head, remedies)
    # Bad values in the data come before any change to the model.
    if (
        not (remedies and (row := remedies.named(head.remedy)) and is_offered(context, row))
        or head.code == "suspect-values"
    ):
        return said(wording, head, "advice")
    before = remedies.candidates[0].cv_score
    tried = wording.phrase(
        "finding.remedy-removes" if head.code in row.removes else "finding.remedy-eases",
        remedy=candidate_label(wording, row),
        before=before,
        after=row.cv_score,
        unchanged=numbers.score(before, 2) == numbers.score(row.cv_score, 2),
        sampled=remedies.sampled,
    )
    return f"{tried} {wording.phrase('finding.see')}"
