"""What the terminal shows: a short summary of an audit, and the explanation of a finding."""

import shutil
import textwrap
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import click

from reportgen.render.compose.context import Context
from reportgen.render.compose.findings import said, title_of
from reportgen.render.compose.front import assumptions, model_facts, verdict_card
from reportgen.render.compose.next_step import next_command, promise
from reportgen.render.compose.segments import skipped_sentences
from reportgen.render.document import plain
from reportgen.render.wording import Wording, spans
from reportgen.results import FINDING_CODES, QUESTIONS, AuditRecord
from reportgen.results.measurements.advice import Mending
from reportgen.results.measurements.prediction import Overfit
from reportgen.results.measurements.scoring import Scoring
from reportgen.results.measurements.segments import Segments
from reportgen.thresholds import Thresholds

_COLOURS = {"sound": "green", "caution": "yellow", "warning": "yellow", "unreliable": "red", "critical": "red"}


def harmless(text: str) -> str:
    """With control characters spelt out, so that a column's name can't drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text.replace("\u00a0", " "))


def _wrapped(text: str, indent: str = "") -> str:
    width = min(shutil.get_terminal_size().columns, 100)
    # Hangul takes two cells, and textwrap counts characters.
    padded = "".join(f"{c}\0" if unicodedata.east_asian_width(c) == "W" else c for c in harmless(text))
    lines = textwrap.fill(padded, width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)
    return lines.replace("\0", "")


def summary(audit: AuditRecord, paths: Iterable[Path]) -> str:
    context = Context.of(audit)
    lines = _segment_lines(context, segments) if (segments := audit.measured(Segments)) else _model_lines(context)
    wrote = [harmless(context.wording.line("terminal.wrote", path=str(path))) for path in paths]
    return "\n".join([*lines, "", *wrote])


def _segment_lines(context: Context, m: Segments) -> list[str]:
    line, lines = context.wording.line, []
    for row in m.segments:
        if not row.error:
            codes = [found.name for found in m.findings if found.segment == row.name]
            words = {q: getattr(row, q) and line(f"terminal.verdicts.{getattr(row, q)}") for q in QUESTIONS}
            lines.append(line("segments.terminal", name=row.name, codes=codes, **words))
    skipped = (plain(spans(sentence)) for sentence in skipped_sentences(context, m))
    return [harmless(text) for text in (*lines, *skipped)]


def _model_lines(context: Context) -> list[str]:
    audit, wording, lines = context.audit, context.wording, []
    key = "terminal.model" if audit.model.has_coefficients else "outside.terminal"
    opening = [wording.line(key, m=audit.measured(Overfit), **model_facts(audit))]
    if (scoring := audit.measured(Scoring)) and scoring.scored != "folds":
        name = wording.phrase(f"scoring.score.{scoring.scored}")
        opening.append(wording.line("outside.terminal-score", score_name=name, score=scoring.score))
    lines.append(_wrapped(" ".join(opening)))
    for question in audit.questions:
        verdict = getattr(audit.verdicts, question)
        word = click.style(wording.line(f"terminal.verdicts.{verdict}"), fg=_COLOURS[verdict], bold=True)
        lines.append(f"{wording.line(f'terminal.{question}')} {word}")
        if verdict == "sound":
            lines += [_wrapped(plain(spans(sentence)), "  ") for sentence in assumptions(wording, audit, question)]
        elif not audit.verdict_causes[question]:
            lines.append(_wrapped(plain(verdict_card(wording, audit, question).reason), "  "))
    for finding in audit.findings:
        if finding.reaches("warning"):
            severity = click.style(
                wording.line(f"terminal.severities.{finding.severity}"), fg=_COLOURS[finding.severity]
            )
            muted = f" {wording.line('terminal.muted')}" if finding.muted else ""
            lines += ["", f"  {severity} {harmless(title_of(wording, finding))} [{finding.code}]{muted}"]
            lines.append(_wrapped(plain(spans(said(wording, finding, "found"))), "    "))
    if m := audit.measured(Mending):
        # The command is never wrapped, so that it can be pasted.
        command = harmless(next_command(context, m))
        lines += ["", _wrapped(wording.line("terminal.next", promise=plain(promise(context, m)))), f"  {command}"]
    return lines


def code_list(lang: str) -> str:
    wording, width = Wording(lang), max(map(len, FINDING_CODES))
    return "\n".join(f"{code:{width}}  {wording.line(f'explain.{code}.gist')}" for code in FINDING_CODES)


def explanation(code: str, lang: str) -> str:
    wording = Wording(lang, limits=Thresholds())
    parts = [f"{code}: {wording.line(f'explain.{code}.gist')}"]
    for part in ("why", "rule", "action"):
        parts.append(
            f"{wording.line(f'explain.headings.{part}')}\n{_wrapped(wording.line(f'explain.{code}.{part}'), '  ')}"
        )
    return "\n\n".join(parts)
