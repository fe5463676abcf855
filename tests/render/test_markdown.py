from dataclasses import replace
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from reportgen.render.document import Paragraph, Span, Table
from reportgen.render.renderer import Renderer
from reportgen.render.theme import load_theme
from reportgen.render.writers.markdown import markdown
from tests.render.sample import sample

MARKUP = [
    "<b>x</b>",
    "*a* _b_ __c__",
    "[a](b)",
    "a | b",
    "`a",
    "# a",
    "1. a",
    "- a",
    "---",
    "&amp;",
    "~~a~~",
    "a\\",
    "a_b",
]


def inline_tokens(text):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(text)
    return [token.children for token in tokens if token.type == "inline"]


@pytest.mark.parametrize("name", MARKUP)
def test_markup_in_names_stays_text(name):
    blocks = (
        Paragraph((Span(name),)),
        Paragraph((Span(name, "name"),)),
        Table("t", "T", "t", (name,), (False,), ((name,),)),
    )
    document = replace(sample(checks=1), title=name, subtitle="", byline=(), blocks=blocks)
    title, paragraph, code, _, header, cell = inline_tokens(markdown(document, {}, load_theme()))
    for tokens in (title, paragraph, header, cell):
        assert [(token.type, token.content) for token in tokens] == [("text", name)]
    assert [(token.type, token.content) for token in code] == [("code_inline", name)]


def test_figures_are_written_beside_the_report_and_linked(tmp_path):
    path = tmp_path / "my report (1).md"
    with Renderer([path]) as renderer:
        renderer.render(sample(checks=2), "", "", None).write()
    tokens = [token for line in inline_tokens(path.read_text(encoding="utf-8")) for token in line]
    images = [tmp_path / unquote(token.attrs["src"]) for token in tokens if token.type == "image"]
    assert [image.read_bytes()[:4] for image in images] == [b"\x89PNG"] * 2
