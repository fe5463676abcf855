"""`reportgen accept`."""

from pathlib import Path

import click

from reportgen.cli.exits import Exit, guarded, speak
from reportgen.cli.options import UserPath
from reportgen.errors import Phrase


@click.command()
@click.argument("job_file", metavar="JOBS.toml", type=UserPath())
@click.argument("job", metavar="JOB")
@click.argument("run", metavar="[RUN]", required=False)
@guarded
def accept(job_file: Path, job: str, run: str | None) -> Exit:
    """Make a job's newest run, or the one named, the baseline that later runs are measured against."""
    from reportgen.jobs.accepting import accept_run
    from reportgen.jobs.config import load_jobs

    jobs = load_jobs(job_file)
    speak(jobs.select([job])[0].settings.lang)
    click.echo(Phrase("run-accepted", job=job, name=accept_run(jobs, job, run).name))
    return Exit.DONE
