"""One job's audit and reports, as a worker makes them in the job file's folder."""

import glob
from dataclasses import dataclass, field, replace
from pathlib import Path

from reportgen.api import Call, entry_point
from reportgen.errors import ReportgenError
from reportgen.jobs.history import AUDIT_FILE, Baseline, report_file
from reportgen.jobs.pool import Pool
from reportgen.jobs.rendered import RenderedAudit, render_audit
from reportgen.render.outputs import check_templates
from reportgen.settings import Settings


@dataclass(frozen=True)
class JobRequest:
    """All that a worker needs to know of one run of a job."""

    data: str = field(repr=False)
    settings: Settings
    formats: tuple[str, ...]
    started: str
    baseline: Baseline | None
    output: Path
    segment_workers: int


def run_job(request: JobRequest) -> RenderedAudit:
    with entry_point(request.settings.lang):
        return _audit_and_render(request)


def _audit_and_render(request: JobRequest) -> RenderedAudit:
    # The statistics are loaded here, so that the process that only hands out jobs never pays for them.
    from reportgen.data.database import is_url
    from reportgen.jobs.changes import with_changes
    from reportgen.jobs.segments import render_segments

    settings, baseline = request.settings, request.baseline
    check_templates(Path(settings.templates) if settings.templates else None)
    call = Call.of(request.data if is_url(request.data) else newest_match(request.data, request.output), settings)
    audit = replace(call.examine(), created=request.started)
    if baseline:
        audit = with_changes(audit, baseline.audit, settings)
    paths = [Path(AUDIT_FILE), *(Path(report_file(format_)) for format_ in request.formats if format_ != "json")]
    if settings.by:
        return render_segments(call, audit, paths, Pool(request.segment_workers), baseline)
    return render_audit(audit, paths)


def newest_match(pattern: str, output: Path) -> Path:
    """The file of that name, or else the match last modified. Reports and Office's lock files are never data."""
    literal = Path(pattern).expanduser()
    if literal.exists() or glob.escape(pattern) == pattern:
        return literal
    own_reports = output.resolve() not in (Path.cwd().resolve(), *Path.cwd().resolve().parents)
    matches = [
        path
        for path in map(Path, glob.iglob(str(literal), recursive=True))  # noqa: PTH207, Path.glob takes no absolute pattern
        if path.is_file()
        and not path.name.startswith("~$")
        and not (own_reports and path.resolve().is_relative_to(output.resolve()))
    ]
    if not matches:
        raise ReportgenError("no-file-matches", pattern=pattern)
    return max(matches, key=lambda path: (path.stat().st_mtime_ns, path))
