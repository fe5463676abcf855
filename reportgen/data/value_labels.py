"""Whether the codes in an SPSS or Stata column are amounts, categories or the lack of an answer."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from reportgen.data.ledger import Ledger
from reportgen.data.numbers import take_apart
from reportgen.data.raw import cell_text
from reportgen.data.table import tidy_text
from reportgen.settings import Settings

LABELLED_SHARE = 2 / 3  # of a column's distinct answers; a scale often has labels at its ends only
# SPSS itself calls a column a scale from 24 values on. One that has more was usually left nominal by oversight.
MOST_NOMINAL_CODES = 24
ROWS_PER_NOMINAL_CODE = 3

_NO_ANSWER = re.compile(
    r"(?i)missing|refus|(don.?t|do not|does not|doesn.?t) (know|apply)|inapplicable|unanswered|non-?response"
    r"|\bno (answer|response|reply|data)|(prefer|rather) not|declined? to|(can.?t|cannot) (choose|say)"
    r"|\bnot (applicable|asked|answered|ascertained|available|stated|reported|recorded|interviewed|in universe)"
    r"|\b(valid|legitimate|logical) skip|skipped on|^\W*(dk|na|n/a|n\.a\.|iap|inap|niu|nap|dk/na|dk/rf)\b(?!\s\w)"
    r"|무응답|모름|비해당|해당 ?(사항 ?)?없음|응답 ?거[부절]|결측|keine angabe|wei(ß|ss) nicht|nicht erhoben|verweigert"
    r"|ne sait pas|sans réponse|no sabe|no contesta|no aplica"
)
# These are also the middle of a scale, or a grade in one.
_NO_ANSWER_AT_AN_END = re.compile(
    r"(?i)\W*(not sure|unsure|unknown|not known|no opinion|undecided|skip(ped)?|declined|(잘 )?모르겠\w+)\W*"
)
_YES = re.compile(r"(?i)[\W\d]*(yes|y|true|ja|oui|s[ií]|sim|예|네|있음|있다|그렇다)\s*($|[,.:(])")
_NO = re.compile(r"(?i)\b(no|not|non|never|false|nein)\b|n['’]t\b|아니|없|않")


@dataclass(frozen=True)
class Codes:
    """One column with what its file says of it."""

    series: pd.Series
    labels: dict[Any, str]
    measure: str  # nominal, ordinal, scale or unknown
    is_target: bool

    def read(self, settings: Settings, ledger: Ledger) -> pd.Series:
        """Categories in the order of their codes, or else the numbers."""
        if not self.labels and (self.measure != "nominal" or self.series.dtype.kind not in "if"):
            return self.series
        name, series = str(self.series.name), self.series
        if (coded := series.isin([v for v in series.dropna().unique() if cell_text(v) in settings.na])).any():
            ledger.column("na-values", name, coded.sum(), map(cell_text, series[coded].unique()))
            series = series.mask(coded)
        values = sorted(series.dropna().unique())
        unanswered = self._unanswered(values)
        answers = [value for value in values if value not in unanswered]
        worded = [value for value in answers if value in self.labels and not take_apart(self.labels[value])]
        is_worded = len(worded) > LABELLED_SHARE * len(answers)
        forced = bool(self.labels) and name in map(tidy_text, settings.categorical)
        is_scale = self.is_target and len(answers) > 2 and self.measure != "nominal"
        by_label = forced or (is_worded and not is_scale)

        if unanswered and (self.is_target or not by_label):
            coded = series.isin(unanswered)
            ledger.column("labelled-missing", name, coded.sum(), (self.labels[value] for value in unanswered))
            series, values = series.mask(coded), answers
        if by_label:
            ledger.column("value-labels", name, series.count())
            return _categories(series, {v: self.labels.get(v) or cell_text(v) for v in self._event_last(values)})
        if self._is_nominal(answers, worded) and not _is_computed_with(name, settings):
            ledger.column("declared-nominal", name, series.count())
            return _categories(series, {value: cell_text(value) for value in values})
        if is_worded and self.measure == "unknown":
            ledger.column("codes-as-scale", name, values=(self.labels[value] for value in worded))
        elif worded:
            ledger.column("labels-ignored", name)
        return series

    def _unanswered(self, values: list[Any]) -> list[Any]:
        labelled = [value for value in values if value in self.labels]
        plain = [value for value in labelled if _NO_ANSWER.search(self.labels[value])]
        doubtful = [value for value in labelled if _NO_ANSWER_AT_AN_END.fullmatch(self.labels[value])]
        rest = [value for value in values if value not in plain and value not in doubtful]
        unanswered = {*plain, *(value for value in doubtful if rest and not rest[0] < value < rest[-1])}
        # Beside a lone "Accepted", "Refused" is the other outcome.
        return sorted(unanswered) if len(values) - len(unanswered) > 1 else []

    def _is_nominal(self, answers: list[Any], worded: list[Any]) -> bool:
        """Two codes give the same fit either way, and labels at the two ends alone are those of a scale."""
        most = min(MOST_NOMINAL_CODES, self.series.count() / ROWS_PER_NOMINAL_CODE)
        if self.measure != "nominal" or self.is_target or not 2 < len(answers) <= most:
            return False
        return worded != [answers[0], answers[-1]] and all(isinstance(v, str) or v % 1 == 0 for v in answers)

    def _event_last(self, values: list[Any]) -> list[Any]:
        """A target's last level is its event, and questionnaires put Yes first."""
        if not self.is_target or len(values) != 2:
            return values
        first, second = (self.labels.get(value, "") for value in values)
        is_denied = values[0] != 0 and _NO.search(second) and not _NO.search(first)
        return values[::-1] if is_denied or (_YES.match(first) and not _YES.match(second)) else values


def _categories(series: pd.Series, names: dict[Any, str]) -> pd.Series:
    return series.map(names).astype(pd.CategoricalDtype(list(dict.fromkeys(names.values()))))


def _is_computed_with(name: str, settings: Settings) -> bool:
    """Whether the user asks for a column's numbers, as with --weights n or log(n)."""
    in_function = rf"(?<![\w.])(?!(C|factor|as\.factor)\()[\w.]+\([^)]*(?<!\w){re.escape(name)}(?!\w)"
    roles = (settings.weights, settings.exposure, settings.time)
    return name in roles or bool(re.search(in_function, settings.formula or ""))
