"""An audit of each value of one column, and an overview that compares them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from reportgen.advice.examine import examine
from reportgen.api import Audit, PathLike
from reportgen.data.reading import read_table
from reportgen.data.table import Table
from reportgen.errors import OutputError, ReportgenError
from reportgen.jobs.changes import with_changes
from reportgen.jobs.comparison import compare_segments
from reportgen.jobs.history import Baseline
from reportgen.jobs.names import slugs
from reportgen.jobs.pool import Piece, Pool, attempt
from reportgen.jobs.product import Product, beside, produce
from reportgen.model.prepare import blank_as_level
from reportgen.render.outputs import check_outputs, write_atomically
from reportgen.results import AuditRecord, Note
from reportgen.results.plain import as_plain
from reportgen.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

MOST_SEGMENTS = 500


@dataclass(frozen=True)
class SegmentedAudit:
    """`overview` is the audit of all the rows, with the comparison as its check "segments"."""

    overview: Audit
    segments: dict[str, Audit]
    skipped: dict[str, str]  # why each of the others could not be audited

    def save(self, *paths: PathLike, **report_options: Any) -> None:
        """Write the overview to each path, and each segment's report beside it."""
        self.overview.save(*paths, **report_options)
        for row in self.overview.checks["segments"].tables["segments"]:
            if row["slug"]:
                self.segments[row["name"]].save(*(beside(Path(p), row["slug"]) for p in paths), **report_options)


def audit_by(
    data: "PathLike | pd.DataFrame",
    by: str,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> SegmentedAudit:
    """Audit each value of the column `by` apart. The other keywords are the command line's options."""
    settings = Settings.parse(options | {"by": by})
    table = read_table(data, settings)
    whole = Audit.of(examine(table, settings))
    overview, results = audit_segments(table, whole, settings, [], Pool(workers, scheduler))
    return SegmentedAudit(
        overview,
        {name: result.audit for name, result in results.items() if isinstance(result, Product)},
        {name: str(result) for name, result in results.items() if isinstance(result, ReportgenError)},
    )


def produce_segments(
    table: Table, whole: Audit, settings: Settings, paths: Sequence[Path], pool: Pool, baseline: Baseline | None = None
) -> Product:
    """The overview at `paths`, and each segment's reports beside them."""
    overview, results = audit_segments(table, whole, settings, paths, pool, baseline)
    products = [produce(overview, paths), *(result for result in results.values() if isinstance(result, Product))]
    files = {path: content for product in products for path, content in product.files.items()}
    return Product(overview, files, list(dict.fromkeys(text for product in products for text in product.warnings)))


def write_segments(data: str, settings: Settings, paths: Sequence[Path], pool: Pool) -> Product:
    """What `reportgen audit --by` does."""
    table = read_table(data, settings)
    product = produce_segments(table, Audit.of(examine(table, settings)), settings, paths, pool)
    reports = [path for path in product.files if path.parent in {output.parent for output in paths}]
    check_outputs(reports, [Path(source) for source in (data, settings.test) if source], None)
    for path, content in product.files.items():
        try:
            path.parent.mkdir(exist_ok=True)
            write_atomically(path, content)
        except OSError as error:
            raise OutputError(f"Could not write {path}. {error.strerror}.") from error
    return product


def audit_segments(
    table: Table, whole: Audit, settings: Settings, paths: Sequence[Path], pool: Pool, baseline: Baseline | None = None
) -> tuple[Audit, dict[str, Product | ReportgenError]]:
    """The overview, and each segment's product or the error that stopped it."""
    column = table.column(str(settings.by)).name
    if column in (*whole.model.predictors, *whole.model.target["columns"]):
        raise ReportgenError(f"{column!r} has one value in each segment, so it can't be in the model as well.")
    parts = _split(table, column)
    earlier = baseline.segments if baseline else {}
    works = [
        partial(_segment, parts[name], name, whole, settings, [beside(p, slug) for p in paths], earlier.get(name))
        for name, slug in slugs(parts).items()
    ]
    alone = pool.size == 1 and not pool.scheduler
    ended = dict(enumerate(map(attempt, works)) if alone else pool.run([Piece(work) for work in works]))
    results = {name: ended[position] for position, name in enumerate(parts)}
    if not any(isinstance(result, Product) for result in results.values()):
        name, error = next(iter(results.items()))
        raise type(error)(f"None of the {len(parts)} segments of {column!r} could be audited. For {name!r}: {error}")

    sizes = {name: len(part) for name, part in parts.items()}
    audits = {name: result.audit if isinstance(result, Product) else result for name, result in results.items()}
    comparison = as_plain(compare_segments(whole, column, sizes, audits))
    return replace(whole, checks=whole.checks | {"segments": comparison}), results


def _split(table: Table, name: str) -> dict[str, Table]:
    column = blank_as_level(table.columns[name].as_categorical())
    codes = np.unique(column.values)
    if len(codes) > MOST_SEGMENTS:
        raise ReportgenError(f"{name!r} has {len(codes):,} values, and --by makes at most {MOST_SEGMENTS} segments.")
    return {column.levels[code]: table.take(np.flatnonzero(column.values == code)) for code in codes}


def _segment(
    table: Table, name: str, whole: Audit, settings: Settings, paths: list[Path], previous: AuditRecord | None
) -> Product:
    # What was decided for the whole table holds for each part, or their models could not be compared.
    reasons = {column.name: column.reason for column in whole.data.columns if column.role == "excluded"}
    record = examine(table, replace(settings, family=whole.model.family, drop=tuple(reasons)))
    columns = [replace(column, reason=reasons.get(column.name, column.reason)) for column in record.data.columns]
    which = Note(
        "segment", {"column": table.column(str(settings.by)).name, "segment": name, "rows": whole.data.rows_read}
    )
    audit = replace(
        Audit.of(record),
        created=whole.created,
        options=whole.options,
        data=replace(record.data, columns=columns, reading=[which, *record.data.reading]),
    )
    return produce(with_changes(audit, previous, settings) if previous else audit, paths)
