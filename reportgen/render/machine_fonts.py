"""Which characters of a page no font on this machine can show."""

import uharfbuzz as hb

from reportgen.render.fonts import beyond_bundled_fonts


def beyond_all_fonts(text: str) -> set[str]:
    characters = beyond_bundled_fonts(text)
    if not characters:
        return characters
    # A search, since matplotlib's stored list lacks colour fonts and those installed lately, which a page can use.
    from matplotlib.font_manager import findSystemFonts

    for path in findSystemFonts():
        try:
            font = hb.Font(hb.Face(hb.Blob.from_file_path(path)))
        except hb.HarfBuzzError:
            continue
        characters = {character for character in characters if not font.get_nominal_glyph(ord(character))}
    return characters
