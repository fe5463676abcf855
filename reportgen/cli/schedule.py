"""`reportgen schedule`."""

from datetime import datetime
from pathlib import Path

import click

from reportgen.cli.exits import Exit, complain, guarded, speak
from reportgen.cli.options import UserPath
from reportgen.errors import Phrase


@click.command()
@click.argument("job_file", metavar="JOBS.toml", type=UserPath())
@click.option("--at", type=click.DateTime(["%H:%M"]), default="02:00", metavar="HH:MM", help="Default: 02:00.")
@click.option(
    "--for", "system", type=click.Choice(["cron", "systemd", "windows", "github"]), default="cron",
    help="The scheduler. Default: cron.",
)  # fmt: skip
@guarded
def schedule(job_file: Path, at: datetime, system: str) -> Exit:
    """Print what makes your scheduler run a job file each day. Nothing is installed."""
    from reportgen.jobs.config import load_jobs
    from reportgen.jobs.schedule import schedule_text

    jobs = load_jobs(job_file)
    speak(jobs.lang)
    click.echo(schedule_text(jobs, at.time(), system))
    if jobs.variables:
        complain("Note", Phrase("scheduler-needs-variables", names=jobs.variables))
    return Exit.DONE
