"""A shop's sales, and a folder in which its nights are played."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from click.testing import CliRunner

from benchmarks.nights import InProcess
from reportgen.cli.app import cli
from reportgen.jobs.config import load_jobs
from reportgen.jobs.runner import run_jobs

SALES = """
[defaults]
formats = ["json"]
target = "revenue"
[jobs.sales]
data = "sales.csv"
"""


def sales(seed, rows=300, price=10.0, slope=-2.0, curve=0.0, regions=("east", "north", "south")):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "price": random.normal(price, 2, rows),
            "visits": random.normal(50, 10, rows),
            "region": random.choice(regions, rows),
        }
    )
    signal = slope * frame.price + 0.5 * frame.visits + 3 * (frame.region == "north") + curve * (frame.price - 10) ** 2
    return frame.assign(revenue=100 + signal + random.normal(0, 3, rows)).round(3)


def reportgen(*arguments):
    return CliRunner().invoke(cli, [str(argument) for argument in arguments])


@dataclass
class Shop:
    folder: Path
    nights: int = 0

    @property
    def job_file(self):
        return self.folder / "jobs.toml"

    @property
    def output(self):
        return self.folder / "reports"

    def configure(self, text):
        self.job_file.write_text(text, encoding="utf-8")

    def feed(self, **how):
        self.nights += 1
        sales(self.nights, **how).to_csv(self.folder / "sales.csv", index=False)

    def run(self, *arguments):
        return reportgen("run", self.job_file, "--workers", 1, *arguments)

    def night(self, *arguments, **how):
        self.feed(**how)
        return self.run(*arguments)

    def outcomes(self, pool):
        return run_jobs(load_jobs(self.job_file), pool=pool)

    def start(self, prelude="", **popen):
        """The real program, in a process of its own that first runs `prelude`."""
        program = f"{prelude}\nfrom reportgen.cli import main\nmain()"
        popen.setdefault("env", os.environ)
        command = [sys.executable, "-c", program, "run", str(self.job_file)]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **popen)

    def runs(self, job="sales"):
        return sorted(path for path in (self.output / job).iterdir() if path.is_dir() and path.name[0] != ".")

    def audit(self, job="sales"):
        return json.loads((self.runs(job)[-1] / "audit.json").read_bytes())

    def index(self):
        return (self.output / "index.html").read_text(encoding="utf-8")


@dataclass
class Calendar(Shop):
    """Its nights are a day apart from a Monday on, and it keeps the messages that they would send."""

    messages: list = field(default_factory=list)  # each night's, as one text

    def deliver(self, frame):
        """Returns the night's audit, or None if the job failed."""
        frame.to_csv(self.folder / "sales.csv", index=False)
        now = datetime(2030, 1, 7, 2, tzinfo=UTC) + timedelta(days=self.nights)
        self.nights += 1
        with mock.patch("reportgen.jobs.runner.deliver", return_value=([], [])) as deliver:
            [outcome] = run_jobs(load_jobs(self.job_file), pool=InProcess(1), now=now)
        self.messages.append("".join(f"{each.title}\n{each.body}" for each in deliver.call_args.args[0]))
        assert outcome.audit is None or outcome.errors == []
        return outcome.audit

    def play(self, *frames):
        return [self.deliver(frame) for frame in frames]

    def grow(self, *frames):
        return self.play(*(pd.concat(frames[:count]) for count in range(1, len(frames) + 1)))

    @property
    def told(self):
        """The nights with a message, from 0."""
        return [night for night, text in enumerate(self.messages) if text]


def standing(audit):
    """The findings against the baseline."""
    return [(f.code, f.variant, *f.columns) for f in audit.findings if f.check == "changes"]
