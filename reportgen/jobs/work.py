"""One job's audit and reports, as a worker makes them in the job file's folder."""

import glob
from dataclasses import dataclass, field, replace
from pathlib import Path

from reportgen.api import Audit
from reportgen.errors import ReportgenError
from reportgen.jobs.history import AUDIT_FILE, Baseline, report_file
from reportgen.jobs.pool import Pool
from reportgen.jobs.product import Product, produce
from reportgen.render.outputs import check_outputs
from reportgen.settings import Settings


@dataclass(frozen=True)
class Order:
    data: str = field(repr=False)
    settings: Settings
    formats: tuple[str, ...]
    started: str
    baseline: Baseline | None
    output: Path
    segment_workers: int


def carry_out(order: Order) -> Product:
    # The statistics are loaded here, so that the process that only hands out orders never pays for them.
    from reportgen.advice.examine import examine
    from reportgen.data.database import is_url
    from reportgen.data.reading import read_table
    from reportgen.jobs.changes import with_changes
    from reportgen.jobs.segments import produce_segments

    settings, baseline = order.settings, order.baseline
    check_outputs([], [], Path(settings.templates) if settings.templates else None)
    table = read_table(order.data if is_url(order.data) else newest_match(order.data, order.output), settings)
    audit = replace(Audit.of(examine(table, settings)), created=order.started)
    if baseline:
        audit = with_changes(audit, baseline.audit, settings)
    paths = [Path(AUDIT_FILE), *(Path(report_file(format_)) for format_ in order.formats if format_ != "json")]
    if settings.by:
        return produce_segments(table, audit, settings, paths, Pool(order.segment_workers), baseline)
    return produce(audit, paths)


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
        raise ReportgenError(f"No file matches {pattern}.")
    return max(matches, key=lambda path: (path.stat().st_mtime_ns, path))
