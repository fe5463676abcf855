import numpy as np
import pandas as pd
import pytest

from tests.data.views import cells, notes


def shops(sizes=(5, 3, 1, 6, 4, 7)):
    rng, count = np.random.default_rng(0), sum(sizes)
    group = np.repeat(np.arange(len(sizes)), sizes)
    return pd.DataFrame(
        {
            "area": [f"Area {chr(65 + k)}" for k in group],
            "shop": [f"Shop {i}" for i in range(count)],
            "year": 2000 + group,
            "staff": rng.integers(2, 90, count),
            "sales": rng.uniform(10, 900, count).round(2),
            "rate": rng.uniform(0, 1, count).round(3),
        }
    )


def summary(rows, how="sum", **labels):
    numbers = rows[["staff", "sales"]].agg(how).to_dict() | {"rate": rows.rate.mean()}
    return pd.DataFrame([labels | numbers])


def by_area(frame, parts):
    blocks = [block for area, rows in frame.groupby("area") for block in parts(area, rows)]
    return pd.concat(blocks)[frame.columns]


def nested(frame):
    blocks = []
    for name, half in frame.groupby(frame.area > "Area C"):
        blocks += [by_area(half, LAYOUTS["as Excel adds them"]), summary(half, area=f"{name} Total")]
    return pd.concat(blocks)


LAYOUTS = {
    "as Excel adds them": lambda area, rows: [rows, summary(rows, area=f"{area} Total")],
    "in the second column": lambda area, rows: [rows, summary(rows, area=area, shop="Subtotal", year=rows.year.max())],
    "above the group": lambda area, rows: [summary(rows, area=area, shop="소계"), rows],
    "with no label": lambda area, rows: [rows, summary(rows, area=area)],
    "in a column of numbers": lambda area, rows: [rows, summary(rows, year="Total")],
    "means": lambda area, rows: [rows, summary(rows, "mean", area=f"Average for {area}")],
    "sums and means": lambda area, rows: [rows, summary(rows, shop="Sum"), summary(rows, "mean", shop="Mean")],
}


@pytest.mark.parametrize("grand_total", [False, True])
@pytest.mark.parametrize("layout", [*LAYOUTS, "nested"])
def test_subtotals_are_skipped_and_listed(read, layout, grand_total):
    frame = shops()
    saved = nested(frame) if layout == "nested" else by_area(frame, LAYOUTS[layout])
    if grand_total:
        saved = pd.concat([saved, summary(frame, area="Grand Total")])
    table = read(saved.to_csv(index=False))
    assert cells(table) == cells(read(frame.to_csv(index=False)))
    assert notes(table)["total-rows"]["n"] == len(saved) - len(frame)


@pytest.mark.parametrize("sizes", [(3000, 2500, 6000), (50,) * 25 + (10_000,)])
def test_subtotals_in_a_long_table(read, sizes):
    frame = shops(sizes)
    assert len(read(by_area(frame, LAYOUTS["as Excel adds them"]).to_csv(index=False))) == len(frame)


def test_subtotals_that_do_not_add_up_are_kept_with_a_note(read):
    saved = by_area(shops(), lambda area, rows: [rows, summary(rows, "max", shop="Subtotal").assign(rate=2, staff=999)])
    table = read(saved.to_csv(index=False))
    assert (len(table), notes(table)["subtotals-kept"]["n"]) == (len(saved), 6)


@pytest.mark.parametrize("levels", [("Poor", "Average", "Good"), ("Partial", "Total"), ("a", "", "b", "c")])
@pytest.mark.parametrize("order", ["random", "cycling", "sorted"])
def test_a_level_that_is_called_like_a_total_is_data(read, levels, order):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        codes = {"random": rng.integers(0, len(levels), 30), "cycling": np.arange(30) % len(levels)}
        code = codes.get(order, np.sort(codes["random"]))
        frame = pd.DataFrame({"grade": np.array(levels)[code], "code": code + 1, "y": rng.integers(1, 6, 30)})
        assert len(read(frame.to_csv(index=False))) == 30
