"""Writes the example tables beside this file. They are invented, and the seeds make every run the same."""

from pathlib import Path

import numpy as np
import pandas as pd


def houses(rows: int = 300) -> pd.DataFrame:
    """Sales in which two areas say nearly the same thing, and the effect of age is curved."""
    rng = np.random.default_rng(1)
    district = rng.choice(["centre", "riverside", "suburb"], rows, p=[0.3, 0.25, 0.45])
    living_area = rng.normal(105, 27, rows).clip(40).round()
    total_area = (1.2 * living_area + rng.normal(8, 5, rows)).round()
    age = rng.integers(0, 61, rows)
    station_km = rng.uniform(0.1, 4, rows).round(1)
    parking = rng.binomial(2, 0.45, rows)
    premium = pd.Series(district).map({"centre": 45, "riverside": 25, "suburb": 0}).to_numpy()
    thousands = 170 + 2.1 * living_area - 4.6 * age + 0.055 * age**2 - 11 * station_km + 12 * parking + premium
    return pd.DataFrame(
        {
            "id": np.arange(1, rows + 1),
            "district": district,
            "living_area": living_area.astype(int),
            "total_area": total_area.astype(int),
            "age": age,
            "station_km": station_km,
            "parking": parking,
            "price": (1000 * rng.normal(thousands, 25)).round(-2).astype(int),
        }
    )


def churn(rows: int = 1000) -> pd.DataFrame:
    """Subscribers who leave more readily on a monthly contract, at a high fee, and after calls for support."""
    rng = np.random.default_rng(2)
    contract = rng.choice(["monthly", "one-year", "two-year"], rows, p=[0.5, 0.3, 0.2])
    tenure_months = rng.integers(1, 73, rows)
    monthly_fee = rng.normal(62, 18, rows).clip(15).round(2)
    support_calls = rng.poisson(1.4, rows)
    autopay = rng.random(rows) < 0.55
    commitment = pd.Series(contract).map({"monthly": 0, "one-year": 1, "two-year": 1.9}).to_numpy()
    log_odds = -1.1 - 0.035 * tenure_months + 0.025 * monthly_fee + 0.45 * support_calls - 0.5 * autopay - commitment
    return pd.DataFrame(
        {
            "customer_id": [f"C{number:04}" for number in range(1, rows + 1)],
            "contract": contract,
            "tenure_months": tenure_months,
            "monthly_fee": monthly_fee,
            "support_calls": support_calls,
            "autopay": np.where(autopay, "yes", "no"),
            "churned": np.where(rng.logistic(size=rows) < log_odds, "yes", "no"),
        }
    )


def scores(rows: int = 120) -> pd.DataFrame:
    """A class survey with a few unanswered questions and an allowance written with thousands separators."""
    rng = np.random.default_rng(3)
    major = rng.choice(["경영학", "경제학", "통계학"], rows)
    study_hours = rng.gamma(6, 1.3, rows).round(1)
    attendance = (100 - rng.gamma(2.5, 4, rows)).round()
    sleep_hours = (2 * rng.normal(6.6, 0.9, rows)).round() / 2
    midterm = rng.normal(52 + 1.8 * study_hours, 9).round().clip(0, 100)
    final = -12 + 0.5 * midterm + 1.2 * study_hours + 0.4 * attendance + 4 * (major == "통계학")
    sleep_hours[rng.choice(rows, 3, replace=False)] = np.nan
    return pd.DataFrame(
        {
            "번호": np.arange(1, rows + 1),
            "전공": major,
            "주당 공부시간": study_hours,
            "출석률(%)": attendance.astype(int),
            "수면시간": sleep_hours,
            "월 용돈(원)": [f"{10_000 * amount:,}" for amount in rng.integers(20, 71, rows)],
            "중간고사": midterm.astype(int),
            "기말고사": rng.normal(final, 6).round().clip(0, 100).astype(int),
        }
    )


def write_tables(folder: Path) -> None:
    houses().to_csv(folder / "houses.csv", index=False, lineterminator="\n")
    churn().to_csv(folder / "churn.csv", index=False, lineterminator="\n")
    # As Excel saves a CSV file on Korean Windows.
    scores().to_csv(folder / "scores-ko.csv", index=False, encoding="cp949", lineterminator="\r\n")


if __name__ == "__main__":
    write_tables(Path(__file__).parent)
