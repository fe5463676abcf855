"""The one style of every figure, applied only while drawing."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import matplotlib
from matplotlib.font_manager import FontProperties, fontManager, get_font
from matplotlib.ft2font import FT2Font

from reportgen.render import fonts
from reportgen.render.theme import Theme
from reportgen.results import Chart

TITLE_SIZE = 8.5
LABEL_SIZE = 8.0
SMALL_SIZE = 7.5


@contextmanager
def house_style(chart: Chart, theme: Theme) -> Iterator[None]:
    colours = theme.colours
    with matplotlib.rc_context(), warnings.catch_warnings():
        # Missing glyphs are reported once for the whole report, by `undrawable`.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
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
    return {character for character in fonts.beyond_bundled_fonts(_words(chart)) if not _machine_family(character)}


def _words(chart: Chart) -> str:
    words = []
    for panel in chart.panels:
        words += [panel.title, panel.x_label, panel.y_label, *panel.rows]
        for layer in panel.layers:
            words += [layer.legend, *layer.labels]
    return "".join(words)


def _families(words: str) -> list[str]:
    """Each family is searched for every piece of text, so only those that the words need are named."""
    families = [_register(fonts.REGULAR)]
    _register(fonts.SEMIBOLD)
    if not words.isascii():
        _register(fonts.HANGUL_BOLD)
        families += [_register(fonts.HANGUL), _register(fonts.SYMBOLS)]
    machine = {_machine_family(character) for character in fonts.beyond_bundled_fonts(words)}
    return families + sorted(family for family in machine if family)


@cache
def _register(face: fonts.Face) -> str:
    # matplotlib falls back from one font to the next only among registered families.
    fontManager.addfont(face.path)
    return get_font(face.path).family_name


@cache
def _machine_family(character: str) -> str | None:
    return next((family for family, font in _machine_fonts() if font.get_char_index(ord(character))), None)


@cache
def _machine_fonts() -> list[tuple[str, FT2Font]]:
    # matplotlib's own fonts are for mathematics, or draw a box for every character.
    own = matplotlib.get_data_path()
    families = sorted({entry.name for entry in fontManager.ttflist if not entry.fname.startswith(own)})
    return [(family, get_font(fontManager.findfont(FontProperties(family=[family])))) for family in families]
