"""`reportgen accept`: a run becomes what its job is measured against."""

from datetime import datetime

from reportgen.errors import Phrase, ReportgenError
from reportgen.jobs.config import JobFile
from reportgen.jobs.history import History
from reportgen.jobs.index import write_index
from reportgen.jobs.manifest import Run
from reportgen.jobs.state import JobState, locked


def accept_run(job_file: JobFile, job_name: str, run_name: str | None = None) -> Run:
    """By default, the newest run. It takes effect with the next."""
    [job] = job_file.select([job_name])
    folder = job_file.output / job.name
    history = History(folder)
    if not history.runs()[0]:
        raise ReportgenError("nothing-to-accept", job=job.name)
    with locked(folder):
        runs = history.runs()[0]
        if (run := next((run for run in runs if run_name in (None, run.name)), None)) is None:
            raise ReportgenError(
                "no-such-run", job=job.name, name=run_name, offer=Phrase("newest-run", name=runs[0].name)
            )
        if run.faults or not history.can_be_read(run):
            raise ReportgenError("run-failed-in-part", name=run.name)
        state = JobState.read(folder) or JobState()
        state.accepted = run.name
        state.write(folder)
    write_index(job_file, {}, datetime.now().astimezone())
    return run
