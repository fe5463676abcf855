"""The table as an audit stores it: where it came from, and a summary of each column."""

from dataclasses import dataclass, field
from typing import Literal

from reportgen.results.model import ColumnKind
from reportgen.results.notes import Note

Role = Literal[
    "target", "predictor", "exposure", "weights", "excluded", "time", "group", "id", "predictions", "segment"
]


@dataclass(frozen=True)
class Source:
    """Where a table came from and how it was read. It never holds a secret."""

    name: str  # the file's name without its folder; "stdin", "DataFrame", or a database's name
    format: str  # csv, xlsx, parquet, dataframe, ...
    location: str | None = None  # what to give `reportgen audit` to read it again
    sha256: str = ""  # of the file's bytes, or of the values when there is no file
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    header_row: int | None = None  # as --header-row counts it
    rows_named_by: Literal["index", "position"] | None = None  # for a frame; positions count from 0


@dataclass(frozen=True)
class ColumnSummary:
    """One column of the table. `missing` counts over all rows read, and the rest over the rows used."""

    name: str
    kind: ColumnKind
    role: Role
    missing: int = 0
    reason: Note | None = None  # why it is excluded
    mean: float | None = None
    sd: float | None = None
    quantiles: list[float] = field(default_factory=list)  # minimum, every twentieth, maximum
    levels: dict[str, int] = field(default_factory=dict)  # rows at each level


@dataclass(frozen=True)
class DataSummary:
    """An account of every row and column."""

    source: Source
    rows_read: int
    rows_used: int
    columns: list[ColumnSummary]
    rows_left_out: list[Note] = field(default_factory=list)
    reading: list[Note] = field(default_factory=list)  # what reading skipped or converted
