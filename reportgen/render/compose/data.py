"""The section that accounts for every row, column and converted cell."""

from collections.abc import Iterator

from reportgen.render.compose.context import Context
from reportgen.render.compose.tables import MOST_ROWS, Cells, worded_table
from reportgen.render.document import Block, Bullets, Paragraph
from reportgen.results import ColumnSummary, Note

_MOST_COLUMNS = 30
_DESCRIBED_ROLES = ("time", "group", "id", "exposure", "weights", "predictions")
_DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "space"}


def data_section(context: Context) -> Iterator[Block]:
    data, wording = context.audit.data, context.wording
    used = [
        column
        for column in data.columns
        if column.role in ("target", "predictor", "exposure", "weights", "predictions")
    ]
    used.sort(key=lambda column: column.role != "target")
    made = {note.params["name"]: note.params["columns"] for note in data.reading if note.code == "changes"}
    sources = {name for column in used for name in made.get(column.name, [column.name])}
    yield context.section(wording.line("data.title"), "data")
    delimiter = _DELIMITERS.get(data.source.delimiter or "")
    mark = wording.line(f"data.delimiters.{delimiter}") if delimiter else data.source.delimiter
    yield Paragraph(
        wording.text(
            "data.summary", source=data.source, delimiter=mark, rows_read=data.rows_read, rows_used=data.rows_used,
            columns_read=len(data.columns) - len(made), columns_used=len(sources),
        )
    )  # fmt: skip
    items = [wording.text(f"data.left-out.{note.code}", **note.params) for note in data.rows_left_out]
    items += [wording.text(_reading_key(context, note), **note.params) for note in data.reading]
    items += [wording.text(f"data.roles.{c.role}", column=c.name) for c in data.columns if c.role in _DESCRIBED_ROLES]
    if segments := [column.name for column in data.columns if column.role == "segment"]:
        items.append(wording.text("data.roles.segment", columns=segments))
    if items:
        yield Bullets(tuple(items))
    most = _MOST_COLUMNS if len(used) <= _MOST_COLUMNS else MOST_ROWS
    yield from worded_table(context, "data.numeric", [_numeric(c) for c in used if c.quantiles], most=most)
    yield from worded_table(context, "data.categorical", [_categorical(context, c) for c in used if c.levels])
    yield from worded_table(context, "data.excluded", _excluded(context))


def _reading_key(context: Context, note: Note) -> str:
    if note.params.get("unquoted"):
        if context.wording.has(key := f"data.unquoted.{note.code}"):
            return key
        if "examples" in note.params and context.wording.quotes(f"reading.{note.code}", "examples"):
            return "data.unquoted.other-cells"
    return f"reading.{note.code}"


def _numeric(column: ColumnSummary) -> Cells:
    low, *_, high = column.quantiles
    spread = {"minimum": low, "median": column.quantiles[len(column.quantiles) // 2], "maximum": high}
    return {"name": column.name, "mean": column.mean, "sd": column.sd, "missing": column.missing or ""} | spread


def _categorical(context: Context, column: ColumnSummary) -> Cells:
    total, commonest = sum(column.levels.values()), sorted(column.levels.items(), key=lambda item: -item[1])
    shares = [context.wording.line("data.level", label=level, share=count / total) for level, count in commonest]
    return {"name": column.name, "size": len(column.levels), "levels": shares, "missing": column.missing or ""}


def _excluded(context: Context) -> list[Cells]:
    by_reason: dict[str, list[str]] = {}
    for column in context.audit.data.columns:
        if reason := column.reason:
            key = f"excluded.{reason.code}"
            key = key if context.wording.has(key) else f"data.excluded.{reason.code}"
            by_reason.setdefault(context.wording.line(key, **reason.params), []).append(column.name)
    return [{"names": names, "reason": reason} for reason, names in by_reason.items()]
