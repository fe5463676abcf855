"""Seeded tables of known truth, and short ways to read an audit."""

from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.data.reading import read_table
from reportgen.model.prepare import prepare
from reportgen.render.document import Bullets, Callout, Figure, Paragraph, Table, plain
from reportgen.settings import Settings
from reportgen.study import Study

EXAMPLES = Path(__file__).parents[1] / "examples"


def clean(rows=240, seed=0):
    """y follows a, b and the category g; c is noise; won is a yes/no target."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.normal(10, 2, rows), "b": rng.uniform(1, 9, rows), "c": rng.normal(size=rows)})
    frame["g"] = rng.choice(["east", "north", "west"], rows)
    signal = 1.5 * frame.a - 0.8 * frame.b + 2 * (frame.g == "west")
    frame["y"] = 20 + signal + rng.normal(0, 2, rows)
    frame["won"] = np.where(0.4 * (signal - signal.mean()) + rng.logistic(size=rows) > 0, "yes", "no")
    return frame


def linear(rows=240, seed=0):
    return clean(rows, seed).drop(columns="won")


def binary(rows=400, seed=0):
    return clean(rows, seed).drop(columns="y")


def counts(rows=300, seed=0, rate=2.0, theta=None):
    """n is a Poisson count over the time t, or with `theta` a negative binomial one."""
    frame, rng = clean(rows, seed).drop(columns=["y", "won"]), np.random.default_rng(seed + 1000)
    frame["t"] = rng.uniform(0.5, 3, rows)
    mean = rate * frame.t * np.exp(0.2 * (frame.a - 10) - 0.1 * (frame.b - 5) + 0.4 * (frame.g == "west"))
    return frame.assign(n=rng.poisson(mean * (1 if theta is None else rng.gamma(theta, 1 / theta, rows))))


def noise(rows, columns, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, columns + 1))
    return pd.DataFrame(values, columns=["y", *(f"x{j}" for j in range(columns))])


def study_of(frame, **options):
    settings = Settings.parse(options)
    design, roles, inputs = prepare(read_table(frame, settings), settings)
    return Study(design, settings, roles, inputs)


def warned(audit):
    return {finding.code for finding in audit.findings if finding.severity != "info"}


def finding(audit, code):
    return next(finding for finding in audit.findings if finding.code == code)


def metrics(audit, check):
    assert audit.checks[check].status == "ran", audit.checks[check].reason
    return audit.checks[check].metrics


def table(audit, check, name):
    return audit.table(check, name).set_index("name")


def prose(audit):
    """Every sentence and cell of the report."""
    parts = []
    for block in audit.document().blocks:
        match block:
            case Paragraph(text=text) | Callout(body=text) | Figure(caption=text):
                parts.append(plain(text))
            case Bullets(items=items):
                parts += map(plain, items)
            case Table(rows=rows, note=note):
                parts += [*(" | ".join(row) for row in rows), plain(note)]
    return "\n".join(parts).replace("\u00a0", " ")
