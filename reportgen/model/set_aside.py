"""Why columns were set aside, for the error that none is left."""

from collections.abc import Mapping

from reportgen.errors import Phrase
from reportgen.results import Note

_MOST_NAMED = 6
_REASONS = {
    "dropped": Phrase("aside-dropped"),
    "segment": Phrase("aside-segment"),
    "empty": Phrase("aside-empty"),
    "constant": Phrase("aside-constant"),
    "constant-in-used-rows": Phrase("aside-constant-in-used-rows"),
    "date": Phrase("aside-date"),
    "row-counter": Phrase("aside-row-counter"),
    "identifier": Phrase("aside-identifier"),
    "free-text": Phrase("aside-free-text"),
    "code": Phrase("aside-code"),
    "many-levels": Phrase("aside-many-levels"),
    "pooled": Phrase("aside-pooled"),
    "too-many-blanks": Phrase("aside-too-many-blanks"),
}


def set_aside(reasons: Mapping[str, Note]) -> Phrase | None:
    columns = [
        Phrase("set-aside-column", name=name, reason=_REASONS.get(note.code, note.code))
        for name, note in list(reasons.items())[:_MOST_NAMED]
    ]
    return Phrase("set-aside", columns=columns) if columns else None
