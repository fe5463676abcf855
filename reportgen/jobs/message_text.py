"""A message's text as one service can take it: within its limits, and pinging nobody."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from apprise import NotifyFormat, OverflowMode
from apprise.conversion import convert_between

_PING = re.compile(
    r"""(?<![a-z0-9])@(?=\S) | @(?=(?:everyone|here|channel|all|room)\b)  # but not a mail address
    | <(?=[!@\#]|at\b|users/)  # Slack, Discord, Teams, Lark and Google Chat
    | \[(?=CQ:) | \((?=(?:met|rol)\))  # OneBot and KOOK""",
    re.IGNORECASE | re.VERBOSE,
)
_GAP = "\n[...]\n"
_CLOSING_LINES = 2  # the command that accepts a change, and where the reports are
_AROUND_A_TITLE = len("<b></b><br />\r\n")  # the most that Apprise adds when it moves a title into the body


def without_pings(text: str) -> str:
    """It reads the same."""
    return _PING.sub("\\g<0>\N{ZERO WIDTH SPACE}", text)


@dataclass(frozen=True)
class Room:
    """The limits that an Apprise service reports. They apply to the text once it is escaped for that service."""

    service: Any

    def holds(self, title: str, body: str) -> bool:
        service, title = self.service, self._title(title)
        size = self._size(self._escaped(body)) + service.body_reserved
        if service.title_maxlen <= 0:
            size += self._size(self._escaped(title)) + (_AROUND_A_TITLE if self._format != NotifyFormat.TEXT else 2)
        elif service.overflow_amalgamate_title:
            size += self._size(self._escaped(title)) + service.overflow_buffer
        return service.body_maxlen <= 0 or size <= service.body_maxlen

    def fitted(self, title: str, body: str) -> tuple[str, str]:
        """A title loses its end, and a body its middle. A URL with overflow=split has asked for the whole body."""
        if self.service.overflow_mode != OverflowMode.SPLIT and not self.holds(title, body):
            body = _longest(body, _without_middle, lambda cut: self.holds(title, cut))
        # Apprise would drop the lines beyond the limit, of which the title may take one.
        if 0 < self.service.body_max_line_count <= body.count("\n") + 1:
            body = body.replace("\n", " ")
        return self._title(title), body

    def _title(self, title: str) -> str:
        service, most = self.service, self.service.title_maxlen
        if most <= 0 or service.overflow_amalgamate_title:
            half = service.body_maxlen // 2  # of the room that it shares with the body
            most = min((limit for limit in (most, half) if limit > 0), default=self._size(title))
        return title if self._size(title) <= most else _longest(title, _without_end, lambda t: self._size(t) <= most)

    @property
    def _format(self) -> NotifyFormat:
        return self.service.resolve_format(NotifyFormat.TEXT)

    def _escaped(self, text: str) -> str:
        text = convert_between(NotifyFormat.TEXT, self._format, text)
        # Where lines are counted, Apprise also rewrites their ends.
        text = text.replace("\n", "\r\n") if self.service.body_max_line_count else text
        return self.service.dialect_convert(text, self._format)

    def _size(self, text: str) -> int:
        return len(text.encode(errors="replace")) if self.service.maxlen_in_bytes else len(text)


def _longest(text: str, cut: Callable[[str, int], str], fits: Callable[[str], bool]) -> str:
    """By bisection, since escaping makes some characters longer than others."""
    low, high = 0, len(text)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if fits(cut(text, middle)) else (low, middle)
    return cut(text, low)


def _without_end(text: str, kept: int) -> str:
    return f"{text[:kept].rstrip()}..."


def _without_middle(text: str, kept: int) -> str:
    """The closing lines have the first claim on the room. Half a command is worse than none, so lines stay whole."""
    line_starts = [match.end() for match in re.finditer("\n", text)]
    endings = [len(text) - start for start in reversed(line_starts)]
    whole = [size for n, size in enumerate(endings) if size <= (kept if n < _CLOSING_LINES else kept // 2)]
    ending = max(whole, default=kept // 2)
    return f"{text[: kept - ending].rstrip()}{_GAP}{text[len(text) - ending :]}".strip()
