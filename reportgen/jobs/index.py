"""index.html: every job's state and last success, its trends, and links to its runs."""

import errno
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import filelock

from reportgen.jobs.config import JobFile
from reportgen.jobs.history import AUDIT_FILE, History, Run, report_file
from reportgen.jobs.rendered import segment_path
from reportgen.jobs.state import Attempt, JobState
from reportgen.jobs.trends import Trend, trends
from reportgen.render.compose.changes import moment
from reportgen.render.compose.findings import general_topics
from reportgen.render.document import Badge, Document, Status
from reportgen.render.files import write_atomically
from reportgen.render.printable import printable
from reportgen.render.wording import Wording
from reportgen.render.writers.html import other_page

INDEX_FILE = "index.html"
_LOCK_SECONDS = 60
# Worst first, which is the order of the jobs on the page.
_STATES: dict[str, Status] = {
    "failed": "problem",
    "unfinished": "problem",
    "critical": "problem",
    "warning": "caution",
    "new": "unchecked",
    "clear": "passed",
}
_LINKS = {name.upper(): report_file(name) for name in ("html", "pdf", "docx", "md", "zip")} | {"JSON": AUDIT_FILE}

Links = list[tuple[str, str]]  # text and relative address


@dataclass(frozen=True)
class _Night:
    when: str
    badge: Badge
    remark: str
    links: Links


@dataclass(frozen=True)
class _Entry:
    name: str
    state: str
    badge: Badge
    last_success: str
    latest: Links
    alerts: list[str]
    sentences: list[str]
    segments: Links
    trends: list[Trend]
    nights_title: str
    nights: list[_Night]


def write_index(job_file: JobFile, states: Mapping[str, JobState], now: datetime) -> None:
    """`states` are those that the caller holds, which may be newer than their files."""
    path = job_file.output / INDEX_FILE
    with filelock.FileLock(job_file.output / ".index.lock", timeout=_LOCK_SECONDS):
        content = _page(job_file, states, now).encode()
        try:
            write_atomically(path, content)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            # The old page would go on showing green, and its space may be just enough for the new one.
            path.unlink(missing_ok=True)
            write_atomically(path, content)


def _page(job_file: JobFile, states: Mapping[str, JobState], now: datetime) -> str:
    languages = [job.settings.lang for job in job_file.jobs.values()]
    wording = Wording(max(languages, key=languages.count))
    folders = [job_file.output / name for name in job_file.jobs]
    entries = [_entry(wording, History(f), states.get(f.name) or JobState.read(f) or JobState()) for f in folders]
    entries.sort(key=lambda entry: list(_STATES).index(entry.state))
    failed = sum(entry.state in ("failed", "unfinished") for entry in entries)
    warned = sum(entry.state in ("critical", "warning") for entry in entries)
    document = Document(
        title=wording.line("index.title"),
        subtitle=wording.line("index.summary", failed=failed, warned=warned, total=len(entries)),
        byline=(wording.line("index.updated", when=moment(wording, now)),),
        author="",
        created=now.isoformat(timespec="seconds"),
        lang=wording.lang,
        paper="a4",
    )

    def header(key: str) -> list[str]:
        return [wording.line(f"{key}.{column}") for column in wording.keys_under(key)]

    index = {
        "jobs": entries,
        "job_header": header("index.job-header"),
        "night_header": header("index.night-header"),
        "segments_label": wording.line("index.segments"),
        "legend": wording.line("index.legend"),
    }
    return printable(other_page("index.html", document, index=index))


def _entry(wording: Wording, history: History, state: JobState) -> _Entry:
    runs, damaged = history.runs()
    unfinished = [state.running] if state.running and state.running.name not in {run.name for run in runs} else []
    every: list[Run | Attempt] = [*state.failures, *runs, *unfinished]
    nights = sorted(every, key=lambda night: night.name)
    newest, success = nights[-1] if nights else None, next((run for run in runs if not run.faults), None)
    standing = "new" if newest is None else _state_of(newest, state)

    alerts = [_remark(wording, newest, state)] if newest and standing in ("failed", "unfinished") else []
    if state.outbox:
        alerts.append(wording.line("index.undelivered", n=len(state.outbox)))
    if damaged:
        alerts.append(wording.line("index.damaged", names=damaged))
    return _Entry(
        name=history.folder.name,
        state=standing,
        badge=_badge(wording, standing),
        last_success=moment(wording, success.started) if success else wording.line("index.never"),
        latest=_links(history, success)[:2] if success else [],
        alerts=alerts,
        sentences=[" ".join(_success(wording, success, state, success is newest))] if success else [],
        segments=list(_segment_links(history, success)) if success else [],
        trends=trends(wording, nights),
        nights_title=wording.line("index.nights", n=len(nights)),
        nights=[
            _Night(
                moment(wording, night.started),
                _badge(wording, _state_of(night, state)),
                _remark(wording, night, state),
                _links(history, night) if isinstance(night, Run) else [],
            )
            for night in reversed(nights)
        ],
    )


def _state_of(night: Run | Attempt, state: JobState) -> str:
    if isinstance(night, Attempt):
        return "unfinished" if night is state.running else "failed"
    return "failed" if night.faults else next((c.severity for c in night.concerns if not c.muted), "clear")


def _badge(wording: Wording, state: str) -> Badge:
    return Badge(_STATES[state], wording.line(f"index.states.{state}"))


def _remark(wording: Wording, night: Run | Attempt, state: JobState) -> str:
    if isinstance(night, Attempt):
        return night.error or wording.line("jobs.never-finished" if night is state.running else "jobs.was-killed")
    codes = {
        "news": [concern.code for concern in night.concerns if concern.is_news],
        "standing": [concern.code for concern in night.concerns if not (concern.is_news or concern.muted)],
        "muted": [concern.code for concern in night.concerns if concern.muted],
    }
    found = [
        wording.line(f"index.{kind}", topics=general_topics(wording, some)) for kind, some in codes.items() if some
    ]
    return " ".join([*night.faults, *found])


def _success(wording: Wording, run: Run, state: JobState, is_newest: bool) -> Iterator[str]:
    yield wording.line("index.last-run" if is_newest else "index.last-success", when=moment(wording, run.started))
    if not run.segments:
        words = {q: word and wording.line(f"index.verdict-words.{word}") for q, word in vars(run.verdicts).items()}
        yield wording.line("index.verdicts", **words)
    yield _remark(wording, run, state) or wording.line("index.no-warnings")


def _links(history: History, run: Run) -> Links:
    return [(text, f"{history.folder.name}/{run.name}/{file}") for text, file in _LINKS.items() if file in run.files]


def _segment_links(history: History, run: Run) -> Iterator[tuple[str, str]]:
    _, address = _links(history, run)[0]
    for name, slug in run.segments.items():
        yield name, segment_path(Path(address), slug).as_posix()
