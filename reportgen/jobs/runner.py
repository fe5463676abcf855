"""`reportgen run`: each job is locked, audited by a worker, stored and told of, whatever becomes of the others."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from reportgen.api import Audit
from reportgen.errors import OutputError, Phrase, ReportgenError, in_language
from reportgen.jobs.broken_file import report_mended
from reportgen.jobs.config import Job, JobFile
from reportgen.jobs.delivery import deliver
from reportgen.jobs.history import History, run_name
from reportgen.jobs.index import write_index
from reportgen.jobs.manifest import Run
from reportgen.jobs.messages import failure_message, run_message
from reportgen.jobs.pool import Pool, Task, result_or_error
from reportgen.jobs.rendered import JobResult
from reportgen.jobs.state import STATE_FILE, Attempt, JobState, Message, locked
from reportgen.jobs.work import JobRequest, run_job
from reportgen.render.printable import printable

_LOCKS_AT_ONCE = 100  # each is an open file, and macOS allows 256


@dataclass
class Outcome:
    """How one job ended. A stored run may still have errors, such as a notification that was not delivered."""

    job: Job
    run: Run | None = None
    audit: Audit | None = None
    errors: list[ReportgenError] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def run_jobs(
    job_file: JobFile, names: Iterable[str] = (), pool: Pool | None = None, now: datetime | None = None
) -> Iterator[Outcome]:
    """Yields each job's outcome as it ends. `now` dates the runs, for a night that is being played back."""
    jobs, pool = job_file.select(names), pool or Pool()
    segment_workers = 1 if pool.scheduler else max(1, pool.size // len(jobs))
    undelivered = result_or_error(partial(report_mended, job_file, now or datetime.now().astimezone()))
    states: dict[str, JobState] = {}  # what the index shows, even if a full disk kept it from being saved
    for first in range(0, len(jobs), _LOCKS_AT_ONCE):
        with ExitStack() as locks:
            started = now or datetime.now().astimezone().replace(microsecond=0)
            job_runs = [_JobRun(job, job_file, started) for job in jobs[first : first + _LOCKS_AT_ONCE]]
            beginnings = [result_or_error(partial(job_run.begin, locks, segment_workers)) for job_run in job_runs]
            states |= {job_run.job.name: job_run.state for job_run in job_runs if not job_run.skipped}
            # Should this process be killed, the index already says that these runs have not finished.
            result_or_error(partial(write_index, job_file, states, started))
            for position, result in _results(beginnings, pool):
                outcome = job_runs[position].end(result)
                outcome.warnings += undelivered if isinstance(undelivered, list) else [str(undelivered)]
                undelivered = []
                yield outcome
    if error := result_or_error(partial(write_index, job_file, states, now or datetime.now().astimezone())):
        raise OutputError("output-not-written", path=job_file.output / "index.html", reason=error) from error


def _results(beginnings: list[Task | ReportgenError], pool: Pool) -> Iterator[tuple[int, JobResult | ReportgenError]]:
    """A result for every position, even if the cluster is lost on the way."""
    yield from ((position, error) for position, error in enumerate(beginnings) if isinstance(error, ReportgenError))
    waiting = {position: task for position, task in enumerate(beginnings) if isinstance(task, Task)}
    positions, ended = list(waiting), pool.run(list(waiting.values()))
    while isinstance(step := result_or_error(partial(next, ended, None)), tuple):
        del waiting[positions[step[0]]]
        yield positions[step[0]], step[1]
    yield from ((position, step) for position in waiting)


class _JobRun:
    """One job, from taking its lock to the last word on it."""

    def __init__(self, job: Job, job_file: JobFile, started: datetime) -> None:
        self.job, self.state, self.skipped, self._locked = job, JobState(), False, False
        self._job_file, self._folder = job_file, job_file.output / job.name
        self._history, self._outcome = History(self._folder), Outcome(job)
        self._attempt = Attempt(name=run_name(started), started=started)

    def begin(self, locks: ExitStack, segment_workers: int) -> Task:
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            locks.enter_context(locked(self._folder))
        except OutputError:
            self.skipped = True
            raise
        self._locked = True
        self._recall()
        self._attempt.name = self._history.next_name(max(each.name for each in (self._attempt, *self.state.failures)))
        self.state.running = self._attempt
        self._history.sweep()
        self.state.write(self._folder)

        past, damaged = self._history.past(self.state.accepted)
        for name in damaged:
            self._warn(Phrase("run-damaged", folder=self._folder / name))
        job, started = self.job, self._attempt.started.isoformat(timespec="seconds")
        request = JobRequest(
            job.data,
            job.settings,
            job.formats,
            self._attempt.name,
            started,
            past,
            self._job_file.output,
            segment_workers,
        )
        return Task(partial(run_job, request), self._job_file.path.parent, job.time_limit)

    def _recall(self) -> None:
        if (stored := JobState.read(self._folder)) is None:
            self._warn(Phrase("state-damaged", path=self._folder / STATE_FILE))
        self.state = stored or self.state
        if (killed := self.state.running) and not (self._folder / killed.name).is_dir():
            self._warn(Phrase("run-unfinished", started=killed.started))
            self._record_failure(killed, None)

    def end(self, result: JobResult | ReportgenError) -> Outcome:
        with in_language(self.job.settings.lang):
            self._record(result)
        return self._outcome

    def _record(self, result: JobResult | ReportgenError) -> None:
        outcome = self._outcome
        if isinstance(result, JobResult):
            outcome.warnings += result.rendered.warnings
            self._try(partial(self._store, result))
        else:
            outcome.errors.append(result)
        if outcome.run is None:
            self._attempt.error = printable(outcome.errors[0].worded(self.job.settings.lang))
            self._attempt.cause = outcome.errors[0].code
            self._record_failure(self._attempt, outcome.errors[0])
        self.state.running = None
        if self._locked:
            self._try(lambda: outcome.errors.extend(self._history.refresh_latest()))
        if outcome.run:
            self._try(self._prune)
        self._save()
        self._try(self._deliver)
        self._save()

    def _store(self, result: JobResult) -> None:
        rendered, outbox = result.rendered, self.state.outbox
        run = Run.of(self._attempt.name, result, self._history.runs()[0])
        # The next run won't find this news new, so the message is saved first: a kill may repeat it, but not lose it.
        self._post(run_message(self.job, self._job_file, run, rendered.audit, self._standing_failure() is not None))
        try:
            self.state.write(self._folder)
            self._history.remember_rows(run.name, result.seen)
            self._history.add(run, rendered.files)
        except OSError:
            self.state.outbox = outbox
            raise
        self._outcome.run, self._outcome.audit = run, rendered.audit
        self._outcome.errors += [OutputError("job-problem", detail=fault) for fault in run.faults]
        self.state.accepted = None

    def _prune(self) -> None:
        self._history.prune(self.job.keep)
        for oldest in self._history.runs()[0][self.job.keep - 1 : self.job.keep]:
            self.state.failures = [failure for failure in self.state.failures if failure.name > oldest.name]

    def _standing_failure(self) -> Attempt | None:
        """The last attempt, if it failed."""
        newest = max((run.name for run in self._history.runs()[0]), default="")
        return next((failure for failure in self.state.failures[-1:] if failure.name > newest), None)

    def _record_failure(self, failure: Attempt, error: ReportgenError | None) -> None:
        def tell() -> None:
            was = self._standing_failure()
            if not (error and was and was.cause == error.code and self.job.notify_on == "news"):
                self._post(failure_message(self.job.name, self.job.settings.lang, failure, error))

        self._try(tell)
        self.state.failures = [*self.state.failures, failure][-self.job.keep :]

    def _post(self, message: Message | None) -> None:
        if message and self.job.notify:
            self.state.outbox = [*self.state.outbox, message]

    def _deliver(self) -> None:
        self.state.outbox, problems = deliver(self.state.outbox, self.job.notify, self._folder)
        self._outcome.errors += [OutputError("job-problem", detail=problem) for problem in problems]

    def _warn(self, warning: Phrase) -> None:
        self._outcome.warnings.append(warning.worded(self.job.settings.lang))

    def _save(self) -> None:
        if self._locked:
            self._try(partial(self.state.write, self._folder))

    def _try(self, step: Callable[[], None]) -> None:
        """One step's failure is reported, and the next is still taken."""
        if error := result_or_error(step):
            self._outcome.errors.append(error)
