"""Findings in words: what was found, what follows from it, and what to do."""

from reportgen.render import numbers
from reportgen.render.compose.charts import candidate_label
from reportgen.render.compose.context import STATUS_OF_SEVERITY, Context
from reportgen.render.document import Callout, plain
from reportgen.render.wording import Wording, joined, spans
from reportgen.results import SEVERITIES, Finding
from reportgen.results.measurements.advice import Remedies, Remedy

_LONGEST_INLINE_OPTIONS = 70


def said(wording: Wording, finding: Finding, part: str) -> str:
    """One part of a finding's wording, from its variant or else from its code; empty where it has none."""
    for key in (f"findings.{finding.code}.{finding.variant}.{part}", f"findings.{finding.code}.{part}"):
        if wording.has(key):
            return wording.phrase(key, columns=finding.columns, f=finding.params)
    return ""


def title_of(wording: Wording, finding: Finding) -> str:
    return plain(spans(said(wording, finding, "title")))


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
    sentences = [said(wording, head, "found"), said(wording, head, "means")]
    if effects:
        sentences += [wording.phrase("finding.also"), *(said(wording, effect, "found") for effect in effects)]
    for finding in story:
        if finding.changed_terms or (finding.changed_terms is not None and finding is head):
            outcome = "changed" if finding.changed_terms else "unchanged"
            way = wording.phrase(f"findings.{finding.code}.refit")
            sentences.append(wording.phrase(f"finding.{outcome}", way=way, terms=finding.changed_terms))
    sentences += _what_to_do(context, story)
    # Robust errors are still owed for a consequence that no remedy removes.
    sentences += [said(wording, f, "advice") for f in effects if f.kind.answered_by and not f.remedy]
    if all(finding.muted for finding in story):
        sentences.append(wording.phrase("finding.muted"))
    context.told += story
    worst = max((finding.severity for finding in story), key=SEVERITIES.index)
    return Callout(context.badge(STATUS_OF_SEVERITY[worst]), title_of(wording, head), joined(sentences), head.check)


def _what_to_do(context: Context, story: list[Finding]) -> list[str]:
    wording, remedies = context.wording, context.audit.measured(Remedies)
    cured = next((finding for finding in story if finding.remedy), None)
    # Bad values in the data come before any change to the model.
    if not (cured and remedies and (row := remedies.named(cured.remedy))) or story[0].code == "suspect-values":
        return [said(wording, story[0], "advice")]
    if cured.code in row.removes and any(told.remedy == cured.remedy for told in context.told):
        return [wording.phrase("finding.remedy-again", remedy=candidate_label(wording, row))]
    before, change = remedies.candidates[0].cv_score, context.spelling.change(row.settings.as_dict())
    tried = wording.phrase(
        "finding.remedy-removes" if cured.code in row.removes else "finding.remedy-eases",
        remedy=candidate_label(wording, row),
        before=before,
        after=row.cv_score,
        unchanged=numbers.score(before, 2) == numbers.score(row.cv_score, 2),
        sampled=remedies.sampled,
    )
    inline = 0 < len(change) <= _LONGEST_INLINE_OPTIONS
    how = "see" if not inline else "replace" if row.settings.formula else "add"
    return [tried, wording.phrase(f"finding.{how}", change=change), *side_effects(context, row)]


def side_effects(context: Context, row: Remedy) -> list[str]:
    """What else to know before adopting a remedy."""
    sentences: list[str] = []
    if row.rows_regained:
        sentences.append(context.wording.phrase("finding.rows-regained", n=row.rows_regained))
    if row.options and "reduced" in context.audit.options:
        sentences.append(context.wording.phrase("finding.without-reduced"))
    return sentences
