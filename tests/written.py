"""All the text in some outputs, to search for what must not be there."""

import re
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from pypdf import PdfReader

EVERY_FORMAT = [f"out/r.{extension}" for extension in ("json", "html", "md", "docx", "pdf", "zip")]


def text_in(name, content):
    if name.endswith((".zip", ".docx")):
        with ZipFile(BytesIO(content)) as archive:
            return "\n".join(text_in(member, archive.read(member)) for member in archive.namelist())
    if name.endswith(".pdf"):
        reader = PdfReader(BytesIO(content))
        return "\n".join([str(reader.metadata), *(page.extract_text() for page in reader.pages)])
    return "" if name.endswith((".png", ".jpeg", ".svg")) else content.decode(errors="replace")


def _holds(text, secret):
    """A number's digits inside a longer one are chance."""
    return re.search(rf"(?<!\d){re.escape(secret)}(?!\d)" if secret[0].isdigit() else re.escape(secret), text)


def found_in(folder, secrets):
    """For each file that holds any of the secrets, in its name or its text, those that it holds."""
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    assert files
    texts = {str(path): path.name + text_in(path.name, path.read_bytes()) for path in files}
    return {name: held for name, text in texts.items() if (held := [each for each in secrets if _holds(text, each)])}
