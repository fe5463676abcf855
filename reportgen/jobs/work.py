"""One job's audit and reports, as a worker makes them in the job file's folder."""

import glob
import os
from dataclasses import dataclass, field
from pathlib import Path

from reportgen.api import Call, entry_point
from reportgen.errors import ReportgenError
from reportgen.jobs.history import AUDIT_FILE, Past, report_file
from reportgen.jobs.pool import Pool
from reportgen.jobs.rendered import JobResult
from reportgen.render.outputs import check_templates
from reportgen.settings import Settings


@dataclass(frozen=True)
class JobRequest:
    """All that a worker needs to know of one run of a job."""

    data: str = field(repr=False)
    settings: Settings
    formats: tuple[str, ...]
    run: str
    started: str
    past: Past
    output: Path
    segment_workers: int


def run_job(request: JobRequest) -> JobResult:
    # The statistics are loaded here, so that the process that only hands out jobs never pays for them.
    from reportgen.data.database import is_url
    from reportgen.jobs.tonight import audit_tonight

    settings = request.settings
    with entry_point(settings.lang):
        check_templates(Path(settings.templates) if settings.templates else None)
        call = Call.of(request.data if is_url(request.data) else newest_match(request.data, request.output), settings)
        paths = [Path(AUDIT_FILE), *(Path(report_file(format_)) for format_ in request.formats if format_ != "json")]
        return audit_tonight(call, request.past, request.run, request.started, paths, Pool(request.segment_workers))


def newest_match(pattern: str, output: Path) -> Path:
    """The file of that name, or else the match last modified. Reports and Office's lock files are never data."""
    literal = Path(os.path.expanduser(pattern))  # noqa: PTH111, Path's raises for ~$draft.xlsx
    if literal.exists() or glob.escape(pattern) == pattern:
        return literal
    own_reports = not _is_within(Path.cwd(), output)
    matches = [
        path
        for path in map(Path, glob.iglob(str(literal), recursive=True))  # noqa: PTH207, Path.glob takes no absolute pattern
        if path.is_file() and not path.name.startswith("~$") and not (own_reports and _is_within(path, output))
    ]
    if not matches:
        raise ReportgenError("no-file-matches", pattern=pattern)
    return max(matches, key=lambda path: (path.stat().st_mtime_ns, path))


def _is_within(path: Path, folder: Path) -> bool:
    """Unlike `resolve`, this does not raise on a loop of links."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))
