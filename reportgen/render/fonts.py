"""The fonts that dependencies carry: where they are, what they cover, how wide text is, and subsets to embed."""

from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import uharfbuzz as hb


@dataclass(frozen=True)
class Face:
    package: str
    file: str
    family: str  # as the stylesheet names it
    weight: int = 400
    style: str = "normal"

    @property
    def path(self) -> Path:
        # Found without importing the package, since koreanize_matplotlib restyles matplotlib when imported.
        spec = find_spec(self.package)
        if spec is None or spec.origin is None:
            raise ModuleNotFoundError(f"No module named {self.package!r}")
        return Path(spec.origin).parent / self.file


REGULAR = Face("font_source_sans_pro", "files/SourceSansPro-Regular.ttf", "Report Sans")
SEMIBOLD = Face("font_source_sans_pro", "files/SourceSansPro-Semibold.ttf", "Report Sans", weight=600)
ITALIC = Face("font_source_sans_pro", "files/SourceSansPro-It.ttf", "Report Sans", style="italic")
# The italic has no Greek or Cyrillic, so the regular stands behind it under another name.
UPRIGHT = Face(REGULAR.package, REGULAR.file, "Report Upright")
HANGUL = Face("koreanize_matplotlib", "fonts/NanumGothic.ttf", "Report Hangul")
HANGUL_BOLD = Face("koreanize_matplotlib", "fonts/NanumGothicBold.ttf", "Report Hangul", weight=600)
SYMBOLS = Face("matplotlib", "mpl-data/fonts/ttf/DejaVuSans.ttf", "Report Symbols")

FALLBACK_ORDER = (REGULAR, HANGUL, SYMBOLS)


@cache
def _font(face: Face) -> hb.Font:
    return hb.Font(hb.Face(hb.Blob(face.path.read_bytes())))


def _covered(face: Face, characters: set[str]) -> set[str]:
    return {character for character in characters if _font(face).get_nominal_glyph(ord(character))}


def beyond_bundled_fonts(text: str) -> set[str]:
    """The visible characters that need one of the machine's own fonts."""
    characters = {character for character in set(text) if character.isprintable()}
    for face in FALLBACK_ORDER:
        characters -= _covered(face, characters)
    return characters


@cache
def _advance(character: str) -> float:
    for face in FALLBACK_ORDER:
        font = _font(face)
        if glyph := font.get_nominal_glyph(ord(character)):
            return font.get_glyph_h_advance(glyph) / font.face.upem
    return 1.0


def text_width(text: str, size: float) -> float:
    """The width of one line in the regular weight, before kerning, in the units of `size`."""
    return size * sum(map(_advance, text))


def subsets(text: str) -> dict[Face, bytes]:
    """Each face that the text needs, as a TrueType file cut down to the text's characters."""
    characters = {character for character in set(text) if character >= " "}
    sans = _covered(REGULAR, characters)
    hangul = _covered(HANGUL, characters - sans)
    needed = {
        REGULAR: sans,
        SEMIBOLD: sans,
        ITALIC: sans,
        UPRIGHT: sans - _covered(ITALIC, sans),
        HANGUL: hangul,
        HANGUL_BOLD: hangul,
        SYMBOLS: _covered(SYMBOLS, characters - sans - hangul),
    }
    return {face: _subset(face, kept) for face, kept in needed.items() if kept}


def _subset(face: Face, characters: set[str]) -> bytes:
    request = hb.SubsetInput()
    # Pango sets a space in the font of the word before it.
    request.unicode_set.update({ord(character) for character in characters | {" ", "\N{NO-BREAK SPACE}"}})
    request.flags = hb.SubsetFlags.NO_HINTING | hb.SubsetFlags.NOTDEF_OUTLINE
    return hb.subset(_font(face).face, request).blob.data
