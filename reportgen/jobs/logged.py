"""`reportgen run JOBS.toml` with its output appended to JOBS.log, for a scheduler that keeps none.

A shell could redirect it, but cmd would read the path as commands, and Windows PowerShell writes UTF-16.
"""

import os
import subprocess
import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path


def log_file(job_file: Path) -> Path:
    return job_file.with_name(f"{job_file.name.removesuffix('.toml')}.log")


def run_logged(job_file: Path) -> int:
    """The run is a child process, so that a crash or a broken installation is logged too."""
    command, path = [sys.executable, "-P", "-m", "reportgen", "run", str(job_file)], log_file(job_file)
    _note(path, "started")
    try:
        log = path.open("ab")
    except OSError as error:  # no reason to miss the night's audits
        print(error, file=sys.stderr)
        return subprocess.call(command)
    with log:
        code = subprocess.call(command, stdout=log, stderr=log, env=os.environ | {"PYTHONIOENCODING": "utf-8"})
    _note(path, f"exit code {code}")
    return code


def _note(path: Path, event: str) -> None:
    with suppress(OSError), path.open("a", encoding="utf-8") as log:
        print(datetime.now().astimezone().isoformat(" ", "seconds"), event, file=log)


if __name__ == "__main__":
    sys.exit(run_logged(Path(sys.argv[1])))
