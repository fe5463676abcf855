"""Plays a week of nights on made-up data: python examples/nightly/play_week.py [FOLDER]

Parcels is a table that grows. Its new rows come in pounds on nights 3 and 4, and are converted on night 7.
In the daily sales, customers mind the price half as much from night 5 on.
The churn feed loses its complaints on nights 2 to 4, and is missing on night 7.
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

POUNDS, CONVERTED, PRICE_EFFECT, BLANK, OUTAGE = (3, 4), 7, 5, (2, 3, 4), 7
ROWS = 900


def sales(random: np.random.Generator, night: int) -> pd.DataFrame:
    price, visits = random.normal(20, 3, ROWS), random.poisson(120, ROWS)
    region = random.choice(["east", "north", "south"], ROWS)
    price_effect, visit_effect = -5 if night >= PRICE_EFFECT else -10, np.where(region == "north", 4.2, 4)
    revenue = 400 + price_effect * (price - 20) + visit_effect * visits + random.normal(0, 35, ROWS)
    return pd.DataFrame({"price": price, "visits": visits, "region": region, "revenue": revenue}).round(2)


def parcels(random: np.random.Generator) -> pd.DataFrame:
    weight, distance = random.gamma(6, 2, ROWS), random.uniform(5, 400, ROWS)
    cost = 4 + 0.6 * weight + 0.02 * distance + random.normal(0, 1.2, ROWS)
    return pd.DataFrame({"weight": weight, "distance": distance, "cost": cost}).round(2)


def churn(random: np.random.Generator) -> pd.DataFrame:
    months, complaints = random.integers(1, 60, ROWS), random.poisson(1, ROWS)
    left = random.logistic(size=ROWS) < 0.2 - 0.05 * months + 0.7 * complaints
    return pd.DataFrame({"months": months, "complaints": complaints, "left": np.where(left, "yes", "no")})


def play(folder: Path) -> None:
    feeds = folder / "feeds"
    feeds.mkdir(parents=True)
    jobs = load_jobs(Path(shutil.copy(Path(__file__).with_name("jobs.toml"), folder)))
    random = np.random.default_rng(1)
    last_night = (datetime.now().astimezone() - timedelta(hours=2)).replace(hour=2, minute=0, second=0, microsecond=0)
    shipped = {}
    for night in range(1, 8):
        sales(random, night).to_csv(feeds / f"sales-{night}.csv", index=False)
        shipped[night] = parcels(random)
        pd.concat(
            rows.assign(weight=rows.weight * 2.20462) if day in POUNDS and night < CONVERTED else rows
            for day, rows in shipped.items()
        ).to_csv(feeds / "parcels.csv", index=False)
        customers = churn(random)
        (customers.assign(complaints=np.nan) if night in BLANK else customers).to_csv(feeds / "churn.csv", index=False)
        if night == OUTAGE:
            (feeds / "churn.csv").unlink()
        print(f"Night {night}")
        for outcome in run_jobs(jobs, now=last_night - timedelta(days=7 - night)):
            print(" ", log_line(outcome.job, outcome.run), *outcome.errors)
    print(jobs.output / "index.html")


if __name__ == "__main__":
    destination = Path(sys.argv[1] if sys.argv[1:] else "nightly-week")
    if destination.exists():
        sys.exit(f"{destination} already exists. Name a new folder.")
    play(destination)
