"""The catalogue of one language: whole sentences by key, as Jinja strings.

In a sentence, `backticks` mark something to type and <i>tags</i> a statistical symbol. Styles travel through Jinja as
Unicode noncharacters, which are removed from every value, so a user's text can never become markup.
"""

import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import resources
from typing import Any

import jinja2

from reportgen.render import numbers
from reportgen.render.document import Span, Text, plain
from reportgen.render.printable import abridged

_MARKS = {"name": "\ufdd0", "code": "\ufdd1", "emphasis": "\ufdd2"}
_END = "\ufdd3"
_STYLES: dict[str, Any] = {mark: style for style, mark in _MARKS.items()}
_ANY_MARK = re.compile("[\ufdd0-\ufdd3]")
_STYLED_RUN = re.compile("([\ufdd0-\ufdd2])([^\ufdd0-\ufdd3]*)\ufdd3")
# Clauses that drop out leave spaces behind; those inside a styled run belong to the user.
_SPARE_SPACES = re.compile("([\ufdd0-\ufdd2][^\ufdd3]*\ufdd3)|(?<= ) +")
_MOST_LISTED = 5


class Marked(str):
    """Text that may carry style marks, because this module made it."""


def _clean(value: Any) -> str:
    return value if isinstance(value, Marked) else _ANY_MARK.sub("", str(value))


def _styled(style: str, value: Any) -> Marked:
    return Marked(f"{_MARKS[style]}{_ANY_MARK.sub('', str(value))}{_END}")


def _as_name(value: Any) -> Marked:
    return _styled("name", abridged(str(value)))


def as_code(text: str) -> Marked:
    """Something to type."""
    return _styled("code", text)


def _is_known(value: Any) -> bool:
    """Neither None nor NaN. A misspelt name still raises, as a comparison with it does."""
    return value is not None and bool(value == value)


def _flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in table.items():
        flat |= _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


class Catalogue:
    def __init__(self, lang: str) -> None:
        self.sentences: dict[str, str] = {}
        for file in sorted((resources.files("reportgen") / "locales" / lang).iterdir(), key=lambda file: file.name):
            if file.is_file():  # errors.py reads the folder of errors
                self.sentences |= _flattened(tomllib.loads(file.read_text(encoding="utf-8")))
        # The result is text for any writer to escape, not HTML.
        self.environment = jinja2.Environment(undefined=jinja2.StrictUndefined, finalize=_clean, optimized=False)
        formats = (
            numbers.num, numbers.short, numbers.fixed, numbers.count, numbers.pct, numbers.ratio, numbers.score,
            numbers.signed, numbers.academic, numbers.percent, numbers.correlation, numbers.counted,
        )  # fmt: skip
        filters: dict[str, Any] = {
            "name": _as_name,
            "code": as_code,
            "names": self.names,
            "rows": self.listed,
            "listed": self.listed,
            "p": numbers.p_phrase,
            "sentence_case": lambda words: Marked(_clean(words)[:1].upper() + _clean(words)[1:]),
        }
        self.environment.filters |= filters | {style.__name__: style for style in formats}
        self.environment.tests["known"] = _is_known
        self._templates: dict[str, jinja2.Template] = {}

    def names(self, values: Iterable[Any], most: int = _MOST_LISTED) -> Marked:
        return self.listed(map(_as_name, values), most)

    def listed(self, values: Iterable[Any], most: int = _MOST_LISTED) -> Marked:
        items = [_clean(value) for value in values]
        if len(items) > most + 1:
            return self.fill("list.more", {"items": Marked(", ".join(items[:most])), "n": len(items) - most})
        if len(items) < 2:
            return Marked("".join(items))
        return self.fill("list.last", {"items": Marked(", ".join(items[:-1])), "last": Marked(items[-1])})

    def fill(self, key: str, values: Mapping[str, Any]) -> Marked:
        sentence = self.sentences[key]
        if sentence not in self._templates:
            source = re.sub(r"`([^`]*)`", rf"{_MARKS['code']}\1{_END}", re.sub(r"[ \n]+", " ", sentence))
            source = re.sub(r"<i>(.*?)</i>", rf"{_MARKS['emphasis']}\1{_END}", source)
            if "{" not in source:
                return Marked(source)
            self._templates[sentence] = self.environment.from_string(source)
        return Marked(_SPARE_SPACES.sub(r"\1", self._templates[sentence].render(values)).strip())


@cache
def catalogue(lang: str) -> Catalogue:
    return Catalogue(lang)


class _FamilyWords:
    """`family.KEY` in a sentence: the words of `families.NAME.KEY`, filled in with the same values."""

    def __init__(self, catalogue: Catalogue, name: str, values: Mapping[str, Any]) -> None:
        self._catalogue, self._name, self._values = catalogue, name, values

    def __getitem__(self, key: str) -> Marked:
        return self._catalogue.fill(f"families.{self._name}.{key}", {**self._values, "family": self})


class Wording:
    """A catalogue, with some values that every sentence may use."""

    def __init__(self, lang: str, **shared: Any) -> None:
        self.lang, self._catalogue, self._shared = lang, catalogue(lang), shared

    def sharing(self, **shared: Any) -> "Wording":
        return Wording(self.lang, **self._shared | shared)

    def of_family(self, name: str) -> "Wording":
        return self.sharing(family_name=name, measure=self.phrase(f"families.{name}.measure"))

    def has(self, key: str) -> bool:
        return key in self._catalogue.sentences

    def quotes(self, key: str, value: str) -> bool:
        """Whether a sentence puts in a certain value."""
        return bool(re.search(rf"{{{{ *{value}\b", self._catalogue.sentences[key]))

    def keys_under(self, prefix: str) -> list[str]:
        """The names directly under a key, in the catalogue's order."""
        under = (key.removeprefix(f"{prefix}.") for key in self._catalogue.sentences if key.startswith(f"{prefix}."))
        return list(dict.fromkeys(key.partition(".")[0] for key in under))

    def phrase(self, key: str, /, **values: Any) -> Marked:
        """Styled text to put inside another sentence."""
        values = self._shared | values
        if name := values.get("family_name"):
            values["family"] = _FamilyWords(self._catalogue, name, values)
        is_replaced = values.get("private") and self.has(f"private.{key}")
        return self._catalogue.fill(f"private.{key}" if is_replaced else key, values)

    def text(self, key: str, /, **values: Any) -> Text:
        return spans(self.phrase(key, **values))

    def line(self, key: str, /, **values: Any) -> str:
        return plain(self.text(key, **values))


def spans(marked: str) -> Text:
    parts = _STYLED_RUN.split(marked)
    runs = [Span(parts[0])]
    for mark, styled, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        runs += [Span(styled, _STYLES[mark]), Span(after)]
    return tuple(Span(_ANY_MARK.sub("", run.text), run.style) for run in runs if run.text)


def joined(sentences: Iterable[str]) -> Text:
    """Phrases as one paragraph."""
    return spans(" ".join(sentence for sentence in sentences if sentence))
