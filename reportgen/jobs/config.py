"""The job file, checked as a whole before anything runs."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic

from reportgen.data.database_url import VARIABLE
from reportgen.errors import ReportgenError, did_you_mean
from reportgen.jobs.names import is_folder_name
from reportgen.render.outputs import FORMATS
from reportgen.settings import Settings

_TOP_KEYS = ("output", "keep", "defaults", "jobs")
_MODEL_KEYS = {"target", "formula"}
_URL_START = re.compile(r"[A-Za-z][\w+.-]*://|\$\{\w+\}")


def _known_format(name: str) -> str:
    if f".{name}" not in FORMATS:
        raise ValueError(f"the formats are {', '.join(extension[1:] for extension in FORMATS)}")
    return name


def _notification_url(url: str) -> str:
    if not _URL_START.match(url):
        raise ValueError("each entry must be an Apprise URL, such as mailto://..., or a ${VARIABLE} that holds one")
    return url


def _not_stdin(data: str) -> str:
    if data in ("", "-"):
        raise ValueError("a job reads a file, a glob or a database URL")
    return data


_OneOrMore = pydantic.BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class Job(pydantic.BaseModel, frozen=True, hide_input_in_errors=True):
    """One audit, and what to do with it. `data` and `notify` may hold secrets."""

    name: str
    settings: pydantic.InstanceOf[Settings]
    data: Annotated[str, pydantic.AfterValidator(_not_stdin), pydantic.Field(repr=False)]
    formats: Annotated[tuple[Annotated[str, pydantic.AfterValidator(_known_format)], ...], _OneOrMore] = ("pdf", "html")
    keep: Annotated[int, pydantic.Field(ge=1, strict=True)] = 30
    time_limit: Annotated[float, pydantic.Field(gt=0, le=1_000_000, strict=True)] | None = None  # seconds
    notify: Annotated[
        tuple[Annotated[str, pydantic.AfterValidator(_notification_url)], ...], _OneOrMore, pydantic.Field(repr=False)
    ] = ()
    notify_on: Literal["failure", "news", "always"] = "news"


_JOB_KEYS = Job.model_fields.keys() - {"name", "settings"}
_OPTION_KEYS = {option.name for option in fields(Settings)}


@dataclass(frozen=True)
class JobFile:
    path: Path  # absolute, as `output` is
    output: Path
    jobs: dict[str, Job]

    def select(self, names: Iterable[str]) -> list[Job]:
        """The jobs named, or all of them when none is."""
        wanted = dict.fromkeys(unicodedata.normalize("NFC", name) for name in names)
        for name in wanted:
            if name not in self.jobs:
                offer = did_you_mean(name, self.jobs) or f" The jobs are {', '.join(self.jobs)}."
                raise ReportgenError(f"{self.path.name} has no job {name!r}.{offer}")
        return [self.jobs[name] for name in wanted or self.jobs]

    @property
    def variables(self) -> list[str]:
        """The environment variables that the jobs need."""
        texts = [text for job in self.jobs.values() for text in (job.data, job.settings.test or "", *job.notify)]
        return sorted({name for text in texts for name in VARIABLE.findall(text)})


class _Mistake(Exception):
    def __init__(self, key: str, message: str) -> None:
        super().__init__(f"{key}: {message}")


def load_jobs(path: Path) -> JobFile:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ReportgenError(f"Can't read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ReportgenError(f"{path} must be saved as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise ReportgenError(f"{path} is not valid TOML: {error}.") from None

    jobs: dict[str, Job] = {}
    mistakes = [str(mistake) for mistake in _outline_mistakes(tables)]
    for name in () if mistakes else tables["jobs"]:
        try:
            job = _job(name, tables, jobs)
            jobs[job.name] = job
        except _Mistake as mistake:
            mistakes.append(str(mistake))
    if mistakes:
        raise ReportgenError("\n".join(f"{path.name}: {mistake}" for mistake in dict.fromkeys(mistakes)))
    path = path.absolute()
    return JobFile(path, path.parent / Path(tables.get("output", "reports")).expanduser(), jobs)


def _outline_mistakes(tables: dict[str, Any]) -> Iterable[_Mistake]:
    for key in tables:
        if key not in _TOP_KEYS:
            misplaced = key.replace("-", "_") in _JOB_KEYS | _OPTION_KEYS
            advice = " It belongs under [defaults] or in a job." if misplaced else did_you_mean(key, _TOP_KEYS)
            yield _Mistake(key, f"There is no such key at the top of the file.{advice}")
    if not isinstance(tables.get("output", ""), str):
        yield _Mistake("output", "It must be the path of a folder, in quotes.")
    if not isinstance(tables.get("defaults", {}), dict):
        yield _Mistake("defaults", "It must be a table, written [defaults].")
    if not isinstance(tables.get("jobs"), dict) or not tables["jobs"]:
        yield _Mistake("jobs", "The file needs at least one table such as [jobs.sales].")


def _job(name: str, tables: dict[str, Any], earlier: dict[str, Job]) -> Job:
    own, where = tables["jobs"][name], f"jobs.{name}"
    name = unicodedata.normalize("NFC", name)
    if not isinstance(own, dict):
        raise _Mistake(where, f"It must be a table, written [{where}].")
    if not is_folder_name(name):
        raise _Mistake(where, "A job's name becomes a folder's: use up to 60 letters and digits, with - or _ between.")
    if name.casefold() in map(str.casefold, earlier):
        raise _Mistake(where, "Another job's name differs only in case, and they would share a folder.")

    values, origins = _merged(tables, where, own)
    try:
        job = Job(name=name, settings=_settings(values, origins), **{k: values[k] for k in values.keys() & _JOB_KEYS})
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        key, message = str(first["loc"][0]), first["msg"].removeprefix("Value error, ")
        raise _Mistake(origins.get(key, f"{where}.{key}"), f"{message[0].upper()}{message[1:]}.") from None
    if not (job.settings.target or job.settings.formula):
        raise _Mistake(f"{where}.target", "A job needs a target or a formula.")
    return job


def _merged(tables: dict[str, Any], where: str, own: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """A job's values over the defaults, and the full key that each was written under."""
    defaults = tables.get("defaults", {})
    if own.keys() & _MODEL_KEYS:
        defaults = {key: value for key, value in defaults.items() if key not in _MODEL_KEYS}
    top = {"keep": tables["keep"]} if "keep" in tables else {}
    values: dict[str, Any] = {}
    origins = {}
    for prefix, table in (("", top), ("defaults.", defaults), (f"{where}.", own)):
        for written, value in table.items():
            key = written.replace("-", "_")
            if key not in _JOB_KEYS | _OPTION_KEYS:
                raise _Mistake(prefix + written, f"There is no such key.{did_you_mean(key, _JOB_KEYS | _OPTION_KEYS)}")
            both_tables = isinstance(value, dict) and isinstance(values.get(key), dict)
            values[key], origins[key] = values[key] | value if both_tables else value, prefix + written
    return values, origins


def _settings(values: dict[str, Any], origins: dict[str, str]) -> Settings:
    options = {key: value for key, value in values.items() if key in _OPTION_KEYS}
    if (objection := _objection(options)) is None:
        return Settings.parse(options)
    # Some rules span two options, so the key to blame is the one without which the objection goes.
    blamed = next(key for key in options if _objection(options | {key: None}) != objection)
    raise _Mistake(origins[blamed], objection)


def _objection(options: dict[str, Any]) -> str | None:
    try:
        Settings.parse(options)
    except ReportgenError as error:
        return str(error)
    return None
