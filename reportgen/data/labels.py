"""Columns of labels: which spellings are one level, which mean a blank, and the order of the levels."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from reportgen.data.ledger import Ledger
from reportgen.data.limits import MAX_LEVELS
from reportgen.data.table import Column, Kind, tidy_text

BOOLEAN_LEVELS = ("False", "True")
FEW_LEVELS = 20

# Only what programs write for a missing value: a person's "None", "?" or "-" is an answer.
_BLANKS = frozenset({"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "\\N"})
_PUNCTUATION_FIRST = {ord(mark): rank for rank, mark in enumerate(" _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$", start=1)}


def recoded(codes: np.ndarray, new_codes: Sequence[int] | np.ndarray) -> np.ndarray:
    """Each code replaced by its new one; -1 stays -1."""
    return np.append(np.asarray(new_codes, np.int32), np.int32(-1))[codes]


def label_column(name: str, texts: list[str], counts: np.ndarray, codes: np.ndarray, ledger: Ledger) -> Column:
    """A column from its distinct texts, their counts, and each row's position among them."""
    tidied = [tidy_text(text) for text in texts]
    blanks = _BLANKS - {"NA"} if "NA" in tidied and _is_code_list(tidied) else _BLANKS
    if "NA" not in blanks:
        ledger.column("na-kept", name, counts[tidied.index("NA")])
    if marked := [i for i, label in enumerate(tidied) if label and label in blanks]:
        ledger.column("missing-marks", name, counts[marked].sum(), (tidied[i] for i in marked))
    labels = ["" if label in blanks else label for label in tidied]

    distinct = len(set(labels) - {""})
    filled = counts[np.array([label != "" for label in labels], bool)].sum()
    kind: Kind = "text" if distinct > MAX_LEVELS or distinct > max(FEW_LEVELS, filled / 2) else "categorical"
    if kind == "categorical":
        labels = _merged(labels, counts)
        if changed := [i for i, label in enumerate(labels) if label and label != texts[i] and not _is_boolean(label)]:
            ledger.column("labels-merged", name, counts[changed].sum(), (texts[i] for i in changed))
    levels = sorted(dict.fromkeys(filter(None, labels)), key=_collation if distinct <= MAX_LEVELS else str.casefold)
    position = {level: code for code, level in enumerate(levels)}
    return Column(name, kind, recoded(codes, [position.get(label, -1) for label in labels]), tuple(levels))


def ordered_column(name: str, labels: list[str], codes: np.ndarray) -> Column:
    """A column whose labels came in an order of their own. Levels that no row has are left out."""
    present = np.bincount(codes + 1, minlength=len(labels) + 1)[1:] > 0
    labels = [tidy_text(label) if used else "" for label, used in zip(labels, present, strict=True)]
    position = {level: code for code, level in enumerate(dict.fromkeys(filter(None, labels)))}
    return Column(name, "categorical", recoded(codes, [position.get(label, -1) for label in labels]), tuple(position))


def _is_code_list(labels: list[str]) -> bool:
    """Whether NA stands among codes like itself, as North America does beside EU and APAC."""
    others = set(labels) - _BLANKS
    alike = all(re.fullmatch("[A-Z]{2,5}", label) for label in others)
    return alike and any(len(label) == 2 for label in others) and "YES" not in others


def _is_boolean(label: str) -> bool:
    return label in BOOLEAN_LEVELS


def _merged(labels: list[str], counts: np.ndarray) -> list[str]:
    """Each label in the commonest of the spellings that differ from it only in case, width or a final stop."""
    keys = [unicodedata.normalize("NFKC", label).casefold().removesuffix(".") or label for label in labels]
    groups, spellings = set(keys) - {""}, set(labels) - {""}
    if groups <= {"true", "false"}:
        return [key.capitalize() for key in keys]
    if len(groups) == 1 and len(spellings) > 1 and len(min(groups)) <= 2:
        return labels  # case is all that tells the genotypes AA, Aa and aa apart
    commonest: dict[str, str] = {}
    for i in sorted(range(len(labels)), key=lambda i: (-counts[i], labels[i])):
        commonest.setdefault(keys[i], labels[i])
    return [commonest[key] for key in keys]


def _collation(label: str) -> tuple[str, str, str]:
    """R's order in an English locale: punctuation, digits, letters; then accents; then lower case first."""
    folded = unicodedata.normalize("NFD", label).casefold()
    letters = "".join(character for character in folded if not unicodedata.combining(character))
    return letters.translate(_PUNCTUATION_FIRST), folded, label.swapcase()
