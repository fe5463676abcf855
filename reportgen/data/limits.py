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
        raise ReportgenError("too-many-columns", columns=columns, most=MAX_COLUMNS)
    if rows * columns > most_cells:
        raise ReportgenError("too-many-cells", rows=rows, columns=columns, most=most_cells)


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise ReportgenError("unpacks-too-large", most=MAX_UNPACKED_BYTES)
