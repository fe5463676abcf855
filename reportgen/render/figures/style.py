"""The one style of every figure, applied only while drawing."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.font_manager import FontEntry, fontManager, get_font
from matplotlib.ft2font import FT2Font

from reportgen.render import fonts
from reportgen.render.theme import Theme
from reportgen.results import Chart

TITLE_SIZE = 8.5
TITLE_WEIGHT = 600
LABEL_SIZE = 8.0
SMALL_SIZE = 7.5

# rcParams and the list of fonts are the whole process's, so threads draw in turn.
_matplotlib_lock = threading.RLock()


@contextmanager
def report_style(chart: Chart, theme: Theme) -> Iterator[None]:
    colours = theme.colours
    with _matplotlib_lock, matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(
            {
                "font.family": _families(_words(chart)),
                "font.size": SMALL_SIZE,
                "text.color": colours["ink"],
                "text.parse_math": False,
                "text.hinting": "no_hinting",
                "axes.edgecolor": theme.tint("quiet", 0.7),
                "axes.linewidth": 0.5,
                "axes.spines.top": False,
                "axes.spines.right": False,
                "axes.spines.left": False,
                "axes.axisbelow": True,
                "axes.titlesize": TITLE_SIZE,
                "axes.titleweight": TITLE_WEIGHT,
                "axes.labelsize": LABEL_SIZE,
                "axes.labelcolor": colours["ink"],
                "grid.color": theme.tint("quiet", 0.18),
                "grid.linewidth": 0.4,
                "xtick.color": theme.tint("quiet", 0.7),
                "xtick.labelcolor": colours["quiet"],
                "xtick.major.size": 2,
                "xtick.major.width": 0.5,
                "xtick.major.pad": 2,
                "ytick.labelcolor": colours["quiet"],
                "ytick.left": False,
                "ytick.major.size": 0,
                "ytick.major.pad": 3,
                "ytick.alignment": "center_baseline",
                "lines.solid_capstyle": "round",
                "svg.hashsalt": "reportgen",
            }
        )
        yield


def undrawable(chart: Chart) -> set[str]:
    """The chart's characters that no font on this machine has."""
    with _matplotlib_lock:
        return {character for character in fonts.beyond_bundled_fonts(_words(chart)) if not _machine_family(character)}


def _words(chart: Chart) -> str:
    words = []
    for panel in chart.panels:
        words += [panel.title, panel.x_label, panel.y_label, *panel.rows]
        for layer in panel.layers:
            words += [layer.legend, *layer.labels]
    return "".join(words)


def _families(words: str) -> list[str]:
    """Each family is looked up for every piece of text, so only those that the words need are named."""
    families = [_bundled_family(fonts.REGULAR, fonts.SEMIBOLD)]
    if not words.isascii():
        families += [_bundled_family(fonts.HANGUL, fonts.HANGUL_BOLD), _bundled_family(fonts.SYMBOLS, fonts.SYMBOLS)]
    machine = {_machine_family(character) for character in fonts.beyond_bundled_fonts(words)}
    return families + sorted(family for family in machine if family)


@cache
def _bundled_family(regular: fonts.Face, bold: fonts.Face) -> str:
    return _register(regular.family, FontEntry(str(regular.path)), FontEntry(str(bold.path)))


@cache
def _machine_family(character: str) -> str | None:
    for entry, font in _machine_fonts():
        if font.get_char_index(ord(character)):
            return _register(f"Report {entry.name}", entry, entry)
    return None


@cache
def _machine_fonts() -> list[tuple[FontEntry, FT2Font]]:
    """The plainest face of each family, except matplotlib's own: those are for mathematics, or draw only boxes."""
    own = matplotlib.get_data_path()
    entries = [entry for entry in fontManager.ttflist if not entry.fname.startswith(own) and Path(entry.fname).exists()]
    entries.sort(key=lambda entry: (entry.style == "normal", entry.weight in (400, "normal"), entry.fname))
    plainest = {entry.name: entry for entry in entries}
    return [(entry, get_font(entry.fname)) for _, entry in sorted(plainest.items())]


@cache
def _register(family: str, regular: FontEntry, bold: FontEntry) -> str:
    """matplotlib falls back only among registered families. Names of our own leave its choice of others unchanged."""
    for entry, weight in ((regular, 400), (bold, TITLE_WEIGHT)):
        fontManager.ttflist.append(replace(entry, name=family, weight=weight, style="normal", size="scalable"))
    return family
