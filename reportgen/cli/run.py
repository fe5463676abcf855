"""`reportgen run`."""

from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reportgen.cli.exits import Exit, complain, exit_code_for, guarded, speak
from reportgen.cli.options import UserPath, pool_options
from reportgen.errors import ReportgenError, in_language

if TYPE_CHECKING:
    from reportgen.jobs.runner import Outcome


@click.command()
@click.argument("job_file", metavar="JOBS.toml", type=UserPath())
@click.argument("names", metavar="[JOB]...", nargs=-1)
@click.option("-q", "--quiet", is_flag=True, help="Print only failures and news, since cron mails whatever is printed.")
@pool_options
@guarded
def run(job_file: Path, names: tuple[str, ...], quiet: bool, workers: int | None, scheduler: str | None) -> Exit:
    """Run the audits in a job file, or those named, and say how their data stands against its baseline."""
    from reportgen.jobs.broken_file import report_broken
    from reportgen.jobs.config import load_jobs
    from reportgen.jobs.index import INDEX_FILE
    from reportgen.jobs.pool import Pool, result_or_error
    from reportgen.jobs.runner import run_jobs

    try:
        jobs = load_jobs(job_file)
    except ReportgenError as error:
        problems = result_or_error(partial(report_broken, job_file, error, datetime.now().astimezone()))
        for problem in problems if isinstance(problems, list) else [problems]:
            complain("Warning", problem)
        raise
    speak(jobs.lang)
    worst = max(_log(outcome, quiet) for outcome in run_jobs(jobs, names, Pool(workers, scheduler)))
    if not quiet:
        click.echo(jobs.output / INDEX_FILE)
    return worst


def _log(outcome: "Outcome", quiet: bool) -> Exit:
    from reportgen.jobs.messages import log_line
    from reportgen.results.standing import reaches_gate

    job, stored = outcome.job, outcome.run
    code = max(map(exit_code_for, outcome.errors), default=Exit.DONE)
    if outcome.audit and reaches_gate(outcome.audit, job.settings.fail_on):
        code = max(code, Exit.FINDINGS)
    if not quiet or outcome.errors or (stored and stored.has_news):
        click.echo(log_line(job, stored))
    with in_language(job.settings.lang):
        for message in outcome.warnings:
            complain("Warning", f"{job.name}: {message}")
        for error in outcome.errors:
            traceback = getattr(error, "__notes__", []) if click.get_current_context().params["debug"] else []
            complain("Error", "\n".join([f"{job.name}: {error.worded(job.settings.lang)}", *traceback]))
    return code
