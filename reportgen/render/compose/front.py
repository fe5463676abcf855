"""Page one, which stands alone."""

from collections.abc import Iterator

from reportgen.render import numbers
from reportgen.render.compose.changes import changes_summary
from reportgen.render.compose.checks import (
    diagnostics,
    explanation_of,
    is_inconclusive,
    is_unjudged,
    status_of,
    undrawn_figures,
)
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
from reportgen.results import AuditRecord
from reportgen.results.headline import prediction_score
from reportgen.results.measurements.advice import Mending
from reportgen.results.measurements.fit import FitSummary
from reportgen.results.measurements.prediction import Overfit
from reportgen.results.measurements.scoring import Scoring
from reportgen.results.notes import BEHIND_A_SHAPE, BEHIND_STRAY_ROWS
from reportgen.results.registry import Question
from reportgen.settings import Settings

# The room for findings, in the widths of Latin letters; a title and its margins take about two lines.
_ROOM = {"a4": 2500, "letter": 2100}
_CALLOUT_OVERHEAD = 200
_FIGURE = 1500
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
    yield Paragraph(wording.text(_lead(audit), **model_facts(audit)), "lead")
    yield VerdictCards(tuple(verdict_card(wording, audit, question) for question in audit.questions))
    yield KeyFigures(tuple(_key_figures(context)))
    room = _ROOM[audit.options.get("paper", Settings.paper)]
    changes, next_step = list(changes_summary(context)), list(_next_step(context))
    yield from changes
    yield Heading(wording.line("front.findings"), 2, "findings")
    findings = list(_findings(context, room - sum(map(_room_taken, [*changes, *next_step]))))
    yield from findings
    yield from next_step
    room -= sum(map(_room_taken, [*changes, *findings, *next_step]))
    yield from list(_main_figure(context, room)) or _main_effects(context, room)
    yield Heading(wording.line("front.checks"), 2, "scorecard")
    yield Scorecard(tuple(_score_lines(context)))
    yield PageBreak()


def _lead(audit: AuditRecord) -> str:
    if audit.model.has_coefficients:
        return "front.lead"
    return "outside.estimator-lead" if audit.model.estimator else "outside.column-lead"


def model_facts(audit: AuditRecord) -> dict:
    model, data = audit.model, audit.data
    return {"model": model, "predictors": model.predictors, "rows": data.rows_used, "rows_read": data.rows_read}


def verdict_card(wording: Wording, audit: AuditRecord, question: Question) -> VerdictCard:
    verdict, causes = getattr(audit.verdicts, question), audit.verdict_causes[question]
    score, failed = (
        prediction_score(audit.checks, audit.thresholds),
        any(c.status == "failed" for c in audit.checks.values()),
    )
    if causes or verdict == "sound":
        key = f"{question}.{verdict}"
    elif verdict == "unreliable":
        key = "guessing"
    else:
        key = "failed" if failed else "unproven" if score and score.is_unproven else "weak"
    # It is cross-validation that a model must beat guessing in, where it has any.
    is_of_folds = not score or score.scored == "folds" or (key == "guessing" and score.scored != "given")
    reason = wording.phrase(
        f"verdicts.{key}",
        topics=topics(wording, audit, causes),
        m=audit.measured(Scoring),
        score=score and score.value,
        judged_rows=wording.phrase(
            f"scoring.rows.{score.scored}" if score and not is_of_folds else "verdicts.unfitted-rows"
        ),
        weak=score and score.is_weak,
    )
    badge = Badge(STATUS_OF_VERDICT[verdict], wording.line(f"verdicts.words.{verdict}"))
    rests_on = assumptions(wording, audit, question) if verdict == "sound" else []
    return VerdictCard(wording.line(f"verdicts.{question}.question"), badge, joined([reason, *rests_on]))


def assumptions(wording: Wording, audit: AuditRecord, question: Question) -> list[str]:
    """What a sound verdict takes on trust."""
    if question == "predictions":
        if not ((m := audit.measured(Scoring)) and m.scored == "given"):
            return []
        keys = ["assumes-unseen", *(["ranking-only"] if m.form in ("ranks", "calls") else [])]
        return [wording.phrase(f"verdicts.{key}") for key in keys]
    unsettled = [name for name in _ASSUMPTIONS if name in audit.checks and is_inconclusive(audit, name)]
    titles = [wording.phrase(f"verdicts.assumed.{name}") for name in unsettled]
    sentences = [wording.phrase("verdicts.assumes-independence")] if is_unjudged(audit, "independence") else []
    return [*sentences, *([wording.phrase("verdicts.inconclusive", checks=titles)] if titles else [])]


def _key_figures(context: Context) -> Iterator[tuple[str, str]]:
    scores, line = context.audit.measured(Overfit), context.wording.line
    yield numbers.count(context.audit.data.rows_used), line("front.rows", **model_facts(context.audit))
    scoring = context.audit.measured(Scoring)
    if not scores:
        yield from _figures_of_a_column(context, scoring) if scoring else ()
        return
    uncentred = (fit := context.audit.measured(FitSummary)) and fit.centred is False
    yield numbers.score(scores.train_score), line("front.train", uncentred=uncentred)
    yield numbers.score(scores.cv_score), line("front.cv")
    if scoring and scoring.is_new:
        yield (
            numbers.score(scoring.score),
            line("front.score", score_name=line(f"scoring.score.{scoring.scored}"), rows=scoring.rows),
        )
    elif scores.cv_accuracy is not None:
        yield numbers.pct(scores.cv_accuracy), line("front.accuracy", m=scores)
    else:
        yield numbers.num(scores.cv_rmse), line("front.error")


def _figures_of_a_column(context: Context, m: Scoring) -> Iterator[tuple[str, str]]:
    line = context.wording.line
    yield numbers.score(m.score), line("front.score", rows=None)
    if m.form == "numbers":
        yield numbers.num(m.rmse), line("front.error")
        yield numbers.num(m.mae), line("outside.mae")
        yield numbers.num(abs(m.bias or 0)), line("outside.bias-low" if (m.bias or 0) < 0 else "outside.bias")
        return
    yield numbers.score(m.ks), line("outside.ks")
    if m.form != "ranks":
        yield numbers.pct(m.predicted_mean), line("outside.rates", m=m)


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


def _main_figure(context: Context, room: int) -> Iterator[Block]:
    """Of new rows, or of a model with no coefficients: where the findings leave room, the one that shows most."""
    m = context.audit.measured(Scoring)
    if not m or not (m.is_new or not m.own_fit) or room < (_FIGURE if m.own_fit else _FIGURE // 2):
        return
    drawn = {each.name: each for check in ("scoring", "classification") for each in undrawn_figures(context, check)}
    fades = m.shift and m.shift.since and m.shift.cause
    names = [
        *(["scoring-periods"] if fades else []),
        "scoring-predictions",
        "classification-classification",
        "scoring-ranking",
    ]
    yield from [context.numbered(drawn[name]) for name in [name for name in names if name in drawn][:1]]


def _main_effects(context: Context, room: int) -> Iterator[Block]:
    """Where the findings leave room, and the coefficients are worth reading."""
    effects = Bullets(tuple(effect_sentences(context)[:_EFFECTS]))
    fits = _room_taken(effects) + 2 * _CALLOUT_OVERHEAD < room
    if effects.items and fits and context.audit.verdicts.coefficients != "unreliable":
        yield Heading(context.wording.line("front.effects"), 2, "effects")
        yield Paragraph(context.wording.text("effects.lead", several=len(context.audit.model.predictors) > 1))
        yield effects


def _score_lines(context: Context) -> Iterator[ScoreLine]:
    for check in (*diagnostics(context), *([] if context.audit.model.predictions else ["complexity"])):
        m = context.audit.checks[check].measurement
        summary = context.wording.line(f"checks.{check}.summary", m=m) if m else ""
        if finding := explanation_of(context.audit, check):
            summary = context.wording.line("front.see", topic=said(context.wording, finding, "topic"))
        elif any(note.code in (BEHIND_STRAY_ROWS, BEHIND_A_SHAPE) for note in context.audit.checks[check].remarks):
            summary = context.wording.line("front.hidden")
        yield ScoreLine(context.wording.line(f"checks.{check}.title"), status_of(context, check), summary, check)
