"""How soon a job tells of a broken feed, how often it repeats itself, and how often it cries wolf.

python -m benchmarks.nights [--seed N] [--feeds N] [--workers N]
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.warnings_markdown import markdown
from reportgen.jobs.config import load_jobs
from reportgen.jobs.pool import Pool, Task, result_or_error
from reportgen.jobs.runner import run_jobs

NIGHTS = 30
DRIFT_A_NIGHT = 0.05  # standard deviations
SHAPES = ("daily files", "growing table")
JOB = """
[jobs.feed]
data = "feed.parquet"
target = "outcome"
formats = ["json"]
notify = ["json://unused"]
"""


@dataclass(frozen=True)
class Feed:
    """A population, and the habits of its deliveries."""

    rows: float  # on a working day
    weekend: float  # its share of that
    wobble: float  # of the predictors' means from day to day, in standard deviations
    is_binary: bool
    is_dated: bool
    strength: float
    others: int

    @classmethod
    def draw(cls, random: np.random.Generator) -> "Feed":
        weekend = random.choice([1, random.uniform(0.3, 0.7)], p=[0.3, 0.7])
        return cls(
            rows=np.exp(random.uniform(np.log(330 / weekend), np.log(4500))),
            weekend=weekend,
            wobble=random.uniform(0, 0.04),
            is_binary=random.uniform() < 0.3,
            is_dated=random.uniform() < 0.5,
            strength=random.uniform(1.5, 2.5),
            others=int(random.integers(1, 5)),
        )

    def night(self, random: np.random.Generator, day: datetime, drift: float = 0, effect: float = 1) -> pd.DataFrame:
        count = int(self.rows * (self.weekend if day.weekday() > 4 else 1) * random.uniform(0.91, 1.1))
        x = random.normal(size=(count, 2 + self.others)) + random.normal(0, self.wobble, 2 + self.others)
        x[:, 0] += drift
        spend, region = np.exp(0.6 * x[:, 1]), random.choice(["east", "north", "south"], count, p=[0.5, 0.3, 0.2])
        signal = effect * self.strength * x[:, 0] + 0.5 * spend + 0.3 * x[:, 2:].sum(axis=1) + 0.5 * (region == "north")
        frame = pd.DataFrame(x[:, 2:]).add_prefix("score").assign(weight=70 + 12 * x[:, 0], spend=40 * spend)
        frame = frame.assign(region=region, spend=frame.spend.mask(random.uniform(size=count) < 0.02)).round(2)
        if self.is_binary:
            frame["outcome"] = np.where(signal - 1 + random.logistic(size=count) > 0, "yes", "no")
        else:
            frame["outcome"] = (100 + 10 * (signal + random.normal(size=count))).round(2)
        return frame.assign(date=day.date().isoformat()) if self.is_dated else frame


@dataclass(frozen=True)
class Fault:
    code: str
    column: str = ""
    spoil: Callable[[pd.DataFrame], pd.DataFrame] = lambda frame: frame
    effect: float = 1
    is_slow: bool = False
    is_of_the_table: bool = False  # it changes old rows too


def _some_blank(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(weight=frame.weight.mask(frame.index % 5 == 0))


def _as_labels(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(weight=np.where(frame.weight > 70, "heavy", "light"))


FAULTS = {
    "A predictor goes blank": Fault("new-blanks", "weight", lambda frame: frame.assign(weight=np.nan)),
    "A fifth of it goes blank": Fault("new-blanks", "weight", _some_blank),
    "A tenth of the rows come": Fault("row-count", "", lambda frame: frame[: len(frame) // 10]),
    "Kilograms become pounds": Fault("changed-units", "weight", lambda f: f.assign(weight=2.20462 * f.weight)),
    "A level is missing": Fault("changed-columns", "region", lambda frame: frame[frame.region != "south"]),
    "A column is missing": Fault("changed-columns", "weight", lambda f: f.drop(columns="weight"), is_of_the_table=True),
    "Numbers become labels": Fault("changed-columns", "weight", _as_labels, is_of_the_table=True),
    "A coefficient halves": Fault("changed-relationship", "weight", effect=0.5),
    "A mean drifts by 0.05 SD a night": Fault("drift", "weight", is_slow=True),
}


class InProcess(Pool):
    def run(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        for position, task in enumerate(tasks):
            with chdir(task.folder):
                result = result_or_error(task.function)
            yield position, result


@dataclass
class Played:
    start: int  # the fault's first night
    messages: list[tuple[int, str]] = field(default_factory=list)  # each with its night

    def delay(self, fault: Fault) -> int | None:
        """In nights, until a message has the finding with its column."""
        lines = ((night, line) for night, text in self.messages for line in text.split("\n") if night >= self.start)
        return next(
            (night - self.start for night, line in lines if f"[{fault.code}]" in line and fault.column in line), None
        )

    @property
    def caused(self) -> int:
        return sum(night >= self.start for night, _ in self.messages)


def play(seed: int, shape: str, name: str | None = None, nights: int = NIGHTS) -> Played:
    """A sudden fault starts on one of nights 3 to 15 and lasts 2 to 8. Slow drift goes on to the end."""
    random = np.random.default_rng([seed, SHAPES.index(shape), [None, *FAULTS].index(name)])
    feed, fault = Feed.draw(random), FAULTS.get(name or "")
    first_day = datetime(2030, 1, 1, 2, tzinfo=UTC) + timedelta(days=int(random.integers(7)))
    played = Played(int(random.integers(2, 8 if fault and fault.is_slow else 15)))
    end = nights if fault and fault.is_slow else played.start + random.integers(2, 9)
    parts = [feed.night(random, first_day - timedelta(days=back)) for back in range(random.integers(0, 15), 0, -1)]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "jobs.toml")).write_text(JOB)
        for night in range(nights):
            day, now = first_day + timedelta(days=night), fault if played.start <= night < end else None
            drift = DRIFT_A_NIGHT * (night - played.start + 1) if now and now.is_slow else 0
            rows = feed.night(random, day, drift, now.effect if now else 1)
            parts.append(now.spoil(rows) if now and not now.is_of_the_table else rows)
            table = pd.concat(parts) if shape == "growing table" else parts[-1]
            (now.spoil(table) if now and now.is_of_the_table else table).to_parquet(
                Path(folder, "feed.parquet"), index=False
            )
            with mock.patch("reportgen.jobs.runner.deliver", return_value=([], [])) as deliver:
                list(run_jobs(load_jobs(path), pool=InProcess(1), now=day))
            played.messages += [(night, f"{each.title}\n{each.body}") for each in deliver.call_args.args[0]]
    return played


def _fault_line(name: str, shape: str, played: list[Played]) -> list[str]:
    fault = FAULTS[name]
    delays = [each.delay(fault) for each in played]
    allowed = round(1 / DRIFT_A_NIGHT) - 2 if fault.is_slow else 1 if fault.effect != 1 else 0
    in_time = sum(delay is not None and delay <= allowed for delay in delays)
    latest = "never" if None in delays else str(1 + max(filter(None, delays), default=0))
    return [name, shape, f"{in_time} of {len(played)}", latest, str(max(each.caused for each in played))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--feeds", type=int, default=5, help="for each fault and shape; four times as many are healthy")
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()

    def feeds(count: int, shape: str, name: str | None = None) -> list[Played]:
        seeds = range(arguments.seed, arguments.seed + count)
        return Parallel(arguments.workers)(delayed(play)(seed, shape, name) for seed in seeds)

    lines = [_fault_line(name, shape, feeds(arguments.feeds, shape, name)) for name in FAULTS for shape in SHAPES]
    print(markdown(["Fault", "Feed", "Told in time", "Latest night", "Most messages"], lines), end="\n\n")
    healthy = {shape: feeds(4 * arguments.feeds, shape) for shape in SHAPES}
    lines = [[s, f"{NIGHTS * len(p):,}", str(sum(len(each.messages) for each in p))] for s, p in healthy.items()]
    print(markdown(["Healthy feeds", "Nights", "Messages"], lines))


if __name__ == "__main__":
    main()
