"""The sizes past which a table is refused, well above real use."""

from reportgen.errors import ReportgenError

MAX_COLUMNS = 20_000
MAX_CELLS = 1_000_000_000
MAX_SHEET_CELLS = 100_000_000  # a sheet is held whole, empty cells included
MAX_UNPACKED_BYTES = 2_000_000_000
MAX_LEVELS = 1_000
MAX_DESIGN_COLUMNS = 10_000
MAX_DESIGN_CELLS = 600_000_000


def check_shape(rows: int, columns: int, most_cells: int = MAX_CELLS) -> None:
    if columns > MAX_COLUMNS:
        raise ReportgenError(f"The table has {columns:,} columns; the limit is {MAX_COLUMNS:,}.")
    if rows * columns > most_cells:
        raise ReportgenError(f"The table reaches {rows:,} rows by {columns:,}; the limit is {most_cells:,} cells.")


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise ReportgenError(
            f"The file unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes. "
            "Unpack it first, or save the table as Parquet."
        )
