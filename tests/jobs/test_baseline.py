"""Which run a job is measured against."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.jobs.nights import SALES, reportgen, sales, standing


def in_cents(seed):
    return sales(seed).assign(price=lambda frame: 100 * frame.price)


def test_the_command_in_the_message_ends_the_fault_and_the_old_data_is_then_one(calendar):
    calendar.play(sales(1), in_cents(2))
    [command] = [line.split() for line in calendar.messages[1].split("\n") if line.startswith("reportgen accept")]
    assert "other units" in calendar.index()
    assert reportgen(*command[1:]).exit_code == 0
    assert "other units" not in calendar.index()
    accepted, back = calendar.play(in_cents(3), sales(4))
    assert (standing(accepted), standing(back)) == ([], [("changed-units", "default", "price")])
    assert calendar.told == [1, 3]


def test_in_a_growing_table_it_is_the_new_rows_that_are_accepted(calendar):
    parts = [sales(0, 3000), *(sales(n, price=13, slope=-1) for n in range(1, 4))]
    assert standing(calendar.grow(*parts[:2])[-1])
    reportgen("accept", calendar.job_file, "sales")
    assert [standing(calendar.deliver(pd.concat(parts[:count]))) for count in (3, 4)] == [[], []]


def test_the_baseline_is_never_pruned_and_a_former_one_is(calendar):
    calendar.configure("keep = 2" + SALES)
    calendar.play(*map(sales, range(4)))
    assert [run.name[8:10] for run in calendar.runs()] == ["07", "09", "10"]
    reportgen("accept", calendar.job_file, "sales", calendar.runs()[1].name)
    calendar.play(sales(5), sales(6))
    assert [run.name[8:10] for run in calendar.runs()] == ["09", "11", "12"]


@pytest.mark.parametrize(
    ("nights", "arguments", "complaint"),
    [(0, ["sales"], "no run to accept"), (1, ["sale"], "no job 'sale'"), (1, ["sales", ".."], "no run '..'")],
)
def test_what_cannot_be_accepted(calendar, nights, arguments, complaint):
    calendar.play(*map(sales, range(nights)))
    result = reportgen("accept", calendar.job_file, *arguments)
    assert (result.exit_code, complaint in result.stderr) == (2, True)


def test_an_edited_model_gets_a_new_baseline_only_from_sound_data(calendar):
    calendar.deliver(sales(1))
    calendar.configure(SALES + "formula = 'revenue ~ price'")
    audits = calendar.play(in_cents(2), in_cents(3), sales(4), sales(5, slope=-4))
    assert [standing(audit)[:1] for audit in audits[1:]] == [
        [("changed-units", "default", "price")],
        [],
        [("changed-relationship", "coefficient", "price")],
    ]


def test_a_history_with_no_baseline_takes_its_first_good_run(calendar):
    calendar.play(sales(1), sales(2).assign(price=np.nan))
    for run in calendar.runs():
        manifest = json.loads((run / "run.json").read_bytes())
        del manifest["baseline"], manifest["files"]["watch.json"]
        (run / "run.json").write_text(json.dumps(manifest))
        (run / "watch.json").unlink()
    audits = calendar.play(sales(3).assign(price=np.nan), sales(4), sales(5))
    assert [standing(audit) for audit in audits] == [[("new-blanks", "default", "price")], [], []]
    assert "score_on_new_rows" in audits[2].checks["changes"].metrics


def test_a_segment_that_misses_a_night_keeps_its_baseline(calendar):
    calendar.configure(SALES + "by = 'region'")
    back = sales(3, 900).assign(visits=lambda f: f.visits * np.where(f.region == "south", 100, 1))
    *_, audit = calendar.play(sales(1, 900), sales(2, 900).query("region != 'south'"), back)
    assert ("changed-units", "south") in [
        (row["name"], row["segment"]) for row in audit.checks["segments"].tables["findings"]
    ]


def test_nothing_that_a_job_remembers_holds_a_row(calendar):
    frames = [sales(n).assign(note=[f"call 555-{n}{row:03}" for row in range(300)]) for n in (1, 2)]
    calendar.grow(*frames)
    kept = (calendar.runs()[-1] / "watch.json").read_text(encoding="utf-8")
    assert "555-" not in kept
    assert sum(f"{value}," in kept for value in frames[1].revenue) < 30  # a quantile may be one
    assert {np.load(max(calendar.output.glob("sales/seen-*")))[name].dtype.kind for name in ("hashes", "spoilt")} == {
        "u",
        "b",
    }


def test_a_night_of_a_few_rows_does_not_blind_the_job(calendar):
    parts = [sales(0, 1000), sales(1, 5), *(in_cents(n)[:40] for n in (2, 3))]
    calendar.grow(*parts[:2])
    reportgen("accept", calendar.job_file, "sales")
    assert standing(calendar.deliver(pd.concat(parts)))[0][2] == "price"


def test_a_predictor_that_was_accepted_as_blank_comes_back_with_its_values(calendar):
    calendar.play(sales(1), sales(2).assign(price=np.nan))
    reportgen("accept", calendar.job_file, "sales")
    audits = calendar.play(sales(3).assign(price=np.nan), sales(4), sales(5, slope=-4))
    assert ["price" in audit.model.predictors for audit in audits] == [False, True, True]
    assert standing(audits[2]) == [("changed-relationship", "coefficient", "price")]


def test_editing_the_model_ends_a_fault_of_the_old_one(calendar):
    calendar.play(sales(1), sales(2, slope=-1).assign(revenue=lambda frame: frame.revenue - 10))
    calendar.configure(SALES + "formula = 'revenue ~ price * visits'")
    assert standing(calendar.deliver(sales(3))) == []


def test_a_damaged_run_cannot_be_accepted(calendar):
    calendar.play(sales(1), sales(2))
    (calendar.runs()[-1] / "watch.json").write_text("{")
    assert "damaged" in reportgen("accept", calendar.job_file, "sales").stderr
