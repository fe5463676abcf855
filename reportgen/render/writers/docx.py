"""The report as a Word file, with real headings, captions and editable tables."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from io import BytesIO
from itertools import count

import docx as python_docx
from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Pt
from docx.table import Table as WordTable
from docx.table import _Cell as Cell
from docx.text.paragraph import Paragraph as WordParagraph
from docx.text.run import Run

from reportgen.render import document as blocks
from reportgen.render.document import Badge, Block, Document, Text
from reportgen.render.geometry import GAP_AFTER_NUMBERS, TEXT_WIDTH, column_shares, text_after_numbers
from reportgen.render.theme import Theme
from reportgen.render.writers.alt_text import figure_alt_text
from reportgen.render.writers.docx_styles import element, rgb, set_up, shading

_SPAN_STYLES = {"plain": None, "strong": "Strong", "emphasis": "Emphasis", "name": "Name", "code": "Typed"}
_LONGEST_PROPERTY = 255
# Columns are sized for larger text than they hold, in case the reader's machine substitutes a wider font.
_ROOMY_TEXT_SIZE = 10.5


def docx(document: Document, pictures: dict[str, bytes], theme: Theme) -> bytes:
    writer = _Writer(document, pictures, theme)
    for block in document.blocks:
        writer.add(block)
    file = BytesIO()
    writer.word.save(file)
    return file.getvalue()


class _Writer:
    def __init__(self, document: Document, pictures: dict[str, bytes], theme: Theme) -> None:
        self.word = python_docx.Document()
        self._pictures, self._theme = pictures, theme
        self._bookmark_ids = count()
        self._starts_page = False
        set_up(self.word, document, theme)
        # python-docx searches every style each time that one is set by name.
        self._style_id = cache(lambda name: self.word.styles[name].style_id)

        properties = self.word.core_properties
        properties.title = document.title[:_LONGEST_PROPERTY]
        properties.author = properties.last_modified_by = document.author[:_LONGEST_PROPERTY]
        properties.language, properties.comments = document.lang, ""
        properties.created = properties.modified = datetime.fromisoformat(document.created)
        self._paragraph("Title").add_run(document.title)
        self._paragraph("Subtitle").add_run(document.subtitle)
        self._paragraph("Byline").add_run(" · ".join(document.byline))

    def add(self, block: Block) -> None:
        match block:
            case blocks.Heading():
                self._heading(block)
            case blocks.Paragraph():
                self._text(self._paragraph("Normal" if block.role == "body" else block.role.title()), block.text)
            case blocks.Bullets():
                for item in block.items:
                    self._text(self._paragraph("List Bullet"), item)
            case blocks.Code():
                self._paragraph("Code").add_run(block.text)
            case blocks.VerdictCards():
                self._verdicts(block)
            case blocks.KeyFigures():
                for cell, (value, label) in zip(self._cards(len(block.figures)), block.figures, strict=True):
                    self._styled(cell.paragraphs[0], "Card Figure").add_run(value)
                    self._styled(cell.add_paragraph(), "Card").add_run(label)
            case blocks.Callout():
                paragraph = self._status_line(block.badge, block.title, block.anchor)
                paragraph.add_run().add_break()
                self._text(paragraph, block.body)
            case blocks.Scorecard():
                for line in block.lines:
                    paragraph = self._status_line(line.badge, line.title, line.anchor)
                    paragraph.add_run(f"  {line.summary}").font.color.rgb = rgb(self._theme, "quiet")
                    paragraph.paragraph_format.space_after = Pt(1)
            case blocks.Table():
                self._table(block)
            case blocks.Figure():
                run = self._paragraph("Picture").add_run()
                run.add_picture(BytesIO(self._pictures[block.name]))
                run.element.xpath(".//wp:docPr")[0].set("descr", figure_alt_text(block))
                self._caption(block.label, block.title).paragraph_format.space_before = Pt(0)
                self._text(self._paragraph("Note"), block.caption).paragraph_format.space_before = Pt(0)
            case blocks.PageBreak():
                # A paragraph holding a break would make a blank page whenever the page before is full.
                self._starts_page = True

    def _paragraph(self, style: str) -> WordParagraph:
        paragraph = self._styled(self.word.add_paragraph(), style)
        if self._starts_page:
            paragraph.paragraph_format.page_break_before = True
            self._starts_page = False
        return paragraph

    def _styled(self, paragraph: WordParagraph, style: str) -> WordParagraph:
        paragraph.paragraph_format.element.style = self._style_id(style)
        return paragraph

    def _text(self, paragraph: WordParagraph, text: Text) -> WordParagraph:
        for span in text:
            style = _SPAN_STYLES[span.style]
            paragraph.add_run(span.text).element.style = style and self._style_id(style)
        return paragraph

    def _badge(self, paragraph: WordParagraph, badge: Badge) -> Run:
        run = paragraph.add_run(self._theme.badge_text(badge))
        run.bold, run.font.color.rgb = True, rgb(self._theme, badge.status)
        return run

    def _heading(self, heading: blocks.Heading) -> None:
        paragraph = self._paragraph(f"Heading {heading.level}")
        title = paragraph.add_run(f"{heading.number}  {heading.text}".strip()).element
        mark = next(self._bookmark_ids)
        title.addprevious(element("bookmarkStart", id=mark, name=_bookmark(heading.anchor)))
        title.addnext(element("bookmarkEnd", id=mark))
        if heading.badge:
            paragraph.add_run("   ")
            self._badge(paragraph, heading.badge).font.size = Pt(9)

    def _status_line(self, badge: Badge, title: str, anchor: str) -> WordParagraph:
        paragraph = self._paragraph("Finding")
        self._badge(paragraph, badge)
        paragraph.add_run("\t")
        run = paragraph.add_run(title)
        run.bold = True
        if anchor:
            _wrap(run, element("hyperlink", anchor=_bookmark(anchor)))
        return paragraph

    def _caption(self, label: str, title: str) -> WordParagraph:
        """The number is a field, so that Word can list tables and figures, and renumber them when they are pasted."""
        paragraph = self._paragraph("Caption")
        paragraph.paragraph_format.keep_with_next = True
        word, _, number = label.rpartition(" ")
        runs = [paragraph.add_run(text) for text in (f"{word} ", number)]
        for run in runs:
            run.font.color.rgb = rgb(self._theme, "accent")
        _wrap(runs[1], element("fldSimple", instr=f"SEQ {_bookmark(word)} \\* ARABIC"))
        paragraph.add_run(f"  {title}")
        return paragraph

    def _grid(self, rows: int, shares: Sequence[float]) -> WordTable:
        table = self.word.add_table(0, len(shares))
        table.autofit = False
        for column, share in zip(table.columns, shares, strict=True):
            column.width = Pt(TEXT_WIDTH * share)
        for _ in range(rows):
            table.add_row()
        return table

    def _cards(self, number: int) -> Sequence[Cell]:
        cells = self._grid(1, [1 / number] * number).rows[0].cells
        # Word would join this table to one that came straight after it.
        gap = self._paragraph("Card").paragraph_format
        gap.line_spacing, gap.space_after = Pt(2), Pt(0)
        return cells

    def _verdicts(self, verdicts: blocks.VerdictCards) -> None:
        for cell, card in zip(self._cards(len(verdicts.cards)), verdicts.cards, strict=True):
            question = self._styled(cell.paragraphs[0], "Card")
            question.add_run(card.question).bold = True
            _cell_properties(cell).append(shading(self._theme.tint(card.badge.status, 0.07)))
            self._badge(self._styled(cell.add_paragraph(), "Card Figure"), card.badge)
            self._text(self._styled(cell.add_paragraph(), "Card"), card.reason)

    def _table(self, table: blocks.Table) -> None:
        self._caption(table.label, table.title)
        grid = self._grid(len(table.rows) + 1, column_shares(table, _ROOMY_TEXT_SIZE))
        self._rule(grid)
        last, apart = len(table.rows) - 1, text_after_numbers(table)
        for index, (row, texts) in enumerate(zip(grid.rows, (table.header, *table.rows), strict=True), start=-1):
            is_header, highlighted = index == -1, index in table.highlighted
            cells = row.cells
            row_properties = _cell_properties(cells[0]).getparent().getparent().get_or_add_trPr()
            row_properties.extend([element("cantSplit"), element("tblHeader")] if is_header else [element("cantSplit")])
            for column, (cell, text) in enumerate(zip(cells, texts, strict=True)):
                paragraph = self._styled(cell.paragraphs[0], "Table Number" if table.numeric[column] else "Table Text")
                if column in apart:
                    paragraph.paragraph_format.left_indent = Pt(GAP_AFTER_NUMBERS)
                run = paragraph.add_run(text)
                if is_header or highlighted:
                    run.bold = True
                if column == 0 and table.link(index):
                    self._link(run, table.link(index))
                if index < 2 or index >= last - 2:
                    paragraph.paragraph_format.keep_with_next = True
                if is_header:
                    _cell_properties(cell).append(element("tcBorders", self._border("bottom", 4)))
                    cell.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM
                elif highlighted:
                    _cell_properties(cell).append(shading(self._theme.tint("accent", 0.12)))
        note = self._text(self._paragraph("Note"), table.note)
        if not table.note:
            note.paragraph_format.line_spacing = Pt(1)

    def _link(self, run: Run, address: str) -> None:
        run.underline, run.font.color.rgb = True, rgb(self._theme, "accent")
        link = element("hyperlink")
        link.set(qn("r:id"), self.word.part.relate_to(address, RELATIONSHIP_TYPE.HYPERLINK, is_external=True))
        _wrap(run, link)

    def _rule(self, grid: WordTable) -> None:
        """Rules above and below, hairlines between rows, and narrow padding."""
        (layout,) = _cell_properties(grid.cell(0, 0)).xpath("ancestor::w:tbl/w:tblPr/w:tblLayout")
        hairline = element("insideH", val="single", sz=2, color=self._theme.tint("quiet", 0.25)[1:])
        layout.addprevious(element("tblBorders", self._border("top", 6), self._border("bottom", 6), hairline))
        padding = [element(side, w=Pt(3).twips, type="dxa") for side in ("left", "right")]
        layout.addnext(element("tblCellMar", *padding))

    def _border(self, side: str, eighths_of_a_point: int) -> BaseOxmlElement:
        return element(side, val="single", sz=eighths_of_a_point, color=self._theme.colours["ink"][1:])


def _cell_properties(cell: Cell) -> BaseOxmlElement:
    return cell.paragraphs[0].paragraph_format.element.getparent().get_or_add_tcPr()


def _wrap(run: Run, wrapper: BaseOxmlElement) -> None:
    run.element.addprevious(wrapper)
    wrapper.append(run.element)


def _bookmark(anchor: str) -> str:
    return re.sub(r"\W", "_", anchor)[:40]
