"""Page one, which stands alone."""

from collections.abc import Iterator

from reportgen.render import numbers
from reportgen.render.compose.changes import changes_summary
from reportgen.render.compose.checks import diagnostics, explanation_of, is_inconclusive, is_unjudged, status_of
from reportgen.render.compose.context import STATUS_OF_VERDICT, Context
from reportgen.render.compose.effects import effect_sentences
from reportgen.render.compose.findings import by_cause, callout, said, title_of, topics
from reportgen.render.compose.next_step import next_command, promise
from reportgen.render.document import (
    Badge,
    Block,
    Bullets,
    Callout,
    Code,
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
from reportgen.render.wording import Wording, joined
from reportgen.results import QUESTIONS, AuditRecord
from reportgen.results.measurements.advice import Mending
from reportgen.results.measurements.fit import FitSummary
from reportgen.results.measurements.prediction import Overfit
from reportgen.results.notes import BEHIND_A_SHAPE, BEHIND_STRAY_ROWS
from reportgen.results.registry import Question
from reportgen.settings import Settings

# The room for findings, in the widths of Latin letters; a title and its margins take about two lines.
_ROOM = {"a4": 2500, "letter": 2100}
_CALLOUT_OVERHEAD = 200
_EFFECTS = 3
_LONGEST_COMMAND = 330
# The checks whose assumptions the coefficients' tests rest on.
_ASSUMPTIONS = (
    "confounding",
    "linearity",
    "interaction",
    "dispersion",
    "variance",
    "normality",
    "independence",
    "influence",
)


def front_page(context: Context) -> Iterator[Block]:
    audit, wording = context.audit, context.wording
    yield Paragraph(wording.text("front.lead", **model_facts(audit)), "lead")
    yield VerdictCards(tuple(verdict_card(wording, audit, question) for question in QUESTIONS))
    yield KeyFigures(tuple(_key_figures(context)))
    room = _ROOM[audit.options.get("paper", Settings.paper)]
    changes, next_step = list(changes_summary(context)), list(_next_step(context))
    yield from changes
    yield Heading(wording.line("front.findings"), 2, "findings")
    findings = list(_findings(context, room - sum(map(_room_taken, [*changes, *next_step]))))
    yield from findings
    yield from next_step
    yield from _main_effects(context, room - sum(map(_room_taken, [*changes, *findings, *next_step])))
    yield Heading(wording.line("front.checks"), 2, "scorecard")
    yield Scorecard(tuple(_score_lines(context)))
    yield PageBreak()


def model_facts(audit: AuditRecord) -> dict:
    return {"predictors": audit.model.predictors, "rows": audit.data.rows_used, "rows_read": audit.data.rows_read}


def verdict_card(wording: Wording, audit: AuditRecord, question: Question) -> VerdictCard:
    verdict, causes = getattr(audit.verdicts, question), audit.verdict_causes[question]
    overfit, failed = audit.measured(Overfit), any(check.status == "failed" for check in audit.checks.values())
    if causes or verdict == "sound":
        key = f"{question}.{verdict}"
    else:
        key = "guessing" if verdict == "unreliable" else "failed" if failed else "weak"
    reason = wording.phrase(
        f"verdicts.{key}",
        topics=topics(wording, audit, causes),
        m=overfit,
        weak=overfit and overfit.is_weak(audit.thresholds),
    )
    badge = Badge(STATUS_OF_VERDICT[verdict], wording.line(f"verdicts.words.{verdict}"))
    rests_on = assumptions(wording, audit) if (question, verdict) == ("coefficients", "sound") else []
    return VerdictCard(wording.line(f"verdicts.{question}.question"), badge, joined([reason, *rests_on]))


def assumptions(wording: Wording, audit: AuditRecord) -> list[str]:
    """What a sound verdict on the coefficients takes on trust."""
    unsettled = [name for name in _ASSUMPTIONS if name in audit.checks and is_inconclusive(audit, name)]
    titles = [wording.phrase(f"verdicts.assumed.{name}") for name in unsettled]
    sentences = [wording.phrase("verdicts.assumes-independence")] if is_unjudged(audit, "independence") else []
    return [*sentences, *([wording.phrase("verdicts.inconclusive", checks=titles)] if titles else [])]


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
        case Code(text=text):
            pass
        case Bullets(items=items):
            text = "".join(plain(item).ljust(_CALLOUT_OVERHEAD // 2) for item in items)
        case _:
            text = ""
    margins = _CALLOUT_OVERHEAD // (2 if isinstance(block, Code | Paragraph) else 1)
    return margins + sum(1 if character < "\u1100" else 2 for character in text)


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


def _next_step(context: Context) -> Iterator[Block]:
    if not (m := context.audit.measured(Mending)):
        return
    yield Heading(context.wording.line("next.title"), 2, "next-step")
    yield Paragraph(promise(context, m))
    context.command_given = len(command := next_command(context, m)) <= _LONGEST_COMMAND
    yield Code(command) if context.command_given else Paragraph(context.wording.text("finding.see"), "note")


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
        if finding := explanation_of(context.audit, check):
            summary = context.wording.line("front.see", topic=said(context.wording, finding, "topic"))
        elif any(note.code in (BEHIND_STRAY_ROWS, BEHIND_A_SHAPE) for note in context.audit.checks[check].remarks):
            summary = context.wording.line("front.hidden")
        yield ScoreLine(context.wording.line(f"checks.{check}.title"), status_of(context, check), summary, check)
