"""Sends a job's messages through Apprise. A destination's URL is a secret, so it is known only by its position."""

import os
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from reportgen.data.database_url import MASK, VARIABLE, DatabaseUrl
from reportgen.errors import Phrase, ReportgenError
from reportgen.jobs.state import Message

_MAIL = {"mailto", "mailtos", "azure", "o365", "brevo", "mailgun", "resend", "sendgrid", "ses", "smtp2go", "sparkpost"}
_SECONDS = 60
_SHORTEST_SECRET = 4


def deliver(outbox: list[Message], urls: Sequence[str], folder: Path) -> tuple[list[Message], list[str]]:
    """Send each destination whatever it has not had yet, as one message. Returns what must wait, and why."""
    problems = []
    for position, url in enumerate(urls if outbox else (), start=1):
        try:
            _deliver_to(position, url, outbox, folder)
        except ReportgenError as error:
            problems.append(str(Phrase("not-delivered", position=position, count=len(urls), cause=error)))
    return outbox if problems else [], problems


def _deliver_to(position: int, written: str, outbox: list[Message], folder: Path) -> None:
    try:
        import apprise
    except ImportError:
        raise ReportgenError("needs-apprise") from None
    for name in VARIABLE.findall(written):
        if not os.environ.get(name):
            raise ReportgenError("notify-variable-unset", name=name)
    url = DatabaseUrl.parse(written)
    service = apprise.Apprise.instantiate(url.expanded)
    if service is None:
        raise ReportgenError("notify-url-unusable")

    # If the list is edited while messages wait, one may be sent twice, but none is lost.
    mark = f"{position}-{zlib.crc32(service.url(privacy=True).encode()):08x}"
    due = [message for message in reversed(outbox) if mark not in message.delivered_to]
    if not due:
        return
    is_mail = url.expanded.partition(":")[0].lower() in _MAIL
    result = apprise.Apprise(service).notify(
        title=due[0].title,
        body="\n\n".join([due[0].body, *(f"{message.title}\n{message.body}" for message in due[1:])]),
        body_format=apprise.NotifyFormat.TEXT,
        notify_type=apprise.NotifyType.FAILURE if due[0].is_failure else apprise.NotifyType.WARNING,
        attach=_attachment(due, folder) if is_mail else None,
        timeout=_SECONDS,
    )
    if not result:
        reasons = dict.fromkeys(_without_secrets(entry.message, url) for entry in result.logs())
        raise ReportgenError(
            "service-refused", service=str(service.service_name), detail=" ".join(reasons) or Phrase("no-reason-given")
        )
    for message in due:
        message.delivered_to.append(mark)


def _attachment(messages: list[Message], folder: Path) -> Any:
    """The newest of their PDFs. It is handed over as bytes, since Apprise expands variables in a path."""
    from apprise.attachment.memory import AttachMemory

    for path in (folder / message.attachment for message in messages if message.attachment):
        if path.is_file():
            return AttachMemory(path.read_bytes(), f"{folder.name}-{path.parent.name}.pdf", "application/pdf")
    return None


def _without_secrets(text: str, url: DatabaseUrl) -> str:
    """A token can be any part of a service's URL, even the host."""
    parts = re.split(r"[/:@?&=]", url.expanded.partition("://")[2])
    text = url.scrub(text)
    for part in sorted({*parts, *map(unquote, parts)}, key=len, reverse=True):
        text = text.replace(part, MASK) if len(part) >= _SHORTEST_SECRET else text
    return text
