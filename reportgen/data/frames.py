"""Sources whose columns already have types: DataFrames, Parquet and Feather."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa

from reportgen.data.files import Content, damage_reported
from reportgen.data.limits import check_shape
from reportgen.data.raw import RawColumn, RawTable, cell_text, from_objects, numbered
from reportgen.results import Source
from reportgen.settings import Settings

_UNNAMED_INDEX = "__index_level_"  # as pandas stores one


def read_frame(frame: pd.DataFrame) -> RawTable:
    """The columns of a frame, after those levels of its index that have a name of their own."""
    check_shape(*frame.shape)
    header = [_label(label) for label in frame.columns]
    levels = [k for k, name in enumerate(frame.index.names) if name is not None and _label(name) not in header]
    series = [pd.Series(frame.index.get_level_values(k)) for k in levels] + [column for _, column in frame.items()]
    header = [_label(frame.index.names[k]) for k in levels] + header
    return RawTable(header, map(from_series, series), numbered(len(frame)), Source("DataFrame", "dataframe"))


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
