"""Pages laid out by WeasyPrint around stand-ins for the pictures.

WeasyPrint needs every picture before it starts, and re-encodes each PNG as full colour. That makes a small audit take
half as long again, and doubles the file. So it is given one-pixel JPEGs, which it embeds untouched, and its `finisher`
hook puts each PNG's own compressed data in their place. As this depends on how WeasyPrint stores an image, its version
and pydyf's have an upper bound.
"""

import re
import struct
from collections import defaultdict
from html import unescape
from io import BytesIO
from pathlib import Path

import pydyf
import weasyprint
from PIL import Image
from weasyprint.urls import URLFetcher, URLFetcherResponse

from reportgen.render.document import Document
from reportgen.render.writers.html import PanelPictures, page, with_panels

_TEXT_BETWEEN_TAGS = re.compile(r"(?<=>)[^<>]*(?:[가-힣]|[ −]\.\d)[^<>]*(?=<)")
_WITHIN_A_WORD = re.compile(r"(?<=\S)(?=[가-힣])|(?<=[가-힣])(?=\S)|(?<=[ −]\.)(?=\d)")


class PdfLayout:
    """A document's pages, which lack only their pictures."""

    def __init__(self, document: Document, templates: Path | None) -> None:
        self._resources = _Resources()
        self._stand_ins: dict[bytes, tuple[str, int]] = {}
        html = with_panels(page(document, templates, "pdf", self._resources.add), self._add_stand_in)
        self.text = unescape(html)  # every character on the pages, among markup
        self._pages = weasyprint.HTML(string=_words_whole(html), url_fetcher=self._resources).render()

    def to_pdf(self, pictures: PanelPictures) -> bytes:
        def replace_stand_ins(_pages: weasyprint.Document, pdf: pydyf.PDF) -> None:
            for item in pdf.objects:
                is_jpeg = isinstance(item, pydyf.Stream) and item.extra.get("Filter") == "/DCTDecode"
                if is_jpeg and (panel := self._stand_ins.get(item.stream[0].data)):
                    name, index = panel
                    _fill_with_png(item, pictures[name][index])

        return self._pages.write_pdf(finisher=replace_stand_ins)

    def _add_stand_in(self, name: str, index: int) -> str:
        file = BytesIO()
        Image.new("L", (1, 1)).save(file, "JPEG", comment=f"panel {len(self._stand_ins)}")
        self._stand_ins[file.getvalue()] = name, index
        return self._resources.add(file.getvalue())


class _Resources(URLFetcher):
    """Serves what was added to it and `data:` addresses, and refuses files and the network."""

    def __init__(self) -> None:
        super().__init__(allowed_protocols={"data"})
        self._contents: dict[str, bytes] = {}

    def add(self, content: bytes) -> str:
        url = f"report:{len(self._contents)}"
        self._contents[url] = content
        return url

    def fetch(self, url: str, headers: dict[str, str] | None = None) -> URLFetcherResponse:
        if url in self._contents:
            return URLFetcherResponse(url, self._contents[url])
        return super().fetch(url, headers)


def _words_whole(html: str) -> str:
    """WeasyPrint breaks lines inside Korean words and ".001". Word joiners stop that, and leave no trace in the PDF."""
    head, tag, body = html.partition("<body>")
    return head + _TEXT_BETWEEN_TAGS.sub(lambda text: _WITHIN_A_WORD.sub("\N{WORD JOINER}", text[0]), tag + body)


def _fill_with_png(image: pydyf.Stream, png: bytes) -> None:
    """PDF reads the data of an 8-bit palette PNG as it is (ISO 32000-1, 7.4.4.4)."""
    chunks: dict[bytes, bytes] = defaultdict(bytes)
    position = 8
    while position < len(png):
        length, kind = struct.unpack_from(">I4s", png, position)
        chunks[kind] += png[position + 8 : position + 8 + length]
        position += length + 12
    width, height = struct.unpack_from(">II", chunks[b"IHDR"])
    palette = chunks[b"PLTE"]
    image.stream = [chunks[b"IDAT"]]
    image.extra.update(
        Width=width,
        Height=height,
        ColorSpace=pydyf.Array(["/Indexed", "/DeviceRGB", len(palette) // 3 - 1, f"<{palette.hex()}>"]),
        Filter="/FlateDecode",
        DecodeParms=pydyf.Dictionary({"Predictor": 15, "Columns": width}),
    )
