"""Time the judging of a million predictions, as a whole process to PDF and HTML. Needs the `bench` extra.

python -m benchmarks.predictions [--rows N] [--runs N]
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.speed import peak_megabytes, seconds
from benchmarks.warnings_markdown import markdown


def scored_table(rows: int, two_outcomes: bool) -> pd.DataFrame:
    """A year of predictions, with a date and four columns to segment by. One region is predicted badly."""
    random = np.random.default_rng(0)
    x, region = random.normal(size=rows), random.integers(12, size=rows)
    truth = 1.3 * x + 0.8 * (region == 3)
    frame = pd.DataFrame(
        {
            "day": pd.Timestamp("2025-01-01") + pd.to_timedelta(np.sort(random.integers(365, size=rows)), "D"),
            "region": np.char.add("region ", region.astype(str)),
            "channel": random.choice(["app", "shop", "web"], rows),
            "age": random.integers(18, 90, rows),
            "income": random.lognormal(10, 0.6, rows).round(2),
        }
    )
    if two_outcomes:
        return frame.assign(
            p=(1 / (1 + np.exp(2 - 1.3 * x))).round(6), y=1 * (truth - 2 + random.logistic(size=rows) > 0)
        )
    return frame.assign(p=(100 + 13 * x).round(3), y=(100 + 10 * (truth + random.normal(size=rows))).round(3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=5, help="the median of this many is given")
    arguments, lines = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        for name, two_outcomes in (("Numbers", False), ("Chances", True)):
            scored_table(arguments.rows, two_outcomes).to_csv(Path(folder) / "scores.csv", index=False)
            command = [sys.executable, "-m", "reportgen", "audit", "scores.csv", "--target", "y", "--predictions", "p"]
            memory = peak_megabytes(command, folder)
            times = [
                statistics.median(seconds([*command, *output], folder) for _ in range(arguments.runs))
                for output in ([], ["-o", "audit.json"])
            ]
            lines.append([name, *(f"{time:.1f} s" for time in times), f"{memory:,.0f} MB"])
    print(markdown(["Predictions", "To PDF and HTML", "To JSON", "Memory"], lines))


if __name__ == "__main__":
    main()
