import docx
import pytest

from reportgen.render.document import Table
from tests.render.sample import HOSTILE_NAMES, publish, sample

DOCUMENT = sample("ko", names=HOSTILE_NAMES, checks=2, paper="letter")


@pytest.fixture(scope="module")
def word(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docx")
    publish(DOCUMENT, folder, ".docx")
    return docx.Document(folder / "report.docx")


def styled(word, style):
    return [paragraph for paragraph in word.paragraphs if paragraph.style.name == style]


def test_headings_are_real_and_links_lead_to_them(word):
    assert [paragraph.text for paragraph in styled(word, "Heading 1")] == ["1  등분산성 검정"]
    assert styled(word, "Heading 1")[0].paragraph_format.page_break_before
    links = set(word.element.xpath("//w:hyperlink/@w:anchor"))
    assert links == {"check_0", "check_1"}
    assert links <= set(word.element.xpath("//w:bookmarkStart/@w:name"))


def test_tables_hold_the_text_and_repeat_their_headers(word):
    table = next(block for block in DOCUMENT.blocks if isinstance(block, Table))
    rows = [tuple(cell.text for cell in row.cells) for row in word.tables[2].rows]
    assert rows[:3] == [table.header, *table.rows[:2]]
    assert len(word.element.xpath("//w:tr[1]/w:trPr/w:tblHeader")) == 2


def test_figures_have_alt_text_and_captions_are_numbered_by_word(word):
    assert len(word.element.xpath("//wp:docPr[@descr != '']")) == len(word.inline_shapes) == 2
    assert word.inline_shapes[0].width.pt == pytest.approx(324, abs=1)
    assert word.element.xpath("//w:fldSimple/@w:instr") == [r"SEQ Figure \* ARABIC", r"SEQ Table \* ARABIC"] * 2


def test_paper_fonts_and_properties(word):
    assert word.sections[0].page_width.inches == pytest.approx(8.5, abs=0.01)
    assert word.styles.element.xpath("w:docDefaults//w:rFonts/@w:eastAsia") == ["Malgun Gothic"]
    properties = word.core_properties
    assert (properties.title, properties.author, properties.language) == (DOCUMENT.title, DOCUMENT.author, "ko")
