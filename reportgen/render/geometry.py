"""Sizes of panels and table columns, in points. They follow from the data, so pages can be laid out before drawing."""

import math
from dataclasses import dataclass

from reportgen.render.document import Table
from reportgen.render.fonts import text_width
from reportgen.results import Chart, Panel

PAPER_MM = {"a4": (210.0, 297.0), "letter": (215.9, 279.4)}
TEXT_WIDTH_MM = 170
TEXT_WIDTH = TEXT_WIDTH_MM / 25.4 * 72

# By panels across. A lone panel leaves room for its caption beside it, and so stays legible on a phone.
_PANEL_SIZES = {1: (324, 168), 2: (240, 156), 3: (160, 130)}
_ROW_HEIGHT = 11.5
_AROUND_ROWS = 48
_LEGEND_ALLOWANCE = 14

TABLE_TEXT_SIZE = 8.5
CELL_PADDING = 4.5
GAP_AFTER_NUMBERS = 12
_SEMIBOLD_ALLOWANCE = 1.06
_NARROWEST_TEXT_COLUMN = 64
_SLIM = 180


@dataclass(frozen=True)
class Grid:
    """How a chart's panels are arranged. Panels side by side have the same height."""

    across: int
    width: float
    heights: tuple[float, ...]  # one for each panel


def panel_grid(chart: Chart) -> Grid:
    count = len(chart.panels)
    has_names = any(panel.rows for panel in chart.panels)
    across = 1 if count == 1 else 2 if has_names or count in (2, 4) else 3
    width, usual_height = _PANEL_SIZES[across]
    wanted = [_height(panel, usual_height) for panel in chart.panels]
    starts = [index - index % across for index in range(count)]
    return Grid(across, width, tuple(max(wanted[start : start + across]) for start in starts))


def _height(panel: Panel, usual: float) -> float:
    if not panel.rows:
        return usual + _LEGEND_ALLOWANCE * any(layer.legend for layer in panel.layers)
    return max(90, math.ceil(_AROUND_ROWS + _ROW_HEIGHT * len(panel.rows)))


def column_shares(table: Table, size: float = TABLE_TEXT_SIZE) -> list[float]:
    """Each column's share of the text width. When room is short, headers wrap first, then text, and numbers last."""
    columns = range(len(table.header))
    cells = [_column_width([row[column] for row in table.rows], size) for column in columns]
    header_words = [min(_column_width(title.split(), size), _NARROWEST_TEXT_COLUMN * 1.25) for title in table.header]
    unwrapped = [max(cells[column], _column_width([table.header[column]], size)) for column in columns]
    headers_wrapped = [max(pair) for pair in zip(cells, header_words, strict=True)]
    text_wrapped = [
        width if numeric else min(width, max(_NARROWEST_TEXT_COLUMN, word))
        for width, word, numeric in zip(headers_wrapped, header_words, table.numeric, strict=True)
    ]
    for column in text_after_numbers(table):
        for widths in (unwrapped, headers_wrapped, text_wrapped):
            widths[column] += GAP_AFTER_NUMBERS
    if sum(unwrapped) <= TEXT_WIDTH:
        widths = _widened(unwrapped, [width + TEXT_WIDTH for width in unwrapped])
    elif sum(headers_wrapped) <= TEXT_WIDTH:
        widths = _widened(headers_wrapped, unwrapped)
    else:
        widths = _widened(text_wrapped, headers_wrapped)
    return [width / sum(widths) for width in widths]


def is_slim(table: Table) -> bool:
    """A few short columns, which at full width would be too far apart to read across."""
    columns = zip(table.header, *table.rows, strict=True)
    return len(table.header) <= 3 and sum(_column_width(list(texts), TABLE_TEXT_SIZE) for texts in columns) < _SLIM


def text_after_numbers(table: Table) -> set[int]:
    """Left-aligned columns that follow a right-aligned one, and would seem to run on from it."""
    return {column for column in range(1, len(table.numeric)) if table.numeric[column - 1] > table.numeric[column]}


def _column_width(texts: list[str], size: float) -> float:
    widest = max((text_width(text, size) for text in texts), default=0)
    return widest * _SEMIBOLD_ALLOWANCE + 2 * CELL_PADDING + 1


def _widened(widths: list[float], limits: list[float]) -> list[float]:
    """Share the spare room equally among the columns, none growing past its limit."""
    widths = list(widths)
    neediest_last = sorted(range(len(widths)), key=lambda column: limits[column] - widths[column])
    for served, column in enumerate(neediest_last):
        fair_share = max(0, TEXT_WIDTH - sum(widths)) / (len(widths) - served)
        widths[column] = min(limits[column], widths[column] + fair_share)
    return widths
