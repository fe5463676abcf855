"""The page and the named styles of the Word file, so that a reader can restyle it all from Word's style pane."""

from docx.document import Document as WordDocument
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Mm, Pt, RGBColor

from reportgen.render.document import Document
from reportgen.render.geometry import PAPER_MM, TEXT_WIDTH_MM
from reportgen.render.theme import Theme

# Fonts that come with Word, since a Word file is edited on other people's machines.
_LATIN_FONT = "Calibri"
_EAST_ASIAN_FONT = "Malgun Gothic"

# Size, colour, bold, and the space before and after in points.
_PARAGRAPH_STYLES = {
    "Normal": (10, "ink", False, 0, 6),
    "Title": (23, "ink", True, 0, 2),
    "Subtitle": (11.5, "accent", False, 0, 2),
    "Byline": (9, "quiet", False, 0, 10),
    "Heading 1": (16, "accent", True, 20, 6),
    "Heading 2": (12, "ink", True, 12, 3),
    "Lead": (10.5, "ink", False, 0, 8),
    "Question": (10, "quiet", False, 0, 4),
    "Note": (8.5, "quiet", False, 3, 10),
    "Quote": (10, "ink", False, 3, 8),
    "Equation": (10, "ink", False, 3, 8),
    "Code": (9, "ink", False, 3, 8),
    "Finding": (9.5, "ink", False, 0, 4),
    "Card": (9, "ink", False, 2, 2),
    "Card Figure": (15, "accent", True, 2, 0),
    "Caption": (9, "ink", True, 8, 3),
    "Picture": (10, "ink", False, 8, 0),
    "Table Text": (8, "ink", False, 1.5, 1.5),
    "Table Number": (8, "ink", False, 1.5, 1.5),
    "Header": (8, "quiet", False, 0, 0),
    "Footer": (8, "quiet", False, 0, 0),
}
_FINDING_INDENT = Pt(78)


def element(tag: str, *children: BaseOxmlElement, **attributes: object) -> BaseOxmlElement:
    """A WordprocessingML element, for the few things that python-docx has no method for."""
    node = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()})
    node.extend(children)
    return node


def rgb(theme: Theme, name: str) -> RGBColor:
    return RGBColor.from_string(theme.colours[name][1:])


def set_up(word: WordDocument, document: Document, theme: Theme) -> None:
    _set_up_page(word, document)
    _set_up_language(word, document.lang)
    styles = word.styles
    for name, (size, colour, bold, before, after) in _PARAGRAPH_STYLES.items():
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        if name != "Normal":
            style.base_style = styles["Normal"]
        # The starting file's own fonts, borders and letter spacing would win over the document's defaults.
        for inherited in style.element.xpath("w:rPr | w:pPr/w:pBdr | w:pPr/w:contextualSpacing"):
            inherited.getparent().remove(inherited)
        style.font.size, style.font.bold, style.font.color.rgb = Pt(size), bold, rgb(theme, colour)
        style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)
        style.paragraph_format.line_spacing = 1.0
    styles["Question"].font.italic = document.lang != "ko"
    for name in ("Question", "Picture"):
        styles[name].paragraph_format.keep_with_next = True
    for name in ("Quote", "Equation", "Code"):
        styles[name].paragraph_format.left_indent = Pt(14)
    for name in ("Table Number", "Footer"):
        styles[name].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    finding = styles["Finding"].paragraph_format
    finding.left_indent, finding.first_line_indent = _FINDING_INDENT, -_FINDING_INDENT
    styles.add_style("Name", WD_STYLE_TYPE.CHARACTER).font.color.rgb = rgb(theme, "accent")
    typed = styles.add_style("Typed", WD_STYLE_TYPE.CHARACTER)
    typed.element.get_or_add_rPr().append(shading(theme.tint("quiet", 0.1)))


def shading(colour: str) -> BaseOxmlElement:
    return element("shd", val="clear", color="auto", fill=colour[1:])


def _set_up_page(word: WordDocument, document: Document) -> None:
    section = word.sections[0]
    width, height = PAPER_MM[document.paper]
    section.page_width, section.page_height = Mm(width), Mm(height)
    section.left_margin = section.right_margin = Mm((width - TEXT_WIDTH_MM) / 2)
    section.top_margin = section.bottom_margin = Mm(20)
    section.header_distance = section.footer_distance = Mm(10)
    section.different_first_page_header_footer = True
    section.header.paragraphs[0].text = document.title
    page_number = element("fldSimple", element("r", element("t")), instr="PAGE")
    section.footer.paragraphs[0].add_run().element.addnext(page_number)


def _set_up_language(word: WordDocument, lang: str) -> None:
    (defaults,) = word.styles.element.xpath("w:docDefaults/w:rPrDefault/w:rPr")
    defaults.clear()
    defaults.append(element("rFonts", ascii=_LATIN_FONT, hAnsi=_LATIN_FONT, cs=_LATIN_FONT, eastAsia=_EAST_ASIAN_FONT))
    defaults.append(element("lang", val="en-GB" if lang == "ko" else lang, eastAsia="ko-KR"))
    # Word would put a gap between a number and its Korean counter or particle.
    (paragraphs,) = word.styles.element.xpath("w:docDefaults/w:pPrDefault/w:pPr")
    paragraphs[:0] = [element("autoSpaceDE", val=0), element("autoSpaceDN", val=0)]
    # Left as it is, the starting file opens in Word's compatibility mode.
    for mode in word.settings.element.xpath("w:compat/w:compatSetting[@w:name='compatibilityMode']"):
        mode.set(qn("w:val"), "15")
