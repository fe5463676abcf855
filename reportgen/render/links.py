"""Links from an overview to the reports beside it. They are relative, so the files can move together."""

import os
from collections.abc import Callable
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from urllib.parse import quote

from reportgen.render.document import Document, Table

_HTML_LINK = b'<a class="beside" href="'


def segment_path(overview: Path, slug: str) -> Path:
    """Where a segment's report goes."""
    return overview.with_stem(f"{overview.stem}-{slug}")


def linked(document: Document, path: Path) -> Document:
    """The document as it is written to `path`, with its segments' reports beside it in the same format."""

    def with_links(table: Table) -> Table:
        links = (quote(os.fsencode(segment_path(path, slug).name)) if slug else "" for slug in table.slugs)
        return replace(table, links=tuple(links))

    blocks = (with_links(block) if isinstance(block, Table) and block.slugs else block for block in document.blocks)
    return replace(document, blocks=tuple(blocks))


def copied_out_of(folder: str, content: bytes) -> bytes:
    """An HTML or PDF report for the parent of its `folder`, whose links still lead into that."""
    prefix = f"{quote(folder)}/"
    if content.startswith(b"%PDF"):
        return relinked_pdf(content, lambda link: link if ":" in link else prefix + link)
    return content.replace(_HTML_LINK, _HTML_LINK + prefix.encode())


def relinked_pdf(pdf: bytes, change: Callable[[str], str]) -> bytes:
    """The very same bytes if no link changes."""
    from pypdf import PdfWriter
    from pypdf.generic import NameObject, TextStringObject

    writer = PdfWriter(clone_from=BytesIO(pdf))
    annotations = [each.get_object() for page in writer.pages for each in page.annotations or ()]
    actions = [each["/A"] for each in annotations if "/A" in each and "/URI" in each["/A"]]
    changed = [(action, link) for action in actions if (link := change(action["/URI"])) != action["/URI"]]
    if not changed:
        return pdf
    for action, link in changed:
        action[NameObject("/URI")] = TextStringObject(link)
    file = BytesIO()
    writer.write(file)
    return file.getvalue()
