"""An audit of each value of one column, and an overview that compares them."""

import inspect
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from reportgen.api import Audit, Call, PathLike, audit, entry_point, read_call, warn_of_failed_checks, write_reports
from reportgen.data.table import Table
from reportgen.errors import OutputError, ReportgenError
from reportgen.jobs.comparison import compare_segments
from reportgen.jobs.following import Following
from reportgen.jobs.names import slugs
from reportgen.jobs.pool import Pool, Task, result_or_error
from reportgen.jobs.rendered import RenderedAudit, render_audit
from reportgen.model.rows import blank_as_level
from reportgen.render.files import write_files
from reportgen.render.links import segment_path
from reportgen.results import Note
from reportgen.results.standing import segments_of
from reportgen.results.storage import as_plain
from reportgen.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

_LEFT_OUT_ANYWAY = ("segment", "not-in-formula", "differenced", "not-in-estimator")
MOST_SEGMENTS = 500

FollowingOf = Callable[[str, Table], Following]  # in a job, from a segment's name and rows


@dataclass(frozen=True)
class SegmentedAudit:
    """`overview` is the audit of all the rows, with the comparison as its check "segments"."""

    overview: Audit
    segments: dict[str, Audit]
    skipped: dict[str, str]  # why each of the others could not be audited

    def save(self, *paths: PathLike, **report_options: Any) -> None:
        """Write the overview to each path, and each segment's report beside it."""
        messages = write_reports(self.overview, paths, report_options)
        for row in segments_of(self.overview):
            if row.slug:
                own_paths = [segment_path(Path(path), row.slug) for path in paths]
                messages += write_reports(self.segments[row.name], own_paths, report_options)
        for message in dict.fromkeys(messages):
            warnings.warn(message, stacklevel=2)


def audit_by(
    data: "PathLike | pd.DataFrame | Any",
    by: str,
    target: str | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> SegmentedAudit:
    """Audit each value of the column `by` apart, and compare them. Takes every keyword of `audit`.

    `workers` segments run at once: by default, one for each core. With `scheduler`, they run on the Dask cluster at
    that address. A `test` table needs the column `by` too, and is split by it.
    """
    with entry_point(options.get("lang")):
        call = read_call(data, options | {"by": by, "target": target})
        overview, results = audit_segments(call, call.examine(), [], Pool(workers, scheduler))
        audits = {name: result.audit for name, result in results.items() if isinstance(result, RenderedAudit)}
        skipped = {name: str(result) for name, result in results.items() if isinstance(result, ReportgenError)}
    for each in (overview, *audits.values()):
        warn_of_failed_checks(each)
    return SegmentedAudit(overview, audits, skipped)


def _with_keywords_of_audit(signature: inspect.Signature) -> inspect.Signature:
    """What `help` and a notebook's completion show in place of **options."""
    own = [parameter for parameter in signature.parameters.values() if parameter.kind is not parameter.VAR_KEYWORD]
    shared = [each for name, each in inspect.signature(audit).parameters.items() if name not in signature.parameters]
    return signature.replace(parameters=own + shared)


audit_by.__signature__ = _with_keywords_of_audit(inspect.signature(audit_by))  # type: ignore[attr-defined]


def render_segments(
    call: Call, whole: Audit, paths: Sequence[Path], pool: Pool, following: FollowingOf | None = None
) -> RenderedAudit:
    """The overview at `paths`, and each segment's reports beside them."""
    overview, results = audit_segments(call, whole, paths, pool, following)
    segments = {name: result for name, result in results.items() if isinstance(result, RenderedAudit)}
    reports = [render_audit(overview, paths), *segments.values()]
    files = {path: content for rendered in reports for path, content in rendered.files.items()}
    messages = list(dict.fromkeys(text for rendered in reports for text in rendered.warnings))
    return RenderedAudit(overview, files, messages, segments=segments)


def write_segments(data: str, settings: Settings, paths: Sequence[Path], pool: Pool) -> RenderedAudit:
    """What `reportgen audit --by` does."""
    call = Call.of(data, settings)
    rendered = render_segments(call, call.examine(), paths, pool)
    rendered.audit.check_outputs(paths)
    write_files(rendered.files)
    return rendered


def audit_segments(
    call: Call, whole: Audit, paths: Sequence[Path], pool: Pool, following: FollowingOf | None = None
) -> tuple[Audit, dict[str, RenderedAudit | ReportgenError]]:
    """The overview, and each segment's audit or the error that stopped it."""
    column = call.table.column(str(call.settings.by)).name
    if column in (*whole.model.predictors, *whole.model.target.columns):
        raise ReportgenError("segment-column-in-model", name=column)
    parts = {name: replace(call, table=part) for name, part in _split(call.table, column).items()}
    followed = {name: following(name, part.table) for name, part in parts.items()} if following else {}
    audit_segment = partial(_audit_segment, whole=whole)
    calls = [
        partial(audit_segment, parts[name], name, [segment_path(path, slug) for path in paths], followed.get(name))
        for name, slug in slugs(parts).items()
    ]
    in_process = pool.size == 1 and not pool.scheduler
    ended = dict(enumerate(map(result_or_error, calls)) if in_process else pool.run([Task(call) for call in calls]))
    results = {name: ended[position] for position, name in enumerate(parts)}
    if not any(isinstance(result, RenderedAudit) for result in results.values()):
        name, error = next(iter(results.items()))
        if isinstance(error, OutputError):
            raise OutputError("no-segment-audited", count=len(parts), column=column, name=name, cause=error)
        raise ReportgenError("no-segment-audited", count=len(parts), column=column, name=name, cause=error)

    sizes = {name: len(part.table) for name, part in parts.items()}
    audits = {name: result.audit if isinstance(result, RenderedAudit) else result for name, result in results.items()}
    comparison = as_plain(compare_segments(whole, column, sizes, audits))
    return replace(whole, checks=whole.checks | {"segments": comparison}), results


def _split(table: Table, name: str) -> dict[str, Table]:
    column = blank_as_level(table.columns[name].as_categorical())
    codes = np.unique(column.values)
    if len(codes) > MOST_SEGMENTS:
        raise ReportgenError("too-many-segments", name=name, count=len(codes), most=MOST_SEGMENTS)
    return {column.levels[code]: table.take(np.flatnonzero(column.values == code)) for code in codes}


def _audit_segment(
    call: Call, name: str, paths: list[Path], following: Following | None, *, whole: Audit
) -> RenderedAudit:
    table, settings = call.table, call.settings
    with entry_point(settings.lang):
        # What was decided for the whole table holds for each part, or their models could not be compared.
        reasons = {column.name: column.reason for column in whole.data.columns if column.role == "excluded"}
        drop = tuple(name for name, reason in reasons.items() if not reason or reason.code not in _LEFT_OUT_ANYWAY)
        call = following.as_the_baseline(replace(call, predictors=None)) if following else call
        record = replace(call, settings=replace(settings, family=whole.model.family, drop=drop)).examine()
        columns = [replace(column, reason=reasons.get(column.name, column.reason)) for column in record.data.columns]
        which = Note(
            "segment", {"column": table.column(str(settings.by)).name, "segment": name, "rows": whole.data.rows_read}
        )
        own = replace(
            record,
            created=whole.created,
            options=whole.options,
            data=replace(record.data, columns=columns, reading=[which, *record.data.reading]),
        )
        own, memory = following.follow(call, own) if following else (own, None)
        return replace(render_audit(own, paths), memory=memory)
