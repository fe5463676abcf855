import re
import zipfile
from io import BytesIO
from urllib.parse import unquote

import docx
import pytest
from pypdf import PdfReader

import reportgen
from reportgen.render.document import Document, Table
from reportgen.render.links import copied_out_of, linked
from reportgen.render.writers.browser import find_browsers, print_in_browser
from reportgen.render.writers.html import standalone_html
from tests.jobs import nights

NAME = "a:b (1) #2 100% 보고"


def links_in(content, format_):
    if format_ == "pdf":
        notes = [note.get_object() for page in PdfReader(BytesIO(content)).pages for note in page.annotations or ()]
        links = [note["/A"]["/URI"] for note in notes if "/URI" in note.get("/A", {})]
    elif format_ == "docx":
        links = [rel.target_ref for rel in docx.Document(BytesIO(content)).part.rels.values() if rel.is_external]
    else:
        links = re.findall(
            r'<a [^>]*href="([^#"][^"]*)"' if format_ == "html" else r"\| \[.*?\]\((\S+)\)", content.decode()
        )
    assert not re.search("[ :#]", "".join(links))
    return sorted(set(map(unquote, links)))


@pytest.fixture(scope="module")
def stores():
    return nights.sales(1, rows=82).drop(columns="region").assign(store=["../North"] * 40 + ["남"] * 40 + ["tiny"] * 2)


@pytest.fixture(scope="module")
def saved(stores, tmp_path_factory):
    folder, result = tmp_path_factory.mktemp("saved"), reportgen.audit_by(stores, "store", "revenue", workers=1)
    result.save(*(folder / f"report.{format_}" for format_ in ("html", "pdf", "zip", "json")), folder / "other.pdf")
    return folder, result


@pytest.mark.parametrize("format_", ["html", "pdf", "md", "docx"])
def test_the_overview_links_to_each_report_that_was_written(stores, tmp_path, format_):
    stores.to_csv(tmp_path / "stores.csv", index=False)
    output = tmp_path / f"{NAME}.{format_}"
    nights.reportgen(
        "audit", tmp_path / "stores.csv", "--target", "revenue", "--by", "store", "--workers", 1, "-o", output
    )
    links = links_in(output.read_bytes(), format_)
    assert links == [f"{NAME}-North.{format_}", f"{NAME}-남.{format_}"]
    assert all((tmp_path / link).is_file() for link in links)


def test_each_pdf_has_its_own_links_and_a_bundle_has_none(saved):
    folder, _ = saved
    for name in ("report", "other"):
        assert links_in((folder / f"{name}.pdf").read_bytes(), "pdf") == [f"{name}-North.pdf", f"{name}-남.pdf"]
    with zipfile.ZipFile(folder / "report.zip") as bundle:
        assert links_in(bundle.read("report.pdf"), "pdf") == []


def test_an_overview_written_alone_has_no_links(saved, tmp_path):
    folder, result = saved
    result.overview.save(tmp_path / "saved.html")
    nights.reportgen("render", folder / "report.json", "-o", tmp_path / "again.html")
    pages = [(tmp_path / name).read_bytes() for name in ("saved.html", "again.html")]
    assert [links_in(page, "html") for page in (*pages, result.overview.to_bytes("html"))] == [[]] * 3


@pytest.mark.parametrize("format_", ["html", "pdf"])
def test_a_copy_outside_the_folder_still_leads_into_it(saved, format_):
    overview, segment = ((saved[0] / f"{name}.{format_}").read_bytes() for name in ("report", "report-North"))
    assert links_in(copied_out_of("run", overview), format_) == [f"run/report-{n}.{format_}" for n in ("North", "남")]
    assert copied_out_of("run", segment) == segment


@pytest.mark.skipif(not find_browsers(), reason="needs a browser")
def test_a_browsers_pdf_has_relative_links_too(tmp_path):
    table = Table("t", "Table 1", "Segments", ("Segment",), (False,), (("남",),), slugs=("남",))
    document = linked(Document("Overview", blocks=(table,)), tmp_path / f"{NAME}.pdf")
    assert links_in(print_in_browser(standalone_html(document, None, dict), document), "pdf") == [f"{NAME}-남.pdf"]
