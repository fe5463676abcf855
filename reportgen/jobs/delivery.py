"""Works off a job's outbox. A destination's URL is a secret, so errors name it only by its position."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.errors import Phrase, ReportgenError
from reportgen.jobs.state import Message

if TYPE_CHECKING:
    from reportgen.jobs.destination import Destination

MOST_WAITING = 20


def deliver(outbox: list[Message], urls: Sequence[str], folder: Path) -> tuple[list[Message], list[str]]:
    """Send each destination whatever it has not had yet. Returns what must wait, and why."""
    problems, marks = [], []
    for position, url in enumerate(urls if outbox else (), start=1):
        try:
            destination = _destination(position, url, folder)
            marks.append(destination.mark)
            _deliver_to(destination, outbox, folder)
        except ReportgenError as error:
            problems.append(str(Phrase("not-delivered", position=position, count=len(urls), cause=error)))
    waiting = [message for message in outbox if sum(mark in message.delivered_to for mark in marks) < len(urls)]
    return _capped(waiting), problems


def _destination(position: int, url: str, folder: Path) -> "Destination":
    try:
        from reportgen.jobs.destination import Destination
    except ImportError:
        raise ReportgenError("needs-apprise") from None
    return Destination(position, url, salt=folder.name)


def _deliver_to(destination: "Destination", outbox: list[Message], folder: Path) -> None:
    """Messages go together where the same of the URL's recipients have had them, and the newest go first."""
    due: dict[frozenset[str], list[Message]] = {}
    for message in reversed(outbox):
        message.delivered_to = [destination.current(mark) for mark in message.delivered_to]
        if destination.mark not in message.delivered_to:
            due.setdefault(frozenset(filter(destination.owns, message.delivered_to)), []).append(message)
    errors = []
    for had, messages in due.items():
        for batch in _batches(destination, messages):
            reached, error = _send(destination, batch, had, folder)
            for message in batch:
                elsewhere = [mark for mark in message.delivered_to if not destination.owns(mark)]
                message.delivered_to = elsewhere + sorted(reached)
            if error:
                errors.append(error)
                if reached == had:  # nobody is listening
                    break
    if errors:
        raise errors[0]


def _batches(destination: "Destination", messages: list[Message]) -> Iterator[list[Message]]:
    """As many at a time as the service has room for."""
    batch: list[Message] = []
    for message in messages:
        if batch and not destination.holds(*_text(destination, [*batch, message])):
            yield batch
            batch = []
        batch.append(message)
    yield batch


def _text(destination: "Destination", batch: list[Message]) -> tuple[str, str]:
    dropped = sum(message.dropped - message.dropped_but_sent.get(destination.mark, 0) for message in batch)
    first = f"{Phrase('messages-dropped', count=dropped)}\n{batch[0].body}" if dropped else batch[0].body
    return batch[0].title, "\n\n".join([first, *(f"{message.title}\n{message.body}" for message in batch[1:])])


def _send(
    destination: "Destination", batch: list[Message], had: frozenset[str], folder: Path
) -> tuple[frozenset[str], ReportgenError | None]:
    title, body = _text(destination, batch)
    if destination.takes_files and (pdf := _newest_pdf(batch, folder)):
        had, error = destination.send(title, body, batch[0].is_failure, had, pdf)
        if not error:
            return had, None
    # Apprise doesn't say whether it was the file that was refused, so the text is always tried alone.
    return destination.send(title, body, batch[0].is_failure, had)


def _newest_pdf(batch: list[Message], folder: Path) -> tuple[str, bytes] | None:
    for path in (folder / message.attachment for message in batch if message.attachment):
        try:
            return f"{folder.name}-{path.parent.name}.pdf", path.read_bytes()
        except OSError:  # pruned, or the job writes no PDF
            continue
    return None


def _capped(waiting: list[Message]) -> list[Message]:
    """The newest few. The oldest of those keeps count of the rest."""
    dropped, kept = waiting[:-MOST_WAITING], waiting[-MOST_WAITING:]
    for message in dropped:
        kept[0].dropped += 1 + message.dropped
        sent = Counter(message.dropped_but_sent) | Counter(dict.fromkeys(message.delivered_to, 1 + message.dropped))
        kept[0].dropped_but_sent = dict(sent + Counter(kept[0].dropped_but_sent))
    return kept
