"""Sources whose columns already have types: DataFrames, Parquet and Feather."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.data.files import Content, damage_reported
from reportgen.data.limits import check_shape
from reportgen.data.raw import RawColumn, RawTable, cell_text, from_objects, numbered
from reportgen.errors import ReportgenError
from reportgen.results import Source
from reportgen.settings import Settings

_UNNAMED_INDEX = "__index_level_"  # as pandas stores one


def is_frame(source: object) -> bool:
    """A pandas DataFrame, or anything with the Arrow stream protocol, such as a polars frame."""
    return hasattr(source, "__arrow_c_stream__") or isinstance(source, pd.DataFrame)


def read_frame(frame: object) -> RawTable:
    """The columns of a frame, after those levels of its index that have a name of their own."""
    if not isinstance(frame, pd.DataFrame):
        raw = from_arrow(
            _without_chance_order(as_arrow(frame)), Source("DataFrame", "dataframe", rows_named_by="position")
        )
        return replace(raw, row_numbers=raw.row_numbers - 1)
    check_shape(*frame.shape)
    header = [_label(label) for label in frame.columns]
    levels = [k for k, name in enumerate(frame.index.names) if name is not None and _label(name) not in header]
    series = [pd.Series(frame.index.get_level_values(k)) for k in levels] + [column for _, column in frame.items()]
    header = [_label(frame.index.names[k]) for k in levels] + header
    labels = _index_labels(frame.index)
    source = Source("DataFrame", "dataframe", rows_named_by="position" if labels is None else "index")
    return RawTable(header, map(from_series, series), numbered(len(frame), 0) if labels is None else labels, source)


def is_stream(source: object) -> bool:
    return is_frame(source) and not isinstance(source, pd.DataFrame)


def as_pandas(frame: object) -> pd.DataFrame:
    return frame if isinstance(frame, pd.DataFrame) else as_arrow(frame).to_pandas()


def as_arrow(frame: object) -> pa.Table:
    try:
        return pa.table(frame)
    except (pa.ArrowException, TypeError, ValueError):  # a lone column has the protocol too
        raise ReportgenError("data-wrong-type", kind=type(frame).__name__) from None


def _without_chance_order(table: pa.Table) -> pa.Table:
    """Outside pandas, an unordered category lists its levels as they were first met, which must not pick the event."""
    unordered = [f for f in table.schema if pa.types.is_dictionary(f.type) and not f.type.ordered]
    if table.schema.pandas_metadata or not unordered:
        return table
    columns = [
        from_objects(cells.to_pylist()).cells if field in unordered else cells
        for field, cells in zip(table.schema, table.columns, strict=True)
    ]
    return pa.table(columns, names=table.column_names)


def _index_labels(index: pd.Index) -> np.ndarray | None:
    """Whole numbers as they are, and any other label as text. None where a label would not name one row."""
    if isinstance(index, pd.MultiIndex):
        index = pd.Index([f"({', '.join(map(cell_text, parts))})" for parts in index])
    if not index.is_unique or index.hasnans:
        return None
    if index.dtype.kind == "i":
        return index.to_numpy(np.int64)
    return texts.to_numpy(object) if (texts := index.astype(str)).is_unique else None


def from_series(series: pd.Series) -> RawColumn:
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes = series.cat.codes.to_numpy()
        labels = pa.array([cell_text(label) for label in series.cat.categories], pa.string())
        return RawColumn(pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), labels))
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    if series.dtype == object or series.dtype.kind == "c" or isinstance(series.dtype, pd.IntervalDtype):
        return from_objects(series.tolist())
    try:
        # NaN stays NaN in a plain float column, so that its memory is shared and not copied.
        return RawColumn(pa.array(series.to_numpy(), from_pandas=False) if series.dtype == float else pa.array(series))
    except pa.ArrowException:
        return from_objects(series.tolist())


def read_parquet(content: Content, settings: Settings) -> RawTable:
    import pyarrow.parquet

    with damage_reported(content.source, pa.ArrowException, OSError), content.open_for_arrow() as stream:
        file = pyarrow.parquet.ParquetFile(stream)
        names, rows = _stored_names(file.schema_arrow), file.metadata.num_rows
    check_shape(rows, len(names))

    def columns() -> Iterator[RawColumn]:
        with damage_reported(content.source, pa.ArrowException, OSError), content.open_for_arrow() as stream:
            reopened = pyarrow.parquet.ParquetFile(stream, metadata=file.metadata)
            for position, name in enumerate(names):
                part = reopened.read([name], use_threads=False)
                yield _stored_column(part, part.schema.get_all_field_indices(name)[names[:position].count(name)])

    return RawTable(names, columns(), numbered(rows), content.source)


def read_feather(content: Content, settings: Settings) -> RawTable:
    import pyarrow.feather

    with damage_reported(content.source, pa.ArrowException, OSError), content.open_for_arrow() as stream:
        return from_arrow(pyarrow.feather.read_table(stream), content.source)


def from_arrow(table: pa.Table, source: Source) -> RawTable:
    check_shape(*table.shape)
    names = _stored_names(table.schema)
    wanted = set(names)
    columns = [_stored_column(table, j) for j, name in enumerate(table.column_names) if name in wanted]
    return RawTable(names, columns, numbered(table.num_rows), source)


def _stored_names(schema: pa.Schema) -> list[str]:
    return [name for name in schema.names if not name.startswith(_UNNAMED_INDEX)]


def _stored_column(table: pa.Table, position: int) -> RawColumn:
    cells = table.column(position)
    stored = table.field(position).metadata or {}
    if isinstance(cells.type, pa.BaseExtensionType) or stored.get(b"ARROW:extension:name", b"").startswith(b"pandas"):
        return from_series(table.select([position]).to_pandas().iloc[:, 0])
    return RawColumn(cells)


def _label(label: object) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    return " ".join(filter(None, map(cell_text, parts)))
