"""What a job carries from one night to the next. It holds summaries, and never a row."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

import pydantic

from reportgen.results import ColumnSummary, FindingCode, ModelSummary, Severity
from reportgen.results.facts import Departure

NIGHTS_REMEMBERED = 28
WEEK = 7

Measure = Literal[
    "blanks", "mean", "shape", "pile", "share", "new-levels", "coefficient", "level", "loss", "link", "score"
]


class Reading(NamedTuple):
    """One quantity on one night. A change in it is sized in `unit`s."""

    value: float
    se: float
    unit: float = 1.0


def key_of(measure: Measure, name: str = "", level: str = "") -> str:
    """What a reading is stored under. No name or label holds a tab."""
    return f"{measure}\t{name}\t{level}"


def parts_of(key: str) -> tuple[str, str, str]:
    measure, name, level = key.split("\t")
    return measure, name, level


class _Stored(pydantic.BaseModel, frozen=True, ser_json_inf_nan="strings"):
    pass


class Profile(_Stored, frozen=True):
    """One night's new rows, in enough detail to be a baseline."""

    run: str
    started: datetime
    options: dict[str, Any]  # those that say what is modelled
    rows: int
    columns: list[ColumnSummary]  # every one, with a distribution for those that are watched
    model: ModelSummary  # of the night's whole table
    meanings: dict[str, str]  # what each coefficient is measured against
    readings: dict[str, Reading]  # of the model, and of each column's commonest value
    commonest: dict[str, float] = {}  # that value
    resting: list[ColumnSummary] = []  # predictors that an accepted run could not use, and that may come back
    day_to_day: dict[str, float] = {}  # each reading's variance between the days that the table holds, in its unit
    is_whole: bool = True  # False for one that was pieced together from an audit alone


class Fault(_Stored, frozen=True):
    """A way in which the data stands apart from the baseline. A subject has one at a time."""

    subject: str
    code: FindingCode
    variant: str
    severity: Severity
    columns: list[str]
    facts: Departure
    key: str = ""  # of the reading that shows it best
    gap: float = 0  # that reading's distance from the baseline's, in its unit
    is_sudden: bool = True
    is_of_old_rows: bool = False  # it came when a growing table was rewritten, so new rows can't end it


class Night(_Stored, frozen=True):
    run: str
    started: datetime
    baseline: str
    total: int  # rows in the table
    arrived: int | None = None  # of them, the new ones, where it kept earlier rows too
    is_fresh: bool = False  # whether it kept none
    digest: str = ""  # of the watched columns' values, in any order of the rows
    rows: int = 0  # behind the readings
    readings: dict[str, Reading] = {}
    faults: dict[str, FindingCode] = {}  # by subject
    shown: list[str] = []  # the keys that showed them


class Told(_Stored, frozen=True):
    """A warning about the model, as the job's owner last heard of it."""

    severity: Severity
    columns: list[str]
    check: str


class Memory(_Stored, frozen=True):
    version: Literal[1] = 1
    baseline: Profile
    own: Profile  # the night's own, in case it is accepted
    first_week: list[Night]  # the baseline's night and those after it, which together say what is usual
    recent: list[Night]  # oldest first
    usual_volumes: list[Night] = []  # the last nights whose volume was sound, however long ago
    faults: list[Fault] = []
    told: dict[FindingCode, Told] = {}
    unconfirmed: list[FindingCode] = []  # warnings that are told if the next night has them too


class Track(_Stored, frozen=True):
    """One reading over the recent nights, as a reader would have it."""

    measure: str
    name: str
    level: str
    segment: str | None
    is_share: bool
    usual: float
    values: dict[str, float]  # by run
