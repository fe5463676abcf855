"""The errors that users see: a code with parameters, worded by locales/LANG/errors/*.toml.

A sentence there has `str.format` fields, such as {name!r} or {rows:,}. A parameter may also be

- a Phrase or another error, which is worded in the same language;
- a list, whose items are joined by commas, or by the separator that the field gives, as in {names!r:; };
- None, for a closing remark that doesn't apply.
"""

import copy
import difflib
import re
import string
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

LANGUAGES = ("en", "ko")
_CELLS = ("value", "labels", "example", "event", "other")  # the parameters that quote the data
_LISTS_OF_COLUMNS = ("the-columns-are", "the-first-columns-are")  # which are cells, if a file has lost its header

_language: ContextVar[str | None] = ContextVar("language", default=None)


class Phrase:
    """Words not yet in any language: a part of an error, or a warning."""

    def __init__(self, code: str, /, **params: Any) -> None:
        self.code = code
        self.params = {name: _portable(value) for name, value in params.items()}
        self.lang = _language.get()

    def worded(self, lang: str) -> str:
        return "".join(
            text + ("" if name is None else _spelt(self.params[name], conversion, spec or "", lang))
            for text, name, spec, conversion in string.Formatter().parse(sentences(lang)[self.code])
        ).rstrip(" ")

    def without_cells(self) -> "Phrase":
        """For words that leave the machine. A library's own explanation may quote a cell too."""

        def cleared(name: str, value: Any) -> Any:
            if isinstance(value, Phrase) and value.code in _LISTS_OF_COLUMNS:
                return None
            if name in _CELLS:
                return "…"
            if isinstance(value, list):
                return [cleared(name, item) for item in value]
            if isinstance(value, Phrase):
                return value.without_cells()
            return without_quotations(value) if name == "detail" and isinstance(value, str) else value

        bare = copy.copy(self)
        bare.params = {name: cleared(name, value) for name, value in self.params.items()}
        return bare

    def __str__(self) -> str:
        return self.worded(self.lang or _language.get() or "en")

    def __repr__(self) -> str:
        arguments = [repr(self.code), *(f"{name}={value!r}" for name, value in self.params.items())]
        return f"{type(self).__name__}({', '.join(arguments)})"


class ReportgenError(Phrase, Exception):
    """The input or the options can't be used. `str` says why, in the language of the call that raised it."""


class OutputError(ReportgenError):
    """The input was fine, but a report could not be produced or written."""


@contextmanager
def in_language(lang: object) -> Iterator[None]:
    """Errors from inside speak `lang`. It may be an unchecked option: anything but a language changes nothing."""
    chosen = lang if isinstance(lang, str) and lang in LANGUAGES else _language.get()
    token = _language.set(chosen)
    try:
        yield
    except ReportgenError as error:
        error.lang = error.lang or chosen  # another thread or process didn't know it
        raise
    finally:
        _language.reset(token)


def suggestion(word: str, choices: Iterable[str]) -> Phrase | None:
    """A sentence that offers the nearest choice, if any is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return Phrase("did-you-mean", nearest=by_folded[nearest[0]]) if nearest else None


def without_quotations(text: str) -> str:
    return re.sub(r"""(?<!\w)(["'`]).*?\1(?!\w)""", "…", text)


def first_few(names: Sequence[str], most: int) -> Phrase:
    """Names in quotes, with a sign that there are more where some are left off."""
    return Phrase("names-and-more", names=names[:most]) if len(names) > most else Phrase("names", names=names)


@cache
def sentences(lang: str) -> dict[str, str]:
    """Every code's wording in one language."""
    import tomllib
    from importlib import resources

    files = (resources.files("reportgen") / "locales" / lang / "errors").iterdir()
    tables = (tomllib.loads(file.read_text(encoding="utf-8")) for file in files if file.name.endswith(".toml"))
    return {code: sentence for table in tables for code, sentence in table.items()}


def _portable(value: Any) -> Any:
    """A value that will pickle, as a library's exception or a dictionary's keys may not."""
    if isinstance(value, BaseException) and not isinstance(value, Phrase):
        return str(value)
    if isinstance(value, Collection) and not isinstance(value, str | bytes):
        return [_portable(item) for item in value]
    return value


def _spelt(value: Any, conversion: str | None, spec: str, lang: str) -> str:
    if isinstance(value, Phrase):
        return value.worded(lang)
    if isinstance(value, list):
        return (spec or ", ").join(_spelt(item, conversion, "", lang) for item in value)
    if conversion == "r":
        return repr(value)
    return "" if value is None else format(value, spec)
