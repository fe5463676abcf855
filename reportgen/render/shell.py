"""Words of a command that a reader will paste, perhaps on Windows."""

import re
import shlex
from collections.abc import Iterable

_BARE = re.compile(r"[\w./+=:-]+")
_ACTIVE_IN_DOUBLE_QUOTES = re.compile(r'["$`\\!\n“”„]')


def quoted(word: str) -> str:
    """Double quotes where they are safe, since cmd knows no others; else the single quotes of sh and PowerShell."""
    if _BARE.fullmatch(word):
        return word
    return shlex.quote(word) if _ACTIVE_IN_DOUBLE_QUOTES.search(word) else f'"{word}"'


def command_line(words: Iterable[str]) -> str:
    return " ".join(map(quoted, words))
