"""Which of the table's text an audit may quote: short values of the columns that it uses, and nothing else."""

import re
from collections.abc import Collection, Iterable

from reportgen.data.ledger import ColumnNote, column_params
from reportgen.results import Note

_LONGEST_VALUE = 24
_MOST_WORDS = 3
_CONTACT = re.compile(r"@|://|\d(?:[-() ]*\d){6}")
_STRAY_TEXT = ("not-numbers", "not-dates", "mixed-numbers")


def stray_quotes(texts: Iterable[str]) -> list[str]:
    """Text where a number belongs may be somebody's note. A mark such as "<5" or "not done" is worth quoting."""

    def is_mark(text: str) -> bool:
        return len(text) <= _LONGEST_VALUE and len(text.split()) <= _MOST_WORDS and not _CONTACT.search(text)

    return list(dict.fromkeys(filter(is_mark, texts)))


def quoting_only(notes: Iterable[Note], columns: Collection[str]) -> list[Note]:
    """What reading did, with examples from `columns` alone. A note about others too becomes two."""
    told = []
    for note in notes:
        if isinstance(note, ColumnNote) and note.params["examples"]:
            own = {name: change for name, change in note.changes.items() if name in columns}
            others = {name: change for name, change in note.changes.items() if name not in columns}
            if own:
                params = column_params(own)
                examples = stray_quotes(params["examples"]) if note.code in _STRAY_TEXT else params["examples"]
                told.append(_with_examples(note.code, params, examples))
            told += [_with_examples(note.code, column_params(others), [])] if others else []
        elif note.params.get("text"):  # a skipped row's cells are of every column
            told.append(Note(note.code, note.params | {"text": "", "unquoted": True}))
        else:
            told.append(Note(note.code, note.params))
    return told


def _with_examples(code: str, params: dict[str, object], examples: list[str]) -> Note:
    return Note(code, params | {"examples": examples} | ({} if examples else {"unquoted": True}))
