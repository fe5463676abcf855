"""The text that makes a scheduler run a job file each day, with paths quoted by that scheduler's rules."""

import glob
import json
import os
import re
import shlex
import subprocess
import sys
from datetime import time
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from reportgen.errors import ReportgenError
from reportgen.jobs.config import JobFile
from reportgen.jobs.names import slugs
from reportgen.render.theme import BUILTIN_TEMPLATES


def schedule_text(jobs: JobFile, at: time, system: str) -> str:
    # The interpreter's path is not resolved: the link is what selects a virtual environment. With -P, a folder
    # called reportgen in the scheduler's working folder is not mistaken for the package.
    command = [sys.executable, "-P", "-m", "reportgen", "run", str(jobs.path)]
    if not "".join([*command, str(jobs.output)]).isprintable():
        raise ReportgenError("path-not-schedulable")
    label = f"{jobs.path.parent.name} {jobs.path.stem}".encode("ascii", "ignore").decode()
    context = {"at": at, "command": command, "name": f"reportgen-{slugs([label])[label]}", "variables": jobs.variables}
    return _templates().get_template(system).render(context | (_in_repository(jobs) if system == "github" else {}))


def _templates() -> Environment:
    # A workflow has {{ }} of its own.
    jinja = Environment(
        loader=FileSystemLoader(BUILTIN_TEMPLATES / "schedule"),
        variable_start_string="<<",
        variable_end_string=">>",
        trim_blocks=True,
        undefined=StrictUndefined,
    )
    jinja.filters.update(
        cron=_for_cron,
        systemd=_for_systemd,
        powershell=_for_powershell,
        windows_arguments=subprocess.list2cmdline,
        workflow=_for_workflow,
    )
    return jinja


def _for_cron(command: list[str]) -> str:
    # Cron ends a command at %, and crons differ over a backslash before another, so empty quotes follow each.
    return shlex.join(command).replace("\\", "\\''").replace("%", "\\%")


def _for_systemd(command: list[str]) -> str:
    # Variables are expanded in the arguments, but not in the program's path.
    words = [command[0], *(word.replace("$", "$$") for word in command[1:])]
    return " ".join(
        word if re.fullmatch(r"[\w/.-]+", word) else json.dumps(word.replace("%", "%%"), ensure_ascii=False)
        for word in words
    )


def _for_powershell(text: str) -> str:
    if re.search("%.+%", text):
        raise ReportgenError("percent-in-task", text=text)
    # PowerShell takes curly quotes for straight ones.
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"


def _for_workflow(text: str) -> str:
    if "${{" in text:
        raise ReportgenError("expression-in-workflow", text=text)
    return json.dumps(text, ensure_ascii=False)


def _in_repository(jobs: JobFile) -> dict[str, str]:
    """A workflow runs in a checkout, so its paths start from the repository's root."""
    path, output = jobs.path.parent.resolve() / jobs.path.name, Path(os.path.realpath(jobs.output))
    root = next((folder for folder in path.parents if (folder / ".git").exists()), path.parent)
    if output == root or not output.is_relative_to(root):
        raise ReportgenError("output-outside-repository", root=str(root))
    job_file, folder = (f"./{Path.as_posix(each.relative_to(root))}" for each in (path, output))
    return {"job_file": job_file, "output": glob.escape(folder)}
