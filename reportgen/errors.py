"""The errors that users see."""

import difflib
from collections.abc import Iterable


class ReportgenError(Exception):
    """The input or the options can't be used. The message is a sentence that says why."""


class OutputError(ReportgenError):
    """The input was fine, but a report could not be produced or written."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence, led by a space, that offers the nearest choice; empty when none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
