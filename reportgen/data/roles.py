"""Chooses the predictors when only a target is named, and gives a reason for each column set aside."""

import re
from collections.abc import Set
from dataclasses import dataclass

import numpy as np

from reportgen.data.header import PLACEHOLDER
from reportgen.data.measures import look_like_measurements
from reportgen.data.table import Column, Table
from reportgen.results import Note

SURVIVING_SHARE = 0.75
FEW_ROWS = 10  # below this, 1, 2, 3 is as likely a dose as a counter
PROOF_ROWS = 30  # from here on, measured values don't fill a range of integers exactly
FEW_LEVELS = 10
MANY_LEVELS = 50
MOST_CHOSEN_LEVELS = 200
ROWS_PER_LEVEL = 20
FEWEST_GROUPS = 5
REPEATING_SHARE = 0.8  # a column repeats when it has at most so many values for each row
# A quantity's effect runs one way. Above this rank correlation with the target's means, a column is taken for one.
_STEADY_TREND = 0.8

_ID_NAME = re.compile(
    r"(^| )((row|user|cust|customer|client|case|subj|subject|student|emp|order|item|uu|gu)?id|identifier|rownames?)$"
    r"|^id |^unnamed \d+$|(아이디|학번|사번)$"
)
# These may also name an amount, as "phone" can mean hours on it, so the numbers must be long too.
_CONTACT_NAME = re.compile(
    r"(^| )((tele|cell)?phone|tel|mobile|fax|ssn|account|acct|card|iban|isbn|ean|upc|barcode|imei)"
    r"( (no|nr|num|number))?$|(전화|연락처|휴대폰|핸드폰|번호)$"
)
_LEAST_CONTACT = 1_000_000
_CODE_NAME = re.compile(r"(^| )(zip|zip ?code|post(al)? ?code|fips)$|(우편번호|코드)$")
_SERIAL_NAME = re.compile(
    r"(^| )(no|nr|num|number|index|idx|key|code|row|obs|case|serial|seq|record|subject)$|^$|(번호|연번|순번)$"
)
_ORDERED_NAME = re.compile(r"(^| )(year|yr|quarter|month|week|day|hour|time|t|trend|period|age|dose|rank)s?$|[연년]도$")
# These two match a whole name, since "age of respondent" and "years at company" are measurements.
_SUBJECT_NAME = re.compile(
    r"^(subj|subject|participant|patient|respondent|rater|judge|operator|expt|experiment)( (no|nr|num|number))?$"
    r"|^(피험자|참가자|환자) ?(번호)?$"
)
_GROUP_NAME = re.compile(  # these may also name an amount, as "school" can mean years of it
    r"^(person|student|pupil|child|mother|worker|employee|customer|user|player|doctor|teacher|animal"
    r"|rat|mouse|chick|cow|dog|plant|tree|seed|herd|litter|brood|cage|family|household|school|class|classroom|hospital"
    r"|clinic|cent(er|re)|site|lab|store|shop|branch|firm|company|team|village|town|city|county|district|region|state"
    r"|province|country|station|plot|block|batch|machine|cluster|group|prof|instructor)"
    r"( (no|nr|num|number))?$|^(학교|학급|병원|지점|매장|기업|회사|지역|집단|가구) ?(번호)?$"
)
_PERIOD_NAMES = (  # the longest period first
    re.compile(r"(^| )(year|yr|fy|period|wave)$|[연년]도$|^[연년]$|(시점|기간)$"),
    re.compile(r"(^| )(quarter|qtr|month|week)$|^(months|weeks)$|^월$|(분기|주차)$"),
    re.compile(r"(^| )(day|hour|time|t|trend|date|timestamp)$|^days$|^일$|(날짜|일자|일시|일차)$"),
)
_DATE_NAME = re.compile(r"(^| )(date|datetime|timestamp|datum|fecha)( |$)|(날짜|일자|일시)$")
# Dates from about 1955 to 2100 as a spreadsheet's day numbers, as 20240131, and as Unix seconds and milliseconds.
_DATE_RANGES = ((20_000, 73_000), (19_550_101, 21_000_101), (3e8, 4.1e9), (3e11, 4.1e12))


@dataclass(frozen=True)
class Selection:
    predictors: list[str]  # in the order of the file
    excluded: dict[str, Note]

    def fixed_at(self, names: list[str]) -> "Selection":
        """With these predictors, whatever was chosen."""
        reasons = dict.fromkeys(self.predictors, Note("not-in-baseline")) | self.excluded
        return Selection(names, {name: reason for name, reason in reasons.items() if name not in names})


def choose_predictors(
    table: Table, target: str, reserved: Set[str] = frozenset(), forced: Set[str] = frozenset()
) -> Selection:
    """Every usable column but the target and the `reserved`; the `forced` are never taken for identifiers."""
    has_target = ~table.columns[target].missing
    candidates = [column for name, column in table.columns.items() if name != target and name not in reserved]
    headerless = all(PLACEHOLDER.fullmatch(name) for name in table.columns)
    excluded: dict[str, Note] = {}
    for column in candidates:
        values = column.values if has_target.all() else column.values[has_target]
        reason = _unvarying(column, values)
        if not reason and column.name not in forced:
            if column.kind == "numeric":
                reason = _numeric_date(column) or _numeric_label(column, headerless)
                if not reason and is_group_code(column, table, target):
                    reason = Note("code", {"levels": len(np.unique(values[~np.isnan(values)]))})
            else:
                reason = _not_a_factor(column, values)
        if reason:
            excluded[column.name] = reason

    if len(excluded) == len(candidates):  # a lone 1, 2, 3 is the x of a textbook exercise
        for column in candidates:
            if excluded[column.name].code == "row-counter" and not _is_named_as_label(column.name, headerless):
                del excluded[column.name]
                break

    kept = [column for column in candidates if column.name not in excluded]
    surviving = _set_aside_emptiest(kept, has_target, excluded)
    if surviving.sum() < has_target.sum():
        for column in kept:
            if column.name not in excluded and _unvarying(column, column.values[surviving]):
                excluded[column.name] = Note("constant-in-used-rows")
    names = [column.name for column in candidates]
    return Selection([n for n in names if n not in excluded], {n: excluded[n] for n in names if n in excluded})


def _unvarying(column: Column, values: np.ndarray) -> Note | None:
    if not len(values):
        return Note("empty")
    if column.kind in ("categorical", "text"):
        low, high = values.min(), values.max()  # a blank counts as a level
        return Note("empty") if high < 0 else Note("constant") if low == high else None
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return Note("empty") if np.isnan(low) else Note("constant") if low == high else None


def _not_a_factor(column: Column, values: np.ndarray) -> Note | None:
    if column.kind == "date":
        return Note("date")
    counts = np.bincount(values[values >= 0])
    levels, filled = int(np.count_nonzero(counts)), int(counts.sum())
    is_distinct = levels == len(values) > 2 or levels > max(FEW_LEVELS, filled / 2)
    is_many = levels > MOST_CHOSEN_LEVELS or (levels > MANY_LEVELS and filled < ROWS_PER_LEVEL * levels)
    names = (_ID_NAME, _CODE_NAME, _SERIAL_NAME, _CONTACT_NAME, _DATE_NAME)
    is_named_label = any(pattern.search(_words(column.name)) for pattern in names) or PLACEHOLDER.fullmatch(column.name)
    if (is_distinct or is_many) and not is_named_label and look_like_measurements(column.levels):
        return Note("unread-measurement")
    if is_distinct:
        sample = column.levels[:: max(1, len(column.levels) // 100)]
        wordy = sum(label.count(" ") for label in sample) >= 4 * len(sample)
        return Note("free-text" if wordy else "identifier", {"levels": levels})
    return Note("many-levels", {"levels": levels}) if is_many else None


def _words(name: str) -> str:
    """PassengerId, passenger_id and "Passenger ID" alike, as "passenger id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[가-힣])(?=[A-Za-z])", " ", name))).lower()


def _is_named_as_label(name: str, headerless: bool) -> bool:
    words = _words(name)
    unnamed = not headerless and PLACEHOLDER.fullmatch(name)
    return bool(unnamed or _ID_NAME.search(words) or _SERIAL_NAME.search(words))


def period_rank(name: str) -> int | None:
    """0 for a name like year, 1 for one like month and 2 for one like day; None for any other."""
    words = _words(name)
    return next((rank for rank, pattern in enumerate(_PERIOD_NAMES) if pattern.search(words)), None)


def is_group_code(column: Column, table: Table, target: str) -> bool:
    """Whether repeating whole numbers say whose each row is. That takes a name for it, or the layout of a panel."""
    words, start = _words(column.name), column.values[:PROOF_ROWS]
    is_subject = any(pattern.search(words) for pattern in (_SUBJECT_NAME, _ID_NAME, _CODE_NAME))
    named = is_subject or _GROUP_NAME.search(words)
    if (start % 1 > 0).any() or not (named or (start[1:] == start[:-1]).mean() >= 0.5):
        return False
    values = column.values[~column.missing]
    codes, group = np.unique(values, return_inverse=True)
    if (values % 1 > 0).any() or not (3 if is_subject else FEWEST_GROUPS) <= len(codes) <= len(values) / 2:
        return False
    if is_subject:
        return True
    is_panel_unit = _is_panel_unit(column, codes, table, target)
    if named and is_panel_unit:
        return True
    if not named and (_ORDERED_NAME.search(words) or not is_panel_unit):
        return False
    outcome = table.columns[target].values[~column.missing]
    return outcome.dtype.kind == "M" or not _trends_steadily(group, outcome.astype(float))


def may_name_groups(column: Column) -> bool:
    """Whether repeating whole numbers could be codes, whatever they are called. Only the errors can tell."""
    words = _words(column.name)
    if (column.values[:PROOF_ROWS] % 1 > 0).any() or _ORDERED_NAME.search(words):
        return False
    values = column.values[~column.missing]
    codes, sizes = np.unique(values, return_counts=True)
    if (codes % 1 > 0).any() or not FEWEST_GROUPS <= len(codes) <= REPEATING_SHARE * len(values):
        return False
    is_named = any(pattern.search(words) for pattern in (_SUBJECT_NAME, _ID_NAME, _CODE_NAME, _GROUP_NAME))
    is_in_runs = (values[1:] == values[:-1]).mean() >= 0.5 > sizes.max() / len(values)
    is_dealt_evenly = sizes.max() <= 2 * sizes.min() and np.ptp(codes) + 1 == len(codes)
    return bool(is_named or is_in_runs or is_dealt_evenly)


def is_unit_of(column: Column, predictor: Column) -> bool:
    """Whether whole numbers name the units that a predictor was measured on, as with a teacher's age."""
    if (column.values[:PROOF_ROWS] % 1 != 0).any():
        return False
    codes, first, group = np.unique(column.values, return_index=True, return_inverse=True)
    if not FEW_LEVELS <= len(codes) <= len(group) / 2 or (predictor.values != predictor.values[first][group]).any():
        return False
    varies = len(np.unique(predictor.values[first])) >= len(codes) / 2
    return varies and not _ORDERED_NAME.search(_words(column.name)) and not _trends_steadily(group, predictor.values)


def _is_panel_unit(column: Column, codes: np.ndarray, table: Table, target: str) -> bool:
    """Numbered without gaps, each in one run of rows, through which another column counts off the same steps."""
    within = column.values[1:] == column.values[:-1]
    if len(codes) < FEW_LEVELS or np.count_nonzero(~within) != len(codes) - 1 or np.ptp(codes) + 1 != len(codes):
        return False
    others = (c.values for name, c in table.columns.items() if name != target and c.kind == "numeric")
    return any((np.diff(v)[within] > 0).all() and len(np.unique(v)) <= 2 * len(v) / len(codes) for v in others)


def _trends_steadily(group: np.ndarray, outcome: np.ndarray) -> bool:
    known = ~np.isnan(outcome)
    sizes = np.bincount(group[known])
    means = np.bincount(group[known], outcome[known])[sizes > 0] / sizes[sizes > 0]
    ranks = np.argsort(np.argsort(means))
    return len(means) > 2 and bool(abs(np.corrcoef(ranks, np.arange(len(means)))[0, 1]) >= _STEADY_TREND)


def _numeric_date(column: Column) -> Note | None:
    if not _DATE_NAME.search(_words(column.name)):
        return None
    low, high = np.nanmin(column.values), np.nanmax(column.values)
    return Note("date") if any(first <= low and high <= last for first, last in _DATE_RANGES) else None


def _numeric_label(column: Column, headerless: bool) -> Note | None:
    """Why whole numbers name the rows instead of measuring them. Being unique is never reason enough."""
    start = column.values[:PROOF_ROWS]
    if (start % 1 > 0).any():
        return None
    words, named = _words(column.name), _is_named_as_label(column.name, headerless)
    is_contact = _CONTACT_NAME.search(words) and np.nanmedian(column.values) >= _LEAST_CONTACT
    is_code = bool(_ID_NAME.search(words) or _CODE_NAME.search(words) or is_contact)
    if not (named or is_code) and (_ORDERED_NAME.search(words) or len(np.unique(start)) < len(start)):
        return None
    values = column.values[~column.missing]
    if (values != np.floor(values)).any():
        return None
    count, low, high = len(values), values.min(), values.max()
    steps = np.diff(values)
    is_year = low >= 1800 and high <= 2100 and not named
    if (steps == 1).all() and not is_year and (named or count >= (FEW_ROWS if low in (0, 1) else PROOF_ROWS)):
        return Note("row-counter")
    fills_range = count >= PROOF_ROWS and high - low + 1 == count and low in (0, 1)
    if not (named or is_code or fills_range):
        return None
    levels = len(np.unique(values))
    same_length = low >= 10_000 and high < 10 * low
    serial = named and count >= FEW_ROWS and ((steps > 0).all() or same_length or high - low < 1.5 * count)
    if (levels == count and (fills_range or serial)) or (is_code and levels > max(2, count / 2)):
        return Note("identifier", {"levels": levels})
    return Note("code", {"levels": levels}) if is_code and levels > 2 else None


def _set_aside_emptiest(columns: list[Column], has_target: np.ndarray, excluded: dict[str, Note]) -> np.ndarray:
    """Admit numeric columns from the fullest down while enough rows stay complete, and return those rows."""
    total = int(has_target.sum())
    blanks = {c.name: int(np.count_nonzero(c.missing & has_target)) for c in columns if c.kind == "numeric"}
    gappy = sorted((column for column in columns if blanks.get(column.name)), key=lambda column: blanks[column.name])
    surviving, admitted = has_target, len(columns) - len(gappy)
    for column in gappy:
        complete = surviving & ~column.missing
        if complete.sum() >= SURVIVING_SHARE * total or not admitted:  # a model needs one predictor, however gappy
            surviving, admitted = complete, admitted + 1
        else:
            excluded[column.name] = Note("too-many-blanks", {"share": blanks[column.name] / total})
    return surviving
