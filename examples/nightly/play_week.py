"""Plays a week of nights on made-up data: python examples/nightly/play_week.py [FOLDER]

The churn feed stalls on the third night and is missing on the seventh. On the fifth, prices rise and customers
start to mind them more.
"""

import shutil
import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.jobs.config import load_jobs
from reportgen.jobs.messages import log_line
from reportgen.jobs.runner import run_jobs

STALL, DRIFT, OUTAGE = 3, 5, 7
ROWS = 900


def sales(random: np.random.Generator, night: int) -> pd.DataFrame:
    usual_price, price_effect = (23, -14) if night >= DRIFT else (20, -9)
    price, visits = random.normal(usual_price, 3, ROWS), random.poisson(120, ROWS)
    region = random.choice(["east", "north", "south"], ROWS)
    visit_effect = np.where(region == "north", 4.6, 4)
    revenue = 400 + price_effect * (price - 20) + visit_effect * visits + random.normal(0, 35, ROWS)
    return pd.DataFrame({"price": price, "visits": visits, "region": region, "revenue": revenue}).round(2)


def churn(random: np.random.Generator) -> pd.DataFrame:
    months, complaints = random.integers(1, 60, ROWS), random.poisson(1, ROWS)
    left = random.logistic(size=ROWS) < 0.2 - 0.05 * months + 0.7 * complaints
    return pd.DataFrame({"months": months, "complaints": complaints, "left": np.where(left, "yes", "no")})


def play(folder: Path) -> None:
    feeds = folder / "feeds"
    feeds.mkdir(parents=True)
    jobs = load_jobs(Path(shutil.copy(Path(__file__).with_name("jobs.toml"), folder)))
    random = np.random.default_rng(1)
    last_night = datetime.now().astimezone().replace(hour=2, minute=0, second=0, microsecond=0) - timedelta(days=1)
    for night in range(1, 8):
        sales(random, night).to_csv(feeds / f"sales-{night}.csv", index=False)
        if night == OUTAGE:
            (feeds / "churn.csv").unlink()
        elif night != STALL:
            churn(random).to_csv(feeds / "churn.csv", index=False)
        print(f"Night {night}")
        for outcome in run_jobs(jobs, now=last_night - timedelta(days=7 - night)):
            print(" ", log_line(outcome.job, outcome.run), *outcome.errors)
    print(jobs.output / "index.html")


if __name__ == "__main__":
    destination = Path(sys.argv[1] if sys.argv[1:] else "nightly-week")
    if destination.exists():
        sys.exit(f"{destination} already exists. Name a new folder.")
    play(destination)
