"""`reportgen run`: each job is locked, audited by a worker, stored and told of, whatever becomes of the others."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

import filelock

from reportgen.api import Audit
from reportgen.errors import OutputError, ReportgenError
from reportgen.jobs.config import Job, JobFile
from reportgen.jobs.delivery import deliver
from reportgen.jobs.history import History, Run, run_name
from reportgen.jobs.index import write_index
from reportgen.jobs.messages import failure_message, run_message
from reportgen.jobs.pool import Piece, Pool, attempt
from reportgen.jobs.product import Product
from reportgen.jobs.state import STATE_FILE, Attempt, JobState, Message
from reportgen.jobs.work import Order, carry_out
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
    states: dict[str, JobState] = {}  # what the index shows, even if a full disk kept it from being saved
    for first in range(0, len(jobs), _LOCKS_AT_ONCE):
        with ExitStack() as locks:
            started = now or datetime.now().astimezone().replace(microsecond=0)
            turns = [_Turn(job, job_file, started) for job in jobs[first : first + _LOCKS_AT_ONCE]]
            beginnings = [attempt(partial(turn.begin, locks, segment_workers)) for turn in turns]
            states |= {turn.job.name: turn.state for turn in turns if not turn.skipped}
            # Should this process be killed, the index already says that these runs have not finished.
            attempt(partial(write_index, job_file, states, started))
            for position, result in _results(beginnings, pool):
                yield turns[position].end(result)
    if error := attempt(partial(write_index, job_file, states, now or datetime.now().astimezone())):
        raise OutputError(f"Could not write {job_file.output / 'index.html'}. {error}") from error


def _results(beginnings: list[Piece | ReportgenError], pool: Pool) -> Iterator[tuple[int, Product | ReportgenError]]:
    """A result for every position, even if the cluster is lost on the way."""
    yield from ((position, error) for position, error in enumerate(beginnings) if isinstance(error, ReportgenError))
    waiting = {position: piece for position, piece in enumerate(beginnings) if isinstance(piece, Piece)}
    positions, ended = list(waiting), pool.run(list(waiting.values()))
    while isinstance(step := attempt(partial(next, ended, None)), tuple):
        del waiting[positions[step[0]]]
        yield positions[step[0]], step[1]
    yield from ((position, step) for position in waiting)


class _Turn:
    """One job, from taking its lock to the last word on it."""

    def __init__(self, job: Job, job_file: JobFile, started: datetime) -> None:
        self.job, self.state, self.skipped, self._locked = job, JobState(), False, False
        self._job_file, self._folder = job_file, job_file.output / job.name
        self._history, self._outcome = History(self._folder), Outcome(job)
        self._attempt = Attempt(name=run_name(started), started=started)

    def begin(self, locks: ExitStack, segment_workers: int) -> Piece:
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            locks.enter_context(filelock.FileLock(self._folder / ".lock", blocking=False))
        except filelock.Timeout:
            self.skipped = True
            raise OutputError("It was skipped, because an earlier run of it is still going.") from None
        self._locked = True
        self._recall()
        self._attempt.name = self._history.next_name(max(past.name for past in (self._attempt, *self.state.failures)))
        self.state.running = self._attempt
        self._history.sweep()
        self.state.write(self._folder)

        baseline, damaged = self._history.baseline()
        self._outcome.warnings += [f"The run {self._folder / name} is damaged, and was skipped." for name in damaged]
        job, started = self.job, self._attempt.started.isoformat(timespec="seconds")
        order = Order(job.data, job.settings, job.formats, started, baseline, self._job_file.output, segment_workers)
        return Piece(partial(carry_out, order), self._job_file.path.parent, job.time_limit)

    def _recall(self) -> None:
        if (stored := JobState.read(self._folder)) is None:
            self._outcome.warnings.append(f"{self._folder / STATE_FILE} is damaged, and was started afresh.")
        self.state = stored or self.state
        if (killed := self.state.running) and not (self._folder / killed.name).is_dir():
            self._outcome.warnings.append(f"The run begun at {killed.started:%Y-%m-%d %H:%M} never finished.")
            self._record_failure(killed)

    def end(self, result: Product | ReportgenError) -> Outcome:
        outcome = self._outcome
        if isinstance(result, Product):
            outcome.warnings += result.warnings
            self._try(partial(self._store, result))
        else:
            outcome.errors.append(result)
        if outcome.run is None:
            self._attempt.error = printable(str(outcome.errors[0]))
            self._record_failure(self._attempt)
        self.state.running = None
        if self._locked:
            self._try(self._history.refresh_latest)
        if outcome.run:
            self._try(self._prune)
        self._save()
        self._try(self._deliver)
        self._save()
        return outcome

    def _store(self, product: Product) -> None:
        run, outbox = Run.of(self._attempt.name, product, self._history.runs()[0]), self.state.outbox
        # The next run won't find this news new, so the message is saved first: a kill may repeat it, but not lose it.
        self._post(run_message(self.job, run, product.audit, self._folder))
        try:
            self.state.write(self._folder)
            self._history.add(run, product.files)
        except OSError:
            self.state.outbox = outbox
            raise
        self._outcome.run, self._outcome.audit = run, product.audit
        self._outcome.errors += map(OutputError, run.faults)

    def _prune(self) -> None:
        self._history.prune(self.job.keep)
        for oldest in self._history.runs()[0][self.job.keep - 1 : self.job.keep]:
            self.state.failures = [failure for failure in self.state.failures if failure.name > oldest.name]

    def _record_failure(self, failure: Attempt) -> None:
        self.state.failures = [*self.state.failures, failure][-self.job.keep :]
        self._try(lambda: self._post(failure_message(self.job, failure)))

    def _post(self, message: Message | None) -> None:
        if message and self.job.notify:
            self.state.outbox = [*self.state.outbox, message]

    def _deliver(self) -> None:
        self.state.outbox, problems = deliver(self.state.outbox, self.job.notify, self._folder)
        self._outcome.errors += map(OutputError, problems)

    def _save(self) -> None:
        if self._locked:
            self._try(partial(self.state.write, self._folder))

    def _try(self, step: Callable[[], None]) -> None:
        """One step's failure is reported, and the next is still taken."""
        if error := attempt(step):
            self._outcome.errors.append(error)
