from pathlib import Path

import pytest
from PIL import Image
from pypdf import PdfReader

from reportgen.errors import OutputError, ReportgenError
from reportgen.render.outputs import check_outputs
from tests.render.sample import publish, sample

EXAMPLE = Path(__file__).parents[2] / "examples" / "own-look"


@pytest.fixture
def look(tmp_path):
    (tmp_path / "look").mkdir()
    return tmp_path / "look"


def override(look, block, content):
    (look / "report.html").write_text(
        f'{{% extends "builtin/report.html" %}}{{% block {block} %}}{content}{{% endblock %}}'
    )


def test_the_example_adds_a_logo_a_footer_and_colours(tmp_path):
    assert publish(sample(checks=2), tmp_path, ".pdf", ".html", ".md", templates=EXAMPLE) == []
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert 'class="logo" src="data:image/svg+xml;base64,' in html
    assert "h1, h2 { color: #6b2d5c }" in html
    assert "For internal use." in PdfReader(tmp_path / "report.pdf").pages[-1].extract_text()
    colours = Image.open(tmp_path / "report-figures" / "figure-1.png").convert("RGB").getcolors()
    assert any(colour == pytest.approx((0x6B, 0x2D, 0x5C), abs=3) for _, colour in colours)


def test_a_content_block_sees_its_item(tmp_path, look):
    override(look, "table", "<p>Left out: {{ item.label }}</p>")
    publish(sample(checks=1), tmp_path, ".html", templates=look)
    assert "<p>Left out: Table 1</p>" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_an_asset_outside_the_folder_is_refused(tmp_path, look):
    (tmp_path / "outside.png").write_bytes(b"")
    override(look, "logo", "{{ asset('../outside.png') }}")
    with pytest.raises(OutputError, match="not a file inside"):
        publish(sample(checks=1), tmp_path, ".html", templates=look)


def test_a_file_address_is_not_fetched_and_is_reported(tmp_path, look):
    Image.new("RGB", (7, 7)).save(tmp_path / "outside.png")
    override(look, "logo", f'<img src="{(tmp_path / "outside.png").as_uri()}">')
    (warning,) = publish(sample(checks=1), tmp_path, ".pdf", templates=look)
    assert "disallowed protocol" in warning
    assert all(image.image.size != (7, 7) for image in PdfReader(tmp_path / "report.pdf").pages[0].images)


def test_a_mistake_in_a_template_is_located(tmp_path, look):
    (look / "custom.css").write_text("h1 {}\n{% if %}")
    with pytest.raises(OutputError, match=r"custom\.css has a mistake on line 2"):
        publish(sample(checks=1), tmp_path, ".pdf", templates=look)


@pytest.mark.parametrize(
    ("theme", "complaint"),
    [
        ('[colours]\nacent = "#000000"', "Did you mean 'accent'"),
        ('[colours]\naccent = "red"', "must be written like"),
        ("[colors]", r"only \[colours\]"),
        ("[colours", "can't be used"),
    ],
)
def test_a_bad_theme_is_refused_before_any_work(look, theme, complaint):
    (look / "theme.toml").write_text(theme)
    with pytest.raises(ReportgenError, match=complaint):
        check_outputs([], [], look)
