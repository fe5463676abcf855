"""A job file that can't be used stops every job, so the index and whoever can still be reached are told."""

import re
import shutil
import tomllib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from reportgen.errors import LANGUAGES, ReportgenError
from reportgen.jobs.config import DEFAULT_OUTPUT, JobFile, is_notification_url
from reportgen.jobs.delivery import deliver
from reportgen.jobs.history import run_name
from reportgen.jobs.index import write_index
from reportgen.jobs.messages import failure_message
from reportgen.jobs.state import JOB_FILE_FOLDER, Attempt, JobState, Message
from reportgen.render.compose.changes import moment
from reportgen.render.printable import printable
from reportgen.render.wording import Wording

_LINES_A_VALUE = 30


def report_broken(path: Path, error: ReportgenError, now: datetime) -> list[str]:
    """One mistake is sent once. Returns why any notification was not delivered."""
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError:
        lines = []
    lang = next((value for value in _values(lines, "lang") if value in LANGUAGES), "en")
    written = next((value for value in _values(lines, "output") if isinstance(value, str)), DEFAULT_OUTPUT)
    output = path.absolute().parent / Path(written).expanduser()
    lists = (value if isinstance(value, list) else [value] for value in _values(lines, "notify"))
    urls = list(
        dict.fromkeys(url for each in lists for url in each if isinstance(url, str) and is_notification_url(url))
    )

    folder = output / JOB_FILE_FOLDER
    state = JobState.read(folder) or JobState()
    failure = Attempt(name=run_name(now), started=now, error=printable(error.worded(lang)))
    if urls and [past.error for past in state.failures] != [failure.error]:
        state.outbox.append(failure_message(path.name, lang, failure, error))
    state.failures = [failure]
    state.outbox, problems = deliver(state.outbox, urls, folder) if urls else (state.outbox, [])
    if (output / "index.html").is_file():  # otherwise no job has ever run there
        folder.mkdir(exist_ok=True)
        state.write(folder)
        write_index(JobFile(path.absolute(), output, {}, lang), {}, now)
    return problems


def report_mended(job_file: JobFile, now: datetime) -> list[str]:
    folder = job_file.output / JOB_FILE_FOLDER
    if not folder.is_dir():
        return []
    state, wording = JobState.read(folder) or JobState(), Wording(job_file.lang or "en", job=job_file.path.name)
    urls = list(dict.fromkeys(url for job in job_file.jobs.values() for url in job.notify))
    if state.failures:
        title = wording.line("jobs.message.back", when=moment(wording, now))
        state.outbox.append(Message(title=title, body=wording.line("jobs.message.file-mended"), is_failure=False))
    waiting, problems = deliver(state.outbox, urls, folder)
    if waiting:
        JobState(outbox=waiting).write(folder)
    else:
        shutil.rmtree(folder, ignore_errors=True)
    return problems


def _values(lines: list[str], key: str) -> Iterator[Any]:
    """Each value of a key, in any table, that is valid TOML when taken alone."""
    for start in (number for number, line in enumerate(lines) if re.match(rf"\s*{key}\s*=", line)):
        for end in range(start + 1, start + _LINES_A_VALUE):
            try:
                yield tomllib.loads("\n".join(lines[start:end]))[key]
                break
            except tomllib.TOMLDecodeError:
                continue
