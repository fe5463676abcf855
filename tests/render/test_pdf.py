import logging
import re
import sys
import zlib
from dataclasses import replace
from io import BytesIO

import pytest
from PIL import Image
from pypdf import PdfReader

from reportgen.errors import OutputError
from reportgen.render.document import Figure, Heading, Paragraph, Span, Table
from reportgen.render.figures.pictures import FigureRenderer
from reportgen.render.geometry import TEXT_WIDTH
from reportgen.render.theme import load_theme
from reportgen.render.writers import browser
from reportgen.render.writers.weasy import PdfLayout
from tests.render.sample import HOSTILE_NAMES, publish, run_python, sample


def written_pdf(document, folder):
    assert publish(document, folder, ".pdf") == []
    return PdfReader(folder / "report.pdf")


def first_panels(document):
    figure = next(block for block in document.blocks if isinstance(block, Figure))
    return FigureRenderer().panels(figure.chart, load_theme())


def pixels(image):
    return image.size, zlib.crc32(image.convert("RGB").tobytes())


def bookmark_titles(outline):
    return [title for item in outline for title in (bookmark_titles(item) if isinstance(item, list) else [item.title])]


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    folder = tmp_path_factory.mktemp("full")
    return written_pdf(sample(), folder), folder / "report.pdf"


@pytest.fixture
def without_pango(monkeypatch):
    monkeypatch.setitem(sys.modules, "reportgen.render.writers.weasy", None)


def test_a_full_report_is_short_small_and_described(full):
    pdf, path = full
    assert 8 <= len(pdf.pages) <= 14
    assert path.stat().st_size < 1_500_000
    assert (pdf.metadata.title, pdf.metadata.author) == (sample().title, sample().author)
    assert pdf.root_object["/Lang"] == "en"
    assert float(pdf.pages[0].mediabox.width) == pytest.approx(595.3, abs=0.1)


def test_every_heading_is_bookmarked_and_page_one_links_to_checks(full):
    pdf, _ = full
    headings = [f"{block.number} {block.text}".strip() for block in sample().blocks if isinstance(block, Heading)]
    assert bookmark_titles(pdf.outline) == [sample().title, *headings]
    targets = {link.get_object()["/Dest"] for link in pdf.pages[0]["/Annots"]}
    assert targets == {f"check-{index}" for index in range(10)}
    assert targets <= set(pdf.named_destinations)


def test_later_pages_carry_the_title_and_their_number(full):
    pdf, _ = full
    for number, page in enumerate(pdf.pages[1:], start=2):
        assert sample().title in page.extract_text()
        assert f"{number} / {len(pdf.pages)}" in page.extract_text()


def test_every_stand_in_is_replaced_by_its_panel_pixel_for_pixel(full):
    """If this fails after an upgrade, WeasyPrint or pydyf stores images in a new way: see writers/weasy.py."""
    figures = [block for block in sample().blocks if isinstance(block, Figure)]
    panels = [png for figure in figures for png in FigureRenderer().panels(figure.chart, load_theme())]
    embedded = {image.name: image.image for page in full[0].pages for image in page.images}
    assert sorted(map(pixels, embedded.values())) == sorted(pixels(Image.open(BytesIO(png))) for png in panels)


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_page_one_fits_letter_paper_and_weasyprint_logs_nothing(lang, caplog):
    document = sample(lang, checks=1, paper="letter")
    with caplog.at_level(logging.WARNING):
        pdf = PdfReader(BytesIO(PdfLayout(document, None).to_pdf({"figure-0": first_panels(document)})))
    assert caplog.records == []
    assert float(pdf.pages[0].mediabox.width) == pytest.approx(612, abs=0.1)
    assert pdf.get_destination_page_number(pdf.named_destinations["section-1"]) == 1


def test_a_long_table_repeats_its_header_and_stays_on_the_page(tmp_path):
    rows = tuple(("W" * 150, *["−123,456.78"] * 8) for _ in range(12))
    table = Table("long", "Table 1", "Long", ("Heading", *"abcdefgh"), (False, *[True] * 8), rows)
    pdf = written_pdf(replace(sample(checks=1), blocks=(table,)), tmp_path)
    assert len(pdf.pages) > 1
    assert all("Heading" in page.extract_text() for page in pdf.pages)
    assert sum(page.extract_text().count("−123,456.78") for page in pdf.pages) == 96
    starts = []
    pdf.pages[1].extract_text(
        visitor_text=lambda text, page, line, *_: text.strip() and starts.append(line[4] * page[0])
    )
    assert max(starts) < (float(pdf.pages[1].mediabox.width) + TEXT_WIDTH) / 2


def test_korean_lines_break_between_words(tmp_path):
    words = ["다중공선성(VIF)은", "0.74입니다", "분산팽창지수가"]
    document = replace(sample("ko", checks=1), blocks=(Paragraph((Span(" ".join(words * 40)),)),))
    text = written_pdf(document, tmp_path).pages[0].extract_text(extraction_mode="layout")
    lines = [re.sub(r"\s", "", line) for line in text.splitlines() if re.search("[가-힣]", line)]
    assert len(lines) > 5
    assert all(re.fullmatch(f"({'|'.join(map(re.escape, words))})+", line) for line in lines)


def test_hostile_names_stay_text(tmp_path):
    title = '"; } @page { size: 1in } </style> \\'
    pdf = written_pdf(sample(names=HOSTILE_NAMES, checks=1, title=title), tmp_path)
    assert pdf.metadata.title == title
    assert title in pdf.pages[1].extract_text()
    assert HOSTILE_NAMES[0] in pdf.pages[0].extract_text()


def test_hangul_needs_no_fonts_on_the_machine_and_other_gaps_are_reported(tmp_path):
    (tmp_path / "fonts.conf").write_text(f"<fontconfig><cachedir>{tmp_path}</cachedir></fontconfig>")
    run = run_python(
        """
        import sys
        from pathlib import Path
        from tests.render.sample import NAMES, publish, sample
        folder = Path(sys.argv[1])
        print(ascii(publish(sample("en", names=["\\U00016fe4", *NAMES], checks=1), folder, ".pdf")))
        print(publish(sample("ko", names=["\\ubb34\\uac8c \\u2212 \\u03b2\\u207b", *NAMES], checks=1), folder, ".pdf"))
        """,
        tmp_path,
        FONTCONFIG_FILE=str(tmp_path / "fonts.conf"),
    )
    rare, korean = run.stdout.splitlines()
    assert "(U+16FE4)" in rare
    assert (korean, run.stderr) == ("[]", "")
    assert "무게" in PdfReader(tmp_path / "report.pdf").pages[0].extract_text()


def test_a_character_in_no_font_is_reported_though_no_figure_has_it(tmp_path):
    document = sample(checks=1, title="무게 β \U00016fe4")
    (warning,) = publish(document, tmp_path, ".pdf")
    assert "has \U00016fe4 (U+16FE4), so" in warning
    assert ["U+16FE4" in warning for warning in publish(document, tmp_path, ".pdf", templates=tmp_path)] == [True]


@pytest.mark.skipif(not browser.find_browsers(), reason="needs Edge, Chrome or Chromium")
def test_a_browser_prints_the_pdf_when_weasyprint_cannot_load(tmp_path, without_pango, caplog):
    document = sample("ko", checks=2)
    pdf = written_pdf(document, tmp_path)
    assert "Skia" in pdf.metadata.producer
    assert (pdf.metadata.title, pdf.metadata.author, pdf.root_object["/Lang"]) == (
        document.title,
        document.author,
        "ko",
    )
    assert bookmark_titles(pdf.outline) == [document.title, "1 등분산성 검정", "1.1 등분산성 검정", "1.2 등분산성 검정"]
    assert caplog.records == []
    assert "Table 1" in pdf.pages[1].extract_text()
    assert f"2 / {len(pdf.pages)}" in pdf.pages[1].extract_text()


@pytest.mark.parametrize(("platform", "command"), [("linux", "apt install"), ("darwin", "brew"), ("win32", "winget")])
def test_with_no_engine_the_error_gives_the_install_command(tmp_path, monkeypatch, without_pango, platform, command):
    monkeypatch.setattr(browser.shutil, "which", lambda name: None)
    assert command in browser.install_command(platform)
    with pytest.raises(OutputError, match=browser.install_command(sys.platform)):
        publish(replace(sample(checks=1), blocks=()), tmp_path, ".pdf", ".html")
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
