"""A report as blocks of finished text. Ordering, wording and rounding are done; writers only walk the blocks."""

from dataclasses import dataclass
from typing import Literal

from reportgen.results import Chart

Status = Literal["passed", "info", "caution", "problem", "unchecked"]


@dataclass(frozen=True)
class Span:
    """A run of text. `name` marks a column or level from the user's data, and `code` something to type."""

    text: str
    style: Literal["plain", "strong", "emphasis", "name", "code"] = "plain"


Text = tuple[Span, ...]


def plain(text: Text) -> str:
    return "".join(span.text for span in text)


@dataclass(frozen=True)
class Badge:
    """A status, shown by word and shape as well as colour."""

    status: Status
    word: str


@dataclass(frozen=True)
class Heading:
    text: str
    level: Literal[1, 2]
    anchor: str
    number: str = ""  # "3" or "3.2"
    badge: Badge | None = None


@dataclass(frozen=True)
class Paragraph:
    """`lead` opens the report, `question` opens a check, `note` is small print, `quote` is text to reuse."""

    text: Text
    role: Literal["body", "lead", "question", "note", "quote", "equation"] = "body"


@dataclass(frozen=True)
class Bullets:
    items: tuple[Text, ...]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class VerdictCard:
    question: str
    badge: Badge
    reason: Text


@dataclass(frozen=True)
class VerdictCards:
    cards: tuple[VerdictCard, ...]


@dataclass(frozen=True)
class KeyFigures:
    figures: tuple[tuple[str, str], ...]  # (value, label)


@dataclass(frozen=True)
class Callout:
    """A finding. `anchor` links to the section that tells more."""

    badge: Badge
    title: str
    body: Text
    anchor: str = ""


@dataclass(frozen=True)
class ScoreLine:
    title: str
    badge: Badge
    summary: str  # a few words or one number
    anchor: str


@dataclass(frozen=True)
class Scorecard:
    """One line for each check, linked to its section."""

    lines: tuple[ScoreLine, ...]


@dataclass(frozen=True)
class Table:
    name: str  # unique in the document, and safe as a file name
    label: str  # "Table 3"
    title: str
    header: tuple[str, ...]
    numeric: tuple[bool, ...]  # which columns are right-aligned
    rows: tuple[tuple[str, ...], ...]
    note: Text = ()
    highlighted: frozenset[int] = frozenset()  # rows that the text is about
    slugs: tuple[str, ...] = ()  # for each row, what the name of its own report ends in, if it has one
    links: tuple[str, ...] = ()  # where each row's first cell leads, once the file's own name is known

    def link(self, row: int) -> str:
        return self.links[row] if 0 <= row < len(self.links) else ""


@dataclass(frozen=True)
class Figure:
    name: str  # unique in the document, and safe as a file name
    label: str  # "Figure 2"
    title: str
    caption: Text  # what a healthy figure looks like
    chart: Chart  # with its titles, axis labels and legends in words


@dataclass(frozen=True)
class PageBreak:
    pass


Block = (
    Heading | Paragraph | Bullets | Code | VerdictCards | KeyFigures | Callout | Scorecard | Table | Figure | PageBreak
)


@dataclass(frozen=True)
class Document:
    title: str = ""
    subtitle: str = ""
    byline: tuple[str, ...] = ()  # author, course and date, where given
    author: str = ""
    created: str = ""  # ISO 8601, for the file's metadata
    lang: str = "en"
    paper: Literal["a4", "letter"] = "a4"
    blocks: tuple[Block, ...] = ()
