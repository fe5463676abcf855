"""What a job's log line and notifications say."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from reportgen.errors import ReportgenError, without_quotations
from reportgen.jobs.config import Job, JobFile
from reportgen.jobs.history import report_file
from reportgen.jobs.manifest import Ending, Notice, Run
from reportgen.jobs.state import Attempt, Message
from reportgen.render.compose.changes import moment, score_and_rows
from reportgen.render.compose.context import Context
from reportgen.render.compose.findings import general_topics
from reportgen.render.document import plain
from reportgen.render.printable import one_line
from reportgen.render.shell import command_line
from reportgen.render.wording import Wording, joined
from reportgen.results import FINDINGS, AuditRecord
from reportgen.results.measurements.runs import Changes


def about_run(wording: Wording, run: Run) -> Wording:
    return wording.of_family(run.family).sharing(target=run.target, segments=len(run.segments))


def log_line(job: Job, run: Run | None) -> str:
    wording = Wording(job.settings.lang, job=job.name)
    if run is None:
        return wording.line("jobs.log.failed")
    news = list(dict.fromkeys(concern.code for concern in run.concerns if concern.is_news))
    standing = list(dict.fromkeys(concern.code for concern in run.concerns if concern.code not in news))
    ended = list(dict.fromkeys(ending.code for ending in run.endings if ending.code not in (*news, *standing)))
    facts = {"rows": run.rows, "score": run.score, "news": news, "standing": standing, "ended": ended}
    return about_run(wording, run).line("jobs.log.ran", **facts)


def accept_command(job_file: Path, job: str, run: Run) -> str:
    return command_line(["reportgen", "accept", job_file.as_posix(), job, run.name])


def failure_message(job: str, lang: str, failure: Attempt, error: ReportgenError | None) -> Message:
    """Without an error, the attempt was killed."""
    wording = Wording(lang, job=job)
    title = wording.line("jobs.message.failed", when=moment(wording, failure.started))
    body = error.without_cells().worded(lang) if error else wording.line("jobs.was-killed")
    return Message(title=title, body="\n".join(map(one_line, body.split("\n"))), is_failure=True)


def run_message(job: Job, job_file: JobFile, run: Run, audit: AuditRecord, after_failure: bool) -> Message | None:
    """None when the job's owner did not ask to hear of a run like this."""
    places = {(concern.code, concern.segment) for concern in run.concerns if concern.is_news}
    news = [notice for notice in run.notices if (notice.code, notice.segment) in places]
    has_recovered = after_failure or bool(run.endings)
    if not (run.faults or job.notify_on == "always" or ((news or has_recovered) and job.notify_on == "news")):
        return None
    wording = Context.of(audit).wording
    is_mainly_recovery = run.endings and not any(FINDINGS[notice.code].of_a_job for notice in news)
    titles = {"failed": run.faults, "ended": is_mainly_recovery, "news": news, "back": after_failure, "quiet": True}
    kind = next(kind for kind, applies in titles.items() if applies)
    is_partly = any(ending.code == concern.code for ending in run.endings for concern in run.concerns)
    worse = {concern.code for concern in run.concerns if concern.change == "worse"}
    topics = general_topics(wording, (each.code for each in (run.endings if kind == "ended" else news)))
    standing = [notice for notice in run.notices if FINDINGS[notice.code].of_a_job and not notice.muted]
    older, changes = [notice for notice in standing if notice not in news], audit.measured(Changes)
    lines = [
        *map(without_quotations, run.faults),
        *(
            wording.line(
                "jobs.message.news-line", notice=told(wording, group, with_code=True), worse=group[0].code in worse
            )
            for group in by_kind(news)
        ),
        *([wording.line("jobs.message.back-again")] if after_failure else []),
        *ended(wording, run.endings),
        *(wording.line("jobs.message.still", notice=told(wording, group)) for group in by_kind(older)),
        *([plain(joined(score_and_rows(wording, changes)))] if changes else []),
    ]
    if any(notice.code != "stale-data" for notice in standing):
        lines += [wording.line("jobs.message.accept"), accept_command(job_file.path, job.name, run)]
    lines.append(wording.line("jobs.message.location", folder=job_file.output / job.name / run.name))
    return Message(
        title=wording.line(
            f"jobs.message.{kind}", job=job.name, when=moment(wording, run.started), topics=topics, partly=is_partly
        ),
        body="\n".join(map(one_line, lines)),
        is_failure=bool(run.faults),
        attachment=f"{run.name}/{report_file('pdf')}" if job.attach else None,
    )


def by_kind(notices: Iterable[Notice]) -> list[list[Notice]]:
    """Those of one title, from the whole table and from each segment. Faults of the data come first."""
    groups: dict[tuple[str, str], list[Notice]] = {}
    for notice in sorted(notices, key=lambda n: (not FINDINGS[n.code].breaks_data, not FINDINGS[n.code].of_a_job)):
        groups.setdefault((notice.code, notice.title), []).append(notice)
    return list(groups.values())


def told(wording: Wording, group: list[Notice], with_code: bool = False) -> str:
    """In the words of its first place, with the other segments that have it."""
    first, others = group[0], list(dict.fromkeys(notice.segment for notice in group[1:] if notice.segment))
    return wording.line("jobs.notice", notice=first, others=others, code=first.code if with_code else None)


def ended(wording: Wording, endings: list[Ending]) -> Iterator[str]:
    codes = list(dict.fromkeys(ending.code for ending in endings))
    for code, topic in zip(codes, general_topics(wording, codes), strict=True):
        own = [ending for ending in endings if ending.code == code]
        columns = list(dict.fromkeys(column for ending in own for column in ending.columns))
        segments = [ending.segment for ending in own] if all(ending.segment for ending in own) else []
        yield wording.line("jobs.ended", topic=topic, columns=columns, places=segments)
