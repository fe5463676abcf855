"""Printing the HTML through Edge, Chrome or Chromium, for machines without the Pango library that WeasyPrint needs."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from pypdf import PdfReader, PdfWriter
from pypdf.generic import Fit

from reportgen.errors import OutputError, Phrase
from reportgen.render.document import Document, Heading, Table
from reportgen.render.links import relinked_pdf
from reportgen.scratch import Scratch

_COMMANDS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "microsoft-edge",
    "msedge",
)
_WINDOWS_FOLDERS = ("PROGRAMFILES(X86)", "PROGRAMFILES", "LOCALAPPDATA")
_WINDOWS_PROGRAMS = ("Microsoft/Edge/Application/msedge.exe", "Google/Chrome/Application/chrome.exe")
_MAC_APPS = ("Google Chrome", "Microsoft Edge", "Chromium")

_INSTALL_COMMANDS = {"win32": "winget install Microsoft.Edge", "darwin": "brew install --cask google-chrome"}
_LINUX_INSTALL_COMMANDS = {
    "dnf": "sudo dnf install pango",
    "pacman": "sudo pacman -S pango",
    "apk": "sudo apk add pango",
}
_DEBIAN_INSTALL_COMMAND = "sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0"

_OPTIONS = (
    "--headless",
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-pdf-header-footer",
)
_PATIENCE_SECONDS = 120
_SECONDS_AFTER_EXIT = 30  # Edge can hand the work to another process and exit at once
_SECONDS_TO_LEAVE = 1
_SECONDS_BETWEEN_LOOKS = 0.05
_LONGEST_TMPDIR = 60  # Chromium puts a socket there, and a socket's path has at most 107 bytes


def find_browsers() -> list[str]:
    """Each installed browser once, though it may go by several names."""
    candidates = [*_COMMANDS]
    for folder in filter(None, map(os.environ.get, _WINDOWS_FOLDERS)):
        candidates += [str(Path(folder, program)) for program in _WINDOWS_PROGRAMS]
    candidates += [f"/Applications/{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS]
    by_program: dict[Path, str] = {}
    for browser in filter(None, map(shutil.which, candidates)):
        by_program.setdefault(Path(browser).resolve(), browser)
    return list(by_program.values())


def install_command(platform: str) -> str:
    linux = (command for manager, command in _LINUX_INSTALL_COMMANDS.items() if shutil.which(manager))
    return _INSTALL_COMMANDS.get(platform) or next(linux, _DEBIAN_INSTALL_COMMAND)


def print_in_browser(html: str, document: Document) -> bytes:
    """Through the first browser that can print it."""
    failures: list[Phrase] = []
    for browser in find_browsers():
        try:
            return _print_with(browser, html, document)
        except OutputError as error:
            failures.append(error)
        except OSError as error:
            failures.append(Phrase("browser-not-started", browser=browser, detail=error.strerror))
    if not failures:
        raise OutputError("no-pdf-engine", command=install_command(sys.platform))
    raise OutputError("browsers-failed", failures=failures)


def _print_with(browser: str, html: str, document: Document) -> bytes:
    # Chromium refuses to start as root with its sandbox on.
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    with Scratch() as folder:
        source, printed, log = folder / "report.html", folder / "report.pdf", folder / "log"
        source.write_text(html, encoding="utf-8")
        files = [f"--user-data-dir={folder / 'profile'}", f"--print-to-pdf={printed}", source.as_uri()]
        env = os.environ | ({"TMPDIR": str(folder)} if len(bytes(folder)) <= _LONGEST_TMPDIR else {})
        with log.open("wb") as stream:  # not a pipe, which the browser's own children would hold open
            command = [browser, *_OPTIONS, *as_root, *files]
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream, env=env)
        try:
            content, status = _await_pdf(printed, process), process.returncode
        finally:
            _end(process)
        if content is None and status is None:
            raise OutputError("browser-timed-out", browser=browser, seconds=_PATIENCE_SECONDS)
        if content is None:
            last_words = log.read_text(encoding="utf-8", errors="replace").strip().rpartition("\n")[2]
            raise OutputError("browser-failed", browser=browser, status=status, detail=last_words)
    pdf = _with_metadata(content, document)
    if not any(isinstance(block, Table) and block.links for block in document.blocks):
        return pdf
    # The browser has made each relative link start from the temporary folder.
    return relinked_pdf(pdf, lambda link: link.rpartition(f"/{folder.name}/")[2])


def _await_pdf(path: Path, process: subprocess.Popen[bytes]) -> bytes | None:
    """The file says when it is done, and the process doesn't: Chrome on macOS can print and never exit."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        status = process.poll()
        with suppress(OSError):  # not there yet, or on Windows still open for writing
            if (content := path.read_bytes()).rstrip().endswith(b"%%EOF"):
                return content
        if status or time.monotonic() > deadline:
            return None
        if status == 0:
            deadline = min(deadline, time.monotonic() + _SECONDS_AFTER_EXIT)
        time.sleep(_SECONDS_BETWEEN_LOOKS)


def _end(process: subprocess.Popen[bytes]) -> None:
    """Gently at first, so that it takes its own children with it."""
    for insist in (process.terminate, process.kill):
        try:
            process.wait(_SECONDS_TO_LEAVE)
        except subprocess.TimeoutExpired:
            insist()
    process.wait()


def _with_metadata(pdf: bytes, document: Document) -> bytes:
    """Browsers leave out the author, and their own bookmarks repeat the words of a heading that starts a page."""
    reader = PdfReader(BytesIO(pdf))
    writer = PdfWriter(clone_from=reader)
    writer.add_outline_item(title=document.title, page_number=0)
    places, section = reader.named_destinations, None
    for heading in document.blocks:
        if isinstance(heading, Heading) and heading.number and (place := places.get(f"/{heading.anchor}")):
            bookmark = writer.add_outline_item(
                title=f"{heading.number} {heading.text}",
                page_number=reader.get_destination_page_number(place),
                parent=section if heading.level == 2 else None,
                fit=Fit.xyz(top=place.top),
            )
            section = bookmark if heading.level == 1 else section
    writer.add_metadata({"/Author": document.author, "/Creator": "reportgen"})
    file = BytesIO()
    writer.write(file)
    return file.getvalue()
