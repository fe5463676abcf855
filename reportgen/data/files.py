"""The bytes of a file or of standard input, unpacked, and the format that they are in."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from reportgen.data.limits import check_unpacked
from reportgen.errors import Phrase, ReportgenError, suggestion
from reportgen.results import Source

BLOCK_BYTES = 1 << 20
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "euc_kr", "cp1252", "cp949"]

_SIGNATURES = {
    b"PAR1": "parquet",
    b"ARROW1": "feather",
    b"FEA1": "feather",
    b"SQLite format 3\0": "sqlite",
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_dta>": "dta",
    bytes(12) + b"\xc2\xea\x81\x60": "sas7bdat",
    b"HEADER RECORD*******LIB": "xpt",
    b"\xd0\xcf\x11\xe0": "xls",
}
_SUFFIXES = {".dta": "dta", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl"}
_WORKBOOK_MEMBERS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "content.xml": "ods"}
_TABLE_SUFFIXES = {
    ".csv", ".tsv", ".tab", ".xlsx", ".xls", ".ods", ".parquet", ".feather", ".sav", ".sas7bdat", ".xpt", *_SUFFIXES,
}  # fmt: skip
_R_DATA = re.compile(rb"RD[ABX][23]\r?\n|X\n\0\0\0[\2\3]|B\n[\2\3]\0\0\0|A\r?\n[23](\r?\n\d{6}){2}")
_COMPRESSORS: dict[tuple[bytes, ...], Callable[[IO[bytes]], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d1AY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ",): lzma.open,
}


@dataclass(frozen=True)
class Content:
    """Bytes that can be read more than once. A file stays on disk, so that a large one is never held whole."""

    data: Path | bytes
    source: Source
    is_ascii: bool = False

    def open(self) -> IO[bytes]:
        return self.data.open("rb") if isinstance(self.data, Path) else io.BytesIO(self.data)

    def open_for_arrow(self) -> pa.NativeFile:
        return pa.OSFile(str(self.data)) if isinstance(self.data, Path) else pa.BufferReader(self.data)

    def read(self, size: int = -1) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def described(self, **facts: Any) -> "Content":
        return replace(self, source=replace(self.source, **facts))


@contextmanager
def damage_reported(source: Source, *errors: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about a file into a sentence for the user."""
    try:
        yield
    except errors as error:
        detail = str(error).strip().partition("\n")[0].rstrip(".")
        raise ReportgenError("file-damaged", name=source.name, detail=detail) from None


def load(location: str) -> Content:
    """The content at a path, or of standard input for "-"."""
    name = "stdin" if location == "-" else Path(location).name
    content = _fingerprinted(Content(_locate(location), Source(name, "csv", location)))
    with damage_reported(
        content.source, OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError
    ):
        content, inner_name = _unpacked(content)
        if not content.read(1):
            raise ReportgenError("stdin-empty") if location == "-" else ReportgenError("file-empty", name=name)
        return content.described(format=_format(content, inner_name))


def as_utf8(content: Content, encoding: str | None) -> Content:
    """The same text in UTF-8, with no byte-order mark."""
    if content.is_ascii and not encoding:
        return content.described(encoding="utf-8")
    data, name = content.read(), content.source.name
    if not encoding:
        import charset_normalizer

        matches = charset_normalizer.from_bytes(data, threshold=1.0, cp_isolation=ENCODINGS, preemptive_behaviour=False)
        match = min(matches, key=_rank, default=None)
        if match is None:
            raise ReportgenError("encoding-undetected", name=name)
        encoding = match.encoding.replace("euc_kr", "cp949").replace("_", "-")
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise ReportgenError("encoding-unknown", encoding=encoding) from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise ReportgenError("encoding-wrong", line=line, name=name, encoding=encoding) from None
    return replace(content, data=text.encode()).described(encoding=encoding)


def _rank(match: Any) -> tuple[bool, float, int]:
    """Tables are full of symbols, which the library scores as mess: it ranks a UTF-8 "€" below its mojibake.

    Ties go by the order of ENCODINGS. EUC-KR is everyday Korean; CP949 adds rare syllables, one of which is "°C".
    """
    order = min(ENCODINGS.index(name) for name in match.could_be_from_charset)
    return match.encoding != "utf_8", match.chaos, order


def _locate(location: str) -> Path | bytes:
    if location == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise ReportgenError("nothing-piped")
        return sys.stdin.buffer.read()
    path = Path(os.path.expanduser(location))  # noqa: PTH111, Path's raises for ~$draft.xlsx
    try:
        if path.is_dir():
            raise ReportgenError("folder-not-table", path=location)
        with path.open("rb") as stream:
            return path if path.is_file() else stream.read()  # a pipe can be read only once
    except FileNotFoundError:
        neighbours = (other.name for other in path.parent.glob("*"))
        raise ReportgenError("no-such-file", path=location, offer=suggestion(path.name, neighbours)) from None
    except (OSError, ValueError) as error:
        raise ReportgenError("file-unopenable", path=location[:200], detail=getattr(error, "strerror", error)) from None


def _fingerprinted(content: Content) -> Content:
    digest, is_ascii = hashlib.sha256(), True
    with content.open() as stream:
        while block := stream.read(BLOCK_BYTES):
            digest.update(block)
            is_ascii = is_ascii and _is_ascii(block)
    return replace(content, is_ascii=is_ascii).described(sha256=digest.hexdigest())


def _is_ascii(data: bytes) -> bool:
    return data.isascii() and b"\0" not in data


def _unpacked(content: Content) -> tuple[Content, str]:
    """What a compressed file holds, and its name."""
    start, name = content.read(8), content.source.name
    with content.open() as stream:
        for signatures, decompress in _COMPRESSORS.items():
            if start.startswith(signatures):
                return _inflated(content, decompress(stream)), Path(name).stem
        if start.startswith(b"PK\3\4"):
            archive = zipfile.ZipFile(stream)
            if not _WORKBOOK_MEMBERS.keys() & archive.namelist():
                member = _only_table(archive, name)
                check_unpacked(member.file_size)
                return _inflated(content, archive.open(member)), member.filename
    return content, name


def _inflated(content: Content, stream: IO[bytes]) -> Content:
    unpacked = io.BytesIO()
    with stream:
        while block := stream.read(BLOCK_BYTES):
            unpacked.write(block)
            check_unpacked(unpacked.tell())
    data = unpacked.getvalue()
    return replace(content, data=data, is_ascii=_is_ascii(data))


def _only_table(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    files = [m for m in archive.infolist() if not m.is_dir() and not PurePosixPath(m.filename).name.startswith(".")]
    tables = [m for m in files if PurePosixPath(m.filename).suffix.lower() in _TABLE_SUFFIXES] or files
    if len(tables) != 1:
        held = [member.filename for member in tables[:5]] or Phrase("nothing")
        raise ReportgenError("archive-not-one-table", name=name, held=held)
    return tables[0]


def _format(content: Content, name: str) -> str:
    """Files are often misnamed, so their first bytes count for more than their extension."""
    start = content.read(64)
    if start.startswith(b"PK\3\4"):
        with content.open() as stream, zipfile.ZipFile(stream) as archive:
            check_unpacked(sum(member.file_size for member in archive.infolist()))
            return next((kind for member, kind in _WORKBOOK_MEMBERS.items() if member in archive.namelist()), "csv")
    for signature, kind in _SIGNATURES.items():
        if start.startswith(signature) and (len(signature) > 6 or not _is_ascii(start) or kind == "sav"):
            return kind
    if _R_DATA.match(start):
        raise ReportgenError("r-data-file", name=content.source.name)
    text = start.removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if text.startswith((b"<!doctype", b"<html", b"<?xml", b"<table", b"%pdf")):
        raise ReportgenError("markup-not-table", name=name)
    if b"".join(text.split()).startswith((b'{"', b'[{"')):
        return "jsonl"
    return _SUFFIXES.get(PurePosixPath(name).suffix.lower(), "csv")
