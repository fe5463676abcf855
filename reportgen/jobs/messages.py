"""What a job's log line and notifications say."""

from collections.abc import Iterator
from pathlib import Path

from reportgen.jobs.config import Job
from reportgen.jobs.history import Run, report_file
from reportgen.jobs.state import Attempt, Message
from reportgen.render.compose.changes import change_sentences, moment
from reportgen.render.compose.context import Context
from reportgen.render.compose.findings import general_topics, said, title_of
from reportgen.render.document import plain
from reportgen.render.printable import one_line
from reportgen.render.wording import Wording
from reportgen.results import AuditRecord
from reportgen.results.standing import Concern


def about_run(wording: Wording, run: Run) -> Wording:
    return wording.of_family(run.family).sharing(target=run.target, segments=len(run.segments))


def log_line(job: Job, run: Run | None) -> str:
    wording = Wording(job.settings.lang, job=job.name)
    if run is None:
        return wording.line("jobs.log.failed")
    news = list(dict.fromkeys(concern.code for concern in run.concerns if concern.is_news))
    standing = list(dict.fromkeys(concern.code for concern in run.concerns if concern.code not in news))
    return about_run(wording, run).line("jobs.log.ran", rows=run.rows, score=run.score, news=news, standing=standing)


def failure_message(job: Job, failure: Attempt) -> Message:
    wording = Wording(job.settings.lang, job=job.name)
    title = wording.line("jobs.message.failed", when=moment(wording, failure.started))
    return Message(title=title, body=failure.error or wording.line("jobs.was-killed"), is_failure=True)


def run_message(job: Job, run: Run, audit: AuditRecord, folder: Path) -> Message | None:
    """None when the job's owner did not ask to hear of a run like this."""
    news = [concern for concern in run.concerns if concern.is_news]
    if not (run.faults or job.notify_on == "always" or (news and job.notify_on == "news")):
        return None
    context = Context.of(audit)
    wording, kind = context.wording, "failed" if run.faults else "news" if news else "quiet"
    about = {
        "job": job.name,
        "when": moment(wording, run.started),
        "topics": general_topics(wording, (c.code for c in news)),
    }
    lines = [
        *run.faults,
        *_news(context, news),
        *map(plain, change_sentences(context)),
        wording.line("jobs.message.location", folder=folder / run.name),
    ]
    return Message(
        title=wording.line(f"jobs.message.{kind}", **about),
        body="\n".join(map(one_line, lines)),
        is_failure=bool(run.faults),
        attachment=f"{run.name}/{report_file('pdf')}",
    )


def _news(context: Context, news: list[Concern]) -> Iterator[str]:
    wording, codes = context.wording, list(dict.fromkeys(concern.code for concern in news))
    for code, topic in zip(codes, general_topics(wording, codes), strict=True):
        places = [concern.segment for concern in news if concern.code == code]
        if None in places:
            finding = next(finding for finding in context.audit.findings if finding.code == code)
            title, found = title_of(wording, finding), said(wording, finding, "found")
            yield wording.line("jobs.message.finding", title=title, code=code, found=found)
        if segments := [place for place in places if place is not None]:
            yield wording.line("jobs.message.in-segments", segments=segments, topic=topic, code=code)
