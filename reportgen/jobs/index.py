"""index.html: every job's state and last success, its trends, and links to its runs."""

import errno
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

import filelock

from reportgen.jobs.config import JobFile
from reportgen.jobs.history import AUDIT_FILE, History, report_file
from reportgen.jobs.manifest import Run
from reportgen.jobs.messages import accept_command, by_kind, ended, told
from reportgen.jobs.state import JOB_FILE_FOLDER, STATE_FILE, Attempt, JobState
from reportgen.jobs.trends import Trend, trends
from reportgen.render.compose.changes import moment
from reportgen.render.compose.findings import general_topics
from reportgen.render.document import Badge, Document, Status
from reportgen.render.files import write_atomically
from reportgen.render.links import segment_path
from reportgen.render.printable import printable
from reportgen.render.wording import Wording
from reportgen.render.writers.html import other_page
from reportgen.results import SEVERITIES

INDEX_FILE = "index.html"
_LOCK_SECONDS = 60
_GAPS_RECALLED = 14
_GRACE = timedelta(hours=6)
_NOT_RUNNING = ("failed", "unfinished", "stopped")
# Worst first, which is the order of the jobs on the page.
_STATES: dict[str, Status] = {
    "failed": "problem",
    "unfinished": "problem",
    "stopped": "problem",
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
    segments: Links


@dataclass(frozen=True)
class _Entry:
    name: str
    state: str
    badge: Badge
    last_success: str
    latest: Links
    due: datetime | None  # when the next run is overdue
    overdue: str
    gist: str
    alerts: list[str]
    wrongs: list[tuple[Status, str]]
    accept: str | None  # the command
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
    languages: list[str] = [job.settings.lang for job in job_file.jobs.values()] or [job_file.lang or "en"]
    wording = Wording(max(languages, key=languages.count))
    mistakes = (JobState.read(job_file.output / JOB_FILE_FOLDER) or JobState()).failures
    # A job file that can't be read names no jobs.
    names = job_file.jobs or sorted(path.parent.name for path in job_file.output.glob(f"[!.]*/{STATE_FILE}"))
    entries = [
        _entry(
            wording,
            job_file,
            name,
            states.get(name) or JobState.read(job_file.output / name) or JobState(),
            bool(mistakes),
        )
        for name in names
    ]
    entries.sort(key=lambda entry: list(_STATES).index(entry.state))
    failed = sum(entry.state in _NOT_RUNNING for entry in entries)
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
        "mistakes": [
            wording.line("index.broken-file", when=moment(wording, each.started), error=each.error) for each in mistakes
        ],
        "accept": wording.line("jobs.message.accept"),
        "now": now,
        "due": min((entry.due for entry in entries if entry.due), default=None),
        "overdue": wording.line("index.some-overdue"),
        "overdue_badge": Badge("problem", wording.line("index.states.overdue")),
    }
    return printable(other_page("index.html", document, "overdue.js", index=index))


def _entry(wording: Wording, job_file: JobFile, name: str, state: JobState, is_stopped: bool) -> _Entry:
    history = History(job_file.output / name)
    runs, damaged = history.runs()
    runs = [_as_accepted(run) if run.name == state.accepted else run for run in runs]
    unfinished = [state.running] if state.running and state.running.name not in {run.name for run in runs} else []
    every: list[Run | Attempt] = [*state.failures, *runs, *unfinished]
    nights = sorted(every, key=lambda night: night.name)
    newest, success = nights[-1] if nights else None, next((run for run in runs if not run.faults), None)
    standing = "stopped" if is_stopped else "new" if newest is None else _state_of(newest, state)

    alerts = [_remark(wording, newest, state)] if newest and standing in ("failed", "unfinished") else []
    if state.outbox:
        alerts.append(wording.line("index.undelivered", n=len(state.outbox)))
    if damaged:
        alerts.append(wording.line("index.damaged", names=damaged))
    wrongs = _wrongs(wording, success) if success else []
    can_accept = success and any(c.is_of_a_job and not c.muted and c.code != "stale-data" for c in success.concerns)
    baseline = next((run for run in runs if success and run.name == (state.accepted or success.baseline)), None)
    job = job_file.jobs.get(name)
    due = _due([night.started for night in nights], job.overdue_after) if job and nights else None
    return _Entry(
        name=name,
        state=standing,
        badge=_badge(wording, standing),
        last_success=moment(wording, success.started) if success else wording.line("index.never"),
        latest=_links(history, success)[:2] if success else [],
        due=due,
        overdue=wording.line("index.overdue", when=moment(wording, due)) if due else "",
        gist=next(iter([*alerts, *(text for _, text in wrongs)]), ""),
        alerts=alerts,
        wrongs=wrongs,
        accept=accept_command(job_file.path, name, success) if success and can_accept else None,
        sentences=[" ".join(_success(wording, success, baseline, success is newest))] if success else [],
        segments=list(_segment_links(history, success)) if success else [],
        trends=trends(wording, nights, {run.name: url for run in runs for _, url in _links(history, run)[:1]}),
        nights_title=wording.line("index.nights", n=len(nights)),
        nights=[
            _Night(
                moment(wording, night.started),
                _badge(wording, _state_of(night, state)),
                _remark(wording, night, state),
                _links(history, night) if isinstance(night, Run) else [],
                list(_segment_links(history, night)) if isinstance(night, Run) else [],
            )
            for night in reversed(nights)
        ],
    )


def _as_accepted(run: Run) -> Run:
    concerns = [concern for concern in run.concerns if not concern.is_of_a_job or concern.code == "stale-data"]
    notices = [notice for notice in run.notices if any(notice.code == concern.code for concern in concerns)]
    return run.model_copy(update={"concerns": concerns, "notices": notices})


def _due(starts: list[datetime], hours: float | None) -> datetime:
    """By default a day or the longest recent gap, which may be a weekend's, and some grace."""
    if hours:
        return starts[-1] + timedelta(hours=hours)
    gaps = sorted(later - earlier for earlier, later in pairwise(starts[-_GAPS_RECALLED - 1 :]))
    # One long gap was an outage, and two are a habit.
    return starts[-1] + max([timedelta(days=1), *(gaps[:-1] or gaps)]) + _GRACE


def _wrongs(wording: Wording, run: Run) -> list[tuple[Status, str]]:
    notices = [notice for notice in run.notices if not notice.muted]
    return [
        (_STATES[max((n.severity for n in group), key=SEVERITIES.index)], told(wording, group))
        for group in by_kind(notices)
    ]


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
    return " ".join([*night.faults, *found, *ended(wording, night.endings)])


def _success(wording: Wording, run: Run, baseline: Run | None, is_newest: bool) -> Iterator[str]:
    yield wording.line("index.last-run" if is_newest else "index.last-success", when=moment(wording, run.started))
    if baseline:
        yield wording.line("index.baseline", when=moment(wording, baseline.started))
    if not run.segments:
        words = {q: word and wording.line(f"index.verdict-words.{word}") for q, word in vars(run.verdicts).items()}
        yield wording.line("index.verdicts", **words)
    # A run that has notices tells its warnings in those.
    concerns = [concern for concern in run.concerns if concern.muted or not run.notices]
    if remark := _remark(wording, run.model_copy(update={"concerns": concerns}), JobState()):
        yield remark
    if not run.concerns:
        yield wording.line("index.no-warnings")


def _links(history: History, run: Run) -> Links:
    return [(text, f"{history.folder.name}/{run.name}/{file}") for text, file in _LINKS.items() if file in run.files]


def _segment_links(history: History, run: Run) -> Iterator[tuple[str, str]]:
    _, address = _links(history, run)[0]
    for name, slug in run.segments.items():
        yield name, segment_path(Path(address), slug).as_posix()
