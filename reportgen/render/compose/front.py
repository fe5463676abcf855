"""Page one, which stands alone."""

from collections.abc import Iterator

from reportgen.render import numbers
from reportgen.render.compose.changes import changes_summary
from reportgen.render.compose.checks import diagnostics, status_of
from reportgen.render.compose.context import STATUS_OF_VERDICT, Context
from reportgen.render.compose.effects import effect_sentences
from reportgen.render.compose.findings import by_cause, callout, title_of
from reportgen.render.document import (
    Badge,
    Block,
    Bullets,
    Callout,
    Heading,
    KeyFigures,
    PageBreak,
    Paragraph,
    Scorecard,
    ScoreLine,
    VerdictCard,
    VerdictCards,
    plain,
)
from reportgen.render.wording import Wording
from reportgen.results import QUESTIONS, AuditRecord
from reportgen.results.measurements.fit import FitSummary
from reportgen.results.measurements.prediction import Overfit
from reportgen.results.registry import Question

# The room for findings, in the widths of Latin letters; a title and its margins take about two lines.
_ROOM = 2150
_CALLOUT_OVERHEAD = 200
_EFFECTS = 3


def front_page(context: Context) -> Iterator[Block]:
    audit, wording = context.audit, context.wording
    yield Paragraph(wording.text("front.lead", **model_facts(audit)), "lead")
    yield VerdictCards(tuple(verdict_card(wording, audit, question) for question in QUESTIONS))
    yield KeyFigures(tuple(_key_figures(context)))
    changes = list(changes_summary(context))
    yield from changes
    yield Heading(wording.line("front.findings"), 2, "findings")
    findings = list(_findings(context, _ROOM - sum(map(_room_taken, changes))))
    yield from findings
    yield from _main_effects(context, _ROOM - sum(map(_room_taken, [*changes, *findings])))
    yield Heading(wording.line("front.checks"), 2, "scorecard")
    yield Scorecard(tuple(_score_lines(context)))
    yield PageBreak()


def model_facts(audit: AuditRecord) -> dict:
    return {"predictors": audit.model.predictors, "rows": audit.data.rows_used, "rows_read": audit.data.rows_read}


def verdict_card(wording: Wording, audit: AuditRecord, question: Question) -> VerdictCard:
    verdict, causes = getattr(audit.verdicts, question), audit.verdict_causes[question]
    overfit, limits = audit.measured(Overfit), audit.thresholds
    weak = overfit and overfit.cv_score < (limits.weak_auc if audit.model.score == "auc" else limits.weak_r2)
    topics = [wording.phrase(f"findings.{code}.topic") for code in causes]
    key = f"{question}.{verdict}" if causes or verdict == "sound" else "failed" if verdict == "caution" else "guessing"
    reason = wording.text(f"verdicts.{key}", topics=topics, m=overfit, weak=weak)
    badge = Badge(STATUS_OF_VERDICT[verdict], wording.line(f"verdicts.words.{verdict}"))
    return VerdictCard(wording.line(f"verdicts.{question}.question"), badge, reason)


def _key_figures(context: Context) -> Iterator[tuple[str, str]]:
    scores, line = context.audit.measured(Overfit), context.wording.line
    yield numbers.count(context.audit.data.rows_used), line("front.rows", **model_facts(context.audit))
    if not scores:
        return
    uncentred = (fit := context.audit.measured(FitSummary)) and fit.centred is False
    yield numbers.score(scores.train_score), line("front.train", uncentred=uncentred)
    yield numbers.score(scores.cv_score), line("front.cv")
    if scores.cv_accuracy is not None:
        yield numbers.pct(scores.cv_accuracy), line("front.accuracy", m=scores)
    else:
        yield numbers.num(scores.cv_rmse), line("front.error")


def _room_taken(block: Block) -> int:
    match block:
        case Callout(body=words) | Paragraph(text=words):
            text = plain(words)
        case Bullets(items=items):
            text = "".join(plain(item).ljust(_CALLOUT_OVERHEAD // 2) for item in items)
        case _:
            text = ""
    return _CALLOUT_OVERHEAD + sum(1 if character < "\u1100" else 2 for character in text)


def _findings(context: Context, room: int) -> Iterator[Block]:
    """As many stories as fit. The rest are named here and told in their own sections."""
    wording, stories = context.wording, by_cause(context.audit.findings)
    stories = [story for story in stories if story[0].check != "changes"]
    if not any(story[0].reaches("warning") for story in stories):
        yield Paragraph(wording.text("front.no-warnings", others=any(f.check == "changes" for f in context.told)))
    for position, story in enumerate(stories):
        told = list(context.told)
        block = callout(context, story)
        room -= _room_taken(block)
        if room < 0 and position:
            context.told[:] = told
            rest = [title_of(wording, story[0]) for story in stories[position:]]
            yield Paragraph(wording.text("front.more-findings", titles=rest), "note")
            return
        yield block


def _main_effects(context: Context, room: int) -> Iterator[Block]:
    """Where the findings leave room, and the coefficients are worth reading."""
    effects = Bullets(tuple(effect_sentences(context)[:_EFFECTS]))
    fits = _room_taken(effects) + 2 * _CALLOUT_OVERHEAD < room
    if effects.items and fits and context.audit.verdicts.coefficients != "unreliable":
        yield Heading(context.wording.line("front.effects"), 2, "effects")
        yield Paragraph(context.wording.text("effects.lead", several=len(context.audit.model.predictors) > 1))
        yield effects


def _score_lines(context: Context) -> Iterator[ScoreLine]:
    for check in (*diagnostics(context), "complexity"):
        m = context.audit.checks[check].measurement
        summary = context.wording.line(f"checks.{check}.summary", m=m) if m else ""
        yield ScoreLine(context.wording.line(f"checks.{check}.title"), status_of(context, check), summary, check)
