"""The report as GitHub-flavoured Markdown, with its figures in a folder beside it."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

from reportgen.render import document as blocks
from reportgen.render.document import Badge, Block, Document, Span, Text
from reportgen.render.printable import one_line
from reportgen.render.theme import Theme
from reportgen.render.writers.alt_text import figure_alt_text

# Underscores inside a word mean nothing, so names like floor_area stay readable in the source.
_MARKUP = re.compile(r"[\\`*\[\]<>|~$&#]|(?<![^\W_])_|_(?![^\W_])")
_LIST_MARKER = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))")


def markdown_files(report: Path, document: Document, pictures: dict[str, bytes], theme: Theme) -> dict[Path, bytes]:
    """Each figure's PNG, and then the report that links to them."""
    folder = report.with_name(f"{report.stem}-figures")
    links = {name: quote(f"{folder.name}/{name}.png") for name in pictures}
    figures = {folder / f"{name}.png": picture for name, picture in pictures.items()}
    return figures | {report: markdown(document, links, theme).encode()}


def markdown(document: Document, links: dict[str, str], theme: Theme) -> str:
    parts = [
        f"# {_escaped(document.title)}",
        _paragraph((Span(document.subtitle),)),
        _paragraph((Span(" · ".join(document.byline)),)),
        *(_block(block, links, theme) for block in document.blocks),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _block(block: Block, links: dict[str, str], theme: Theme) -> str:
    def badge(badge: Badge) -> str:
        return _escaped(theme.badge_text(badge))

    match block:
        case blocks.Heading():
            title = _escaped(f"{block.number} {block.text}".strip())
            status = f" · {badge(block.badge)}" if block.badge else ""
            return f'<a id="{quote(block.anchor)}"></a>\n\n{"#" * (block.level + 1)} {title}{status}'
        case blocks.Paragraph(role="question"):
            return _span(Span(blocks.plain(block.text), "emphasis"))
        case blocks.Paragraph(role="quote" | "equation"):
            return f"> {_paragraph(block.text)}"
        case blocks.Paragraph():
            return _paragraph(block.text)
        case blocks.Bullets():
            return _bullets(map(_paragraph, block.items))
        case blocks.Code():
            fence = _fence(block.text, shortest=3)
            return f"{fence}\n{block.text}\n{fence}"
        case blocks.VerdictCards():
            return "\n\n".join(
                f"> **{_escaped(card.question)} {badge(card.badge)}**\n>\n> {_paragraph(card.reason)}"
                for card in block.cards
            )
        case blocks.KeyFigures():
            values, labels = zip(*block.figures, strict=True)
            return _table(labels, [True] * len(labels), [map(_escaped, values)])
        case blocks.Callout():
            return f"**{badge(block.badge)}** · {_link(block.title, block.anchor)}\n\n{_paragraph(block.body)}"
        case blocks.Scorecard():
            return _bullets(
                " · ".join(filter(None, (badge(line.badge), _link(line.title, line.anchor), _escaped(line.summary))))
                for line in block.lines
            )
        case blocks.Table():
            rows = [
                [_span(Span(cell, "strong" if index in block.highlighted else "plain")) for cell in row]
                for index, row in enumerate(block.rows)
            ]
            for index, row in enumerate(rows):
                row[0] = f"[{row[0]}]({block.link(index)})" if block.link(index) else row[0]
            parts = (_caption(block), _table(block.header, block.numeric, rows), _paragraph(block.note))
            return "\n\n".join(filter(None, parts))
        case blocks.Figure():
            picture = f"![{_escaped(figure_alt_text(block))}]({links[block.name]})"
            return f"{picture}\n\n{_caption(block)} {_text(block.caption)}".rstrip()
        case blocks.PageBreak():
            return "---"


def _caption(block: blocks.Table | blocks.Figure) -> str:
    return _span(Span(f"{block.label} · {block.title}", "strong"))


def _table(header: Sequence[str], numeric: Sequence[bool], rows: Iterable[Iterable[str]]) -> str:
    lines = [map(_escaped, header), ["--:" if right else ":--" for right in numeric], *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _link(title: str, anchor: str) -> str:
    return f"[{_escaped(title)}](#{quote(anchor)})" if anchor else _span(Span(title, "strong"))


def _paragraph(text: Text) -> str:
    return _LIST_MARKER.sub(r"\1\\", _text(text).strip())


def _text(text: Text) -> str:
    return "".join(map(_span, text))


def _span(span: Span) -> str:
    words = one_line(span.text)
    if span.style == "plain" or not words:
        return _escaped(span.text)
    if span.style in ("name", "code"):
        fence, padding = _fence(words, shortest=1), " " * ("`" in words)
        marked = f"{fence}{padding}{words}{padding}{fence}"
    else:
        stars = "**" if span.style == "strong" else "*"
        marked = f"{stars}{_escaped(words)}{stars}"
    return " " * span.text[0].isspace() + marked + " " * span.text[-1].isspace()


def _fence(code: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", code))])


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", re.sub(r"[\n\t]", " ", text))
